"""How a body strikes, and how it takes a hit."""

from dataclasses import replace

import numpy as np

from ....errors import SataError
from ...body.body import Body
from ...body.stature import stature
from ...core.arrays import LEVEL, TINY, Floats, length, ramp
from ...core.options import Striker
from ..cues import Cues, forelimbs
from ..events import STAGES, Event
from ..primitive import SAMPLES, Primitive
from ..repertoire import Repertoire
from .kicks import answers_with_a_kick, kick_layer
from .layer import FOOT_LAG, Layer, raised_feet
from .proportion import gain_for, size_of
from .strikers import (
    striking_limbs,
    swiping,
    with_rearing,
    with_rise,
    with_snap,
    with_swipe,
    with_whip,
)

_FULL_WIND_UP, _LEAST_WIND_UP = 0.3, 0.5  # in seconds; of its size
_LONG_ARM = 0.35  # in statures
_LONG_LUNGE = 0.3  # in leg lengths
_STEPS_OUT = (0.95, 1.7), (2.75, 2.3)  # in phase
_REACH = 0.72  # of a leg's whole length
_SHOVE = np.array([0.15, 0.3, 0.2])  # aside, back and down, in leg lengths
_REARS, _REELS = 0.3, np.radians([0, 14, 10])  # the first is the share that is kept
_SPINS, _MOST_FOLD = np.radians([150, 80])


def blow_layer(
    cues: Cues, event: Event, repertoire: Repertoire, take: int, asked: Striker
) -> Layer | None:
    body = repertoire.body
    if answers_with_a_kick(cues, event, repertoire, asked):
        return kick_layer(event, repertoire)
    if body.plan == "biped" and event.kind == "strike":
        return _punch_layer(cues, event, repertoire, take)
    part = _striker(cues, event, repertoire, asked) if event.kind == "strike" else ""
    own = repertoire.own(f"{event.kind} {part}".strip(), take)
    if not (played := own.at(event.phase) if own else _drawn(cues, event, repertoire, take, part)):
        return None
    lifted = raised_feet(played, repertoire, is_own=bool(own))
    if part in ("forelimb", "wing") and not own:
        limbs = striking_limbs(cues, event, body, part)
        strikes = [leg in limbs for leg in body.legs]
        lifted = np.maximum(lifted, np.outer(ramp(swiping(event), 0, 0.4), strikes))
    # One that is under way runs on meanwhile.
    stands = 1 - cues.travels[event.span, None]
    carries = np.array([role.chain == "spine" for role in body.roles]) | body.bears_weight
    played = replace(played, shift=played.shift * stands)
    steps = _steps(event, played, body) * bool(part and stands.min() > 0.5)
    name = event.kind + f" with its {part}" * bool(part) + " from its style" * bool(own)
    bones = np.where(carries, stands, 1)
    layer = Layer(event.kind, event.span, played, event.weight, lifted * stands, steps, bones, name)
    return replace(layer, adds=bool(part) and not own)


def _punch_layer(cues: Cues, event: Event, repertoire: Repertoire, take: int) -> Layer | None:
    """A humanoid punches for a bite or a thrust, and chops for a swing."""
    assert event.stroke
    own = repertoire.own("strike forelimb", take)
    name = "slam" if event.stroke.is_swing and event.stroke.part.kind != "jaws" else "lunge"
    body, stands = repertoire.body, cues.stands[event.span, None]
    if not (forelimbs(body) and (primitive := own or repertoire.drawn(name, event, take))):
        return None
    played = primitive.at(event.phase)
    played = replace(played, shift=_in_reach(body, played.shift) * stands)
    name = "strike with its forelimb" + " from its style" * bool(own)
    bones = np.where(body.bears_weight | (np.arange(len(body)) <= body.pelvis), stands, 1)
    return Layer("strike", event.span, played, event.weight, bones=bones, name=name)


def _drawn(
    cues: Cues, event: Event, repertoire: Repertoire, take: int, part: str
) -> Primitive | None:
    """Few clips show a blow of a limb, so whatever strikes, the body lunges or slams."""
    assert event.stroke
    body, strike = repertoire.body, "slam" if event.stroke.is_swing else "lunge"
    name, gains = (strike, _room_to_wind_up(cues, event)) if part else ("hit", None)
    if not (primitive := repertoire.drawn(name, event, take, gains)):
        return None
    played, size = primitive.at(event.phase), size_of(cues, event)
    if not part:
        played = _flinching(event, played, body).scaled(size)
        return replace(played, shift=_in_reach(body, played.shift))
    # A wing or a tail that strikes is too long to weigh against the body's lunge.
    whole = with_swipe(cues, event, played, repertoire, part, 1) if part == "forelimb" else played
    played = played.scaled(gain := gain_for(whole, size, repertoire))
    played = _unpinched(body, replace(played, shift=_in_reach(body, played.shift)))
    played = (with_whip if part == "tail" else with_snap)(event, played, body)
    if part in ("forelimb", "wing"):
        played = with_swipe(cues, event, played, repertoire, part, gain)
    if part != "tail" and len(body.legs) > 4:
        played = with_rise(cues, event, played, body)
    lies_flat = body.plan == "serpent" and not body.upright  # or it has reared already
    return with_rearing(event, played, body) if lies_flat and part != "tail" else played


def _unpinched(body: Body, played: Primitive) -> Primitive:
    """Enlarged with the rest, a raised leg's joints would fold shut."""
    bends, joints = played.bends.copy(), [bone for leg in body.legs for bone in leg.bones[1:]]
    sizes = length(bends[:, joints])[..., None] / _MOST_FOLD + TINY
    bends[:, joints] *= np.tanh(sizes) / sizes
    return replace(played, bends=bends)


def _flinching(event: Event, played: Primitive, body: Body) -> Primitive:
    """Shoved back and aside, on legs that give. One that only reared would seem to roar."""
    bends, jolt = played.bends.copy(), ramp(event.phase, 0, 0.9) * ramp(event.phase, 2, 1.1)
    bends[:, [0, *body.chain("spine")], 0] *= _REARS
    bends[:, body.chain("jaw")] = 0
    bends[:, 0] += np.outer(jolt, _REELS * [0, event.sign, -event.sign])
    shove = _SHOVE * [event.sign, 1, -1] * body.leg_length * bool(body.legs)
    return replace(played, bends=bends, shift=played.shift * LEVEL + np.outer(jolt, shove))


def _steps(event: Event, played: Primitive, body: Body) -> Floats:
    """[n, legs]: its front feet keep up with a long lunge, or one of two does."""
    steps = np.zeros((len(event.phase), len(body.legs)))
    if -played.shift[:, 1].min() > _LONG_LUNGE * body.leg_length:
        for index, leg in list(enumerate(body.legs))[-2:]:
            late = FOOT_LAG / 2 * (leg.sign != event.sign)
            goes, returns = (ramp(event.phase - late, *each) for each in _STEPS_OUT)
            steps[:, index] = goes * returns * (index > 1 or not late)
    return steps


def _room_to_wind_up(cues: Cues, event: Event) -> Floats:
    """[K]: a jab has next to no wind-up, and its answer must not rear up in three frames."""
    efforts, stages = cues.effort[event.span], event.phase.astype(int)
    seconds = np.sum(stages == 0) / cues.motion.fps
    work = efforts[stages == 0].sum() / max(efforts[stages == 1].sum(), 1e-9)
    share = np.clip(min(seconds / _FULL_WIND_UP, np.sqrt(2 * work)), _LEAST_WIND_UP, 1)
    return share + (1 - share) * ramp(np.arange(STAGES["strike"] * SAMPLES + 1) / SAMPLES, 1, 1.8)


def _in_reach(body: Body, shift: Floats) -> Floats:
    """Its hind feet stay where they are."""
    most = _REACH * min((body.lengths[leg.segments].sum() for leg in body.legs), default=np.inf)
    return shift if np.isinf(most) else np.c_[most * np.tanh(shift[:, :2] / most), shift[:, 2]]


def _striker(cues: Cues, event: Event, repertoire: Repertoire, asked: Striker) -> str:
    """A thrust is a bite. A swing or a kick is a blow of a forelimb, and a spin one of the tail."""
    body, own = repertoire.body, repertoire.teachers.own.strikers()
    if asked != "auto":
        if not (asked in own or repertoire.can_strike_with(asked)):
            raise SataError(f"The target has no {asked} to strike with: choose another part.")
        return asked
    assert event.stroke
    part = event.stroke.part.kind
    is_swing = part == "foot" or event.stroke.is_swing
    has_reach = any(
        limb.bears_weight or body.lengths[limb.bones].sum() > _LONG_ARM * stature(body)
        for limb in forelimbs(body)
    )
    wishes = [part] * (not cues.motion.body.upright)
    wishes += ["tail"] * bool(np.ptp(cues.facing[event.span]) > _SPINS)
    wishes += ["forelimb"] * (has_reach and (is_swing or len(body.legs) > 4)) + ["jaws"]
    usable = [kind for kind in wishes + own if kind in own]
    return (usable or [kind for kind in wishes if repertoire.can_strike_with(kind)] or ["jaws"])[0]

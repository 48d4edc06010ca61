"""Each event and gait as a layer over the literal pose: a primitive, played with its timing."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ...errors import SataError
from ..body.body import Body
from ..body.loops import in_whole_cycles
from ..core.arrays import Floats, length, ramp, smooth
from ..core.options import Striker
from .cues import Cues, forelimbs, stature
from .events import STAGES, Event
from .gaits import Gaits
from .primitive import SAMPLES, Primitive
from .repertoire import Repertoire
from .strikers import striking_limbs, swiping, with_rearing, with_snap, with_swipe, with_whip

_RAISED = 0.1, 0.3  # a foot's height in a primitive, in leg lengths
_TOPPLES = np.radians([8, 30])
_SPRAWLS = 1.6  # the width of its stand over its height: such a body cannot rest on its side
_FULL_WIND_UP, _LEAST_WIND_UP = 0.3, 0.5  # in seconds; of its size
_LOW_HEAD = 0.25  # over its hips, as a share of that width; a higher one would prop it up
_TOPPLING_SECONDS = 0.12  # a long body is slower to roll over than a human is to drop
_LONG_ARM = 0.35  # in statures
_LONG_LUNGE, _SECOND_FOOT = 0.3, 0.35  # in leg lengths; how much later it steps, in phase
_STEPS_BACK, _STEPS_OUT = (0.15, 0.5), ((0.95, 1.7), (2.75, 2.3))  # in phase
_REACH = 0.6  # of a leg's whole length
_SPINS = np.radians(150)
_WING_AIDS = 0.3  # of a jump's stage, before it leaves the floor and after it lands


@dataclass(frozen=True, eq=False)
class Layer:
    """Its curves cover the frames of `span`."""

    name: str  # for the report
    kind: str  # an event's, "gait" or "wings"
    span: slice
    played: Primitive  # one sample for each frame
    weight: Floats  # [n]
    bones: Floats  # [n, B] or [B]: the share of that which each bone takes
    lifted: Floats  # [n, legs] how far each foot goes with the pose, and not to its footprint
    stepped: Floats | float = 0.0  # [n, legs] how far each has stepped to a new one, under its hip


def weight_of(layers: list[Layer], kind: str, frames: int) -> Floats:
    total = np.zeros(frames)
    for layer in (each for each in layers if each.kind == kind):
        total[layer.span] += layer.weight
    return total.clip(max=1)


def gait_layers(gaits: Gaits, body: Body) -> Iterator[Layer]:
    for pattern in (each for each in gaits.patterns if each.primitive):
        played = pattern.primitive and pattern.primitive.in_cycles(gaits.cycles)
        if played:
            lifted, bones = np.ones((len(gaits.cycles), len(body.legs))), np.ones(len(body))
            yield Layer(pattern.name, "gait", slice(None), played, pattern.weight, bones, lifted)


def event_layers(
    cues: Cues, events: list[Event], repertoire: Repertoire, striker: Striker
) -> Iterator[Layer]:
    body = repertoire.body
    for event in events:
        # Each copy of a loop's event is the same take.
        take = (event.moment - cues.origin) % (cues.cycle or len(cues))
        number = sum(
            e.kind == event.kind and cues.is_own(e.moment) and e.moment < cues.origin + take
            for e in events
        )
        movement: str = event.kind
        if event.stroke and event.kind == "strike":
            movement += f" {_striker(cues, event, repertoire, striker)}"
        own = repertoire.own(movement, number)
        if primitive := own or _drawn(cues, event, repertoire, number):
            layer = _layer(
                cues, event, primitive, repertoire, movement.split()[-1], is_own=bool(own)
            )
            name = movement.replace(" ", " with its ") + " from its style" * bool(own)
            yield replace(
                layer, name=name * (cues.is_own(event.moment) or len(event.phase) == len(cues))
            )
        if event.kind == "jump" and body.has_wings and not own:
            yield from _wings_in_a_jump(event, repertoire)


def _drawn(cues: Cues, event: Event, repertoire: Repertoire, take: int) -> Primitive | None:
    """Few clips show a blow of a limb, so whatever strikes, the body lunges or slams."""
    if event.kind == "flight" and not repertoire.body.has_wings:  # it holds the top of a jump
        jump = repertoire.drawn("jump", event, take)
        return jump and jump.at(np.full(3, STAGES["jump"] / 2))
    if not (event.stroke and event.kind == "strike"):
        return repertoire.drawn(event.kind, event, take)
    name = "slam" if event.stroke.is_swing else "lunge"
    return repertoire.drawn(name, event, take, _room_to_wind_up(cues, event))


def _layer(
    cues: Cues,
    event: Event,
    primitive: Primitive,
    repertoire: Repertoire,
    part: str,
    *,
    is_own: bool,
) -> Layer:
    body, kind, phase = repertoire.body, event.kind, event.phase
    if kind == "fall" and not is_own:
        primitive = _rolled(body, primitive)
        phase = smooth(phase, _TOPPLING_SECONDS * cues.motion.fps).clip(min=0)
    if kind == "flight":
        beats = phase / STAGES[kind]
        is_whole = len(phase) == len(cues)
        played = primitive.in_cycles(in_whole_cycles(beats, cues.cycle) if is_whole else beats)
    else:
        played = primitive.at(np.full(len(phase), np.inf) if kind == "sit" else phase)
    if kind == "strike" and not is_own:
        played = (
            with_whip(event, played, body) if part == "tail" else with_snap(event, played, body)
        )
    if event.stroke and body.plan == "serpent" and not is_own:
        played = with_rearing(event, played, body)
    swipes = kind == "strike" and not is_own and part in ("forelimb", "wing")
    played = with_swipe(cues, event, played, body, repertoire.rest, part) if swipes else played
    soles = played.ends(body, repertoire.rest)[..., 2] / body.leg_length
    lifts = np.reshape([soles[:, leg.sole].min(axis=1) for leg in body.legs], (-1, len(phase))).T
    may_lift = np.array([is_own or leg in body.legs[2:][-2:] for leg in body.legs])
    lifted, bones = ramp(lifts, *_RAISED) * may_lift, np.ones((len(phase), len(body)))
    if swipes:
        limbs = striking_limbs(body, part, event.sign)
        lifted = np.maximum(
            lifted, np.outer(ramp(swiping(event), 0, 0.4), [leg in limbs for leg in body.legs])
        )
    if kind == "fall":
        lifted = np.maximum(ramp(length(played.tilt), *_TOPPLES), ramp(phase, 0.8, 1.2))[:, None]
    elif kind == "jump":
        lifted = np.maximum(lifted, ramp(np.abs(phase - 2), 1, 0.7)[:, None])
    elif kind in ("flight", "sit"):
        lifted = np.full((len(phase), 1), float(kind == "flight"))
    else:  # it runs on while it strikes
        stands = 1 - cues.travels[event.span, None]
        lifted, bones = lifted * stands, np.where(_carries(body), stands, 1)
        played = replace(
            played, shift=(played.shift if is_own else _in_reach(body, played.shift)) * stands
        )
    lifted = np.broadcast_to(lifted, (len(phase), len(body.legs)))
    return Layer(
        "", kind, event.span, played, event.weight, bones, lifted, _steps(cues, event, played, body)
    )


def _steps(cues: Cues, event: Event, played: Primitive, body: Body) -> Floats:
    """[n, legs]: its front feet keep up with a lunge, and come back under it as it sits."""
    steps = np.zeros((len(event.phase), len(body.legs)))
    lunge = -played.shift[:, 1].min() / body.leg_length
    for index, leg in list(enumerate(body.legs))[-2:]:
        late = _SECOND_FOOT * (leg.sign != event.sign)
        if event.kind == "sit" and index > 1:
            steps[:, index] = ramp(event.weight - late, *_STEPS_BACK)
        elif event.kind == "strike" and lunge > _LONG_LUNGE and (index > 1 or not late):
            goes, returns = (ramp(event.phase - late / 2, *each) for each in _STEPS_OUT)
            steps[:, index] = goes * returns * (cues.travels[event.span].max() < 0.5)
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


def _carries(body: Body) -> Floats:
    return np.array([role.chain == "spine" for role in body.roles]) | body.bears_weight


def _rolled(body: Body, fall: Primitive) -> Primitive:
    """With folded wings onto its side or, if it is too flat for that, onto its back."""
    feet = body.ends[[leg.sole[-1] for leg in body.legs], 0]
    above = (
        body.ends[[0, *body.chain("spine"), *body.chain("head")], 2].max() - body.root_position[2]
    )
    is_wide = len(feet) > 4 or (len(feet) > 2 and np.ptp(feet) > _SPRAWLS * body.root_height)
    is_flat = is_wide and above < _LOW_HEAD * np.ptp(feet)
    rolls = fall.tilt[:, 1] / fall.tilt[-1, 1] * np.sign(fall.tilt[-1, 1])
    folded = fall.bends * np.array([role.chain != "wing" for role in body.roles])[:, None]
    return replace(
        fall, bends=folded, tilt=np.outer(rolls * np.pi * (0.95 if is_flat else 0.5), [0, 1, 0])
    )


def _wings_in_a_jump(event: Event, repertoire: Repertoire) -> Iterator[Layer]:
    """One beat, whose downstroke ends at the top."""
    body = repertoire.body
    if beat := repertoire.own("flight", 0) or repertoire.drawn("flight", None, 0):
        played = beat.in_cycles((event.phase - 1.4) / 2)
        played = replace(played, shift=0 * played.shift)
        weight = event.weight * ramp(np.abs(event.phase - 2), 1.5 + _WING_AIDS, 1)
        wings = np.array([role.chain == "wing" for role in body.roles]) * 1.0
        yield Layer("", "wings", event.span, played, weight, wings, np.zeros((1, len(body.legs))))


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

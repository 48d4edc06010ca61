"""How a body falls, and how it sits."""

from dataclasses import replace

import numpy as np

from ...body.body import Body, Motion
from ...core import quat
from ...core.arrays import FORWARD, LEFT, TINY, UP, Floats, length, ramp, smooth
from ..cues import Cues
from ..events import Event
from ..events.postures import taken_over
from ..grounding import on_the_floor
from ..primitive import SAMPLES, Primitive, bent
from ..repertoire import Repertoire
from .layer import FOOT_LAG, Layer

_TOPPLES = np.radians([8, 30])
_FASTEST_FALL = 0.63  # the joints' mean speed, in body sizes a second
_TOPPLING_SECONDS, _STEP_SECONDS = 0.08, 0.07
_LANDS_LATE, _RISES_LATE = 0.1, 0.25  # in seconds after the source, at most
_SPRAWLS = 1.6  # the width of its stand over its height: such a body cannot rest on its side
_LOW_HEAD = 0.25  # over its hips, as a share of that width; a higher one would prop it up
_ROLLS_UP = 1.0, 2.0  # in phase
_BEHIND_ITS_FEET = 0.45  # where its hips sit, in leg lengths
_STEPS_BACK = 0.15, 0.5  # of the way down


def fall_layer(cues: Cues, event: Event, repertoire: Repertoire, take: int) -> Layer | None:
    primitive = own = repertoire.own("fall", take)
    if not own and (drawn := repertoire.drawn("fall", event, take)):
        body = repertoire.body
        primitive = _supine(drawn) if body.plan == "biped" else _rolled(body, drawn)
    if not primitive:
        return None
    way, fps = _way_down(repertoire, primitive), cues.motion.fps
    phase = down = np.maximum.accumulate(event.phase)
    if not own:
        phases = np.arange(len(way)) / SAMPLES
        phase = np.interp(_unhurried(np.interp(down, phases, way), fps, _LANDS_LATE), way, phases)
    weight = np.maximum(event.weight, taken_over("fall", phase))
    # It gets up by rolling onto its belly, and from there as the source does.
    rolled = (down > event.phase) * (1 - ramp(event.phase, *_ROLLS_UP))
    weight = weight * (1 - _unhurried(way[-1] * rolled, fps, _RISES_LATE) / way[-1])
    played, name = primitive.at(phase), "fall" + " from its style" * bool(own)
    lifted = np.maximum(ramp(length(played.tilt), *_TOPPLES), ramp(phase, 0.8, 1.2))
    name = "getting up" if event.phase[0] > event.phase[-1] else name
    return Layer("fall", event.span, played, weight, lifted[:, None], name=name)


def _way_down(repertoire: Repertoire, fall: Primitive) -> Floats:
    """[K] how far its joints have moved on average by each sample, in body sizes."""
    body, tilts = repertoire.body, quat.from_vector(fall.tilt)[:, None]
    rotations = quat.mul(tilts, bent(body, repertoire.rest, fall.bends))
    motion = Motion(body, rotations, body.root_position + fall.shift * UP, fps=1)
    never = np.zeros(len(motion))
    ends = on_the_floor(motion, repertoire.flesh, lies=1 - never, sits=never).ends
    return np.r_[0, np.cumsum(length(np.diff(ends, axis=0)).mean(axis=1) + TINY)]


def _unhurried(done: Floats, fps: float, late: float) -> Floats:
    """A long body rolls over more slowly than a human, so it begins sooner, and may end `late`.

    `done` [n] is the way that its joints would have gone at the source's pace, in body sizes.
    """
    frames = np.arange(len(done))
    deadlines = np.minimum(frames + late * fps, max(frames[-1], 1))
    pace = max(_FASTEST_FALL / fps, float(((done - done[0]) / deadlines).max()))
    ahead = np.maximum.accumulate((done - pace * frames)[::-1])[::-1] + pace * frames
    ahead = np.minimum(ahead, done[0] + pace * frames)
    return smooth(ahead, _TOPPLING_SECONDS * fps)


def _supine(fall: Primitive) -> Primitive:
    """Flat on its back."""
    return replace(fall, tilt=np.outer(fall.tilt[:, 0] / fall.tilt[-1, 0], -np.pi / 2 * LEFT))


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


def sit_layer(cues: Cues, event: Event, repertoire: Repertoire, take: int) -> Layer | None:
    """One pose, which it eases into as its forefeet step back under it."""
    own, legs = repertoire.own("sit", take), repertoire.body.legs
    if not (primitive := own or repertoire.drawn("sit", event, take)):
        return None
    steps = np.zeros((len(event.phase), len(legs)))
    for index, leg in list(enumerate(legs))[2:][-2:]:
        steps[:, index] = ramp(event.weight - FOOT_LAG * (leg.sign < 0), *_STEPS_BACK)
    steps = smooth(steps, _STEP_SECONDS * cues.motion.fps)  # a game's source rises in a few frames
    played = primitive.at(np.full(len(event.phase), np.inf))
    if not own and len(legs) <= 4:  # over its hind feet, it would kneel
        played = replace(
            played, shift=played.shift - _BEHIND_ITS_FEET * repertoire.body.leg_length * FORWARD
        )
    name = "sit" + " from its style" * bool(own)
    # A beast that sits may still howl or look round, and the network carries that over.
    is_head = np.array([role.chain in ("neck", "head", "jaw") for role in repertoire.body.roles])
    bones = 1.0 - is_head * (not (own or cues.motion.body.upright))
    return Layer("sit", event.span, played, event.weight, stepped=steps, bones=bones, name=name)

"""Falls and sitting: the body goes down, stays there, and may get up again."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ...body.stature import head_bones, stature
from ...core import quat
from ...core.arrays import (
    FORWARD,
    LEFT,
    LEVEL,
    UP,
    Bools,
    Floats,
    angle_between,
    length,
    ramp,
    runs,
    smooth,
    velocity,
)
from ..cues import Cues, forelimbs
from .event import AT_REST, STAGES, WIND_UP, Event, Kind, phase_between, rest_from

_DESCENT, _SETTLING, _LIES, _SITS = 2.5, 1.0, 0.5, 0.7  # in seconds
_OPENS_DOWN, _BEAST_LIES = 0.15, 1.5  # in seconds: a low body ducks and rolls for less
_TIPPED, _OVERTURNED, _SEATED_THIGH = np.radians([58, 105, 55])
_ON_ITS_SIDE, _SUPINE, _PRONE = 0.6, 0.88, -0.5  # as sines
_STANDING, _LOW_HIPS, _LOW_SHOULDERS, _ON_THE_FLOOR = 0.85, 0.62, 0.5, 0.27  # of standing heights
_FEET_AHEAD, _HANGING, _DRAWN_UP, _STRETCHED_OUT = 0.12, 0.45, 0.4, 0.65  # in leg lengths
_CRAWLS, _RESTS = 0.25, 0.2  # in leg lengths a second, and in statures a second
_TAKES_OVER = {"fall": 0.6, "sit": 1.0}  # in phase
_LIMP, _RAISED = 0.55, 0.3  # of its first extent, and in statures
_SITS_UP = 0.68  # of its shoulders' height
_PROPPED = 0.6  # the shoulders over the hands, in arm lengths
_LEANS = 0.35  # as a sine; short of that, lying down, lying and getting up agree on a side


def falls(cues: Cues) -> Iterator[Event]:
    body = cues.motion.body
    if goes_limp := (heights := _extent(cues))[-1] < _LIMP:
        is_down = np.maximum.accumulate(heights[::-1])[::-1] < _LIMP
    elif body.upright:
        is_down = _lies(cues) if body.legs else cues.tilt > _TIPPED
        heights = (cues.hips + cues.shoulders) / 2
    else:
        is_down, heights = _has_collapsed(cues) | _has_rolled(cues), cues.hips - cues.tilt / 2
    is_down &= cues.clearance < _LOW_HIPS * max(body.root_height / body.leg_length, 1)
    for start, stop in _lasting(cues, is_down, _LIES if body.upright else _BEAST_LIES):
        crawls = _is_propped(cues, slice(start, stop)) or _crawls_on_the_spot(cues, stop - start)
        if goes_limp or (_stays(cues, start, stop) and not crawls):
            leans = quat.rotate(cues.trunk[start:stop], LEFT)[:, 2]
            sign = -1 if leans.mean() > _LEANS else 1
            yield replace(_posture(cues, "fall", heights, start, stop), sign=sign)


def is_on_its_belly(cues: Cues) -> bool:
    """Whether a beast stays level, however it lies down. Another beast can mimic that."""
    body = cues.motion.body
    return 0 < len(body.legs) <= 4 and not (body.upright or _has_rolled(cues).any())


def _has_rolled(cues: Cues) -> Bools:
    """Onto its side or its back. One that rears or sits up is as far from level."""
    is_aside = np.abs(quat.rotate(cues.trunk, LEFT)[:, 2]) > _ON_ITS_SIDE
    return (is_aside & (cues.tilt > _TIPPED)) | (cues.tilt > _OVERTURNED)


def _has_collapsed(cues: Cues) -> Bools:
    """It stays so until it sits up, however it breathes."""
    is_low = (cues.hips < _LOW_HIPS) & (cues.shoulders < _SITS_UP) & bool(cues.motion.body.legs)
    for start, stop in runs(is_low):
        is_low[start:stop] = cues.shoulders[start:stop].min() < _LOW_SHOULDERS
    return is_low


def _extent(cues: Cues) -> Floats:
    """[F] the height of a limbless body's head, or the spread of an arthropod's feet, from 1.

    Such a body is on the floor already, and this is what shrinks as it dies.
    """
    motion, body = cues.motion, cues.motion.body
    if len(body.legs) > 4:
        feet = motion.ends_in_place[:, [leg.sole[-1] for leg in body.legs]]
        curve = length(feet * LEVEL).mean(axis=1)
    elif not (body.legs or body.has_upright_chest):
        # Over the rest of it, since one that flies or swims may also descend as a whole.
        curve = motion.ends[:, head_bones(body)[-1], 2] - motion.ends[..., 2].min(axis=1)
    else:
        curve = np.zeros(len(cues))
    rests = cues.effort[-1] < _RESTS and cues.speed[-1] < _CRAWLS and not cues.cycle
    shows = rests and curve[0] > _RAISED * stature(body)
    return curve / curve[0] if shows else np.ones(len(cues))


def _lies(cues: Cues) -> Bools:
    """An upright body. One that stoops or squats is as low, but is face down over its feet."""
    face = quat.rotate(cues.trunk, FORWARD)[:, 2]
    is_off_its_feet = (cues.feet[:, 2] > -_HANGING) & (
        (face > _PRONE) | (length(cues.feet * LEVEL) > _HANGING)
    )
    is_flat = (cues.hips < _LOW_HIPS) & (cues.shoulders < _ON_THE_FLOOR)
    # On a bulky back the hips stay high, but they are not over the feet as in a backbend.
    is_flat |= (face > _SUPINE) & (-cues.feet[:, 1] > _STRETCHED_OUT)
    return is_flat | (is_off_its_feet & (cues.tilt > _TIPPED) & (cues.hips < _STANDING))


def _stays(cues: Cues, start: int, stop: int) -> bool:
    """Whether it does not crawl or swim on. A fall carries the hips some way too."""
    steps = velocity(smooth(cues.motion.root_position * LEVEL, cues.frames(0.15)))[start:stop]
    pace = np.percentile(length(steps), 30) * cues.motion.fps / cues.motion.body.leg_length
    is_cut = (start == 0) != (stop == len(cues)) and stop - start < cues.frames(_SETTLING)
    return bool(is_cut or (pace < _CRAWLS and np.percentile(cues.effort[start:stop], 30) < _RESTS))


def _crawls_on_the_spot(cues: Cues, frames_down: int) -> bool:
    """It is down throughout, and draws each foot far up, however long it rests in between."""
    body = cues.motion.body
    if frames_down < len(cues) or not body.legs:
        return False
    feet = cues.motion.ends_in_place[:, [leg.segments[-1] for leg in body.legs]]
    return bool(length(np.ptp(feet, axis=0)).min() > _DRAWN_UP * body.leg_length)


def _is_propped(cues: Cues, span: slice) -> bool:
    """Face down on its arms, as in a crawl or push-ups."""
    motion, body = cues.motion, cues.motion.body
    if not (body.upright and (arms := forelimbs(body))):
        return False
    rises = [
        (motion.starts[span, x.segments[0], 2] - motion.ends[span, x.segments[-1], 2])
        / body.lengths[x.segments].sum()
        for x in arms
    ]
    is_prone = quat.rotate(cues.trunk[span], FORWARD)[:, 2] < _PRONE
    return bool(np.mean(is_prone & (np.max(rises, axis=0) > _PROPPED)) > 1 / 3)


def sits(cues: Cues) -> Iterator[Event]:
    """On a seat or on the floor. A squat has its feet under it, and is none."""
    motion, body = cues.motion, cues.motion.body
    if len(body.legs) < 2:
        return
    if body.upright:
        thighs = [leg.segments[0] for leg in body.legs]
        lifts = angle_between(motion.ends[:, thighs] - motion.starts[:, thighs], -UP).min(axis=1)
        leans = quat.rotate(cues.trunk, body.shoulders - body.root_position)[:, 1] / body.leg_length
        ahead = leans / 2 - cues.feet[:, 1]
        is_seated = (lifts > _SEATED_THIGH) & ((ahead > _FEET_AHEAD) | (cues.hips < _ON_THE_FLOOR))
        heights = -lifts
    else:
        is_seated = (cues.hips < _LOW_HIPS) & ((cues.shoulders > _SITS_UP) | (len(body.legs) == 2))
        heights = cues.hips
    is_seated &= cues.tilt < _TIPPED if body.upright else ~_has_rolled(cues)
    for start, stop in _lasting(cues, is_seated, _SITS):
        if _stays(cues, start, stop):
            yield _posture(cues, "sit", heights, start, stop)


def _lasting(cues: Cues, flags: Bools, seconds: float) -> list[tuple[int, int]]:
    """The stretches that last so long, or that a clip begins or ends in which is no loop."""
    steady = smooth(flags.astype(float), 0.1 * cues.motion.fps) > 0.5
    least, opening = cues.frames(seconds), cues.frames(_OPENS_DOWN)
    return [
        (a, b)
        for a, b in runs(steady)
        if b - a >= least or (not cues.cycle and (b == len(flags) or (a == 0 and b > opening)))
    ]


def _posture(cues: Cues, kind: Kind, heights: Floats, start: int, stop: int) -> Event:
    """The way down into the frames from `start` to `stop`, and back up from them."""
    last, middle = STAGES[kind], (start + stop - 1) // 2
    down = _way_down(cues, heights, start, middle if stop < len(cues) else stop - 1)
    up = _way_down(cues, heights, stop - 1, middle if start else 0, -1)
    down, up = (keys[:: 3 - last] for keys in (down, up))
    first, end = down[0] if start else 0, up[0] if stop < len(cues) else stop - 1
    phase = np.full(end - first + 1, float(last))
    if start:
        phase[: down[-1] - first + 1] = phase_between(cues, down)
    if stop < len(cues):
        phase[up[-1] - first :] = last - phase_between(cues, up[::-1])
    return Event(kind, first, phase, taken_over(kind, phase), start)


def taken_over(kind: Kind, phase: Floats) -> Floats:
    """How far the posture has taken the place of the literal pose."""
    return ramp(phase, 0, _TAKES_OVER[kind])


def _way_down(cues: Cues, heights: Floats, arrival: int, limit: int, way: int = 1) -> list[int]:
    """The frames in which it leaves its height, is halfway, and rests. `way` -1 reverses time."""
    before = (arrival - way * np.arange(cues.frames(_DESCENT))).clip(0, len(cues) - 1)
    after = np.arange(arrival, limit + way, way)[: cues.frames(_SETTLING)]
    after = after if len(after) else before[:1]
    shares = heights[before] - heights[after].min()
    shares /= max(shares.max(), 1e-9)
    top, half = (int(np.argmax(shares >= share)) for share in (0.93, 0.5))
    calm = AT_REST * cues.effort[np.r_[before[: top + 1], after]].max()
    # A stagger belongs to the fall.
    start = rest_from(cues, int(before[top]), -way * WIND_UP, calm)
    busy = np.flatnonzero(cues.effort[after] > calm).max(initial=0)
    return [start, int(before[half]), int(after[min(busy + 1, len(after) - 1)])]

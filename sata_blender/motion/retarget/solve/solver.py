"""Gauss-Newton over the whole clip.

The unknowns are in units of their tolerances, so staying near the reference is the identity matrix.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ...body.body import Motion
from ...core.arrays import Floats, Ints, dot, envelope, length, sample, sliding_maximum, spline
from .freedoms import Freedoms
from .normal_equations import linearised, solved
from .rows import Term
from .terms.smoothness import SECONDS, Smoothness

_COARSE_STEPS, _FINE_STEPS, _LAST_STEPS = 16, 4, 2
_FINE_FPS = 32.0  # a faster clip gets only its last steps at its own rate
_AT_REST_PACE = 0.1  # the share of its time that counts on the coarse level
_STEP_SECONDS = 0.05  # over which a shortened step is eased in
_REACH_SECONDS = 0.15  # around a frame that has not settled, the others are solved with it
_SETTLED, _LONGEST_STEP = 0.035, 0.6  # in radians or body sizes


def minimise(
    freedoms: Freedoms,
    terms: Sequence[Term],
    at_rest: Floats | float = 0.0,
    slowness: Floats | float = 1.0,
) -> Motion:
    """From coarse to fine in time, since conjugate gradients are slow to find slow changes.

    `at_rest` [F - 1] is how far the correction is to stay as it is from one frame to the next,
    and `slowness` [F] how many times as long it takes to change.
    """
    fps, rests = freedoms.reference.fps, at_rest * np.ones(len(freedoms.reference) - 1)
    found, before = np.zeros((1, len(freedoms.tolerances)), "f4"), np.zeros(1, int)
    caution = np.ones(1)
    inertia = np.outer(slowness * np.ones(len(freedoms.reference)), freedoms.inertia)
    for level in _levels(fps, rests, inertia):
        places = np.interp(level.frames, before, np.arange(len(before)))
        start, before = (_resampled(found, places), sample(caution, places)), level.frames
        found, caution = _descend(freedoms, terms, level, start)
    return freedoms.corrected(found * freedoms.tolerances)[0]


class _Level(NamedTuple):
    frames: Ints
    fps: float  # of those frames, where the body moves
    smoothness: Smoothness
    steps: int


def _levels(fps: float, rests: Floats, inertia: Floats) -> Iterator[_Level]:
    """The coarsest has few frames in a long rest, which would be slow to move as a whole."""
    fine, rested = max(round(fps / _FINE_FPS), 1), np.r_[0, np.cumsum(rests)]
    coarse, every = fine * max(round(SECONDS * fps / fine), 1), np.arange(len(rested))
    clock = every - (1 - _AT_REST_PACE) * rested
    sparse = np.flatnonzero(np.diff(clock // coarse, prepend=-1))
    plans = [(sparse, coarse, _COARSE_STEPS), (every[::fine], fine, _FINE_STEPS)]
    for frames, stride, steps in plans + [(every, 1, _LAST_STEPS)] * (fine > 1):
        at_rest = np.diff(rested[frames]) * stride / np.diff(frames) ** 2
        yield _Level(
            frames, fps / stride, Smoothness.at(fps / stride, at_rest, inertia[frames]), steps
        )


def _descend(
    freedoms: Freedoms, terms: Sequence[Term], level: _Level, start: tuple[Floats, Floats]
) -> tuple[Floats, Floats]:
    """From a correction, and the caution [F] by which each frame's step is divided."""
    (found, caution), last = start, np.zeros_like(start[0])
    (frames, fps, smoothness, steps), tolerances = level, freedoms.tolerances.astype("f4")
    active = np.arange(len(frames))  # the others have settled, and stay as they are
    for _ in range(steps):
        blocks = linearised(
            freedoms,
            terms,
            frames[active],
            found[active] * tolerances,
            1 + smoothness.diagonal[active],
        )
        step = np.zeros_like(found)
        step[active] = solved(blocks, smoothness.among(active), (found + smoothness(found))[active])
        change = np.abs(step * tolerances).max(axis=1)
        # Not every term has an energy to search along. A frame that turns back has overshot.
        turns_back = (dot(step, last) < -0.5 * length(step) * length(last)) & (change > _SETTLED)
        caution = np.where(turns_back, 2 * caution, np.maximum(caution / 1.2, 1))
        divisor = envelope(np.maximum(change / _LONGEST_STEP, caution), _STEP_SECONDS * fps)
        last = step / divisor.astype("f4")[:, None]
        found = found + last
        shows = np.abs(step * (tolerances * freedoms.visibility.astype("f4"))).max(axis=1)
        is_near = sliding_maximum(shows > _SETTLED, max(int(_REACH_SECONDS * fps), 1))
        if not len(active := np.flatnonzero(is_near)):
            break
    return found, caution


def _resampled(values: Floats, times: Floats) -> Floats:
    """At fractional rows. The values hold beyond both ends, so the spline eases out there."""
    return spline(np.arange(-1, len(values) + 1), np.pad(values, [(1, 1), (0, 0)], "edge"), times)

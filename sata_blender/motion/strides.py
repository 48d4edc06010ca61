"""Where in its gait a body is at each moment."""

from dataclasses import dataclass

import numpy as np

from .arrays import Bools, Floats, runs

_MOST_UNEVEN = 1.8


@dataclass(frozen=True, eq=False)
class Strides:
    """The phase is a whole number in the middle of each stand of the first leg."""

    frames: Floats  # rising, from the clip's first frame to its last
    phases: Floats
    is_loop: bool

    @property
    def count(self) -> float:
        return float(self.phases[-1] - self.phases[0])

    def frames_at(self, phases: Floats) -> Floats:
        """A loop runs on past its ends."""
        laps = (phases - self.phases[0]) // self.count * self.is_loop
        within = np.interp(phases - laps * self.count, self.phases, self.frames)
        return laps * self.frames[-1] + within


def strides(planted: Bools, *, is_loop: bool) -> Strides | None:
    """From [F, legs], of which the first two are a pair. None if the steps make no steady gait."""
    last = len(planted) - 1
    if is_loop:
        planted = np.tile(planted[:-1], (5, 1))
    middles = [
        [(a + b - 1) / 2 - 2 * last * is_loop for a, b in runs(leg) if a and b < len(leg)]
        for leg in planted.T[:2]
    ]
    marks = sorted((frame, side) for side, own in enumerate(middles) for frame in own)
    frames, sides = np.reshape(marks, (-1, 2)).T
    phases = (np.arange(len(frames)) + sides[:1]) / 2
    if not (np.diff(sides).all() and _is_even(frames)):  # a hop or a gallop: one leg will do
        frames = np.array(middles[0] if middles else [])
        phases = np.arange(len(frames), dtype=float)
    if not _is_even(frames):
        return None
    pace = (frames[-1] - frames[0]) / (phases[-1] - phases[0])
    if frames[0] > 1.4 * pace or last - frames[-1] > 1.4 * pace:
        return None
    inside = (frames > 0) & (frames < last)
    ends = np.array([0.0, last])
    beyond = np.minimum(ends - frames[0], 0) + np.maximum(ends - frames[-1], 0)
    first, final = np.interp(ends, frames, phases) + beyond / pace
    return Strides(np.r_[0, frames[inside], last], np.r_[first, phases[inside], final], is_loop)


def _is_even(frames: Floats) -> bool:
    steps = np.diff(frames)
    return bool(len(steps) and 0 < steps.max() < _MOST_UNEVEN * steps.min())

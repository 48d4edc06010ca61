"""Where in its gait a body is at each moment."""

from dataclasses import dataclass

import numpy as np

from ..core.arrays import Bools, Floats, runs

_MOST_UNEVEN = 0.4  # the log of a step over the usual one
_LEAST_SWING = 0.2  # in leg lengths
_LAPS = 5


@dataclass(frozen=True, eq=False)
class Strides:
    """The phase is a whole number in the middle of each stand of the first leg."""

    frames: Floats  # rising, over the whole clip or the part of it that is a steady gait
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


def stand_middles(planted: Floats | Bools) -> Floats:
    """The frame in the middle of each whole stand of one foot."""
    return np.array([(a + b - 1) / 2 for a, b in runs(planted > 0.5) if a and b < len(planted)])


def strides(planted: Bools, *, is_loop: bool) -> Strides | None:
    """From [F, legs], of which the first two are a pair. None if the steps make no steady gait."""
    laps, first = _repeated(planted, is_loop=is_loop)
    middles = [first + stand_middles(leg) for leg in laps.T[:2]]
    # In a hop or a gallop the pair does not take turns, and one leg will do.
    found = (_from_marks(marks, len(planted) - 1, is_loop) for marks in (middles, middles[:1]))
    return next(filter(None, found), None) if middles else None


def strides_of_swing(backward: Floats, *, is_loop: bool) -> Strides | None:
    """From how far back one foot is [F], for a keyed gait whose feet never quite stand."""
    if np.ptp(backward) < _LEAST_SWING:
        return None
    laps, first = _repeated(backward - (backward.min() + backward.max()) / 2, is_loop=is_loop)
    before = np.flatnonzero(np.diff(laps > 0))
    crossings = first + before + laps[before] / (laps[before] - laps[before + 1])
    pushes = laps[before] <= 0
    return _from_marks([crossings[pushes], crossings[~pushes]], len(backward) - 1, is_loop)


def _repeated(curve: Floats, *, is_loop: bool) -> tuple[Floats, int]:
    """A loop with laps on either side, and the frame that it then starts at."""
    if not is_loop:
        return curve, 0
    return np.concatenate([curve[:-1]] * _LAPS), -(_LAPS // 2) * (len(curve) - 1)


def _from_marks(marks: list[Floats], last: int, is_loop: bool) -> Strides | None:
    """`marks` are the frames of whole phases and, if there is a second list, of half ones."""
    every = sorted((frame, half) for half, own in enumerate(marks) for frame in own)
    if len(every) < 2:
        return None
    frames, halves = np.transpose(every)
    steps = np.diff(frames)
    takes_turns = np.diff(halves) != 0 if len(marks) > 1 else True
    is_steady = takes_turns & (
        np.abs(np.log((steps + 1e-6) / np.median(steps + 1e-6))) < _MOST_UNEVEN
    )
    start, stop = max(runs(is_steady), key=np.ptp, default=(0, 0))
    if not is_steady.all() and (is_loop or stop - start < 2 * len(marks)):
        return None
    frames = frames[start : stop + 1]
    phases = (np.arange(len(frames)) + halves[start]) / len(marks)
    pace = (frames[-1] - frames[0]) / (phases[-1] - phases[0])
    spare = np.array([frames[0], last - frames[-1]])
    if len(frames) < 4 and spare.max() > 1.4 * pace:
        return None
    ends = np.where(spare > 1.4 * pace, frames[[0, -1]] + np.array([-0.25, 0.25]) * pace, [0, last])
    beyond = np.minimum(ends - frames[0], 0) + np.maximum(ends - frames[-1], 0)
    inside, outer = (
        (frames > ends[0]) & (frames < ends[1]),
        np.interp(ends, frames, phases) + beyond / pace,
    )
    return Strides(
        np.r_[ends[0], frames[inside], ends[1]], np.r_[outer[0], phases[inside], outer[1]], is_loop
    )

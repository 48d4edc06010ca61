"""The correction changes smoothly. The motion need not, so the source's own snap survives.

A loop is solved with a second of itself on either side, so its seam is a frame like any other.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ....body.body import Motion
from ....core.arrays import TINY, Bools, Floats, Ints, envelope, length, opening, ramp
from ...metrics import third_differences

SECONDS = 0.13  # a correction that takes this long costs as much for its speed as for its size
_AT_REST_SECONDS = 3.0  # the same while the body rests, or a corpse's hand would go on settling
_MOVING, _AT_REST = 0.06, 0.02  # the joints' mean speed, in body sizes a second
_BRISK, _SLOWEST = 750.0, 2.8  # the first is a mean jerk, in body sizes over cubed seconds
_AROUND_SECONDS = 0.3  # a sudden move counts for so long before and after it
_ON_ITS_FEET, _STEP_SECONDS = 0.8, 0.1  # the first is a share of the hips' standing height
_SHORTEST_REST = 0.3  # in seconds: the top of a push-up is none


def rest_shares(motion: Motion) -> Floats:
    """[F - 1] how far the body is at rest between each two frames."""
    speeds = length(np.diff(motion.ends, axis=0)).mean(axis=1) * motion.fps
    shares = ramp(speeds, _MOVING, _AT_REST)
    return opening(shares, _SHORTEST_REST * motion.fps) if len(shares) else shares


def slowness(motion: Motion, planted: Bools) -> Floats:
    """[F] how many times as long a correction takes. In a gentle motion it would show sooner.

    In a gait it must keep up with the steps, which `planted` [F, legs] gives.
    """
    if len(motion) < 4:
        return np.ones(len(motion))
    jerks = third_differences(motion.ends_in_place) * motion.fps**3
    around = envelope(np.pad(jerks, (1, 2), "edge"), _AROUND_SECONDS * motion.fps)
    is_up = motion.root_position[:, 2] > _ON_ITS_FEET * motion.body.root_height
    steps = is_up & planted.any(axis=1) & ~planted.all(axis=1)
    steps = envelope(1.0 * steps, _STEP_SECONDS * motion.fps)
    slowest = np.cbrt(_BRISK / (around + TINY)).clip(1, _SLOWEST)
    return slowest + steps * (1 - slowest)


@dataclass(frozen=True, eq=False)
class Smoothness:
    weights: Floats  # [F, D] on the square of the second difference
    holds: Floats  # [F - 1, 1] on that of the first
    rows: Ints | None = None  # the only frames that change

    @classmethod
    def at(cls, fps: float, at_rest: Floats, inertia: Floats) -> "Smoothness":
        """`inertia` [F, D] is how many times as long each unknown takes."""
        holds = (_AT_REST_SECONDS * fps) ** 2 * at_rest
        return cls(((SECONDS * inertia * fps) ** 4).astype("f4"), holds.astype("f4")[:, None])

    def among(self, frames: Ints) -> "Smoothness":
        """For a change to these frames. Those more than two from any play no part."""
        is_changed = np.zeros(len(self.holds) + 1, bool)
        is_changed[frames] = True
        is_near = np.convolve(is_changed, np.ones(5))[2:-2] > 0
        near = np.flatnonzero(is_near)
        rows = None if is_changed.all() else np.flatnonzero(is_changed[near])
        return Smoothness(self.weights[near], self.holds[near[:-1]], rows)

    @cached_property
    def diagonal(self) -> Floats:
        """[F, D]"""
        holds = np.pad(self.holds, [(1, 1), (0, 0)])
        whole = 6 * self.weights + holds[1:] + holds[:-1]
        return whole if self.rows is None else whole[self.rows]

    def __call__(self, correction: Floats) -> Floats:
        """The term's gradient [F, D]."""
        if self.rows is not None:
            whole = np.zeros((len(self.holds) + 1, correction.shape[1]), correction.dtype)
            whole[self.rows] = correction
            return Smoothness(self.weights, self.holds)(whole)[self.rows]
        steps = correction[1:] - correction[:-1]
        bends, pulls = self.weights[1:-1] * (steps[1:] - steps[:-1]), self.holds * steps
        pulls[:-1] -= bends
        pulls[1:] += bends
        gradient = np.zeros_like(correction)
        gradient[:-1] -= pulls
        gradient[1:] += pulls
        return gradient

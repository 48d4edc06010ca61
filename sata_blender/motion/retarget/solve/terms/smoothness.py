"""The correction changes smoothly. The motion need not, so the source's own snap survives.

A loop is solved with a second of itself on either side, so its seam is a frame like any other.
"""

from dataclasses import dataclass

import numpy as np

from ....core.arrays import Floats, Ints

SECONDS = 0.13  # a correction that takes this long costs as much for its speed as for its size


@dataclass(frozen=True, eq=False)
class Smoothness:
    weight: float  # on the square of the second difference
    rows: Ints | None = None  # the only frames that change

    @classmethod
    def at(cls, fps: float) -> "Smoothness":
        return cls(float((SECONDS * fps) ** 4))

    def among(self, frames: Ints, count: int) -> "Smoothness":
        """For a change to these of `count` frames. Gaps of two held frames are as good as any."""
        gaps = np.diff(frames, prepend=-1, append=count).clip(max=3)
        return Smoothness(self.weight, np.cumsum(gaps) - 1) if len(frames) < count else self

    @property
    def diagonal(self) -> float:
        return 6 * self.weight

    def __call__(self, correction: Floats) -> Floats:
        """The term's gradient [F, D]."""
        if self.rows is not None:
            whole = np.zeros((self.rows[-1], correction.shape[1]), correction.dtype)
            whole[self.rows[:-1]] = correction
            return Smoothness(self.weight)(whole)[self.rows[:-1]]
        bends, gradient = self.weight * np.diff(correction, 2, axis=0), np.zeros_like(correction)
        gradient[:-2] += bends
        gradient[1:-1] -= 2 * bends
        gradient[2:] += bends
        return gradient

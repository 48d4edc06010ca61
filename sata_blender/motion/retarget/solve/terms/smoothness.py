"""The correction changes smoothly. The motion need not, so the source's own snap survives.

A loop is solved with a second of itself on either side, so its seam is a frame like any other.
"""

from dataclasses import dataclass

import numpy as np

from ....core.arrays import Floats

SECONDS = 0.09  # a correction that takes this long costs as much for its speed as for its size


@dataclass(frozen=True)
class Smoothness:
    weight: float  # on the square of the second difference

    @classmethod
    def at(cls, fps: float) -> "Smoothness":
        return cls(float((SECONDS * fps) ** 4))

    @property
    def diagonal(self) -> float:
        return 6 * self.weight

    def __call__(self, correction: Floats) -> Floats:
        """The term's gradient [F, D]."""
        bends, gradient = self.weight * np.diff(correction, 2, axis=0), np.zeros_like(correction)
        gradient[:-2] += bends
        gradient[1:-1] -= 2 * bends
        gradient[2:] += bends
        return gradient

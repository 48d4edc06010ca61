"""What a rig allows its bones to do, about their own axes."""

from dataclasses import dataclass

import numpy as np

from .arrays import Bools, Floats, Ints


@dataclass(frozen=True, eq=False)
class Mechanics:
    ranges: Floats  # [J, 3, 2] the least and greatest Euler angles about X, Y and Z, in radians
    orders: Ints  # [J, 3] the axes of those angles, the outermost first
    held: Floats  # [J, 4] a pose without keys, such as that of a foot in a shoe

    @classmethod
    def free(cls, joints: int) -> "Mechanics":
        rows = [[[-np.inf, np.inf]] * 3, [2, 1, 0], [1.0, 0.0, 0.0, 0.0]]
        return cls(*(np.array([row] * joints) for row in rows))

    @property
    def is_limited(self) -> Bools:
        """[J]"""
        return np.asarray(np.isfinite(self.ranges).any(axis=(1, 2)))

    @property
    def is_hinge(self) -> Bools:
        """[J]"""
        return np.asarray((self.ranges[..., 0] == self.ranges[..., 1]).sum(axis=1) == 2)

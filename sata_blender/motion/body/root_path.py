"""The way that a rig's root takes over the ground."""

from dataclasses import dataclass

import numpy as np

from ..core import quat
from ..core.arrays import Floats, sample


@dataclass(frozen=True, eq=False)
class RootPath:
    shifts: Floats  # [F, 3] from where it rests
    yaw: Floats  # [F] from the way that it faces at rest, unwrapped

    @classmethod
    def still(cls, frames: int) -> "RootPath":
        return cls(np.zeros((frames, 3)), np.zeros(frames))

    @property
    def rotations(self) -> Floats:
        return quat.yaw(self.yaw)

    def at(self, times: Floats) -> "RootPath":
        return RootPath(sample(self.shifts, times), sample(self.yaw, times))

"""The values of one animated property, in the form that its bone is set to."""

from dataclasses import dataclass, replace

import numpy as np
from bpy.types import PoseBone

from ...motion.core import quat
from ...motion.core.arrays import Floats, Ints, length, unit
from ..posing import rotation_path

_STILL = 1e-5


@dataclass(frozen=True, eq=False)
class Channel:
    group: str  # the bone's name
    data_path: str
    values: Floats  # [F, n], or [1, n] if it never changes
    lever: float = 1.0  # the change in its values that counts as one radian, for key reduction

    def at(self, frames: Ints) -> "Channel":
        return self if len(self.values) == 1 else replace(self, values=self.values[frames])


def location(bone: PoseBone, shifts: Floats, size: float) -> Channel:
    shifts = np.zeros((1, 3)) if np.abs(shifts).max() < _STILL * size else shifts
    return Channel(bone.name, bone.path_from_id("location"), shifts, lever=0.25 * size)


def rotation(bone: PoseBone, rotations: Floats) -> Channel:
    """In the bone's own rotation mode, with no flip or jump from key to key."""
    rotations = quat.identity(1) if quat.angle(rotations).max() < _STILL else quat.unroll(rotations)
    mode, path = bone.rotation_mode, rotation_path(bone)
    if mode == "QUATERNION":
        return Channel(bone.name, path, rotations, lever=0.5)
    if mode == "AXIS_ANGLE":
        return Channel(bone.name, path, _axis_angle(rotations), lever=0.4)
    outermost_first = mode[::-1]
    angles = quat.to_euler(rotations, outermost_first)
    angles = angles[:, [outermost_first.index(axis) for axis in "XYZ"]]
    return Channel(bone.name, path, angles, lever=0.7)


def at_rest(bone: PoseBone, size: Floats) -> list[Channel]:
    """One key on each property that is not locked. `size` [3] is its scale."""
    scale = Channel(bone.name, bone.path_from_id("scale"), size[None])
    channels = location(bone, np.zeros((1, 3)), 1.0), rotation(bone, quat.identity(1)), scale
    locks = bone.lock_location, bone.lock_rotation, bone.lock_scale
    return [channel for channel, lock in zip(channels, locks, strict=True) if not all(lock)]


def _axis_angle(rotations: Floats) -> Floats:
    """The axis keeps to one side, and the angle takes the sign and runs on past a full circle."""
    sines = length(rotations[:, 1:])
    turned = np.flatnonzero(sines > 1e-6)
    if not len(turned):
        return np.array([[0.0, 0.0, 1.0, 0.0]])
    nearest = turned[np.searchsorted(turned, np.arange(len(rotations))).clip(max=len(turned) - 1)]
    axes = quat.unroll(unit(rotations[nearest, 1:]))
    angles = 2 * np.unwrap(np.arctan2((rotations[:, 1:] * axes).sum(axis=1), rotations[:, 0]))
    return np.column_stack([angles, axes])

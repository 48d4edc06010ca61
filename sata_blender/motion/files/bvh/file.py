"""What a BVH file holds, and how that becomes a Clip and back."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ...core import quat
from ...core.arrays import LEVEL, Floats, length
from ...core.clip import Clip, Skeleton
from .up_axis import Y_UP_TO_Z_UP, is_z_up

POSITIONS = ["Xposition", "Yposition", "Zposition"]
ROTATIONS = ["Zrotation", "Xrotation", "Yrotation"]


@dataclass
class Joint:
    name: str
    parent: int
    is_site: bool = False
    offset: Floats = field(default_factory=lambda: np.zeros(3))
    channels: list[str] = field(default_factory=list)
    in_file: bool = True  # False for the tip that is made up for a leaf with no End Site

    @property
    def rotation_axes(self) -> str:
        return "".join(channel[0] for channel in self.channels if channel in ROTATIONS)


@dataclass(frozen=True, eq=False)
class Bvh:
    name: str
    joints: list[Joint]
    values: Floats  # [F, channels]
    frame_time: float
    is_y_up: bool = False  # for certain; else the body shows it

    @cached_property
    def columns(self) -> list[dict[str, int]]:
        counter = iter(range(self.values.shape[1]))
        return [{channel: next(counter) for channel in joint.channels} for joint in self.joints]

    @cached_property
    def _adds_positions(self) -> bool:
        """Position channels usually replace a joint's offset. In some files they add to it."""
        as_added = as_replaced = 0.0
        for joint, columns in zip(self.joints, self.columns, strict=True):
            for axis, channel in enumerate(POSITIONS):
                if joint.parent >= 0 and channel in columns and len(self.values):
                    usual = float(np.median(self.values[:, columns[channel]]))
                    as_added += abs(usual)
                    as_replaced += abs(usual - joint.offset[axis])
        return as_added < as_replaced

    @cached_property
    def _clip_in_file_axes(self) -> Clip:
        values = self.values if len(self.values) else np.zeros((1, self.values.shape[1]))
        rotations = np.empty((len(values), len(self.joints), 4))
        offsets = np.tile([joint.offset for joint in self.joints], (len(values), 1, 1))
        rest = np.zeros((len(self.joints), 3))
        for index, (joint, columns) in enumerate(zip(self.joints, self.columns, strict=True)):
            angles = values[:, [columns[f"{axis}rotation"] for axis in joint.rotation_axes]]
            rotations[:, index] = quat.from_euler(np.radians(angles), joint.rotation_axes)
            for axis, channel in enumerate(POSITIONS):
                if channel in columns and len(self.values):
                    offsets[:, index, axis] *= self._adds_positions and joint.parent >= 0
                    offsets[:, index, axis] += values[:, columns[channel]]
            rest[index] = joint.offset + (rest[joint.parent] if joint.parent >= 0 else 0)
        skeleton = Skeleton(
            self.name,
            tuple(joint.name for joint in self.joints),
            np.array([joint.parent for joint in self.joints]),
            rest,
            movable=np.array([j.parent < 0 or POSITIONS[0] in j.channels for j in self.joints]),
            floor=0.0,
            is_bare=True,
        )
        return Clip.from_local(skeleton, rotations, offsets, 1 / self.frame_time)

    @cached_property
    def to_z_up(self) -> Floats:
        """The rotation from the file's axes to ours: whichever of Y and Z the body stands on."""
        return (
            Y_UP_TO_Z_UP if self.is_y_up or not is_z_up(self._clip_in_file_axes) else quat.IDENTITY
        )

    def clip(self) -> Clip:
        """The motion with Z up. A file without frames gives its rest pose."""
        clip = self._clip_in_file_axes.turned(self.to_z_up)
        # A root's offset is often just where some take began.
        rest = clip.skeleton.rest - clip.skeleton.rest[0] * LEVEL
        return replace(clip, skeleton=replace(clip.skeleton, rest=rest))

    def with_clip(self, clip: Clip, frame_time: float) -> "Bvh":
        """This hierarchy with other motion, which has Z up."""
        rotations, offsets = clip.turned(quat.inverse(self.to_z_up)).to_local()
        joints, columns = [], []
        for index, joint in enumerate(self.joints):
            joints.append(_able_to(joint, rotations[:, index], offsets[:, index]))
            is_added = self._adds_positions and joint.parent >= 0
            place = offsets[:, index] - joint.offset * is_added
            axes = joints[-1].rotation_axes
            full_axes = axes + "".join(axis for axis in "ZXY" if axis not in axes)
            angles = np.degrees(quat.to_euler(rotations[:, index], full_axes))
            curves = dict(zip(POSITIONS, place.T, strict=True))
            curves |= {f"{axis}rotation": angles[:, i] for i, axis in enumerate(full_axes)}
            columns += [curves.get(channel, np.ones(len(clip))) for channel in joints[-1].channels]
        return Bvh(self.name, joints, np.stack(columns, axis=1), frame_time)


def _able_to(joint: Joint, rotations: Floats, offsets: Floats) -> Joint:
    """The joint, with any channels that it lacks for this motion."""
    needed = ROTATIONS if not joint.is_site and quat.angle(rotations).max() > 1e-6 else []
    if joint.parent < 0 and length(offsets - joint.offset).max() > 1e-9:
        needed = POSITIONS + needed
    return replace(joint, channels=joint.channels + [c for c in needed if c not in joint.channels])


def from_clip(clip: Clip) -> Bvh:
    """A Y-up file for a clip that has none yet."""
    skeleton = clip.skeleton
    offsets = quat.rotate(quat.inverse(Y_UP_TO_Z_UP), skeleton.offsets)
    joints = []
    for index, (name, parent) in enumerate(
        zip(skeleton.names, skeleton.parents.tolist(), strict=True)
    ):
        is_site = not skeleton.children[index]
        channels = [] if is_site else POSITIONS * skeleton.can_move(index) + ROTATIONS
        joints.append(Joint(name, parent, is_site, offsets[index], channels))
    no_frames = np.zeros((0, sum(len(joint.channels) for joint in joints)))
    return Bvh(skeleton.name, joints, no_frames, 1 / clip.fps, is_y_up=True).with_clip(
        clip, 1 / clip.fps
    )

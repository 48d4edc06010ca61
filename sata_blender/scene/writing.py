"""Turns a Clip into keys, in bulk."""

from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np
from bpy.types import Action, Object, PoseBone

from ..errors import SataError
from ..motion import quat
from ..motion.arrays import Bools, Floats, length, unit
from ..motion.clip import Clip
from . import compat
from .armature import Bones, orientation

_LINEAR = 1
# These decide where a bone is, whatever its keys say.
_OVERRULING = {"IK", "SPLINE_IK", "COPY_TRANSFORMS", "ARMATURE", "STRETCH_TO"}


@dataclass(frozen=True, eq=False)
class Channel:
    bone: str
    data_path: str
    values: Floats  # [F, n], or [1, n] if it never changes


def check_writable(target: Object) -> None:
    if target.library:
        raise SataError(f"{target.name} is linked: use Object > Library Override > Make first.")
    if target.animation_data and target.animation_data.use_tweak_mode:
        raise SataError(f"{target.name} has an NLA strip in tweak mode: leave that first.")


def channels(target: Object, bones: Bones, clip: Clip, driven: Bools) -> list[Channel]:
    """The values that give each driven bone its place and turn in the world."""
    if set(bones.names) != set(target.pose.bones.keys()):
        raise SataError(
            f"The bones of {target.name} changed during the retarget, so it was dropped."
        )
    count = len(bones.names)
    to_armature = np.linalg.inv(bones.to_world)
    heads = clip.positions[:, :count] @ to_armature[:3, :3].T + to_armature[:3, 3]
    # A turn's axis goes into the armature's space like a normal, which also holds for a mirror.
    u, _, vt = np.linalg.svd(to_armature[:3, :3])
    turns = clip.rotations[:, :count].copy()
    turns[..., 1:] = turns[..., 1:] @ (u @ vt).T * np.sign(np.linalg.det(u @ vt))
    rests, still = orientation(bones.rest), 1e-5 * np.ptp(bones.rest[:, :3, 3], axis=0).max()
    stale = {curve.data_path for curve in compat.playing_curves(target)}
    found = []
    for index in np.flatnonzero(driven[:count]).tolist():
        bone, parent = target.pose.bones[bones.names[index]], bones.skeleton.parents[index]
        _check_follows_keys(target, bone)
        carrier = turns[:, parent] if parent >= 0 else quat.identity(len(clip))
        own = (
            quat.relative(carrier, turns[:, index])
            if bone.bone.use_inherit_rotation
            else turns[:, index]
        )
        found.append(_rotation(bone, quat.mul(quat.relative(rests[index], own), rests[index])))
        if not bone.bone.use_connect:
            shift = heads[:, index] - (heads[:, parent] if parent >= 0 else 0)
            shift = quat.rotate(quat.inverse(carrier), shift) - bones.rest[index, :3, 3]
            shift += bones.rest[parent, :3, 3] if parent >= 0 else 0
            axes = (
                rests[index]
                if bone.bone.use_local_location
                else rests[parent]
                if parent >= 0
                else quat.IDENTITY
            )
            location = quat.rotate(quat.inverse(axes), shift)
            location = np.zeros((1, 3)) if np.abs(location).max() < still else location
            found.append(Channel(bone.name, bone.path_from_id("location"), location))
        if bone.path_from_id("scale") in stale:  # or the last action's squash would stay on
            found.append(Channel(bone.name, bone.path_from_id("scale"), np.ones((1, 3))))
    return found


def _check_follows_keys(target: Object, bone: PoseBone) -> None:
    for constraint in bone.constraints:
        if constraint.type in _OVERRULING and constraint.enabled and constraint.influence > 0.5:
            raise SataError(
                f"{target.name} is a control rig, which is not supported yet: "
                f"the constraint {constraint.name} overrules keys on {bone.name}."
            )


def _rotation(bone: PoseBone, turns: Floats) -> Channel:
    """In the bone's own rotation mode, with no flip or jump from key to key."""
    turns, mode = quat.unroll(turns), bone.rotation_mode
    if mode == "QUATERNION":
        return Channel(bone.name, bone.path_from_id("rotation_quaternion"), turns)
    if mode == "AXIS_ANGLE":
        return Channel(bone.name, bone.path_from_id("rotation_axis_angle"), _axis_angle(turns))
    outermost_first = mode[::-1]
    angles = quat.to_euler(turns, outermost_first)[
        :, [outermost_first.index(axis) for axis in "XYZ"]
    ]
    return Channel(bone.name, bone.path_from_id("rotation_euler"), angles)


def _axis_angle(turns: Floats) -> Floats:
    """The axis keeps to one side, and the angle takes the sign and runs on past a full circle."""
    sines = length(turns[:, 1:])
    turned = np.flatnonzero(sines > 1e-6)
    if not len(turned):
        return np.array([[0.0, 0.0, 1.0, 0.0]])
    nearest = turned[np.searchsorted(turned, np.arange(len(turns))).clip(max=len(turned) - 1)]
    axes = quat.unroll(unit(turns[nearest, 1:]))
    angles = 2 * np.unwrap(np.arctan2((turns[:, 1:] * axes).sum(axis=1), turns[:, 0]))
    return np.column_stack([angles, axes])


def new_action(name: str, target: Object, keys: list[Channel], frames: Floats) -> Action:
    action = bpy.data.actions.new(name)
    writer = compat.CurveWriter(action, target)
    for channel in keys:
        count = len(channel.values)
        points: Any = np.empty((count, 2), dtype=np.float32)
        linear: Any = np.full(count, _LINEAR, dtype=np.int32)
        for index, values in enumerate(channel.values.T):
            curve = writer.add(channel.data_path, index, channel.bone)
            points[:, 0], points[:, 1] = frames[:count], values
            curve.keyframe_points.add(count)
            curve.keyframe_points.foreach_set("co", points.ravel())
            curve.keyframe_points.foreach_set("interpolation", linear)
            curve.update()
    return action


def play(target: Object, action: Action) -> None:
    """Assign the action. Blender would drop an earlier one with no other user on saving."""
    earlier = target.animation_data.action if target.animation_data else None
    compat.assign(target, action)
    if earlier and not earlier.users and not earlier.library:
        earlier.use_fake_user = True

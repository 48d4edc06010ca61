"""Reads a clip with a key on every frame from its curves, many times as fast as Blender plays it.

Motion capture and game clips are like that. Whatever else could move a bone rules it out.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...motion.core import quat
from ...motion.core.arrays import Floats, length, unit
from .. import compat
from ..posing import rotation_path

_ON_THE_FRAME = 1e-4  # Blender itself takes a key for a frame so near
_BEZIER = 2  # constant and linear come before it, and the easings after


@dataclass(frozen=True, eq=False)
class BakedBone:
    """Its curves are [F, n], or [1, n] if they never change."""

    parent: str | None
    offset: Floats  # [4, 4] from its parent, at rest
    location: Floats
    rotation: Floats
    scale: Floats
    mode: str

    def local(self) -> Floats:
        """[F, 4, 4] or [1, 4, 4]"""
        if self.mode == "QUATERNION":
            turns = quat.to_matrix(unit(self.rotation))
        else:
            order = self.mode[::-1]
            angles = self.rotation[:, ["XYZ".index(axis) for axis in order]]
            turns = quat.to_matrix(quat.from_euler(angles, order))
        basis = np.zeros((max(map(len, (self.location, turns, self.scale))), 4, 4))
        basis[:, :3, :3], basis[:, :3, 3] = turns * self.scale[:, None], self.location
        basis[:, 3, 3] = 1
        return self.offset @ basis


def baked_bones(armature: Any, frames: Floats) -> dict[str, BakedBone] | None:
    """Parents first. None if its own action is not all that moves it, or lacks a frame's key."""
    if not _plays_its_keys(armature) or (curves := _key_values(armature, frames)) is None:
        return None
    bones = {}
    for bone in sorted(armature.pose.bones, key=lambda bone: len(bone.parent_recursive)):
        paths = bone.path_from_id("location"), rotation_path(bone), bone.path_from_id("scale")
        location, rotation, scale = (_channel(armature, path, curves) for path in paths)
        if bone.rotation_mode == "QUATERNION" and not length(rotation).all():
            return None
        rest, parent = np.array(bone.bone.matrix_local), bone.parent
        bones[bone.name] = BakedBone(
            parent and parent.name,
            np.linalg.solve(parent.bone.matrix_local, rest) if parent else rest,
            location * (not bone.bone.use_connect),
            *(rotation, scale, bone.rotation_mode),
        )
    return None if any(len(values) > 1 for values in curves.values()) else bones


def poses_of(bones: dict[str, BakedBone], names: list[str], frames: int) -> Floats:
    """[F, names, 4, 4] in the armature's space."""
    found, poses = dict[str, Floats](), np.empty((frames, len(names), 4, 4), "f4")
    for name, bone in bones.items():
        local = bone.local().astype("f4")
        found[name] = found[bone.parent] @ local if bone.parent else local
    for column, name in enumerate(names):
        poses[:, column] = found[name]
    return poses


def _plays_its_keys(armature: Any) -> bool:
    animation, owner = armature.animation_data, armature
    if not (animation and animation.action) or animation.drivers or compat.live_strips(armature):
        return False
    if animation.action_blend_type != "REPLACE" or animation.action_influence != 1:
        return False
    if animation.use_tweak_mode or armature.data.animation_data or _is_soloed(animation):
        return False
    while owner:
        is_moved = owner.constraints or owner.rigid_body or owner.parent_type != "OBJECT"
        if is_moved or (owner is not armature and (owner.animation_data or owner.type == "CURVE")):
            return False
        owner = owner.parent
    return all(
        not bone.constraints
        and bone.rotation_mode != "AXIS_ANGLE"
        and bone.bone.inherit_scale == "FULL"
        and bone.bone.use_inherit_rotation
        and bone.bone.use_local_location
        for bone in armature.pose.bones
    )


def _is_soloed(animation: Any) -> bool:
    """A solo track silences the action, even if it has no strip."""
    return bool(animation.use_nla) and any(track.is_solo for track in animation.nla_tracks)


def _key_values(armature: Any, frames: Floats) -> dict[tuple[str, int], Floats] | None:
    """[F] for each curve, or [1] if it never changes."""
    found = {}
    for curve in compat.playing_curves(armature):
        is_muted = curve.mute or (curve.group and curve.group.mute)
        if is_muted or curve.modifiers or not len(curve.keyframe_points):
            return None
        points = np.empty((len(curve.keyframe_points), 2), "f4")
        curve.keyframe_points.foreach_get("co", points.ravel())
        times, values = points.T
        rows = np.searchsorted(times, frames - _ON_THE_FRAME).clip(max=len(times) - 1)
        if np.abs(times[rows] - frames).max() < _ON_THE_FRAME:
            values = values[rows]
        elif np.ptp(values) or not _is_level(curve, values[0]):
            return None
        found[curve.data_path, curve.array_index] = values if np.ptp(values) else values[:1]
    return found


def _is_level(curve: Any, value: float) -> bool:
    """Keys of one value may still have handles that swing between them."""
    kinds = np.empty(len(curve.keyframe_points), "i4")
    curve.keyframe_points.foreach_get("interpolation", kinds)
    if kinds.max() != _BEZIER:
        return bool(kinds.max() < _BEZIER)
    handles = np.empty((2, len(kinds), 2), "f4")
    for side, own in zip(("handle_left", "handle_right"), handles, strict=True):
        curve.keyframe_points.foreach_get(side, own.ravel())
    return bool((handles[..., 1] == value).all())


def _channel(armature: Any, path: str, curves: dict[tuple[str, int], Floats]) -> Floats:
    """[F, n] or [1, n]. It takes its curves out of `curves`, and has the pose where it has none."""
    now = enumerate(armature.path_resolve(path))
    parts = [curves.pop((path, index), np.array([value])) for index, value in now]
    return np.column_stack(np.broadcast_arrays(*parts)).astype(float)

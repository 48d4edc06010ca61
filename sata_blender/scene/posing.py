"""An armature's pose as it stands, apart from any keys."""

from array import array
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from . import compat

AT_REST = {
    "location": (0, 0, 0),
    "rotation_quaternion": (1, 0, 0, 0),
    "rotation_euler": (0, 0, 0),
    "rotation_axis_angle": (0, 0, 1, 0),
}


def built_in_poses(armature: Any) -> set[str]:
    """Mechanism bones that are posed for good, as in the forelegs of Rigify's quadrupeds."""
    mechanism = (bone for bone in armature.pose.bones if bone.name.startswith("MCH-"))
    posed = [bone for bone in mechanism if not bone.matrix_basis.is_identity]
    curves = compat.playing_curves(armature) if posed else []
    keyed = {curve.data_path.rpartition(".")[0] for curve in curves}
    return {bone.name for bone in posed if bone.path_from_id() not in keyed}


def rotation_path(bone: Any) -> str:
    names = {"QUATERNION": "rotation_quaternion", "AXIS_ANGLE": "rotation_axis_angle"}
    return str(bone.path_from_id(names.get(bone.rotation_mode, "rotation_euler")))


def clear_pose(armature: Any) -> None:
    built_in = built_in_poses(armature)
    for bone in armature.pose.bones:
        if bone.name not in built_in:
            bone.matrix_basis.identity()


def put_at_rest(armature: Any, data_paths: Iterable[str]) -> None:
    """A bone that is no longer keyed would stay as the last result happened to leave it."""
    for owner, _, name in (path.rpartition(".") for path in data_paths):
        if owner and name in AT_REST:
            with suppress(ValueError):  # the bone has been renamed
                setattr(armature.path_resolve(owner), name, AT_REST[name])


def values_of(armature: Any, paths: Iterable[str]) -> dict[str, list[float]]:
    values = {path: armature.path_resolve(path) for path in paths}
    return {
        path: [float(v)] if isinstance(v, float | bool) else list(v[:])
        for path, v in values.items()
    }


def set_value(armature: Any, path: str, value: Any) -> None:
    """Only if it differs, since setting it makes Blender evaluate the rig again."""
    (owner, _, name), now = path.rpartition("."), armature.path_resolve(path)
    if values_of(armature, [path])[path] != array("f", value).tolist():
        holder = armature.path_resolve(owner) if owner else armature
        setattr(holder, name, value if len(value) > 1 else type(now)(value[0]))

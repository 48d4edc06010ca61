"""Reads and sets an armature's properties by their paths, with no keys."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import numpy as np

from .read.constraints import built_in_poses
from .stored.restoring import values_of

_AT_REST = {
    "location": (0, 0, 0),
    "rotation_quaternion": (1, 0, 0, 0),
    "rotation_euler": (0, 0, 0),
    "rotation_axis_angle": (0, 0, 1, 0),
}


def clear_pose(armature: Any) -> None:
    built_in = built_in_poses(armature)
    for bone in armature.pose.bones:
        if bone.name not in built_in:
            bone.matrix_basis.identity()


def put_at_rest(armature: Any, data_paths: Iterable[str]) -> None:
    """A bone that is no longer keyed would stay as the last result happened to leave it."""
    for owner, _, name in (path.rpartition(".") for path in data_paths):
        if owner and name in _AT_REST:
            with suppress(ValueError):  # the bone has been renamed
                setattr(armature.path_resolve(owner), name, _AT_REST[name])


def set_values(armature: Any, values: dict[str, Any]) -> None:
    """Bones are set in bulk. One by one, Blender would redraw every editor for each frame."""
    bones = armature.pose.bones
    rows = {bone.path_from_id(): row for row, bone in enumerate(bones)}
    of_bones: dict[str, dict[int, Any]] = defaultdict(dict)
    for path, value in values.items():
        owner, _, name = path.rpartition(".")
        if owner in rows:
            of_bones[name][rows[owner]] = value
            continue
        with suppress(ValueError):  # the bone has been renamed or removed
            if not np.array_equal(values_of(armature, [path])[path], np.array(value, "f4")):
                holder = armature.path_resolve(owner) if owner else armature
                setattr(holder, name, value if len(value) > 1 else value[0])
    for name, changes in of_bones.items():
        table = np.empty((len(bones), len(getattr(bones[0], name))), "f4")
        bones.foreach_get(name, table.ravel())
        table[list(changes)] = list(changes.values())
        bones.foreach_set(name, table.ravel())
    armature.update_tag(refresh={"DATA"})

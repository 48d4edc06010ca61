"""Poses an armature with no keys, quickly enough for a preview."""

from collections import defaultdict
from contextlib import suppress
from typing import Any

import numpy as np

from ..posing import set_value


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
            set_value(armature, path, value)
    for name, changes in of_bones.items():
        table = np.empty((len(bones), len(getattr(bones[0], name))), "f4")
        bones.foreach_get(name, table.ravel())
        table[list(changes)] = list(changes.values())
        bones.foreach_set(name, table.ravel())
    armature.update_tag(refresh={"DATA"})

"""Draws chains in the viewport, in one colour for each role, on source and target alike."""

from typing import Any

import bpy
from mathutils import Vector

from ..motion.core.roles import Role
from ..operators import lazy
from ..operators.settings import scene_settings
from .analysis import analyse_soon, on_show
from .layouts import draw_lines

# The theme's bone colour sets, which the list shows as icons: for the left or centre, and right.
_SETS = {
    "spine": (9, 9),
    "neck": (14, 14),
    "head": (13, 13),
    "jaw": (13, 13),
    "tail": (6, 6),
    "arm": (1, 4),
    "leg": (2, 7),
    "wing": (11, 8),
    "fin": (5, 15),
    "tentacle": (12, 3),
}


def colour_set(role: Role) -> int:
    """0 for what the network does not move."""
    return _SETS.get(role.chain, (0, 0))[role.side == "right"]


def draw_chains() -> None:
    context: Any = bpy.context
    if not (scene_settings(context).joints.overlay and context.space_data.overlay.show_overlays):
        return
    lines: dict[int, list[Vector]] = {}
    for armature in (each for each in on_show(context) if each.visible_get()):
        found = lazy.cached_analysis(armature)
        if found is None:
            analyse_soon()
        elif isinstance(found, lazy.RigAnalysis):
            _add_lines(lines, armature, found)
    sets = context.preferences.themes[0].bone_color_sets
    for colour, points in lines.items():
        draw_lines(context, points, (*sets[colour - 1].select, 1.0), 5)


def _add_lines(lines: dict[int, list[Vector]], armature: Any, found: "lazy.RigAnalysis") -> None:
    anatomy, skeleton = found.rig.anatomy, found.rig.original
    for joint, aims in anatomy.aims.items():
        bone = armature.pose.bones[skeleton.names[joint]]
        end = (
            bone.bone.matrix_local.inverted()
            @ found.from_world
            @ Vector(skeleton.rest[aims].mean(axis=0))
        )
        matrix = armature.matrix_world @ bone.matrix
        lines.setdefault(colour_set(anatomy.roles[joint]), []).extend(
            [matrix.translation, matrix @ end]
        )

"""Rig families. Each says which bones are the body, and which controls move them.

A new family is one file with a `layout` function, and its name in `_FAMILIES`.
"""

from bpy.types import Object

from . import auto_rig_pro, hand_made, rigify
from .layout import RigLayout

_FAMILIES = (rigify, auto_rig_pro)


def layout_of(armature: Object) -> RigLayout:
    found = (family.layout(armature) for family in _FAMILIES)
    return next(filter(None, found), None) or hand_made.layout(armature)

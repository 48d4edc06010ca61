"""The objects that make up a character."""

from collections.abc import Iterable
from typing import Any

from bpy.types import Object

_EXPORTED = ("ARMATURE", "MESH", "EMPTY", "CURVE", "SURFACE", "FONT", "META")


def is_metarig(armature: Any, others: list[Any]) -> bool:
    """A generated rig has an ORG bone for each of its metarig's."""
    wanted = {f"ORG-{bone.name}" for bone in armature.data.bones}
    return any(len(wanted & set(o.data.bones.keys())) > 0.8 * len(wanted) for o in others)


def parts_of(armatures: list[Object], among: Iterable[Any]) -> set[Any]:
    """The armatures, and all that follows them."""
    objects = list(among)
    rigs = [each for each in objects if each.pose]
    widgets = {bone.custom_shape for rig in rigs for bone in rig.pose.bones}
    metarigs = {rig for rig in rigs if is_metarig(rig, rigs)}
    others = {
        each
        for each in objects
        if each.type in _EXPORTED and each not in widgets and each not in metarigs
        if each.type in ("ARMATURE", "EMPTY") or not each.hide_render
    }
    parts = set(armatures)
    while added := {each for each in others - parts if not parts.isdisjoint(_leaders(each))}:
        parts |= added
    return parts


def _leaders(owner: Any) -> set[Any]:
    constraints = [
        c for each in (owner, *(owner.pose.bones if owner.pose else ())) for c in each.constraints
    ]
    carriers = [
        c for c in constraints if c.type in ("CHILD_OF", "ARMATURE") or c.type.startswith("COPY")
    ]
    readers = [reader for c in carriers for reader in getattr(c, "targets", [c])]
    skins = {modifier.object for modifier in owner.modifiers if modifier.type == "ARMATURE"}
    return {owner.parent, *skins, *(reader.target for reader in readers)}

"""Clears a scene of all that an exported character must not take along."""

from typing import Any

import bpy
from bpy.types import Object

_EXPORTED = ("ARMATURE", "MESH", "EMPTY", "CURVE", "SURFACE", "FONT", "META")


def is_metarig(armature: Any, others: list[Any]) -> bool:
    """A generated rig has an ORG bone for each of its metarig's."""
    wanted = {f"ORG-{bone.name}" for bone in armature.data.bones}
    return any(len(wanted & set(o.data.bones.keys())) > 0.8 * len(wanted) for o in others)


def isolate(armatures: list[Any]) -> None:
    """Leaves the character alone in the scene, playing its keys in their own time.

    What it only reads, such as an IK target, is still evaluated.
    """
    scene: Any = bpy.context.scene
    parts = _parts(armatures)
    if bpy.context.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
    for each in parts - set(scene.collection.objects):
        scene.collection.objects.link(each)
    for each in set(scene.collection.objects) - parts:
        scene.collection.objects.unlink(each)
    for each in {child for part in parts for child in part.children} - parts:
        place, each.parent = each.matrix_world.copy(), None  # glTF takes all children along
        each.matrix_world = place
    for collection in list(scene.collection.children):
        scene.collection.children.unlink(collection)
    scene.render.frame_map_old = scene.render.frame_map_new = 100
    scene.use_preview_range, scene.frame_step = False, 1
    scene.background_set = None
    for each in parts:
        each.hide_viewport = False  # or it would not be evaluated
        if each.pose:
            each.data.pose_position = "POSE"
    for animation in filter(None, (armature.animation_data for armature in armatures)):
        animation.use_tweak_mode = False
        animation.action_blend_type, animation.action_influence = "REPLACE", 1.0
        for track in list(animation.nla_tracks):
            animation.nla_tracks.remove(track)
    bpy.context.view_layer.update()


def _parts(armatures: list[Object]) -> set[Any]:
    """The armatures, all that follows them, and what those hang from."""
    objects: list[Any] = list(bpy.context.view_layer.objects)
    rigs = [each for each in objects if each.pose]
    widgets = {bone.custom_shape for rig in rigs for bone in rig.pose.bones}
    metarigs = {rig for rig in rigs if is_metarig(rig, rigs)}
    others = (
        {
            each
            for each in objects
            if each.type in _EXPORTED
            and not (each.hide_render and each.type not in ("ARMATURE", "EMPTY"))
        }
        - widgets
        - metarigs
    )
    parts = set(armatures)
    while added := {each for each in others - parts if not parts.isdisjoint(_leaders(each))}:
        parts |= added
    while above := {each.parent for each in parts if each.parent} - parts:
        parts |= {each if each.type == "EMPTY" else _replaced_by_empty(each) for each in above}
    return parts


def _replaced_by_empty(parent: Any) -> Any:
    """Such as a floor or a vehicle that the character is parented to."""
    empty: Any = bpy.data.objects.new(f"{parent.name} place", None)
    empty.matrix_world = parent.matrix_world
    for child in parent.children:
        frame = child.matrix_world @ child.matrix_basis.inverted_safe()
        child.parent, child.parent_type = empty, "OBJECT"
        child.matrix_parent_inverse = parent.matrix_world.inverted_safe() @ frame
    return empty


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

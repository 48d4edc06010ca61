"""Clears a scene of all that an exported character must not take along."""

from typing import Any

import bpy

from ..character import parts_of


def isolate(armatures: list[Any]) -> None:
    """Leaves the character alone in the scene, playing its keys in their own time.

    What it only reads, such as an IK target, is still evaluated.
    """
    scene: Any = bpy.context.scene
    parts = parts_of(armatures, bpy.context.view_layer.objects)
    while above := {each.parent for each in parts if each.parent} - parts:
        parts |= {each if each.type == "EMPTY" else _replaced_by_empty(each) for each in above}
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


def _replaced_by_empty(parent: Any) -> Any:
    """Such as a floor or a vehicle that the character is parented to."""
    empty: Any = bpy.data.objects.new(f"{parent.name} place", None)
    empty.matrix_world = parent.matrix_world
    for child in parent.children:
        frame = child.matrix_world @ child.matrix_basis.inverted_safe()
        child.parent, child.parent_type = empty, "OBJECT"
        child.matrix_parent_inverse = parent.matrix_world.inverted_safe() @ frame
    return empty

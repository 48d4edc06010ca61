"""The jobs of an export: one stages the character, and then one writes each file."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy

from ...motion.core.export import Export
from ...wire import Message
from . import exporting, importing
from .game_character import ARMATURE, MARKERS, rebuild
from .keying import key_results, reports_of


def stage_results(request: Message) -> Message:
    """From the target's own file, and results that are still to be keyed on it."""
    armature, results = key_results(request)
    reports = reports_of(request, results)
    reply = _staged(request, armature, [each["action"] for each in reports])
    return replace(reply, fields=reply.fields | {"reports": reports})


def stage_actions(request: Message) -> Message:
    """From a .blend that holds the character and its actions, and no scene."""
    fields = request.fields
    importing.open_file(Path(fields["path"]))
    importing.set_rate(fields["fps"])
    scene: Any = bpy.context.scene
    scene.unit_settings.system, scene.unit_settings.scale_length = "METRIC", fields["unit"]
    for name in fields["objects"]:
        scene.collection.objects.link(bpy.data.objects[name])
    bpy.context.view_layer.update()
    return _staged(request, bpy.data.objects[fields["armature"]], fields["actions"])


def _staged(request: Message, armature: Any, actions: list[str]) -> Message:
    own = [bpy.data.actions[name] for name in actions]
    clips, notes = rebuild(armature, own, Export(**request.fields["export"]))
    has_mesh = len(bpy.data.objects) > 1
    return Message("result", fields={"clips": clips, "notes": notes, "has_mesh": has_mesh})


def export(request: Message) -> Message:
    fields, armature, scene = request.fields, bpy.data.objects[ARMATURE], bpy.context.scene
    path, name = Path(fields["path"]), fields["name"]
    for mesh in armature.children:
        if fields["has_mesh"] != (mesh.name in scene.objects):
            objects = scene.collection.objects
            (objects.link if fields["has_mesh"] else objects.unlink)(mesh)
    actions = [bpy.data.actions[clip] for clip in fields["clips"]]
    exporting.as_takes(armature, actions)
    root = armature.pose.bones[0]
    root.pop(MARKERS, None)
    with exporting.refusals(name):
        if path.suffix.lower() == ".fbx":
            root[MARKERS] = json.dumps({a.name: [m.to_dict() for m in a[MARKERS]] for a in actions})
            options = {"use_custom_props": True, "mesh_smooth_type": "FACE"}  # Unreal asks for it
            exporting.write_fbx(path, name, bake_anim=bool(actions), **options)
        else:
            for track in armature.animation_data.nla_tracks:
                track.mute = True
            exporting.write_gltf(path, export_anim_single_armature=False, export_extras=True)
    return Message("result")

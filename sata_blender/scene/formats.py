"""Blender's own importers and exporters, set so that a pose survives the trip."""

from pathlib import Path
from typing import Any

import bpy
from bpy.types import Action, Object

from ..errors import SataError
from .posing import clear_pose

_OPS: Any = bpy.ops


def open_file(path: Path) -> None:
    """In place of whatever is open."""
    suffix, name = path.suffix.lower(), str(path)
    _OPS.wm.read_homefile(use_empty=True)
    bpy.context.scene.render.fps = 30
    try:
        if suffix == ".blend":
            _OPS.wm.open_mainfile(filepath=name, load_ui=False, use_scripts=False)
        elif suffix == ".fbx":
            _OPS.import_scene.fbx(filepath=name)
        elif suffix in (".glb", ".gltf"):
            _OPS.import_scene.gltf(filepath=name, disable_bone_shape=True)
        else:
            _OPS.import_anim.bvh(filepath=name)
    except RuntimeError as error:
        raise SataError(f"Blender cannot read {path.name}: {_cause(error)}") from error


def title(path: Path, action: Action, armature: Object) -> str:
    """The clip's name in its file, without what the importer has added."""
    if path.suffix.lower() == ".blend":
        return action.name
    return action.name.rpartition("|")[2].removesuffix(f"_{armature.name}") or action.name


def save_file(path: Path, armature: Object, results: dict[Action, str]) -> None:
    """A .blend keeps all that it held. The other formats get the results as their only clips."""
    suffix, name = path.suffix.lower(), str(path)
    try:
        if suffix == ".blend":
            _OPS.wm.save_as_mainfile(filepath=name, copy=True)
            return
        _keep_only(armature, results)
        if suffix == ".fbx":
            _show_rest_pose(armature)
            options = {"bake_anim_use_nla_strips": False, "bake_anim_simplify_factor": 0}
            _OPS.export_scene.fbx(filepath=name, add_leaf_bones=False, **options)
        elif suffix in (".glb", ".gltf"):
            kind = "GLB" if suffix == ".glb" else "GLTF_SEPARATE"
            _OPS.export_scene.gltf(
                filepath=name, export_format=kind, export_anim_slide_to_zero=True
            )
        else:
            bpy.context.view_layer.objects.active = armature
            start, end = (round(frame) for frame in armature.animation_data.action.frame_range)
            _OPS.export_anim.bvh(filepath=name, frame_start=start, frame_end=end)
    except RuntimeError as error:
        raise SataError(f"Blender cannot write {path.name}: {_cause(error)}") from error


def _keep_only(armature: Any, results: dict[Action, str]) -> None:
    tracks = armature.animation_data.nla_tracks
    for track in [t for t in tracks if not any(strip.action in results for strip in t.strips)]:
        tracks.remove(track)
    bpy.context.view_layer.update()  # the dependency graph must let go of them first
    bpy.data.batch_remove([action for action in bpy.data.actions if action not in results])
    for action, clip_name in results.items():
        action.name = clip_name
    for track in tracks:
        track.name = track.strips[0].action.name


def _show_rest_pose(armature: Any) -> None:
    """Where no mesh is bound to a bone, FBX takes the pose on show for its rest."""
    clear_pose(armature)
    armature.animation_data.action = None
    bpy.context.view_layer.update()


def _cause(error: RuntimeError) -> str:
    """An importer's error is a whole traceback, whose last line is the cause."""
    lines = [line for line in str(error).splitlines() if line and not line.startswith("Location")]
    return (lines[-1] if lines else "").removeprefix("Error: ").rstrip(".") + "."

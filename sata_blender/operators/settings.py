"""What the user has chosen in the scene and in the preferences."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Action, Context, Object

from ..errors import SataError
from ..motion.core.options import Correction, Options
from ..scene import compat
from . import lazy

ADDON = str(__package__).rpartition(".")[0]


def scene_settings(context: Context) -> Any:
    scene: Any = context.scene
    return scene.sata


def armature_of(chosen: Any) -> Any:
    """A character's mesh stands for its armature. Any other object, or none, gives None."""
    if not chosen or chosen.type == "ARMATURE":
        return chosen
    holder = chosen.find_armature() or chosen.parent
    return holder if chosen.type == "MESH" and holder and holder.type == "ARMATURE" else None


def active_rig(context: Context) -> Any:
    return armature_of(context.view_layer.objects.active)


def model(settings: Any) -> str | None:
    return None if settings.model == "AUTO" else settings.model.lower()


def batch_actions(settings: Any) -> list[Action]:
    return list(dict.fromkeys(item.action for item in settings.batch if item.use and item.action))


def frame_span(settings: Any) -> tuple[float, float] | None:
    if settings.use_range and settings.frame_end < settings.frame_start:
        raise SataError("The frame range ends before it starts.")
    return (settings.frame_start, settings.frame_end) if settings.use_range else None


def find_pair(settings: Any, source: Object | None, target: Object | None) -> Any:
    return next((p for p in settings.pairs if (p.source, p.target) == (source, target)), None)


def wishes(
    settings: Any, source: Object | None, target: Object, *, raw: bool = False
) -> "lazy.Wishes":
    options = Options(raw, settings.mirror, settings.root_motion.lower().replace("_", "-"))
    contacts = {}
    if source and (pair := find_pair(settings, source, target)):
        options = replace(
            options,
            has_floor=pair.floor != "NONE",
            floor=pair.floor_height if pair.floor == "HEIGHT" else None,
            corrections=tuple(
                Correction(c.name, c.driver, c.strength, (c.out, c.forward, c.twist))
                for c in pair.chains
                if c.is_set
            ),
        )
        contacts = {clip.name: _contacts(clip) for clip in pair.clips if clip.is_edited}
    return lazy.Wishes(
        options, contacts, settings.selected_only, settings.tolerance * settings.use_reduction
    )


def _contacts(clip: Any) -> "lazy.TimelineContacts":
    return {
        leg: [sorted([c.start, c.end]) for c in clip.contacts if c.leg == leg]
        for leg in clip.legs.splitlines()
    }


def preferences(context: Context) -> Any:
    return context.preferences.addons[ADDON].preferences


def situation(context: Context) -> object:
    """All that a refusal in the Joints panel can depend on."""
    armature, own = active_rig(context), preferences(context)
    active = armature and armature.data.bones.active
    bones = [(bone.name, bone.sata_annotation) for bone in armature.pose.bones] if armature else []
    chosen = armature and (armature.session_uid, armature.mode, compat.selected_bones(armature))
    settings = [getattr(own, name) for name in type(own).__annotations__]
    return chosen, active and active.name, bones, bpy.app.online_access, settings


def check_online() -> None:
    if not bpy.app.online_access:
        raise SataError("Allow online access in Preferences > System > Network.")


def t5_source(context: Context) -> "lazy.T5Source":
    folder = bpy.path.abspath(preferences(context).t5_folder) or os.environ.get("SATA_T5", "")
    cache = bpy.utils.extension_path_user(ADDON, path="embeddings")
    return lazy.T5Source(folder, cache)


def backend(context: Context) -> "lazy.Backend":
    own, online = preferences(context), bpy.app.online_access
    python = bpy.path.abspath(own.backend_python) or os.environ.get("SATA_PYTHON", "")
    weights = bpy.path.abspath(own.weights.strip())
    if python:
        return lazy.Backend(python, weights=weights, online=online)
    cuda = lazy.cuda_folder(home := Path(bpy.utils.extension_path_user(ADDON)))
    return lazy.Backend("", home, cuda if cuda.is_dir() else None, weights, online)

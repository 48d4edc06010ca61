"""What the user has chosen in the scene and in the preferences."""

import math
import os
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import bpy
from bpy.types import Action, Context, Object

from ..errors import SataError
from ..motion.core.options import Job, ModelName, Options
from ..scene import compat
from ..scene.followers import controlling_armature
from ..scene.stored.profile import profile_of
from ..versions import VERSIONS, upgraded
from . import lazy
from .pairs import by_source

ADDON = str(__package__).rpartition(".")[0]
_PLAIN_OPTIONS = ("raw", "mirror", "avoid_skin", "native", "seed", "loop", "mark_feet")


def scene_settings(context: Context) -> Any:
    scene: Any = context.scene
    return scene.sata


def check_version(settings: Any) -> None:
    """Brings the settings up to date. Raises for those of a later release, which it may misread."""
    if settings.version not in (0, VERSIONS["scene settings"]):  # 0 is from before any were made
        upgraded("scene settings", settings.version, settings, "This scene's SATA data")
        settings.version = VERSIONS["scene settings"]


def stamp_version(settings: Any) -> None:
    settings.version = settings.version or VERSIONS["scene settings"]


def armature_of(chosen: Any) -> Any:
    """A mesh stands for the armature that works it. Any other object, or none, gives None."""
    if not chosen or chosen.type == "ARMATURE":
        return chosen
    holder = chosen.find_armature() or chosen.parent
    is_skin = chosen.type == "MESH" and holder and holder.type == "ARMATURE"
    return (controlling_armature(holder) or holder) if is_skin else None


def active_rig(context: Context) -> Any:
    return armature_of(context.view_layer.objects.active)


def scene_rate(context: Context) -> float:
    return context.scene.render.fps / context.scene.render.fps_base


def model(settings: Any) -> ModelName | None:
    return None if settings.model == "AUTO" else settings.model.lower()


def batch_actions(settings: Any) -> list[Action]:
    return list(dict.fromkeys(item.action for item in settings.batch if item.use and item.action))


def source_files(settings: Any) -> list[Path]:
    """As they were chosen. Some may be folders."""
    return [Path(bpy.path.abspath(item.path)) for item in settings.files if item.path]


def options_for(settings: Any, target: Object) -> Options:
    """All but what is about one source, and the weights, which the worker finds."""
    profile = profile_of(target)
    choices = ("strike", "gait", "root_translation", "root_turn", "root_height")
    return Options(
        **{name: getattr(settings, name) for name in _PLAIN_OPTIONS},
        **{name: getattr(settings, name).lower() for name in choices},
        root_motion=settings.root_motion.lower().replace("_", "-"),
        frames=(settings.frame_start, settings.frame_end) if settings.use_range else None,
        bones=tuple(sorted(compat.selected_bones(target))) if settings.selected_only else (),
        reduce_keys=math.degrees(settings.tolerance) * settings.use_reduction,
        corrections=profile.corrections,
        style=profile.style,
        model=model(settings),
    )


def target_for(
    settings: Any, armature: Object, job: Job, source: Object | None = None, *, raw: bool = False
) -> "lazy.Target":
    options = options_for(settings, armature).only_for(job)
    own = by_source(settings, armature, source) if job == "retarget" else {}
    return lazy.Target(settings.id_data, armature, replace(options, raw=options.raw or raw), own)


def preferences(context: Context) -> Any:
    """`blender --addons` enables an add-on without any preferences, so it gets their defaults."""
    if addon := context.preferences.addons.get(ADDON):
        return addon.preferences
    kinds: list[Any] = bpy.types.AddonPreferences.__subclasses__()
    fields = next(k for k in kinds if k.bl_idname == ADDON and k.is_registered).bl_rna.properties
    return SimpleNamespace(**{key: getattr(each, "default", None) for key, each in fields.items()})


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
    home = Path(bpy.utils.extension_path_user(ADDON))
    return lazy.Backend("", home, lazy.installed_cuda(home), weights, online)

"""What the user has chosen in the scene and in the preferences."""

import math
import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Action, Context, Object

from ..errors import SataError
from ..motion.core.options import Contacts, Correction, Job, ModelName, Options
from ..scene import compat
from ..scene.followers import controlling_armature
from ..scene.stored.style_path import style_of
from ..versions import VERSIONS, upgraded
from . import lazy

ADDON = str(__package__).rpartition(".")[0]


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


def model(settings: Any) -> ModelName | None:
    return None if settings.model == "AUTO" else settings.model.lower()


def batch_actions(settings: Any) -> list[Action]:
    return list(dict.fromkeys(item.action for item in settings.batch if item.use and item.action))


def find_pair(settings: Any, source: Object | None, target: Object | None) -> Any:
    return next((p for p in settings.pairs if (p.source, p.target) == (source, target)), None)


def options_for(settings: Any, target: Object, pair: Any = None) -> Options:
    """All but the contacts, which are for one clip, and the weights, which the worker finds."""
    floor: Any = (
        {"NONE": "none", "HEIGHT": pair.floor_height}.get(pair.floor, "rest") if pair else "rest"
    )
    return Options(
        raw=settings.raw,
        mirror=settings.mirror,
        root_motion=settings.root_motion.lower().replace("_", "-"),
        frames=(settings.frame_start, settings.frame_end) if settings.use_range else None,
        bones=tuple(sorted(compat.selected_bones(target))) if settings.selected_only else (),
        reduce_keys=math.degrees(settings.tolerance) * settings.use_reduction,
        floor=floor,
        avoid_skin=settings.avoid_skin,
        native=settings.native,
        seed=settings.seed,
        strike=settings.strike.lower(),
        gait=settings.gait.lower(),
        corrections=tuple(
            Correction(
                c.name, c.driver, c.strength, *map(math.degrees, (c.out, c.forward, c.twist))
            )
            for c in (pair.chains if pair else ())
            if c.is_set
        ),
        style=Path(style) if (style := style_of(target)) else None,
        model=model(settings),
    )


def target_for(
    settings: Any, armature: Object, job: Job, source: Object | None = None, *, raw: bool = False
) -> "lazy.Target":
    pair = find_pair(settings, source, armature) if source else None
    options = options_for(settings, armature, pair).only_for(job)
    edited = {clip.name: _contacts(clip) for clip in (pair.clips if pair else ()) if clip.is_edited}
    return lazy.Target(settings.id_data, armature, replace(options, raw=options.raw or raw), edited)


def _contacts(clip: Any) -> Contacts:
    return {
        leg: [(min(c.start, c.end), max(c.start, c.end)) for c in clip.contacts if c.leg == leg]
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

"""Opens a file with Blender's own importers, and finds the armature that is meant."""

from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import Action, Object

from ...errors import ChoiceNeededError, SataError
from ...motion.core.frame_rates import rate_of_keys
from ...motion.files import bvh
from ...motion.files.formats import GLTF
from .. import compat
from ..character import is_metarig
from ..followers import controlling_armature
from ..write.garments import garments_of
from .bvh_armature import ImportedRig
from .node_skeleton import armature_from_nodes, resting_nodes

_OPS: Any = bpy.ops
_GLTF_RATE = 30  # glTF has seconds, which its importer counts in the scene's frames


def open_empty() -> None:
    _OPS.wm.read_homefile(use_empty=True)
    set_rate(_GLTF_RATE)


def set_rate(fps: float) -> None:
    render = bpy.context.scene.render
    render.fps = max(round(fps), 1)
    render.fps_base = render.fps / fps


def open_file(path: Path) -> None:
    """In place of whatever is open."""
    suffix, name = path.suffix.lower(), str(path)
    open_empty()
    try:
        if suffix == ".blend":
            _OPS.wm.open_mainfile(filepath=name, load_ui=False, use_scripts=False)
        elif suffix == ".fbx":
            _OPS.import_scene.fbx(filepath=name)
        elif suffix in GLTF:
            with resting_nodes():
                _OPS.import_scene.gltf(filepath=name, disable_bone_shape=True)
            _to_own_rate(list(bpy.data.actions))
        else:
            ImportedRig(bvh.read(path).clip().skeleton, path.stem)
    except RuntimeError as error:
        raise SataError(f"Blender cannot read {path.name}: {cause_of(error)}") from error
    if suffix != ".blend" and not bpy.data.armatures:
        armature_from_nodes(path.stem)


def _to_own_rate(actions: list[Action]) -> None:
    """Puts keys that were made at another rate back on whole frames."""
    curves: list[Any] = [curve for action in actions for curve in compat.all_curves(action)]
    keys = [np.empty((len(curve.keyframe_points), 2), "f4") for curve in curves]
    for curve, points in zip(curves, keys, strict=True):
        curve.keyframe_points.foreach_get("co", points.ravel())
    frames = np.concatenate([np.zeros(0), *(points[:, 0] for points in keys)])
    if (
        rate := len(frames) and rate_of_keys(np.unique(frames) / _GLTF_RATE)
    ) and rate != _GLTF_RATE:
        set_rate(rate)
        for curve, points in zip(curves, keys, strict=True):
            points[:, 0] *= rate / _GLTF_RATE
            curve.keyframe_points.foreach_set("co", points.ravel())
            curve.update()


def choose_armature(path: Path, name: str | None) -> Object:
    """The open file's one armature. Metarigs, clothes and those that it works do not count."""
    armatures: list[Any] = [o for o in bpy.context.scene.objects if o.type == "ARMATURE"]
    chosen = [o for o in armatures if o.name == name]
    if not name:
        chosen = [o for o in armatures if not is_metarig(o, armatures)] or armatures
        chosen = [o for o in chosen if controlling_armature(o) not in chosen] or chosen
        body = max(
            chosen, key=lambda each: (len(each.data.bones), _skin_height(each)), default=None
        )
        clothes = garments_of(body, chosen) if body else []
        chosen = [each for each in chosen if each not in clothes]
    if len(chosen) == 1:
        return chosen[0]
    if not armatures:
        raise SataError(f"{path.name} holds no armature.")
    names = ", ".join(armature.name for armature in armatures)
    raise ChoiceNeededError(f"{path.name} holds the armatures {names}", "armature")


def _skin_height(armature: Any) -> float:
    return max((child.dimensions.z for child in armature.children), default=0.0)


def cause_of(error: RuntimeError) -> str:
    """An importer's error is a whole traceback, whose last line is the cause."""
    lines = [line for line in str(error).splitlines() if line and not line.startswith("Location")]
    return (lines[-1] if lines else "").removeprefix("Error: ").rstrip(".") + "."

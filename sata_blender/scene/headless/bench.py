"""For `sata bench`: times a warm click, beside Blender's own bake of the same rig and frames."""

import time
from itertools import pairwise
from pathlib import Path
from statistics import median
from typing import Any

import bpy
import numpy as np

from ...motion.core.options import ModelName, Options
from ...wire import Message
from ..jobs.client import Backend
from ..jobs.job import Job
from ..read.takes import SourceReader
from ..write import keyframes
from ..write.target import Target
from . import importing
from .bvh_armature import ImportedRig

_OPS: Any = bpy.ops


def bench(request: Message) -> Message:
    fields, path = request.fields, Path(request.fields["path"])
    if fields["metarig"]:
        armature = _rigify(fields["metarig"])
    else:
        importing.open_file(path)
        armature = importing.choose_armature(path, None)
    importing.set_rate(30)
    clip, frames = request.clip("source"), np.arange(float(fields["frames"]))
    source = (imported := ImportedRig(clip.skeleton, "Source")).armature
    backend, rounds = Backend(fields["python"], weights=fields["weights"]), []
    # Each round has other frames, or the worker would remember them. The first warms it.
    for first in range(len(clip) - len(frames) + 1):
        keyframes.play(source, imported.action("Source", clip.at(first + frames), 1 + frames))
        clicked = _click(armature, source, fields["model"], backend)
        if first:  # in turns, so that both meet the same load on the machine
            rounds.append(clicked | {"bake": _bake(armature, source)})
    seconds = {step: median(each[step] for each in rounds) for step in rounds[0]}
    return Message("result", fields={"seconds": seconds, "bones": len(armature.pose.bones)})


def _click(armature: Any, source: Any, model: ModelName, backend: Backend) -> dict[str, float]:
    began, scene = time.perf_counter(), source.users_scene[0]
    job = Job([SourceReader(scene, source)], [Target(scene, armature, Options(model=model))])
    ticks = [began, *(time.perf_counter() for _ in job.run(backend)), time.perf_counter()]
    stall = max(after - before for before, after in pairwise(ticks))
    return {**job.seconds, "click": ticks[-1] - began, "longest stall": stall}


def _rigify(metarig_name: str) -> Any:
    _OPS.wm.read_homefile(use_empty=True)
    _OPS.preferences.addon_enable(module="rigify")
    getattr(_OPS.object, f"armature_{metarig_name}_metarig_add")()
    metarig: Any = bpy.context.object
    _OPS.pose.rigify_generate()
    _OPS.object.mode_set(mode="OBJECT")
    rig = bpy.context.object
    bpy.data.objects.remove(metarig)
    return rig


def _bake(armature: Any, source: Any) -> float:
    """The source stays in the scene, as it must for a retargeter that works by constraints."""
    start, end = map(round, source.animation_data.action.frame_range)
    _OPS.object.select_all(action="DESELECT")
    armature.select_set(True)
    bpy.context.view_layer.objects.active = armature
    result, bones = armature.animation_data.action, armature.pose.bones
    poses, began = [bone.matrix_basis.copy() for bone in bones], time.perf_counter()
    _OPS.nla.bake(
        frame_start=start,
        frame_end=end,
        only_selected=False,
        visual_keying=True,
        bake_types={"POSE"},
    )
    seconds, baked = time.perf_counter() - began, armature.animation_data.action
    keyframes.play(armature, result)
    bpy.data.actions.remove(baked)
    for bone, pose in zip(bones, poses, strict=True):  # the bake leaves the mechanism posed
        bone.matrix_basis = pose
    return seconds

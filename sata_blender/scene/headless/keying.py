"""Puts the results of a request on the rig of its file."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...motion.core import arrays
from ...motion.retarget.garments import worn
from ...motion.retarget.measurement import Playback
from ...motion.retarget.result import Result
from ...wire import Message
from .. import compat
from ..read import sampling
from ..tasks import finish
from ..write import recording
from ..write.garments import garments_of
from ..write.target import Target
from ..write.transaction import Transaction
from . import importing
from .bvh_armature import ImportedRig
from .exporting import apply_odd_scale
from .isolation import isolate
from .reading import is_blend, open_rig


def key_results(request: Message) -> tuple[Any, list[Result]]:
    """The results on any clothes with armatures of their own come last."""
    return (_key_bvh if "bvh" in request.fields else _key_file)(request)


def reports_of(request: Message, results: list[Result]) -> list[dict[str, Any]]:
    names = "report", "error_score", "failures", "worst", "action"
    return [
        {n: getattr(each, n) for n in names} for each in results[: len(request.fields["takes"])]
    ]


def _key_file(request: Message) -> tuple[Any, list[Result]]:
    armature, results, transaction = open_rig(request)[0], request.results(), Transaction()
    scene: Any = bpy.context.scene
    suffix = Path(request.fields.get("out", "")).suffix.lower()
    position, armature.data.pose_position = armature.data.pose_position, "POSE"
    if not is_blend(request.fields["path"]):
        importing.set_rate(request.fields["fps"])
    rigs = [armature, *garments_of(armature, scene.objects)]
    if suffix == ".fbx" and not is_blend(request.fields["path"]):
        apply_odd_scale(rigs)
    options = results[0].options
    chosen = {each: tuple(n for n in options.bones if n in each.pose.bones) for each in rigs[1:]}
    target = Target(scene, armature, options)
    garments = [
        Target(scene, each, replace(options, bones=bones))
        for each, bones in chosen.items()
        if bones or not options.bones
    ]
    for each in (target, *garments):
        finish(each.read())
    if suffix != ".blend":
        isolate(rigs)
    clothes = [(each, worn(result, each.bones.skeleton)) for each in garments for result in results]
    results = [finish(transaction.write(target, result)) for result in results]
    results += [finish(transaction.write(*each)) for each in clothes]
    transaction.commit()
    if suffix == ".blend" and position == "REST":
        armature.data.pose_position = position
        results[0].report.append(
            f"Check {armature.name}: it is set to Rest Position, which hides this"
        )
    return armature, results


def _key_bvh(request: Message) -> tuple[Any, list[Result]]:
    """Its bones have no constraints or drivers, so only key reduction can change the report."""
    own, name, results = request.clip("bvh"), Path(request.fields["path"]).stem, []
    importing.open_empty()
    importing.set_rate(fps := request.fields["fps"])
    rig = ImportedRig(own.skeleton, name)
    rig.action(name, own, 1 + np.arange(len(own)) * fps / own.fps)
    for result in request.results():
        take, tolerance = result.take, np.radians(result.options.reduce_keys)
        frames = sampling.key_frames(take.start, take.end)
        times = take.to_clip_frames(frames)
        travel = None if result.travel is None else arrays.sample(result.travel, times)
        action = rig.action(
            f"{take.title} on {name}", take.clip.at(times), frames, travel, tolerance
        )
        recording.store(action, result, recording.record_for(result), frames, np.eye(4))
        if tolerance:
            result = result.measured(
                Playback(rig.played(action, frames), np.arange(len(times)), times, result.driven)
            )
        results.append(replace(result, action=action.name))
    compat.assign(rig.armature, bpy.data.actions[results[0].action])
    return rig.armature, results

"""Runs in a headless Blender, and reads and writes files for the command line."""

import os
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import Action

from ... import wire
from ...errors import ChoiceNeededError, SataError, sentence
from ...motion.core import arrays
from ...motion.core.annotations import Annotation, misfits
from ...motion.retarget.garments import worn
from ...motion.retarget.measurement import Playback
from ...motion.retarget.result import Result
from ...wire import Message
from .. import compat
from ..actions import actions_for
from ..read import sampling
from ..read.takes import SourceReader
from ..stored import body_choice, bone_annotations, style_path
from ..tasks import finish
from ..write import keyframes
from ..write.garments import garments_of
from ..write.target import Target
from ..write.transaction import Transaction
from . import import_export
from .bench import bench
from .bvh_armature import ImportedRig
from .character import isolate


def serve() -> None:
    """Answer the message in each file that is named on standard input."""
    bone_annotations.register()
    body_choice.register()
    style_path.register()
    jobs = {"read": _read, "rig": _rig, "write": _write, "bench": bench}
    for line in sys.stdin.buffer:
        message_file = Path(os.fsdecode(line.rstrip()))
        with message_file.open("rb") as file:
            request = wire.receive(file)
        try:
            reply = jobs[request.kind](request)
            libraries = (bpy.path.abspath(each.filepath) for each in bpy.data.libraries)
            reply.fields["libraries"] = list(libraries)
        except ChoiceNeededError as error:
            reply = Message("choice", fields={"problem": error.problem, "argument": error.argument})
        except (SataError, OSError) as error:
            reply = Message("error", fields={"text": sentence(error)})
        with message_file.open("wb") as file:
            wire.send(file, reply)
        os.write(1, line)


def _open(request: Message) -> tuple[Any, list[str]]:
    """The armature that is meant, with the preset on it, and what is to be said about that."""
    fields, path = request.fields, Path(request.fields["path"])
    import_export.open_file(path)
    armature = import_export.choose_armature(path, fields["armature"])
    notes = {name: Annotation.from_json(note) for name, note in fields["annotations"].items()}
    lines = misfits(notes, tuple(armature.pose.bones.keys()), path.name)
    if notes:
        bone_annotations.store(armature, notes)
    return armature, lines


def _read(request: Message) -> Message:
    path, wanted = Path(request.fields["path"]), request.fields["action"]
    source, notes = _open(request)
    source.data.pose_position = "POSE"
    doubts, titled = actions_for(source), dict[str, Action]()
    for action in sorted(doubts, key=lambda each: bool(doubts[each])):
        title = import_export.title(path, action, source)
        titled[action.name if title in titled else title] = action
    if wanted and wanted not in titled:
        raise SataError(f"{path.name} has no action {wanted}, but {', '.join(titled) or 'none'}.")
    actions: dict[str, Action | None] = {
        t: a for t, a in titled.items() if t == wanted or not (wanted or doubts[a])
    }
    if not wanted:
        notes += [f"Left out {title}: {doubts[a]}" for title, a in titled.items() if doubts[a]]
        if not actions or (path.suffix.lower() == ".blend" and compat.live_strips(source)):
            notes += [
                f"Took what the NLA plays, and not the single actions: {', '.join(actions)}"
            ] * bool(actions)
            actions = {path.stem: None}
    scene: Any = bpy.context.scene
    takes = [
        finish(SourceReader(scene, source, action).read()).named(t) for t, action in actions.items()
    ]
    takes[0].notes.extend(notes)
    reply = Message("result")
    reply.put_takes(takes)
    return reply


def _rig(request: Message) -> Message:
    armature, notes = _open(request)
    armature.data.pose_position = "POSE"
    scene: Any = bpy.context.scene
    finish((target := Target(scene, armature)).read())
    is_blend = Path(request.fields["path"]).suffix.lower() == ".blend"
    fps = scene.render.fps / scene.render.fps_base if is_blend else None
    reply = Message(
        "result", fields={"notes": notes, "fps": fps, "style": style_path.style_of(armature)}
    )
    reply.put_clip("rig", target.sample)
    return reply


def _write(request: Message) -> Message:
    armature, results = (_key_bvh if "bvh" in request.fields else _key_file)(request)
    import_export.save_file(Path(request.fields["out"]), request.fields["name"], armature, results)
    reports = [
        {name: getattr(each, name) for name in ("report", "error_score", "failures", "action")}
        for each in results[: len(request.fields["takes"])]
    ]
    return Message("result", fields={"reports": reports})


def _key_file(request: Message) -> tuple[Any, list[Result]]:
    """The results on any clothes with armatures of their own come last."""
    armature, results, transaction = _open(request)[0], request.results(), Transaction()
    scene: Any = bpy.context.scene
    position, armature.data.pose_position = armature.data.pose_position, "POSE"
    if Path(request.fields["path"]).suffix.lower() != ".blend":
        import_export.set_rate(request.fields["fps"])
    finish((target := Target(scene, armature, results[0].options)).read())
    garments = [
        Target(scene, each, target.options) for each in garments_of(armature, scene.objects)
    ]
    for garment in garments:
        finish(garment.read())
    if not (is_blend := Path(request.fields["out"]).suffix.lower() == ".blend"):
        isolate([armature, *(garment.find() for garment in garments)])
    clothes = [(each, worn(result, each.bones.skeleton)) for each in garments for result in results]
    results = [finish(transaction.write(target, result)) for result in results]
    results += [finish(transaction.write(*each)) for each in clothes]
    transaction.commit()
    if is_blend and position == "REST":
        armature.data.pose_position = position
        results[0].report.append(
            f"Check {armature.name}: it is set to Rest Position, which hides this"
        )
    return armature, results


def _key_bvh(request: Message) -> tuple[Any, list[Result]]:
    """Its bones have no constraints or drivers, so only key reduction can change the report."""
    own, name, results = request.clip("bvh"), Path(request.fields["path"]).stem, []
    import_export.open_empty()
    import_export.set_rate(fps := request.fields["fps"])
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
        keyframes.write_markers(action, take.markers)
        if tolerance:
            result = result.measured(
                Playback(rig.played(action, frames), np.arange(len(times)), times, result.driven)
            )
        results.append(replace(result, action=action.name))
    compat.assign(rig.armature, bpy.data.actions[results[0].action])
    return rig.armature, results

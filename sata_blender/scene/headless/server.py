"""Runs in a headless Blender, and reads and writes files for the command line."""

import os
import sys
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import Action

from ... import wire
from ...errors import SataError, sentence
from ...motion.core import arrays
from ...motion.core.annotations import Annotation, misfits
from ...wire import Message
from .. import compat
from ..actions import actions_for
from ..jobs.job import Job, Outcome
from ..read import sampling
from ..read.takes import SourceReader
from ..stored import bone_annotations, style_path
from ..tasks import finish
from ..write import keyframes
from ..write.target import Target, Wishes
from . import import_export
from .bench import bench
from .bvh_import import ImportedRig
from .character import isolate


def serve() -> None:
    """Answer the message in each file that is named on standard input."""
    bone_annotations.register()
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
        except (SataError, OSError) as error:
            reply = Message("error", fields={"text": sentence(error)})
        with message_file.open("wb") as file:
            wire.send(file, reply)
        os.write(1, line)


def _open(request: Message) -> tuple[Any, list[str]]:
    """The armature that is meant, with the preset on it, and what is to be said about that."""
    fields, path = request.fields, Path(request.fields["path"])
    import_export.open_file(path)
    armature = import_export.choose_armature(path, fields["armature"], fields["armature_flag"])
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
    finish((target := Target(scene, armature, Wishes())).read())
    is_blend = Path(request.fields["path"]).suffix.lower() == ".blend"
    fps = scene.render.fps / scene.render.fps_base if is_blend else None
    reply = Message("result", fields={"notes": notes, "fps": fps, "style": target.style})
    reply.put_clip("rig", target.sample)
    return reply


def _write(request: Message) -> Message:
    out = Path(request.fields["out"])
    armature, outcomes = (_key_bvh if "bvh" in request.fields else _key_file)(request)
    results = {bpy.data.actions[o.action]: o.title for o in outcomes if o.action}
    import_export.save_file(out, request.fields["name"], armature, results)
    told = [(o.title, bool(o.action), o.report, o.error_score) for o in outcomes]
    return Message("result", fields={"outcomes": told})


def _key_file(request: Message) -> tuple[Any, list[Outcome]]:
    armature, scene = _open(request)[0], bpy.context.scene
    position, armature.data.pose_position = armature.data.pose_position, "POSE"
    if Path(request.fields["path"]).suffix.lower() != ".blend":
        import_export.set_rate(request.fields["fps"])
    finish((target := Target(scene, armature, Wishes())).read())  # type: ignore[arg-type]
    if not (is_blend := Path(request.fields["out"]).suffix.lower() == ".blend"):
        isolate(armature)
    outcomes = finish(Job([], [target]).key(request.results()))
    if is_blend and position == "REST":
        armature.data.pose_position = position
        outcomes[0].report.append(
            f"Check {armature.name}: it is set to Rest Position, which hides this"
        )
    return armature, outcomes


def _key_bvh(request: Message) -> tuple[Any, list[Outcome]]:
    """Its bones have no constraints or drivers, so the keys play as the result has them."""
    own, name, outcomes = request.clip("bvh"), Path(request.fields["path"]).stem, []
    import_export.open_empty()
    import_export.set_rate(fps := request.fields["fps"])
    rig = ImportedRig(own.skeleton, name)
    rig.action(name, own, 1 + np.arange(len(own)) * fps / own.fps)
    for take, result in request.results():
        frames = sampling.key_frames(take.start, take.end)
        times = take.to_clip_frames(frames)
        travel = None if result.travel is None else arrays.sample(result.travel, times)
        action = rig.action(f"{take.title} on {name}", result.clip.at(times), frames, travel)
        keyframes.write_markers(action, take.markers)
        outcomes.append(
            Outcome(take.title, name, action.name, result.report.lines, result.report.error_score)
        )
    compat.assign(rig.armature, bpy.data.actions[outcomes[0].action])
    return rig.armature, outcomes

"""Runs in a headless Blender, and reads and writes files for the command line."""

import os
import sys
from collections.abc import Generator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Action, Object

from .. import wire
from ..errors import SataError
from ..motion.annotations import Annotation, check_fits
from ..motion.options import Options
from ..motion.take import Take
from ..wire import Message
from . import annotating, compat, formats, reading, styling
from .bench import bench
from .client import Backend
from .job import Job
from .takes import Reading
from .target import Target, Wishes
from .tasks import finish


def serve(python: str) -> None:
    """Answer the message in each file that is named on standard input."""
    annotating.register()
    styling.register()
    jobs: dict[str, Any] = {"read": _read, "rig": _rig, "write": partial(_write, python)}
    jobs["bench"] = partial(bench, python, partial(_choose, name=None, option="a file of its own"))
    for line in sys.stdin.buffer:
        letter = Path(os.fsdecode(line.rstrip()))
        with letter.open("rb") as file:
            request = wire.receive(file)
        try:
            reply = jobs[request.kind](request)
        except SataError as error:
            reply = Message("error", fields={"text": str(error)})
        with letter.open("wb") as file:
            wire.send(file, reply)
        os.write(1, line)


def _read(request: Message) -> Message:
    path, wanted = Path(request.fields["path"]), request.fields["action"]
    formats.open_file(path)
    scene: Any = bpy.context.scene
    source = _choose(path, request.fields["armature"], "--source-armature")
    actions: dict[str, Action | None] = {}
    for action in (a for a in bpy.data.actions if compat.was_made_for(a, source)):
        title = formats.title(path, action, source)
        actions[action.name if title in actions else title] = action
    if wanted and wanted not in actions:
        raise SataError(f"{path.name} has no action {wanted}, but {', '.join(actions) or 'none'}.")
    if wanted:
        actions = {wanted: actions[wanted]}
    elif not actions or (path.suffix.lower() == ".blend" and reading.live_strips(source)):
        actions = {path.stem: None}  # whatever it plays
    reply = Message("result")
    reply.put_takes(
        [finish(Reading(scene, source, action).read()).named(t) for t, action in actions.items()]
    )
    return reply


def _rig(request: Message) -> Message:
    formats.open_file(path := Path(request.fields["path"]))
    scene: Any = bpy.context.scene
    target = Target(scene, _choose(path, request.fields["armature"], "--armature"), Wishes())
    finish(target.read())
    reply = Message("result")
    reply.put_clip("rig", target.sample)
    return reply


@dataclass
class _Given:
    title: str
    take: Take

    def read(self) -> Generator[float, None, Take]:
        yield 1.0
        return self.take


def _write(python: str, request: Message) -> Message:
    fields, takes = request.fields, request.takes()
    path, out = Path(fields["path"]), Path(fields["out"])
    formats.open_file(path)
    scene: Any = bpy.context.scene
    target = _choose(path, fields["armature"], "--target-armature")
    notes = {name: Annotation.from_json(note) for name, note in fields["annotations"].items()}
    if notes:
        check_fits(notes, tuple(target.pose.bones.keys()), path.name)
        annotating.store(target, notes)
    if path.suffix.lower() != ".blend":
        fps = takes[0].timeline_fps
        scene.render.fps = max(round(fps), 1)
        scene.render.fps_base = scene.render.fps / fps
    fps = scene.render.fps / scene.render.fps_base
    job = Job(
        [_Given(take.title, take.at_rate(fps)) for take in takes],
        [
            Target(
                scene, target, Wishes(Options.from_json(fields["options"]), style=fields["style"])
            )
        ],
        fields["model"],
        is_batch=True,
        stack=out.suffix.lower() in (".glb", ".gltf"),
    )
    outcomes = finish(job.run(Backend(python, weights=fields["weights"])))
    results = {bpy.data.actions[o.action]: o.title for o in outcomes if o.action}
    formats.save_file(out, target, results)
    told = [(o.title, bool(o.action), o.report, o.trouble) for o in outcomes]
    return Message("result", fields={"outcomes": told})


def _is_metarig(armature: Any, armatures: list[Any]) -> bool:
    """A generated rig has an ORG bone for each of its metarig's."""
    wanted = {f"ORG-{bone.name}" for bone in armature.data.bones}
    return any(len(wanted & set(o.data.bones.keys())) > 0.8 * len(wanted) for o in armatures)


def _choose(path: Path, name: str | None, option: str) -> Object:
    """The file's one armature. Rigify's metarigs do not count beside their rigs."""
    armatures: list[Any] = [o for o in bpy.context.scene.objects if o.type == "ARMATURE"]
    chosen = [o for o in armatures if o.name == name]
    if not name:
        chosen = [o for o in armatures if not _is_metarig(o, armatures)] or armatures
    if len(chosen) == 1:
        return chosen[0]
    if not armatures:
        raise SataError(f"{path.name} holds no armature.")
    names = ", ".join(armature.name for armature in armatures)
    raise SataError(f"{path.name} holds the armatures {names}: choose one with {option}.")

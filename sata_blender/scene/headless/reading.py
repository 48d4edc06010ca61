"""The jobs that read a file: its clips, or its rig."""

from pathlib import Path
from typing import Any

import bpy
from bpy.types import Action

from ...errors import SataError
from ...motion.core.annotations import Annotation, misfits
from ...motion.core.clip_titles import clean_title, unique
from ...motion.files import vrm
from ...wire import Message
from .. import compat
from ..actions import actions_for
from ..read.takes import SourceReader
from ..stored import bone_annotations
from ..stored.profile import profile_of
from ..tasks import finish
from ..write.target import Target
from . import importing


def is_blend(path: str | Path) -> bool:
    return Path(path).suffix.lower() == ".blend"


def open_rig(request: Message) -> tuple[Any, list[str]]:
    """The armature that is meant, with the preset on it, and what is to be said about that."""
    fields, path = request.fields, Path(request.fields["path"])
    importing.open_file(path)
    armature = importing.choose_armature(path, fields["armature"])
    notes = {name: Annotation.from_json(note) for name, note in fields["annotations"].items()}
    lines = misfits(notes, tuple(armature.pose.bones.keys()), path.name)
    if notes := {**vrm.humanoid(path), **notes}:
        bone_annotations.store(armature, notes)
    return armature, lines


def read_takes(request: Message) -> Message:
    path, wanted = Path(request.fields["path"]), request.fields["action"]
    source, notes = open_rig(request)
    source.data.pose_position = "POSE"
    doubts = actions_for(source)
    titled = _titled(path, source, sorted(doubts, key=lambda each: bool(doubts[each])))
    actions: dict[str, Action | None] = {t: a for t, a in titled.items() if not doubts[a]}
    # It may be given as the file has it, too. What the NLA plays goes by the file's name.
    found = [t for t, a in titled.items() if wanted in (t, a.name, *a.name.split("|")[1:])]
    is_layered = is_blend(path) and compat.live_strips(source)
    if wanted and (found or wanted != path.stem or (actions and not is_layered)):
        if not found:
            raise SataError(
                f"{path.name} has no action {wanted}, but {', '.join(titled) or 'none'}."
            )
        actions = {(title := wanted if wanted in found else found[0]): titled[title]}
    else:
        notes += [f"Left out {title}: {doubts[a]}" for title, a in titled.items() if doubts[a]]
        if not actions or is_layered:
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


def _titled(path: Path, source: Any, actions: list[Action]) -> dict[str, Action]:
    titles = [clean_title(action.name, source.name, path.stem) for action in actions]
    return dict(zip(unique(titles), actions, strict=True))


def read_rig(request: Message) -> Message:
    armature, notes = open_rig(request)
    armature.data.pose_position = "POSE"
    scene: Any = bpy.context.scene
    finish((target := Target(scene, armature)).read())
    fps = scene.render.fps / scene.render.fps_base if is_blend(request.fields["path"]) else None
    fields = {"notes": notes, "fps": fps, "profile": profile_of(armature).to_json()}
    reply = Message("result", fields=fields)
    reply.put_clip("rig", target.sample)
    return reply

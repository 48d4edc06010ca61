"""Clips, rigs and presets from files."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from ...errors import SataError
from ...motion.body.rig import Rig
from ...motion.core.annotations import Annotations, misfits, read_preset, unread, with_meanings
from ...motion.core.clip import Clip
from ...motion.core.take import Take
from ...motion.files import bvh
from ...wire import Message
from .blender import Blender

FORMATS = (".bvh", ".fbx", ".glb", ".gltf", ".blend")


def is_bvh(path: Path) -> bool:
    """Whatever is none of Blender's formats is taken for BVH."""
    return path.suffix.lower() not in FORMATS[1:]


@dataclass(frozen=True, eq=False)
class Character:
    """A file's rig, with what that file says about results on it."""

    rig: Rig
    notes: list[str]
    bvh: "bvh.Bvh | None" = None
    fps: float | None = None  # a .blend's own rate
    style: Path | None = None


@dataclass(frozen=True)
class FileSelection:
    """What is meant in a file, and what is said of its joints."""

    armature_flag: str  # the command's own, for its messages
    armature: str | None = None
    action: str | None = None  # if not all
    annotations: Annotations = field(default_factory=dict)

    def request(self, kind: str, path: Path) -> Message:
        fields = {"path": str(path.resolve(strict=True)), "action": self.action}
        fields |= {"armature": self.armature, "armature_flag": self.armature_flag}
        notes = {name: note.to_json() for name, note in self.annotations.items()}
        return Message(kind, fields={**fields, "annotations": notes})

    def takes(self, path: Path, blender: Blender) -> list[Take]:
        if not is_bvh(path):
            return blender.ask(self.request("read", path)).takes()
        motion = bvh.read(path)
        if not (frames := len(motion.values)):
            raise SataError(f"{path.name} has no frames: it is a bare skeleton, or is cut short.")
        clip, notes = self._annotated(motion.clip())
        notes += [f"Check {path.name}: it has one frame, so this is a pose"] * (frames == 1)
        return [Take(path.stem, clip, 1, frames, notes=notes)]

    def one_take(self, path: Path, blender: Blender, action_flag: str) -> Take:
        takes = self.takes(path, blender)
        if len(takes) > 1:
            titles = ", ".join(take.title for take in takes)
            raise SataError(f"{path.name} holds the clips {titles}: choose one with {action_flag}.")
        return takes[0]

    def character(self, path: Path, blender: Blender) -> Character:
        if is_bvh(path):
            clip, notes = self._annotated((file := bvh.read(path)).clip())
            return Character(Rig.of(clip), notes, file)
        reply = blender.ask(self.request("rig", path))
        notes, fps, style = (reply.fields[name] for name in ("notes", "fps", "style"))
        return Character(
            Rig.of(reply.clip("rig")), notes, None, fps, Path(style) if style else None
        )

    def _annotated(self, clip: Clip) -> tuple[Clip, list[str]]:
        skeleton = replace(clip.skeleton, annotations=self.annotations)
        return replace(clip, skeleton=skeleton), misfits(
            self.annotations, skeleton.names, skeleton.name
        )


def load_annotations(preset: Path | None) -> Annotations:
    """A preset that was written by hand may hold words without a role. T5 then reads them."""
    notes = read_preset(preset) if preset else {}
    if not (sentences := unread(notes)):
        return notes
    from ..text.embeddings import console_embedder
    from ..text.meanings import read_meanings

    return with_meanings(notes, read_meanings(sentences, console_embedder()))

"""Clips, rigs and presets from files."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from ...errors import SataError
from ...motion import bvh
from ...motion.annotations import Annotations, check_fits, read_preset, unread, with_meanings
from ...motion.clip import Clip
from ...motion.rig import Rig
from ...motion.take import Take
from ...wire import Message
from .blender import Blender

FORMATS = (".bvh", ".fbx", ".glb", ".gltf", ".blend")


def is_bvh(path: Path) -> bool:
    """Whatever is none of Blender's formats is taken for BVH."""
    return path.suffix.lower() not in FORMATS[1:]


@dataclass(frozen=True)
class Choice:
    """What is meant in a file, and what is said of its joints."""

    armature: str | None = None
    action: str | None = None  # if not all
    annotations: Annotations = field(default_factory=dict)

    def request(self, kind: str, path: Path) -> Message:
        fields = {"path": str(path.resolve(strict=True)), "armature": self.armature}
        notes = {name: note.to_json() for name, note in self.annotations.items()}
        return Message(kind, fields={**fields, "action": self.action, "annotations": notes})

    def takes(self, path: Path, blender: Blender) -> list[Take]:
        if is_bvh(path):
            motion = bvh.read(path)
            if not len(motion.values):
                raise SataError(
                    f"{path.name} has no frames: it is a bare skeleton, or is cut short."
                )
            frames = len(motion.values)
            notes = [f"Check {path.name}: it has one frame, so this is a pose"] * (frames == 1)
            takes = [Take(path.stem, motion.clip(), 1, frames, notes=notes)]
        else:
            takes = blender.ask(self.request("read", path)).takes()
        return [replace(take, clip=self.annotated(take.clip)) for take in takes]

    def one_take(self, path: Path, blender: Blender, option: str) -> Take:
        takes = self.takes(path, blender)
        if len(takes) > 1:
            titles = ", ".join(take.title for take in takes)
            raise SataError(f"{path.name} holds the clips {titles}: choose one with {option}.")
        return takes[0]

    def rig(self, path: Path, blender: Blender) -> Rig:
        if is_bvh(path):
            return Rig.of(self.annotated(bvh.read(path).clip()))
        return Rig.of(self.annotated(blender.ask(self.request("rig", path)).clip("rig")))

    def annotated(self, clip: Clip) -> Clip:
        skeleton = clip.skeleton
        check_fits(self.annotations, skeleton.names, skeleton.name)
        notes = {**skeleton.annotations, **self.annotations}
        return replace(clip, skeleton=replace(skeleton, annotations=notes))


def load_annotations(preset: Path | None) -> Annotations:
    """A preset that was written by hand may hold words without a role. T5 then reads them."""
    notes = read_preset(preset) if preset else {}
    if not (sentences := unread(notes)):
        return notes
    from ..text.embeddings import console_embedder
    from ..text.meanings import read_meanings

    return with_meanings(notes, read_meanings(sentences, console_embedder()))

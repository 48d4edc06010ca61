"""What is meant in a file, and the clips that it holds."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from ...errors import SataError
from ...motion.core.annotations import Annotations, misfits, unread, with_meanings
from ...motion.core.clip import Clip
from ...motion.core.take import Take
from ...motion.files import bvh
from ...motion.files.presets import read_preset
from ...wire import Message
from .blender import headless

FORMATS = (".bvh", ".fbx", ".glb", ".gltf", ".blend")


def is_bvh(path: Path) -> bool:
    """Whatever is none of Blender's formats is taken for BVH."""
    return path.suffix.lower() not in FORMATS[1:]


@dataclass(frozen=True)
class FileSelection:
    path: Path
    armature: str | None = None
    action: str | None = None  # if not all
    preset: Path | None = None

    @cached_property
    def annotations(self) -> Annotations:
        """A preset that was written by hand may hold words without a role. T5 then reads them."""
        notes = read_preset(self.preset) if self.preset else {}
        if not (sentences := unread(notes)):
            return notes
        from ..text.embeddings import console_embedder
        from ..text.meanings import read_meanings

        return with_meanings(notes, read_meanings(sentences, console_embedder()))

    def request(self, kind: str) -> Message:
        fields = {"path": str(self.path.resolve(strict=True)), "armature": self.armature}
        notes = {name: note.to_json() for name, note in self.annotations.items()}
        return Message(kind, fields={**fields, "action": self.action, "annotations": notes})

    def inputs(self, reply: Message | None = None) -> tuple[Path, ...]:
        """The files that were read, with any that a .blend links."""
        linked = map(Path, reply.fields["libraries"] if reply else [])
        return tuple(path.resolve() for path in (self.path, self.preset, *linked) if path)

    def annotated(self, clip: Clip) -> tuple[Clip, list[str]]:
        """A BVH file's clip with the preset, and what the report should say of that."""
        skeleton = replace(clip.skeleton, annotations=self.annotations)
        return replace(clip, skeleton=skeleton), misfits(
            self.annotations, skeleton.names, skeleton.name
        )

    def takes(self) -> list[Take]:
        if not is_bvh(self.path):
            reply = headless.ask(self.request("read"))
            return [replace(take, inputs=self.inputs(reply)) for take in reply.takes()]
        motion, name = bvh.read(self.path), self.path.name
        if not (frames := len(motion.values)):
            raise SataError(f"{name} has no frames: it is a bare skeleton, or is cut short.")
        clip, notes = self.annotated(motion.clip())
        notes += [f"Check {name}: it has one frame, so this is a pose"] * (frames == 1)
        return [Take(self.path.stem, clip, 1, frames, notes=notes, inputs=self.inputs())]

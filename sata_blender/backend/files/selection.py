"""What is meant in a file, and the clips that it holds."""

import zlib
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from ...errors import ChoiceNeededError, SataError
from ...motion.body.reference_pose import frame_as_reference, rig_as_reference
from ...motion.core.annotations import Annotations, misfits, unread, with_meanings
from ...motion.core.body_choice import BodyChoice
from ...motion.core.clip import Clip, Skeleton
from ...motion.core.take import Take
from ...motion.files import bvh
from ...motion.files.formats import READ, is_bvh
from ...motion.files.presets import Preset, read_preset
from ...wire import Message
from .blender import headless


@dataclass(frozen=True)
class FileSelection:
    path: Path
    armature: str | None = None
    action: str | None = None  # if not all
    preset: Path | None = None
    reference: str | int | Path | None = None  # a frame, an action, an armature or a file

    @cached_property
    def said(self) -> Preset:
        return read_preset(self.preset) if self.preset else Preset()

    @cached_property
    def annotations(self) -> Annotations:
        """A preset that was written by hand may hold words without a role. T5 then reads them."""
        if not (sentences := unread(notes := self.said.bones)):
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
        own = self.path, self.preset, self._reference_file
        return tuple(path.resolve() for path in (*own, *linked) if path)

    @property
    def _reference_file(self) -> Path | None:
        is_named = isinstance(self.reference, Path) or str(self.reference).lower().endswith(READ)
        return Path(str(self.reference)) if is_named else None

    def chosen(self, clips: list[Clip]) -> list[Clip]:
        """The file's clips, with what the preset and the reference say of the body."""
        skeleton = clips[0].skeleton
        choice = self.said.body.over(skeleton.choice)
        if self.reference is not None:
            posed = self._reference_pose(skeleton)
            choice = replace(choice, reference=posed.reference, reference_name=posed.reference_name)
        return [replace(clip, skeleton=replace(clip.skeleton, choice=choice)) for clip in clips]

    def _reference_pose(self, skeleton: Skeleton) -> BodyChoice:
        plain, name = replace(self, reference=None), str(self.reference)
        if path := self._reference_file:
            return rig_as_reference(skeleton, FileSelection(path).own_frames().skeleton, path.name)
        if name.removeprefix("-").isdecimal():
            take = plain.takes()[0]
            if not take.start <= int(name) <= take.end:
                raise SataError(
                    f"{take.title} has no frame {name}, but {take.start:g} to {take.end:g}."
                )
            row = round(float(take.to_clip_frames(np.array(int(name)))))
            return frame_as_reference(take.clip, row, f"frame {name}")
        if not is_bvh(self.path):
            with suppress(SataError):
                return frame_as_reference(replace(plain, action=name).takes()[0].clip, 0, name)
            with suppress(ChoiceNeededError):
                other = replace(plain, armature=name, preset=None).own_frames()
                return rig_as_reference(skeleton, other.skeleton, name)
        raise SataError(
            f"The reference pose {name} is no frame, action or armature of {self.path.name}."
        )

    def own_frames(self) -> Clip:
        """Its rig, with some of its own frames."""
        if is_bvh(self.path):
            return bvh.read(self.path).clip()
        return headless.ask(self.request("rig")).clip("rig")

    def annotated(self, clip: Clip) -> tuple[Clip, list[str]]:
        """A BVH file's clip with the preset, and what the report should say of that."""
        skeleton = replace(clip.skeleton, annotations=self.annotations)
        lines = misfits(self.annotations, skeleton.names, skeleton.name)
        return self.chosen([replace(clip, skeleton=skeleton)])[0], lines

    def takes(self) -> list[Take]:
        if not is_bvh(self.path):
            reply = headless.ask(self.request("read"))
            takes = reply.takes()
            clips = zip(takes, self.chosen([take.clip for take in takes]), strict=True)
            return [replace(take, clip=clip, inputs=self.inputs(reply)) for take, clip in clips]
        motion, name = bvh.read(self.path), self.path.name
        if not (frames := len(motion.values)):
            raise SataError(f"{name} has no frames: it is a bare skeleton, or is cut short.")
        clip, notes = self.annotated(motion.clip())
        notes += [f"Check {name}: it has one frame, so this is a pose"] * (frames == 1)
        digest = f"{zlib.crc32(repr(clip.skeleton.names).encode()):08x}"
        take = Take(self.path.stem, clip, 1, frames, notes=notes, source_digest=digest)
        return [replace(take, inputs=self.inputs())]

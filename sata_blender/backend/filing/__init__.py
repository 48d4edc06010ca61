"""Retargets from file to file. BVH is read and written here, and other formats by a Blender."""

import os
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from ...errors import JobLostError, SataError
from ...motion import bvh
from ...motion.annotations import Annotations, check_fits, read_preset, unread, with_meanings
from ...motion.clip import Clip, check_limits
from ...motion.options import Options
from ...motion.retarget import retarget
from ...motion.rig import Rig
from ...motion.take import Take
from ...wire import Message
from ..sizes import ModelName
from .blender import Blender

if TYPE_CHECKING:
    from ..network import Network

FORMATS = (".bvh", ".fbx", ".glb", ".gltf", ".blend")


@dataclass(frozen=True)
class Done:
    """What became of one source file, or of one of its clips."""

    text: str
    report: list[str]
    trouble: float = 0.0
    failed: bool = False


@dataclass
class Retargeter:
    target: Path
    options: Options
    model: ModelName | None
    weights: Path
    action: str | None  # which of a source file's actions, if not all
    armatures: tuple[str | None, str | None]  # the source's and the target's, if there are several
    annotations: tuple[Annotations, Annotations]  # the source's and the target's
    blender: Blender

    def file(self, source: Path, out: Path) -> list[Done]:
        if out.exists() and (out.samefile(source) or out.samefile(self.target)):
            raise SataError(f"{out.name} is one of the inputs: choose another file for the result.")
        if out.is_dir() or not out.parent.is_dir():
            raise SataError(f"{out} cannot be written: name a file in a folder that exists.")
        takes = self._read(source)
        if len(takes) > 1 and _is_bvh(out):
            titles = ", ".join(take.title for take in takes)
            raise SataError(f"A BVH file holds one clip: choose one of {titles} with --action.")
        return self._write(takes, out)

    def folder(self, sources: Path, out: Path, *, overwrite: bool) -> Iterator[tuple[str, Done]]:
        """Each outcome with its place in the count. Results have the target's format."""
        if out.is_file() or out.resolve() == sources.resolve():
            raise SataError(f"{out} cannot take the results: name another folder.")
        paths = [
            path
            for path in sorted(sources.rglob("*"))
            if path.suffix.lower() in FORMATS and path.is_file() and not path.name.startswith(".")
            if not path.samefile(self.target) and out.resolve() not in path.resolve().parents
        ]
        if not paths:
            raise SataError(f"{sources} holds no {', '.join(FORMATS)} file.")
        if _is_bvh(self.target):
            _ = self._rig  # a bad target is one error, and not one for each clip
        stems = Counter(str(path.with_suffix("")).casefold() for path in paths)
        for index, path in enumerate(paths, start=1):
            is_alone = stems[str(path.with_suffix("")).casefold()] == 1
            stem = out / path.relative_to(sources).with_name(path.stem if is_alone else path.name)
            try:
                outcomes = self._one_of_many(path, stem, overwrite=overwrite)
            except JobLostError:
                raise
            except (SataError, OSError) as error:
                outcomes = [Done(f"Skipped {path.name}: {error}", [], failed=True)]
            yield from ((f"[{index}/{len(paths)}]", done) for done in outcomes)

    def _one_of_many(self, source: Path, stem: Path, *, overwrite: bool) -> list[Done]:
        takes, outcomes = self._read(source), []
        parts = {"": takes}
        if len(takes) > 1 and _is_bvh(self.target):
            safe = ("".join(c if c.isalnum() else "_" for c in take.title) for take in takes)
            parts = {
                f"-{i}-{name}": [take]
                for i, (name, take) in enumerate(zip(safe, takes, strict=True), 1)
            }
        for part, some in parts.items():
            out = stem.with_name(stem.name + part + self.target.suffix)
            if out.exists() and (not overwrite or out.samefile(self.target)):
                outcomes.append(Done(f"Kept {out}, which is there already", []))
            else:
                out.parent.mkdir(parents=True, exist_ok=True)
                outcomes += self._write(some, out)
        return outcomes

    def _read(self, source: Path) -> list[Take]:
        return [
            replace(take, clip=annotated(take.clip, self.annotations[0]))
            for take in self._read_plain(source)
        ]

    def _read_plain(self, source: Path) -> list[Take]:
        if not _is_bvh(source):
            fields = {"path": _found(source), "armature": self.armatures[0], "action": self.action}
            return self.blender.ask(Message("read", fields=fields)).takes()
        motion = bvh.read(source)
        if not len(motion.values):
            raise SataError(f"{source.name} has no frames: it is a bare skeleton, or is cut short.")
        return [Take(source.stem, motion.clip(), 1, len(motion.values))]

    def _write(self, takes: list[Take], out: Path) -> list[Done]:
        if _is_bvh(out) and self.options.root_motion == "object":
            raise SataError("A BVH file has no object to move: choose another --root-motion.")
        if _is_bvh(self.target) and _is_bvh(out):
            return [self._write_bvh(takes[0], out)]
        request = Message("write", fields={"path": _found(self.target), "out": str(out.resolve())})
        request.fields |= {"armature": self.armatures[1], "options": asdict(self.options)}
        request.fields |= {"model": self.model, "weights": str(self.weights.resolve())}
        request.fields["annotations"] = {n: a.to_json() for n, a in self.annotations[1].items()}
        request.put_takes(takes)
        return [
            Done(f"Wrote {out}" + f": {title}" * (len(takes) > 1), report, trouble)
            if is_made
            else Done(f"Skipped {title}: {report[0]}", [], failed=True)
            for title, is_made, report, trouble in self.blender.ask(request).fields["outcomes"]
        ]

    def _write_bvh(self, take: Take, out: Path) -> Done:
        skeleton, rig = self._rig
        check_limits(f"The result for {self.target.name}", len(skeleton.joints), len(take.clip))
        result = retarget(take.clip, rig, self._network, self.options)
        bvh.write(out, skeleton.with_clip(result.clip, 1 / take.clip.fps))
        return Done(f"Wrote {out}", result.findings.report, result.findings.trouble)

    @cached_property
    def _rig(self) -> tuple[bvh.Bvh, Rig]:
        skeleton = bvh.read(self.target)
        return skeleton, Rig.of(annotated(skeleton.clip(), self.annotations[1]))

    @cached_property
    def _network(self) -> "Network":
        from ..network import Network

        try:
            return Network(self.weights, self.model)
        except SataError as error:
            raise JobLostError(str(error)) from error


def read_rig(path: Path, armature: str | None, annotations: Annotations) -> Rig:
    if _is_bvh(path):
        clip = bvh.read(path).clip()
    else:
        with closing(Blender()) as blender:
            request = Message("rig", fields={"path": _found(path), "armature": armature})
            clip = blender.ask(request).clip("rig")
    return Rig.of(annotated(clip, annotations))


def annotated(clip: Clip, annotations: Annotations) -> Clip:
    skeleton = clip.skeleton
    check_fits(annotations, skeleton.names, skeleton.name)
    notes = {**skeleton.annotations, **annotations}
    return replace(clip, skeleton=replace(skeleton, annotations=notes))


def load_annotations(preset: Path | None) -> Annotations:
    """A preset that was written by hand may hold words without a role. T5 then reads them."""
    notes = read_preset(preset) if preset else {}
    if not (sentences := unread(notes)):
        return notes
    from ..text.meanings import read_meanings

    folder = Path(named) if (named := os.environ.get("SATA_T5")) else None
    return with_meanings(notes, read_meanings(sentences, folder=folder, online=True))


def _is_bvh(path: Path) -> bool:
    """Whatever is none of Blender's formats is taken for BVH."""
    return path.suffix.lower() not in FORMATS[1:]


def _found(path: Path) -> str:
    return str(path.resolve(strict=True))

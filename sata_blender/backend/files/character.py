"""A target that came from a file, and the writing of results on it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ...errors import SataError
from ...motion.body.rig import Rig
from ...motion.core.clip import Clip
from ...motion.core.clip_titles import unique
from ...motion.core.export import Export, ExportFile
from ...motion.core.frame_rates import usual_rate
from ...motion.core.options import Options, overridden
from ...motion.files import bvh
from ...motion.files.bvh import Bvh
from ...motion.files.formats import WRITTEN, is_bvh
from ...motion.files.presets import Preset
from ...motion.retarget.checks import Spot
from ...motion.retarget.result import Result
from ...saving import check_not_read, output_file, replacing
from ...wire import Message
from .blender import headless
from .export import Exported, stage, write_file, write_folder
from .selection import FileSelection


@dataclass(frozen=True, eq=False)
class Character:
    rig: Rig
    file: FileSelection
    inputs: tuple[Path, ...]
    notes: list[str]  # for the report
    profile: Preset  # its preset's, over that of a .blend's armature
    bvh: Bvh | None = None
    fps: float | None = None  # a .blend's own rate

    @classmethod
    def load(cls, file: FileSelection) -> "Character":
        if is_bvh(file.path):
            clip, notes = file.annotated((own := bvh.read(file.path)).clip())
            return cls(Rig.of(clip), file, file.inputs(), notes, file.said, own)
        reply = headless.ask(file.request("rig"))
        rig, fields = Rig.of(file.chosen([reply.clip("rig")])[0]), reply.fields
        profile = file.said.over(Preset.from_json(fields["profile"], file.path.name))
        return cls(rig, file, file.inputs(reply), fields["notes"], profile, None, fields["fps"])

    def with_profile(self, options: Options) -> Options:
        """With its own style and corrections, where the options name none."""
        if (style := options.style or self.profile.style) and not style.is_file():
            owner = self.file.preset if self.file.said.style else self.file.path
            whose = f", and {owner and owner.name} names it" * (not options.style)
            raise SataError(
                f"The style {style.name} is missing from {style.resolve().parent}{whose}."
            )
        corrections = overridden(self.profile.corrections, options.corrections)
        return replace(options, style=style, corrections=corrections)

    def export_settings(self, given: Export | None = None) -> Export:
        return (given or Export()).over(self.profile.export).over(Export(name=self.file.path.stem))

    def adopt(self, result: Result) -> Result:
        """A result on its rig, which can then be saved."""
        if self.bvh and result.options.bones:
            result = _on_own_motion(result, self.bvh.clip())
        return replace(result, character=self).noting(self.notes)

    def save(
        self, results: Sequence[Result], path: str | Path, given: Export | None = None
    ) -> list[Result]:
        """An engine that only its profile names counts where the path has that engine's format."""
        out, export = (
            output_file(path, WRITTEN, self._read_for(results)),
            self.export_settings(given),
        )
        if export.engine and (out.suffix.lower() in export.suffixes or (given and given.engine)):
            check_engine(out, export)
            staged = stage(self._request("stage results", results), export)
            file = ExportFile(out.name, staged.fields["clips"], export.mesh != "without")
            write_file(file, out)
            return [each.noting(staged.fields["notes"]) for each in _reported(results, staged)]
        check_format(out, results[0].options, len(results))
        if self.bvh and is_bvh(out):
            clip = results[0].clip
            if not is_bvh((*results[0].take.inputs, out)[0]):  # a BVH source's rate is exact
                clip = results[0].take.frame_by_frame()
            bvh.write(out, self.bvh.with_clip(clip, 1 / clip.fps))
            return list(results)
        titles = unique([export.titled(each.title) for each in results])
        named = [replace(r, take=r.take.named(t)) for r, t in zip(results, titles, strict=True)]
        request = self._request("write", named)
        with replacing(out) as partial:
            request.fields |= {"out": str(partial), "name": out.name}
            return _reported(results, headless.ask(request))

    def export(
        self,
        results: Sequence[Result],
        folder: Path,
        given: Export | None,
        progress: Callable[[float, str], object],
        *,
        overwrite: bool,
    ) -> Exported:
        def is_kept(name: str) -> bool:
            if overwrite:
                check_not_read(folder / name, self._read_for(results))
            return (folder / name).exists() and not overwrite

        if folder.is_file():
            raise SataError(f"{folder} cannot take the results: name another folder.")
        export = self.export_settings(given).over(Export("gltf"))
        staged = stage(self._request("stage results", results), export)
        written = write_folder(staged, export, folder, is_kept, progress)
        return replace(written, results=_reported(results, staged))

    def _read_for(self, results: Sequence[Result]) -> list[Path | None]:
        return [*self.inputs, *(p for r in results for p in (*r.take.inputs, r.options.style))]

    def _request(self, kind: str, results: Sequence[Result]) -> Message:
        """A file has one rate: a .blend's own, or else the highest of its clips'."""
        request = self.file.request(kind)
        fps = self.fps or max(usual_rate(each.take.timeline_fps) for each in results)
        request.put_results(
            [replace(r, take=r.take.at_rate(fps).on_whole_frames()) for r in results]
        )
        if self.bvh:
            request.put_clip("bvh", self.bvh.clip())
        request.fields["fps"] = fps
        return request


def _reported(results: Sequence[Result], reply: Message) -> list[Result]:
    return [
        replace(result, **report | {"worst": Spot(*report["worst"])})
        for result, report in zip(results, reply.fields["reports"], strict=True)
    ]


def check_engine(out: Path, export: Export) -> None:
    if out.suffix.lower() not in export.suffixes:
        raise SataError(
            f"The {export.engine} preset writes {export.suffixes[0]}, and not {out.name}."
        )
    if export.files == "each":
        raise SataError(f"A file for each clip needs a folder, and {out.name} is one file.")


def check_format(out: Path, options: Options, clips: int = 1) -> None:
    """Raises if the format cannot hold what is asked for."""
    if is_bvh(out) and clips > 1:
        raise SataError("A BVH file holds one clip: save each to a file of its own.")
    if is_bvh(out) and options.root_motion == "object":
        raise SataError("A BVH file has no object to move: choose another root motion.")
    if options.reduce_keys and (is_bvh(out) or out.suffix.lower() == ".fbx"):
        raise SataError(
            f"{out.name} has a key on every frame: to reduce keys, write a .blend or glTF."
        )


def _on_own_motion(result: Result, own: Clip) -> Result:
    """The chosen bones from the result, and the others as the target's own file has them."""
    clip, names = result.clip, result.clip.skeleton.names
    if unknown := sorted(set(result.options.bones) - set(names)):
        raise SataError(f"{result.target} has no bone {unknown[0]}.")
    chosen = np.isin(names, result.options.bones)
    kept = own.at(np.arange(len(clip)) * own.fps / clip.fps).to_local()
    local = (
        np.where(chosen[:, None], new, old) for new, old in zip(clip.to_local(), kept, strict=True)
    )
    take = replace(
        result.take, clip=Clip.from_local(clip.skeleton, next(local), next(local), clip.fps)
    )
    return replace(result, take=take, driven=result.driven & chosen).measured()

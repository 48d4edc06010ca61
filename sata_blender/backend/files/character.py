"""A target that came from a file, and the writing of results on it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ...errors import SataError
from ...motion.body.rig import Rig
from ...motion.core.clip import Clip
from ...motion.core.options import Options
from ...motion.files import bvh
from ...motion.files.bvh import Bvh
from ...motion.retarget.result import Result
from ...saving import output_file, replacing
from .blender import headless
from .selection import FORMATS, FileSelection, is_bvh


@dataclass(frozen=True, eq=False)
class Character:
    rig: Rig
    file: FileSelection
    inputs: tuple[Path, ...]
    notes: list[str]  # for the report
    bvh: Bvh | None = None
    fps: float | None = None  # a .blend's own rate
    style: Path | None = None  # that a .blend's armature has chosen

    @classmethod
    def load(cls, file: FileSelection) -> "Character":
        if is_bvh(file.path):
            clip, notes = file.annotated((own := bvh.read(file.path)).clip())
            return cls(Rig.of(clip), file, file.inputs(), notes, own)
        reply = headless.ask(file.request("rig"))
        notes, fps, style = (reply.fields[name] for name in ("notes", "fps", "style"))
        return cls(
            Rig.of(file.chosen([reply.clip("rig")])[0]),
            file,
            file.inputs(reply),
            notes,
            None,
            fps,
            Path(style) if style else None,
        )

    def with_style(self, options: Options) -> Options:
        """The options with its own style, unless they name one."""
        if (style := options.style or self.style) and not style.is_file():
            whose = f", and {self.file.path.name} names it" * (not options.style)
            raise SataError(
                f"The style {style.name} is missing from {style.resolve().parent}{whose}."
            )
        return replace(options, style=style)

    def adopt(self, result: Result) -> Result:
        """A result on its rig, which can then be saved."""
        if self.bvh and result.options.bones:
            result = _on_own_motion(result, self.bvh.clip())
        return replace(result, character=self).noting(self.notes)

    def save(self, results: Sequence[Result], path: str | Path) -> list[Result]:
        inputs = [each for r in results for each in (*r.take.inputs, r.options.style)]
        out = output_file(path, FORMATS, [*self.inputs, *inputs])
        check_format(out, results[0].options, len(results))
        if self.bvh and is_bvh(out):
            clip = results[0].clip
            bvh.write(out, self.bvh.with_clip(clip, 1 / clip.fps))
            return list(results)
        request, fps = self.file.request("write"), self.fps or results[0].take.timeline_fps
        request.put_results([replace(each, take=each.take.at_rate(fps)) for each in results])
        if self.bvh:
            request.put_clip("bvh", self.bvh.clip())
        with replacing(out) as partial:
            request.fields |= {"out": str(partial), "name": out.name, "fps": fps}
            reports = headless.ask(request).fields["reports"]
        return [replace(each, **report) for each, report in zip(results, reports, strict=True)]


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

"""Puts takes on the skeleton of one file, and writes the results to another."""

import sys
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...errors import JobLostError, SataError
from ...motion.core.clip import check_limits
from ...motion.core.options import Options
from ...motion.core.take import Take
from ...motion.files import bvh
from ...motion.retarget.pipeline import Result
from ...saving import replacing
from ..network.sizes import ModelName
from .blender import Blender
from .outputs import check_not_read
from .reading import Character, FileSelection, is_bvh

if TYPE_CHECKING:
    from ..retargeter import Retargeter


@dataclass(frozen=True)
class Done:
    """What became of one source file, or of one of its clips."""

    text: str
    report: list[str]
    error_score: float = 0.0
    failed: bool = False


@dataclass
class Writer:
    target: Path
    choice: FileSelection
    options: Options
    model: ModelName | None
    weights: Path
    style: Path | None
    blender: Blender

    @cached_property
    def character(self) -> Character:
        return self.choice.character(self.target, self.blender)

    def check(self) -> None:
        own = self.character.style
        if (style := self.style or own) and not style.is_file():
            mend = f", and {self.target.name} names it: give another with --style" * (
                not self.style
            )
            raise SataError(
                f"The style {style.name} is missing from {style.resolve().parent}{mend}."
            )

    def write(self, takes: list[Take], out: Path) -> list[Done]:
        """One outcome for each take. Raises if none of them can be made."""
        if is_bvh(out) and self.options.root_motion == "object":
            raise SataError("A BVH file has no object to move: choose another --root-motion.")
        self.check()
        fps, made, failed = self.character.fps or takes[0].timeline_fps, [], list[Done]()
        check_not_read(out, self.blender.libraries)
        for take in (take.at_rate(fps) for take in takes):
            try:
                made.append((take, self._move(take)))
            except SataError as error:
                if isinstance(error, JobLostError) or len(failed) == len(takes) - 1:
                    raise
                failed.append(Done(f"Skipped {take.title}: {error}", [], failed=True))
        if self.character.bvh and is_bvh(out):
            result = made[0][1]
            bvh.write(out, self.character.bvh.with_clip(result.clip, 1 / result.clip.fps))
            return [Done(f"Wrote {out}", result.report.lines, result.report.error_score)]
        return failed + [
            Done(f"Wrote {out}" + f": {title}" * (len(takes) > 1), report, error_score)
            if is_made
            else Done(f"Skipped {title}: {report[0]}", [], failed=True)
            for title, is_made, report, error_score in self._export(made, fps, out)
        ]

    def _move(self, take: Take) -> Result:
        rig = self.character.rig
        check_limits(f"The result for {self.target.name}", len(rig.skeleton), len(take.clip))
        return self._retargeter.move(take, rig).noting(self.character.notes)

    def _export(self, made: list[tuple[Take, Result]], fps: float, out: Path) -> list[Any]:
        request = self.choice.request("write", self.target)
        request.put_results(made)
        if self.character.bvh:
            request.put_clip("bvh", self.character.bvh.clip())
        with replacing(out) as partial:
            request.fields |= {"out": str(partial), "name": out.name, "fps": fps}
            return self.blender.ask(request).fields["outcomes"]

    @cached_property
    def _retargeter(self) -> "Retargeter":
        from ..network.inference import Network
        from ..retargeter import Retargeter

        try:
            network = Network(self.weights, self.model)
        except SataError as error:
            raise JobLostError(str(error)) from error
        style = self.style or self.character.style
        return Retargeter(network, style, self.options, lambda _: None, lambda _: _say_refitting())


@cache
def _say_refitting() -> None:
    print("The style was made for other weights. Fitting it to these, once.", file=sys.stderr)

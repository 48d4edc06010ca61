"""Puts takes on the skeleton of one file, and writes the results to another."""

import sys
from dataclasses import asdict, dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from ...errors import JobLostError, SataError
from ...motion import bvh
from ...motion.clip import check_limits
from ...motion.options import Options
from ...motion.rig import Rig
from ...motion.take import Take
from ..sizes import ModelName
from .blender import Blender
from .reading import FORMATS, Choice, is_bvh

if TYPE_CHECKING:
    from ..moving import Mover


@dataclass(frozen=True)
class Done:
    """What became of one source file, or of one of its clips."""

    text: str
    report: list[str]
    trouble: float = 0.0
    failed: bool = False


def check_out(out: Path, *inputs: Path) -> None:
    if out.exists() and any(out.samefile(path) for path in inputs):
        raise SataError(f"{out.name} is one of the inputs: choose another file for the result.")
    if out.is_dir() or not out.parent.is_dir():
        raise SataError(f"{out} cannot be written: name a file in a folder that exists.")


def check_motion_out(out: Path, *inputs: Path) -> None:
    check_out(out, *inputs)
    if out.suffix.lower() not in ("", *FORMATS):
        raise SataError(f"{out.name} cannot be written: end its name in {', '.join(FORMATS)}.")


@dataclass
class Writer:
    target: Path
    choice: Choice
    options: Options
    model: ModelName | None
    weights: Path
    style: Path | None
    blender: Blender

    def write(self, takes: list[Take], out: Path) -> list[Done]:
        if is_bvh(out) and self.options.root_motion == "object":
            raise SataError("A BVH file has no object to move: choose another --root-motion.")
        if is_bvh(self.target) and is_bvh(out):
            return [self._write_bvh(takes[0], out)]
        request = self.choice.request("write", self.target)
        request.fields |= {"out": str(out.resolve()), "options": asdict(self.options)}
        request.fields |= {"model": self.model, "weights": str(self.weights.resolve())}
        request.fields["style"] = str(self.style.resolve()) if self.style else ""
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
        result = self._mover.move(take, rig)
        bvh.write(out, skeleton.with_clip(result.clip, 1 / result.clip.fps))
        return Done(f"Wrote {out}", result.findings.report, result.findings.trouble)

    @cached_property
    def _rig(self) -> tuple[bvh.Bvh, Rig]:
        skeleton = bvh.read(self.target)
        return skeleton, Rig.of(self.choice.annotated(skeleton.clip()))

    @cached_property
    def _mover(self) -> "Mover":
        from ..moving import Mover
        from ..network import Network

        try:
            network = Network(self.weights, self.model)
        except SataError as error:
            raise JobLostError(str(error)) from error
        return Mover(network, self.style, self.options, lambda _: None, lambda _: _say_refitting())


@cache
def _say_refitting() -> None:
    print("The style was made for other weights. Fitting it to these, once.", file=sys.stderr)

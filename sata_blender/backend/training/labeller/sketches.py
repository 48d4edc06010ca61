"""Labelled skeletons that are written out as text. docs/training.md has the format."""

import re
from functools import cache
from pathlib import Path

import numpy as np

from ....motion.anatomy.labeller import KINDS, PARTS
from ....motion.core.arrays import MIRROR
from ....motion.core.roles import LIMBS
from ....motion.procedural.labelled_rig import UNKNOWN, Joint, LabelledRig

_FOLDER = Path(__file__).with_name("sketched")
_CHAIN = re.compile(r"([a-z/]+)(?:\.(stem|digit))?(?: < (\S+))?: (.+)")
_TWINS = re.compile(r"\{(.*?)\|(.*?)\}")


@cache
def training_sketches() -> list[LabelledRig]:
    return [rig for file in sorted(_FOLDER.glob("*.txt")) for rig in read_sketches(file).values()]


def read_sketches(file: Path) -> dict[str, LabelledRig]:
    blocks = (block.strip().splitlines() for block in file.read_text("utf-8").split("\n# ")[1:])
    return {title: _rig(title, lines) for title, *lines in blocks}


def _rig(title: str, lines: list[str]) -> LabelledRig:
    joints: dict[str, Joint] = {}
    for line in lines:
        try:
            for is_right in (False, True) if _TWINS.search(line) else (False,):
                _add_chain(joints, _TWINS.sub(r"\2" if is_right else r"\1", line), is_right)
        except (KeyError, ValueError) as error:
            raise ValueError(f"{title}: cannot read '{line}' ({error!r})") from error
    if bare := [name for name, joint in joints.items() if not joint.children]:
        raise ValueError(f"{title}: {bare[0]} needs a tip")
    rig = LabelledRig(next(iter(joints.values())))
    has_forelegs = len(rig.tops("leg")) > 2  # which are called arms
    for joint in (joint for joint in joints.values() if joint.chains):
        joint.side = "left" if sum(each.point[0] for each in joint.below()) > 0 else "right"
        joint.chains += ("arm",) * (has_forelegs and joint.kind == "leg")
    return rig


def _add_chain(joints: dict[str, Joint], line: str, is_mirrored: bool) -> None:
    if not (found := _CHAIN.fullmatch(line)) or bool(found[3]) != bool(joints):
        raise ValueError("expected 'kind < parent: bones', with no parent in the first line")
    kinds, bones = found[1].split("/"), [bone.split() for bone in found[4].split(",")]
    names = [bone[0] for bone in bones if len(bone) == 4]
    points = np.array([bone[-3:] for bone in bones], float) * (MIRROR if is_mirrored else 1)
    if not {*kinds} <= {*KINDS, "either"} or len({*joints, *names}) < len(joints) + len(names):
        raise ValueError("an unknown kind, or a name that is taken")
    kind = UNKNOWN if kinds[0] == "either" else kinds[0]
    part = found[2] or PARTS[1] * (kind in LIMBS)
    above = joints[found[3]] if joints else Joint("", points[0])
    chain = above.grow(names, points, kind, part)
    if not joints:
        chain[0].parent = None
    for joint in chain:
        joints[joint.name], joint.chains = joint, tuple(kinds) * (part == "main")

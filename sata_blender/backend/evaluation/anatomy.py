"""How often the limbs of labelled rigs are read wholly right, and whether a misreading says so."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.random import Generator

from ...errors import SataError
from ...motion.body.rig import Rig
from ...motion.core.clip import Clip
from ...motion.procedural.labelled_rig import UNKNOWN, LabelledRig
from ...motion.procedural.mess import misplaced, nameless, resting_in_frame, with_messy_bones
from ..training.labeller.families import read_families
from ..training.labeller.sketches import read_sketches

HELD_OUT = Path(__file__).with_name("held_out_families.toml")
HELD_OUT_SKETCHES = Path(__file__).with_name("held_out_sketches.txt")
MESSES_EACH = 5
_RESTS_IN_A_FRAME = 0.2  # of the messy rigs


@dataclass(frozen=True)
class Verdict:
    family: str
    weight: float  # a family's verdicts share a weight of one
    fault: str  # empty if it is wholly right
    has_warning: bool


def fault_of(rig: Rig, labelled: LabelledRig) -> str:
    """Empty if each limb's main joints have the right side and chain, and no more are limbs."""
    joints, roles = labelled.root.below(), rig.anatomy.roles
    for joint, role in zip(joints, roles, strict=True):
        if joint.chains and (role.side != joint.side or role.chain not in joint.chains):
            return f"{joint.name} is {role.side} {role.chain}, not {joint.side} {joint.chains[0]}"
    moved = set()
    for limb in rig.body.limbs:
        own = [joints[joint] for joint in rig.joints[limb.bones]]
        if not any(joint.part == "main" or joint.kind == UNKNOWN for joint in own):
            return f"{own[0].name} is taken for the {limb.label}"
        moved.update(own)
    for top in (joint for joint in joints if joint.chains and joint.parent):
        if top.parent and top.parent.part != "main" and moved.isdisjoint(top.below()):
            return f"{top.name} is no limb of its own"
    return ""


def messy(rig: LabelledRig, rng: Generator) -> tuple[LabelledRig, Clip]:
    rig = with_messy_bones(rig, rng)
    clip, spine = rig.clip(), rig.bones("spine")
    if rig.own and spine and rng.random() < _RESTS_IN_A_FRAME:
        hips = rig.root.below().index(spine[0])
        clip = resting_in_frame(clip, int(rng.integers(len(clip))), hips)
    return rig, misplaced(clip, rng)


def verdicts(
    families: dict[str, list[LabelledRig]], *, names: bool, mess: bool
) -> Iterator[Verdict]:
    for seed, (family, rigs) in enumerate(families.items()):
        rng = np.random.default_rng(seed)
        tried = [(rig, rig.clip()) for rig in rigs[:MESSES_EACH]]
        if mess:
            tried = [messy(rigs[place % len(rigs)], rng) for place in range(MESSES_EACH)]
        for labelled, clip in tried:
            try:
                rig = Rig.of(clip if names else nameless(clip))
                fault, has_warning = fault_of(rig, labelled), bool(rig.anatomy.doubts)
            except SataError as error:
                fault, has_warning = str(error), True
            yield Verdict(family, 1 / len(tried), fault, has_warning)


def evaluate_anatomy(data: Path) -> str:
    sketches = {title: [rig] for title, rig in read_sketches(HELD_OUT_SKETCHES).items()}
    return f"{table(read_families(data, HELD_OUT))}\n\n{table(sketches, 'sketches')}"


def table(families: dict[str, list[LabelledRig]], kind: str = "families") -> str:
    lines = [
        f"| {len(families)} {kind} | wholly right | misread that say so | right with a warning |",
        "| --- | --- | --- | --- |",
    ]
    for mess in (False, True):
        for names in (True, False):
            found = list(verdicts(families, names=names, mess=mess))
            right, wrong = ([v for v in found if bool(v.fault) == each] for each in (False, True))
            title = ("After a mess" if mess else "As they are") + ", nameless" * (not names)
            shares = (
                _share(right, found),
                *(_share([v for v in part if v.has_warning], part) for part in (wrong, right)),
            )
            lines.append(f"| {title} | {' | '.join(shares)} |")
    return "\n".join(lines)


def _share(part: list[Verdict], whole: list[Verdict]) -> str:
    some, total = (sum(verdict.weight for verdict in each) for each in (part, whole))
    return f"{some / total:.0%} ({some:.3g} of {total:.3g})" if total else "none misread"

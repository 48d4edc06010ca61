"""A few lines on what a retarget did."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from .body import Body, Motion
from .contacts import Grounded
from .matching import counterpart
from .metrics import limb_angle_error, planted_slide
from .options import NOTHING, Contacts
from .polish import Polished
from .rig import Rig

_MOST_DOUBTS = 4
_NOUNS = {"finger": "finger", "toe": "toe", "face": "face", "helper": "helper"}


@dataclass(frozen=True)
class Findings:
    """What an animator is shown about a result, and may then correct."""

    report: list[str]
    trouble: float
    contacts: Contacts
    source_chains: list[str]
    target_chains: list[str]


def trouble(theirs: Grounded, ours: Motion, polished: Polished | None) -> float:
    """To sort a batch by: per cent of foot slide, plus degrees by which exact limbs stray."""
    if not polished:
        return 0.0
    strays = limb_angle_error(ours, theirs.motion) if polished.exact.any() else 0.0
    slide = planted_slide(ours, [plan.planted for plan in polished.steps])
    return 100 * slide + float(np.nan_to_num(strays))


def report(
    source: Rig,
    target: Rig,
    theirs: Grounded,
    ours: Motion,
    polished: Polished | None,
    driven: set[int],
) -> list[str]:
    lines = [f"{source.body.plan.capitalize()} to {target.body.plan}"]
    if theirs.treadmill.any():
        lines[0] += ", in place"
    lines += _chains(source, target, ours.body, polished, driven)
    leads = ours.body.leads.items()
    if chosen := [f"{chain} by {lead}" for chain, lead in leads if lead != NOTHING]:
        lines.append(f"Driven as you chose: {', '.join(chosen)}")
    if alone := _left_alone(target, driven):
        lines.append(f"Left alone: {alone}")
    if polished and any(plan.planted.any() for plan in polished.steps):
        slide = planted_slide(ours, [plan.planted for plan in polished.steps])
        before = planted_slide(theirs.motion, list(theirs.contacts.T))
        lines.append(f"Foot slide: {slide:.1%} of leg length per step (source {before:.1%})")
    doubts = []
    for rig in (target, source):
        if rig.skeleton is not rig.original:
            lines.append(f"{rig.skeleton.name} does not stand at rest, so its frames were used")
        doubts += [
            f"Check {rig.skeleton.name}, {rig.skeleton.names[joint]}: {doubt}"
            for joint, doubt in rig.anatomy.doubts.items()
        ]
    more = len(doubts) - _MOST_DOUBTS
    return lines + doubts[:_MOST_DOUBTS] + [f"And {more} more doubts"] * (more > 0)


def _chains(
    source: Rig, target: Rig, body: Body, polished: Polished | None, driven: set[int]
) -> list[str]:
    groups: dict[str, dict[str, None]] = {
        "Matched exactly": {},
        "Matched by the network": {},
        "Made up by the network": {},
    }
    limb_of = {bone: limb for limb in body.limbs for bone in limb.segments}
    for bone, role in enumerate(body.roles):
        if role.side != "centre" and bone not in limb_of:
            continue
        limb = limb_of.get(bone)
        if (limb.label if limb else role.chain) in body.leads:
            continue
        has_lead = counterpart(source.body, limb) if limb else source.body.chain(role.chain)
        is_exact = polished is not None and polished.exact[bone]
        if is_exact and not has_lead:
            continue
        title = list(groups)[0 if is_exact else 1 if has_lead else 2]
        groups[title][role.chain + "s" * bool(limb)] = None
    if any(target.anatomy.roles[joint].chain == "finger" for joint in driven):
        groups["Matched exactly"]["fingers"] = None
    return [f"{title}: {', '.join(chains)}" for title, chains in groups.items() if chains]


def _left_alone(target: Rig, driven: set[int]) -> str:
    anatomy = target.anatomy
    counts = Counter(
        _NOUNS.get(role.chain, "other")
        for joint, role in enumerate(anatomy.roles)
        if joint not in driven
        and joint not in anatomy.tree.tips
        and anatomy.skeleton.children[joint]
    )
    return ", ".join(f"{count} {noun}" for noun, count in counts.items()) + " bones" * bool(counts)

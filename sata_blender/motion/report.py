"""A few lines on what a retarget did."""

from collections import Counter

from .body import Motion
from .contacts import Grounded
from .matching import counterpart
from .metrics import planted_slide
from .polish import Polished
from .rig import Rig

Report = list[str]
_MOST_DOUBTS = 4
_NOUNS = {"finger": "finger", "toe": "toe", "face": "face", "helper": "helper"}


def report(
    source: Rig,
    target: Rig,
    theirs: Grounded,
    ours: Motion,
    polished: Polished | None,
    driven: set[int],
) -> Report:
    lines = [f"{source.body.plan.capitalize()} to {target.body.plan}"]
    if theirs.treadmill.any():
        lines[0] += ", in place"
    lines += _chains(source, target, polished, driven)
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
        doubts += [f"Check {rig.skeleton.name}, {doubt}" for doubt in rig.anatomy.doubts]
    more = len(doubts) - _MOST_DOUBTS
    return lines + doubts[:_MOST_DOUBTS] + [f"And {more} more doubts"] * (more > 0)


def _chains(source: Rig, target: Rig, polished: Polished | None, driven: set[int]) -> list[str]:
    body = target.body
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

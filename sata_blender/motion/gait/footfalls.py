"""Which of the source's feet leads each foot of a target that may have more of them, or fewer."""

from dataclasses import dataclass

import numpy as np

from ..body.body import Body, Limb
from ..body.poses import Poses
from ..core.arrays import Floats, length, ramp


@dataclass(frozen=True, eq=False)
class Footfall:
    shift: Floats  # [..., 3] the foot's tip from its place in the stance, in leg lengths
    planted: Floats  # [...] from 0 to 1


def leading_leg(source: Body, target: Body, limb: Limb) -> Limb | None:
    """Pair for pair from the back; pairs beyond the source's step on the diagonal."""
    if target.is_overridden(limb):
        wanted = target.leads.get(limb.label, limb.label)
        return next((leg for leg in source.legs if leg.label == wanted), None)
    ours = [leg for leg in target.legs if leg.sign == limb.sign]
    place = ours.index(limb)
    theirs = [leg for leg in source.legs if leg.sign == limb.sign]
    if len(theirs) == len(ours):
        return theirs[place]
    side = limb.sign if place % 2 == 0 else -limb.sign
    return next((leg for leg in source.legs if leg.sign == side), next(iter(source.legs), None))


def footfalls(source: Poses, target: Body, *, follows_arms: bool = True) -> list[Footfall]:
    """One for each of the target's legs. Without legs to follow, they stand."""
    falls = []
    for limb in target.legs:
        lead = leading_leg(source.body, target, limb)
        if lead is None:
            shape = source.root.shape[:-1]
            falls.append(Footfall(np.zeros((*shape, 3)), np.ones(shape)))
            continue
        shift, planted = foot_shift(source, lead), source.contacts[..., lead.sole[-1]]
        if lead.sign != limb.sign:  # a wide stance is wide on both sides
            partner = next((leg for leg in source.body.legs if leg.sign == limb.sign), lead)
            spread = (shift - foot_shift(source, partner))[..., 0]
            shift = shift - np.multiply.outer(spread, [1, 0, 0])
        is_foreleg = len(target.legs) > 2 and limb in target.legs[-2:]
        if follows_arms and is_foreleg and len(source.body.legs) == 2:
            shift, planted = _with_gesture(source, target, limb, shift, planted)
        falls.append(Footfall(shift, planted))
    return falls


def foot_shift(poses: Poses, limb: Limb) -> Floats:
    body = poses.body
    shift = poses.ends[..., limb.sole[-1], :] - body.ends[limb.sole[-1]]
    shift[..., 2] = (
        (poses.ends[..., limb.sole, 2] - body.sole_heights(limb)).min(axis=-1).clip(min=0)
    )
    return shift / body.leg_length


def hand_reaches(source: Poses) -> dict[int, Floats]:
    """For each side's free arm, the wrist [..., 3] from its place in the stance, in arm lengths."""
    body, reaches = source.body, {}
    for arm in (limb for limb in body.limbs if limb.role.chain == "arm" and not limb.bears_weight):
        wrist, span = arm.segments[-1], body.lengths[arm.segments].sum()
        moved = (
            source.ends[..., wrist, :]
            - source.root_position
            - (body.ends[wrist] - body.root_position)
        )
        reaches[arm.sign] = moved / span
    return reaches


def _with_gesture(
    source: Poses, target: Body, limb: Limb, shift: Floats, planted: Floats
) -> tuple[Floats, Floats]:
    """A foreleg leaves the ground to follow an arm that strikes or waves while the body stands."""
    reaches = hand_reaches(source)
    if len(reaches) < 2 or not source.body.upright:
        return shift, planted
    own, other = reaches[limb.sign], reaches[-limb.sign]
    lead = (own[..., 2] - other[..., 2]) + (other[..., 1] - own[..., 1]).clip(-0.6, 0.6)
    if len(target.legs) > 4:  # it can spare both
        lead = np.maximum(lead, own[..., 2] - 0.3)
    weight = (
        ramp(lead, 0.3, 0.8) * ramp(own[..., 2], 0.3, 0.7) * ramp(source.root[..., 3], 0.5, 0.7)
    )
    weight = weight * ramp(length(source.root[..., 1:3]), 1.0, 0.6)
    raised = np.clip(own * [0.3, 0.7, 0.55], -0.8, 0.75)
    return shift + (raised - shift) * weight[..., None], planted * (weight < 0.1)

"""Spreads a limb's roll along its twist bones, which never bend."""

import numpy as np

from ...body.body import Limb
from ...body.matching import counterpart
from ...body.rig import Rig
from ...core import quat
from ...core.arrays import Floats, length, reject, unit

_MOST_ROLL = np.radians(200)


def spread_twist(source: Rig, target: Rig, rotations: Floats) -> set[int]:
    """Edit the target's `rotations` [F, J, 4]. Returns the twist bones."""
    done: set[int] = set()
    for limb in target.body.limbs:
        other = counterpart(source.body, limb)
        whole = (
            rotations.copy() if any(_twist_bones(target, b) for b in limb.segments) else rotations
        )
        for bone in limb.segments:
            shares = _twist_bones(target, bone)
            is_forearm = bone == limb.segments[-1] and limb.foot and limb.role.chain == "arm"
            if shares:
                _spread(target, limb, bone, shares, whole, rotations)
                done.update(shares)
            elif is_forearm and other and _twist_bones(source, other.segments[-1]):
                # The source left this roll to bones that the target lacks.
                joint, hand = target.joints[[bone, limb.foot[0]]]
                axis = _axis(target, bone)
                roll = _roll(rotations[:, joint], rotations[:, hand], axis)
                rotations[:, joint] = quat.mul(
                    rotations[:, joint], quat.about(unit(axis), roll / 2)
                )
    return done


def _axis(rig: Rig, bone: int) -> Floats:
    """The bone at rest, in the world."""
    return quat.rotate(quat.inverse(rig.stance[bone]), rig.body.vectors[bone]) * rig.scale


def _twist_bones(rig: Rig, bone: int) -> dict[int, float]:
    """The twist bones on a segment's axis, and how far along it each starts."""
    tree, top, axis = rig.anatomy.tree, int(rig.joints[bone]), _axis(rig, bone)
    found, todo = {}, list(tree.children[top])
    for joint in todo:
        if rig.anatomy.roles[joint].part == "twist" and joint not in tree.tips:
            offset = rig.skeleton.rest[joint] - rig.skeleton.rest[top]
            along = float(offset @ axis / (axis @ axis))
            is_on_axis = length(reject(offset, unit(axis))) < 0.12 * length(axis)
            if is_on_axis and -0.05 < along < 1.05 and not tree.only_passes_on(joint):
                found[joint] = along
            todo += tree.children[joint]
    return found


def _roll(parent: Floats, child: Floats, axis: Floats) -> Floats:
    roll = np.unwrap(quat.twist(quat.relative(parent, child), unit(axis)))
    roll -= 2 * np.pi * np.round(np.median(roll) / (2 * np.pi))
    return roll.clip(-_MOST_ROLL, _MOST_ROLL)


def _spread(
    rig: Rig, limb: Limb, bone: int, shares: dict[int, float], whole: Floats, rotations: Floats
) -> None:
    joint, axis = int(rig.joints[bone]), _axis(rig, bone)
    own = _roll(whole[:, rig.joints[rig.body.parents[bone]]], whole[:, joint], axis)
    total, is_last = own, bone == limb.segments[-1] and bool(limb.foot)
    if is_last:
        total = own + _roll(whole[:, joint], whole[:, rig.joints[limb.foot[0]]], axis)
    in_chain = any(j in shares for j in rig.anatomy.tree.path(rig.anatomy.aims[joint][0], joint))
    # An upper bone with twist bones beside it keeps its roll, and they roll back.
    for each, share in (shares | ({joint: 0.0} if is_last or in_chain else {})).items():
        roll = quat.about(unit(axis), np.clip(share, 0, 1) * total - own)
        rotations[:, each] = quat.mul(whole[:, joint], roll)
    tree = rig.anatomy.tree
    for rider in tree.below(joint)[1:]:  # a twist bone's keys may count on one of these
        if rig.driver(rider) == bone and rider not in shares:
            rotations[:, rider] = rotations[:, tree.parent[rider]]

"""Ears, feelers, fingers and flukes, which are no bones of the body, bend along the floor."""

import numpy as np

from ...body.body import Motion
from ...body.rig import Rig
from ...body.rig_skin import drivers_of
from ...body.skin_proxy import SkinProxy
from ...body.surface import Surface
from ...core.arrays import UP, Floats, Ints
from .linkage import Linkage, ball_joints
from .rows import WORLD
from .solver import minimise
from .terms.floor import AboveFloor
from .terms.smoothness import rest_shares

_DEEP = 0.008  # in body sizes: what stays above this is left as it is
_TURN = np.radians(40)


def fold_appendages(rig: Rig, motion: Motion, rotations: Floats, floor: Floats) -> set[int]:
    """Edit the rig's `rotations` [F, J, 4], for a floor [F] at this height. Returns those posed."""
    if not (chains := _sunk(rig, motion, rotations, floor)):
        return set()
    joints = [joint for chain in chains for joint in chain]
    linkage = Linkage.of(rig, joints, motion, rotations)
    bones, body = [linkage.joints.index(joint) for joint in joints], linkage.motion.body
    firsts, is_firm = np.arange(len(body)), ~np.isin(np.arange(len(body)), bones)
    firsts[bones] = [linkage.joints.index(chain[0]) for chain in chains for _ in chain]

    def solve(whole: Motion, rows: Ints) -> Motion:
        raised, skin = np.outer(floor[rows], UP), SkinProxy(body, Surface.of_bones(body))
        term = AboveFloor(
            skin, np.full(len(body), WORLD), firsts, np.tile(is_firm, (len(whole), 1))
        )
        unknowns = ball_joints(whole.shifted(-raised), bones, 0, _TURN)
        return minimise(unknowns, [term], rest_shares(whole)).shifted(raised)

    linkage.apply(linkage.solved(solve), rotations)
    return set(joints)


def _sunk(rig: Rig, motion: Motion, rotations: Floats, floor: Floats) -> list[list[int]]:
    """The joints of each appendage that goes under the floor."""
    tree, drivers, roles = rig.anatomy.tree, drivers_of(rig), rig.anatomy.roles
    own = {
        joint
        for joint in tree.bones(tree.joints)
        if roles[joint].chain == "finger"
        or (drivers[joint] < 0 and (roles[joint].chain == "face" or _is_alive(rig, joint)))
    }
    heights = (motion.starts[..., 2] - floor[:, None]).min(axis=0)
    chains = [
        tree.bones(tree.below(top))
        for top in sorted(own)
        if tree.parent[top] not in own and heights[rig.driver(top)] < _reach(rig, top)
    ]
    if not chains:
        return []
    linkage = Linkage.of(rig, [joint for chain in chains for joint in chain], motion, rotations)
    depths = (floor[:, None] - linkage.motion.ends[..., 2]).max(axis=0)
    return [c for c in chains if depths[[linkage.joints.index(j) for j in c]].max() > _DEEP]


def _is_alive(rig: Rig, joint: int) -> bool:
    """A creature's spare branch with skin is a fluke or a second head. A humanoid's is cloth,
    unless it is one of several tails.
    """
    tree, skinned = rig.anatomy.tree, rig.skeleton.skinned
    is_thing = tree.says(tree.path(joint)[1:], "dressing", "prop", "helper")
    has_skin = skinned is not None and skinned[tree.below(joint)].any()
    is_tail = tree.says([joint], "tail") and rig.body.roles[rig.driver(joint)].chain == "spine"
    is_cloth = rig.body.has_upright_chest and not is_tail
    return bool(has_skin and not (is_thing or is_cloth))


def _reach(rig: Rig, top: int) -> float:
    """The furthest that an appendage gets from the start of the bone that carries it."""
    tree = rig.anatomy.tree
    span = tree.gap(top, int(rig.joints[rig.driver(top)])) + tree.reach[top]
    return span * rig.anatomy.size / rig.scale

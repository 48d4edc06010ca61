"""Ears and feelers, which are no part of the body, bend along the floor."""

import numpy as np

from ...body.body import Motion
from ...body.rig import Rig
from ...body.rig_skin import drivers_of
from ...body.skin_proxy import SkinProxy
from ...body.surface import Surface
from ...core.arrays import UP, Floats, Ints
from .linkage import Linkage, ball_joints
from .solver import minimise
from .terms.floor import AboveFloor

_DEEP = 0.008  # in body sizes: ears that stay above this get no keys
_TURN = np.radians(40)


def fold_ears(rig: Rig, motion: Motion, rotations: Floats, floor: Floats) -> set[int]:
    """Edit the rig's `rotations` [F, J, 4], for a floor [F] at this height. Returns those posed."""
    tree, drivers = rig.anatomy.tree, drivers_of(rig)
    ears = [
        j
        for j in tree.bones(tree.joints)
        if drivers[j] < 0 and rig.anatomy.roles[j].chain == "face"
    ]
    if not ears:
        return set()
    linkage = Linkage.of(rig, ears, motion, rotations)
    bones, body = [linkage.joints.index(joint) for joint in ears], linkage.motion.body
    if (linkage.motion.ends[:, bones, 2] - floor[:, None]).min() > -_DEEP:
        return set()

    def solve(whole: Motion, rows: Ints) -> Motion:
        raised, is_firm = np.outer(floor[rows], UP), ~np.isin(np.arange(len(body)), bones)
        skin, chains = SkinProxy(body, Surface.of_bones(body)), np.arange(len(body))
        for bone in bones:
            chains[bone] = bone if is_firm[body.parents[bone]] else chains[body.parents[bone]]
        term = AboveFloor(skin, np.full(len(body), -1), chains, np.tile(is_firm, (len(whole), 1)))
        return minimise(ball_joints(whole.shifted(-raised), bones, 0, _TURN), [term]).shifted(
            raised
        )

    linkage.apply(linkage.solved(solve), rotations)
    return set(ears)

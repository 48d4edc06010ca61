"""Knees and elbows never bend backward."""

from dataclasses import replace

import numpy as np

from .. import quat
from ..arrays import Bools, ramp
from ..body import Motion
from ..ik import signed_bends

_LEAST_BEND = np.radians(4)


def unbend_backward_joints(motion: Motion, exact: Bools) -> Motion:
    body, turns = motion.body, motion.turns.copy()
    for limb in body.limbs:
        if limb.role.chain not in ("arm", "leg") or len(limb.segments) < 2:
            continue
        is_exact = exact[limb.segments[0]]
        if is_exact and not body.upright:
            continue
        standing = signed_bends(body, limb, quat.identity(1, len(body)))[0][0]
        for joint, bone in enumerate(limb.segments[1:]):
            # Past the knee, a joint that stands straight may fold either way, as a fetlock does.
            if joint and abs(standing[joint]) < 0.3:
                continue
            bends, hinges = signed_bends(body, limb, turns)
            bend = bends[:, joint]
            excess = np.maximum((0 if is_exact else _LEAST_BEND) - bend, 0)
            if is_exact:  # a deep bend the wrong way is a limb that its own rig holds rolled over
                excess = excess * ramp(-bend, 0.6, 0.3)
            bones = (
                limb.bones[limb.bones.index(bone) :]
                if not limb.bears
                else limb.segments[joint + 1 :]
            )
            turns[:, bones] = quat.mul(
                quat.about(hinges[:, joint], excess)[:, None], turns[:, bones]
            )
    return replace(motion, turns=turns)

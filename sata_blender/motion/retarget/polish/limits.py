"""Knees and elbows never bend backward, and joints keep to the limits that were set for them."""

from dataclasses import replace

import numpy as np

from ...body.body import Motion
from ...body.ik import signed_bends
from ...body.rig import Rig
from ...core import quat
from ...core.arrays import Bools, Floats, ramp

_LEAST_BEND = np.radians(4)
_SOFT = 0.8  # the share of a limit from which a joint slows down


def unbend_backward_joints(motion: Motion, exact: Bools) -> Motion:
    body, rotations = motion.body, motion.rotations.copy()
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
            bends, hinges = signed_bends(body, limb, rotations)
            bend = bends[:, joint]
            excess = np.maximum((0 if is_exact else _LEAST_BEND) - bend, 0)
            if is_exact:  # a deep bend the wrong way is a limb that its own rig holds rolled over
                excess = excess * ramp(-bend, 0.6, 0.3)
            elif (
                not limb.bears_weight
            ):  # further back it counts as folded shut, and must not jump there
                excess = excess * ramp(-bend, 2.4, 0.6)
            bones = (
                limb.bones[limb.bones.index(bone) :]
                if not limb.bears_weight
                else limb.segments[joint + 1 :]
            )
            rotations[:, bones] = quat.mul(
                quat.about(hinges[:, joint], excess)[:, None], rotations[:, bones]
            )
    return replace(motion, rotations=rotations)


def keep_to_limits(rig: Rig, rotations: Floats) -> None:
    """Edit the rig's `rotations` [F, J, 4]. A joint that is left out does not turn at all."""
    tree = rig.anatomy.tree
    for joint in tree.bones(tree.joints[1:]):
        note = rig.skeleton.annotations.get(rig.skeleton.names[joint])
        if not note or (note.limit is None and not note.left_out):
            continue
        most = max(np.radians(0 if note.left_out else note.limit or 0), 1e-9)
        carrier = rotations[:, tree.parent[joint]]
        own = quat.relative(carrier, rotations[:, joint])
        angle, room = np.maximum(quat.angle(own), 1e-12), (1 - _SOFT) * most
        allowed = np.minimum(angle, most - room) + room * np.tanh(
            np.maximum(angle - most + room, 0) / room
        )
        change = quat.mul(
            quat.mul(carrier, quat.scale(own, allowed / angle)), quat.inverse(rotations[:, joint])
        )
        below = tree.below(joint)
        rotations[:, below] = quat.mul(change[:, None], rotations[:, below])

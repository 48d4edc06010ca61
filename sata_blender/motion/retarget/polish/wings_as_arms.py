"""On an upright body, a flier's wings drive the arms, and the legs hang."""

from dataclasses import replace

import numpy as np

from ...body.body import Motion
from ...body.matching import match_chain
from ...core import quat
from ...core.arrays import LEFT, Floats, dot, ramp, smooth, unit
from ...gait.contacts import GroundedMotion

_SPREAD = 0.45, 0.8  # how far a wing points outward, as a cosine
_SECONDS, _HANGS = 0.2, 0.75


def wings_as_arms(source: GroundedMotion, motion: Motion, yaw: Floats) -> Motion:
    theirs, body = source.motion, motion.body
    if (
        not (theirs.body.has_wings and body.has_upright_chest)
        or body.has_wings
        or theirs.body.has_upright_chest
    ):
        return motion
    rotations, turn = motion.rotations.copy(), quat.yaw(yaw)
    flies = smooth(np.where(source.contacts.any(axis=1), 0.0, 1.0), _SECONDS * motion.fps).clip(
        0, 1
    )
    wings = {chain.sign: chain for chain in theirs.body.chains if "wing" in chain.label}
    for arm in (chain for chain in body.chains if chain.limb and "arm" in chain.label):
        if (wing := wings.get(arm.sign)) and arm.limb and not arm.limb.bears_weight:
            bones, links = arm.limb.bones, match_chain(theirs.body, wing, body, arm)
            ways = (theirs.ends - theirs.starts)[:, links.first[bones]]
            outward = dot(unit(ways.sum(axis=1)), quat.rotate(turn, arm.sign * LEFT))
            # From arms that are out to the sides, so that they do not twist on the way.
            raised = quat.mul(turn[:, None], quat.between(body.vectors[bones], arm.sign * LEFT))
            aimed = quat.mul(quat.between(quat.rotate(raised, body.vectors[bones]), ways), raised)
            share = np.maximum(flies, ramp(outward, *_SPREAD))
            rotations[:, bones] = quat.blend(rotations[:, bones], aimed, share[:, None])
    for leg in body.legs:
        hanging = rotations[:, [leg.carrier]]
        rotations[:, leg.bones] = quat.blend(
            rotations[:, leg.bones], hanging, _HANGS * flies[:, None]
        )
    return replace(motion, rotations=rotations)

"""When folded wings open, and how they lie on a fallen body."""

import numpy as np

from ..body.body import Body, Limb, Motion
from ..core import quat
from ..core.arrays import (
    LEFT,
    UP,
    Floats,
    cross,
    dot,
    length,
    ramp,
    reject,
    unit,
)
from .cues import Cues, forelimbs, slowly

_RAISED_ARM = 0.55, 0.9  # out plus up, in arm lengths: 0 at 45° down, and 1 when level
_OPENING_SECONDS = 0.18
_ALOFT = 0.5, 0.8  # of that time: a gallop leaves the floor for less
_TO_ONE_SIDE, _HALF_A_TURN = (0.0, 0.8), np.radians([180, 120])  # the first as cosines
_BENT = 0.02, 0.08  # in its own lengths


def free_wings(body: Body) -> list[Limb]:
    return [wing for wing in body.limbs_of("wing") if not wing.bears_weight]


def opened(cues: Cues, sign: int) -> Floats:
    """[F] from 0 to 1: how far a wing on this side is to do what the source does."""
    motion, body = cues.motion, cues.motion.body
    if not body.legs:
        return np.full(len(cues), float(body.plan != "serpent"))
    limbs = free_wings(body) + [arm for arm in forelimbs(body) if not arm.bears_weight]
    aloft = slowly(1.0 - cues.contacts.max(axis=1), _OPENING_SECONDS * motion.fps)
    shares = ramp(aloft, *_ALOFT) * (body.has_wings or not body.upright)
    for limb in [limb for limb in limbs if limb.sign == sign][:1]:
        chord = motion.ends[:, limb.segments[-1]] - motion.starts[:, limb.segments[0]]
        own = quat.rotate(quat.inverse(motion.rotations[:, limb.carrier]), unit(chord))
        shares = np.maximum(shares, ramp(sign * own[:, 0] + own[:, 2], *_RAISED_ARM))
    return slowly(shares, _OPENING_SECONDS * motion.fps)


def lying_flat(motion: Motion, shares: Floats) -> Floats:
    """[F, B, 4] with each folded wing rolled about its length, until its bend lies level."""
    body, rotations = motion.body, motion.rotations.copy()
    for wing in (wing for wing in free_wings(body) if wing.bones[1:]):
        top, bones = motion.starts[:, wing.bones[0]], wing.bones + wing.feathers
        axis = unit(motion.ends[:, wing.bones[-1]] - top)
        aside = reject(motion.ends[:, wing.bones[:-1]] - top[:, None], axis[:, None])
        bend = aside[:, length(aside).mean(axis=0).argmax()]
        away = quat.rotate(motion.rotations[:, wing.carrier], UP + wing.sign * LEFT)
        side = dot(level := cross(axis, UP), away)
        level *= np.sign(side)[:, None]
        roll = np.arctan2(dot(cross(bend, level), axis), dot(bend, level))
        # It fades out wherever the way to roll is in doubt, so that it cannot flip.
        sure = ramp(np.abs(side), *_TO_ONE_SIDE) * ramp(np.abs(roll), *_HALF_A_TURN)
        sure *= ramp(length(bend) / body.lengths[wing.bones].sum(), *_BENT)
        turn = quat.about(axis, slowly(roll * shares * sure, _OPENING_SECONDS * motion.fps))
        rotations[:, bones] = quat.mul(turn[:, None], rotations[:, bones])
    return rotations

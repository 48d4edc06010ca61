"""Wings on the ground: how they fold, when they open, and how they lie on a fallen body."""

from dataclasses import replace

import numpy as np

from ..body.body import Body, Limb, Motion
from ..body.matching import places
from ..core import quat
from ..core.arrays import (
    FORWARD,
    LEFT,
    UP,
    Floats,
    cross,
    dot,
    envelope,
    length,
    ramp,
    reject,
    unit,
)
from .cues import Cues, forelimbs

_SPREAD = 0.55  # the cosine of a wing's direction from straight out
# From straight out to straight back: by the place along the wing.
_SWEEPS = (0.1, 0.45, 1.0), np.radians([60, 88, 96])
_FIRST_SWEEP, _LEADS = np.radians([74, -10])
_LONG_GIRDLE = 0.15  # of the rest of the wing
_FAN = 0.2  # the share of the feathers' spread that is left
_DRAPE, _INSECTS_SWEEP = np.radians(40), 0.85  # the latter as a share
_HANGS = -0.5  # the sine of a membrane's slope
_ROOM = 0.7  # of the shoulder's height
_RAISED_ARM = 0.55, 0.9  # out plus up, in arm lengths: 0 at 45° down, and 1 when level
_STEP_SECONDS = 0.3
_TO_ONE_SIDE, _HALF_A_TURN = (0.0, 0.8), np.radians([180, 120])  # the first as cosines
_BENT = 0.02, 0.08  # in its own lengths


def free_wings(body: Body) -> list[Limb]:
    """A first bone that starts on the midline is read as a girdle, but a long one must fold too."""
    return [
        replace(wing, girdle=[], segments=wing.girdle + wing.segments)
        if body.lengths[wing.girdle].sum() > _LONG_GIRDLE * body.lengths[wing.bones].sum()
        else wing
        for wing in body.limbs_of("wing")
        if not wing.bears_weight
    ]


def with_folded_wings(body: Body, rest: Floats) -> Floats:
    """The standing pose [B, 4]. The network folds only wings that are like those it has seen."""
    rest = rest.copy()
    for wing in free_wings(body) if body.legs else []:
        bones = wing.bones + wing.feathers
        rest[wing.girdle + bones] = rest[wing.carrier]
        if all(
            _is_spread(body, x) for x in body.limbs if x.role in (wing.role, wing.role.mirrored())
        ):
            rest[bones] = quat.mul(rest[wing.carrier], _folded(body, wing))
    return rest


def _is_spread(body: Body, wing: Limb) -> bool:
    reaches = (body.ends[wing.bones + wing.feathers] - body.starts[wing.bones[0]]) * wing.sign
    return bool(unit(reaches[reaches[:, 0].argmax()])[0] > _SPREAD)


def _folded(body: Body, wing: Limb) -> Floats:
    """[bones and feathers, 4]: swept back, and laid on the flank. A forearm folds forward."""
    bones, out, back = wing.bones + wing.feathers, wing.sign * LEFT, _tailward(body, wing)
    now = np.arctan2(body.vectors[bones] @ back, body.vectors[bones] @ out)
    sweeps, count = np.pi / 2 + _FAN * (now - np.pi / 2), len(wing.bones)
    sweeps[:count] = np.interp(places(body, wing.bones), *_SWEEPS)
    sweeps[0] = min(sweeps[0], _FIRST_SWEEP)  # or it would lie inside the trunk
    if count > 2 and now[1] < _LEADS:
        sweeps[:2] = _FIRST_SWEEP, -_FIRST_SWEEP
    is_insect = len(body.legs) > 4
    sweeps *= _INSECTS_SWEEP if is_insect else 1
    found: dict[int, Floats] = {}
    for bone, sweep in zip(bones, sweeps, strict=True):
        carried, way = (
            found.get(body.parents[bone], quat.IDENTITY),
            np.cos(sweep) * out + np.sin(sweep) * back,
        )
        found[bone] = quat.mul(quat.between(quat.rotate(carried, body.vectors[bone]), way), carried)
    hangs = unit(body.vectors[wing.feathers].sum(axis=0))[2] < _HANGS
    drape = wing.sign * _DRAPE * (not (body.upright or is_insect or hangs))
    swept = np.array(list(found.values()))
    ways = unit(quat.rotate(swept, body.vectors[bones]))
    return quat.mul(quat.about(ways, drape * (ways @ back)), swept)


def _tailward(body: Body, wing: Limb) -> Floats:
    """On an upright body that is down, as far as the floor allows."""
    room = _ROOM * body.starts[wing.bones[0], 2] / body.lengths[wing.bones].sum()
    slope = np.arcsin(np.clip(room, 0, 1)) * body.upright
    return -np.cos(slope) * FORWARD - np.sin(slope) * UP


def opened(cues: Cues, sign: int) -> Floats:
    """[F] from 0 to 1: how far a wing on this side is to do what the source does."""
    motion, body = cues.motion, cues.motion.body
    if not body.legs:
        return np.full(len(cues), float(body.plan != "serpent"))
    limbs = free_wings(body) + [arm for arm in forelimbs(body) if not arm.bears_weight]
    stands = envelope(cues.contacts.max(axis=1).astype(float), _STEP_SECONDS * motion.fps)
    shares = (1 - stands.clip(0, 1)) * body.has_wings
    for limb in [limb for limb in limbs if limb.sign == sign][:1]:
        chord = motion.ends[:, limb.segments[-1]] - motion.starts[:, limb.segments[0]]
        own = quat.rotate(quat.inverse(motion.rotations[:, limb.carrier]), unit(chord))
        shares = np.maximum(shares, ramp(sign * own[:, 0] + own[:, 2], *_RAISED_ARM))
    return shares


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
        turn = quat.about(axis, roll * shares * sure)
        rotations[:, bones] = quat.mul(turn[:, None], rotations[:, bones])
    return rotations

"""Loose targets for decoding one species' motion on another's body, where no true pair exists.

Feet must step and the trunk must keep the target's own posture. The rest is only nudged, so
that what the network has learned from real creatures decides it.
"""

from dataclasses import dataclass

import numpy as np

from ....motion.body.body import Body, Limb
from ....motion.body.matching import counterpart, match, places
from ....motion.body.poses import Poses
from ....motion.core import quat
from ....motion.core.arrays import (
    FORWARD,
    LEFT,
    UP,
    Floats,
    angle_between,
    cross,
    length,
    ramp,
    unit,
)
from ....motion.gait.footfalls import foot_shift, footfalls

_FIRM, _LOOSE = 0.7, 0.5


@dataclass(frozen=True, eq=False)
class TrainingTarget:
    """What a decode should give, and how much each bone's rotation and end matter."""

    poses: Poses
    ends: Floats  # [..., B, 3]
    rotation_weights: Floats  # [B]
    end_weights: Floats  # [B]

    @classmethod
    def exactly(cls, poses: Poses) -> "TrainingTarget":
        return cls(poses, poses.ends, np.ones(len(poses.body)), np.ones(len(poses.body)))


def pseudo_target(source: Poses, target: Body, mean_posture: Floats) -> TrainingTarget:
    """`mean_posture` [B, 4] is how the target usually holds itself."""
    root = source.root.copy()
    root[..., 3] = _height(source, target)
    links = match(source.body, target)
    copied = links.rotations(source.rotations)
    rotations = _trunk(source, target, copied, mean_posture, root[..., 3])
    weights = np.where([role.chain == "spine" for role in target.roles], _FIRM, _LOOSE)
    tail = [] if target.backbone else target.chain("tail")
    if tail and not (source.body.chain("tail") and bool(source.body.legs) == bool(target.legs)):
        rotations[..., tail, :] = quat.mul(
            rotations[..., [target.pelvis], :], _sway(source, target, tail, mean_posture)
        )
    for limb in target.limbs:
        bones = limb.girdle + limb.bones + limb.feathers
        base = rotations[..., [limb.carrier], :]
        own = (
            _free_limb(source, target, limb, copied, mean_posture)
            if not limb.bears_weight
            else None
        )
        rotations[..., bones, :] = base if own is None else quat.mul(base, own[..., bones, :])
    contacts = np.zeros(rotations.shape[:-1])
    standing = Poses(target, rotations, root, contacts)
    starts, ends = target.place(rotations, standing.root_position)
    end_weights = np.zeros(len(target))
    for limb, fall in zip(target.legs, footfalls(source, target), strict=True):
        tip = limb.sole[-1]
        ends[..., tip, :] = _step_leg(target, limb, rotations, starts, fall.shift)
        contacts[..., limb.sole] = fall.planted[..., None]
        end_weights[tip] = 0.6 * len(target) / len(target.legs)
    return TrainingTarget(Poses(target, rotations, root, contacts), ends, weights, end_weights)


def _height(source: Poses, target: Body) -> Floats:
    height = source.root[..., 3]
    if bool(source.body.legs) == bool(target.legs) or (source.body.has_wings and target.has_wings):
        return height
    return 1 + np.maximum(height - 1.1, 0) if source.body.legs else np.ones_like(height)


def _trunk(
    source: Poses, target: Body, copied: Floats, mean_posture: Floats, height: Floats
) -> Floats:
    body = source.body
    pelvis = source.rotations[..., body.pelvis, :]
    if body.upright == target.upright and bool(body.legs) == bool(target.legs):
        return copied
    roll = -np.arcsin(quat.rotate(pelvis, LEFT)[..., 2].clip(-1, 1))
    if not body.legs:
        pitch, roll = 0 * roll, 0.2 * roll
    elif body.upright and target.legs:
        pitch, roll = _level_pitch(source, target, height), roll * ramp(np.abs(roll), -0.3, 0.9)
    else:
        stance = unit(body.ends[body.chest] - body.root_position)
        trunk = unit(source.ends[..., body.chest, :] - source.root_position)
        pitch = 0.35 * (np.arcsin(stance[2]) - np.arcsin(trunk[..., 2].clip(-1, 1)))
        pitch, roll = (pitch, roll) if target.legs else (0.2 * pitch, 0.3 * roll)
    base = quat.mul(quat.about(LEFT, pitch), quat.about(-FORWARD, roll))[..., None, :]
    bends = quat.to_vector(quat.relative(pelvis[..., None, :], copied))
    is_spine = np.array([role.chain == "spine" for role in target.roles])[:, None]
    bends[..., target.chain("tail"), :] = 0
    bends *= np.where(is_spine, [0.2, 0.25, 0.5], [0.6, 0.35, 0.7]) * (1 if body.legs else 0.4)
    return quat.mul(
        base, quat.mul(quat.from_vector(bends), np.where(is_spine, quat.IDENTITY, mean_posture))
    )


def _level_pitch(source: Poses, target: Body, height: Floats) -> Floats:
    """The tilt that lowers a level body's shoulders as far as the upright source lowers its own."""
    body = source.body
    theirs = source.ends[..., body.chest, 2] / max(body.ends[body.chest, 2], 1e-3)
    shoulders = np.clip(theirs + 0.03, 0.25, 1) * target.shoulders[2]
    drop = target.shoulders[2] - shoulders + (np.minimum(height, 1) - 1) * target.root_height
    span = max(abs(target.shoulders[1] - target.root_position[1]), 0.8 * target.root_height)
    return np.arcsin(np.clip(drop / span, -0.5, 0.5))


def _gait_phase(source: Poses) -> tuple[Floats, Floats]:
    """Two curves a quarter of a cycle apart, which swing while the source steps."""
    legs = {leg.sign: leg for leg in source.body.legs[:2]}
    if len(legs) < 2:
        return np.zeros(source.root.shape[:-1]), np.zeros(source.root.shape[:-1])
    apart = foot_shift(source, legs[1]) - foot_shift(source, legs[-1])
    return np.tanh(1.5 * apart[..., 1]), np.tanh(6 * apart[..., 2])


def _sway(source: Poses, target: Body, tail: list[int], mean_posture: Floats) -> Floats:
    """A wave that runs down the tail in time with the steps."""
    spread, lift = _gait_phase(source)
    along = places(target, tail)
    angle = 2 * along
    yaw = np.multiply.outer(spread, np.cos(angle)) + np.multiply.outer(lift, np.sin(angle))
    return quat.mul(quat.yaw(0.25 * yaw * (0.3 + 0.7 * along)), mean_posture[tail])


def _chord(poses: Poses, limb: Limb) -> Floats:
    """The limb's direction from its first joint to its last, as its carrier sees it."""
    vectors = quat.rotate(poses.rotations[..., limb.segments, :], poses.body.vectors[limb.segments])
    return unit(
        quat.rotate(quat.inverse(poses.rotations[..., limb.carrier, :]), vectors.sum(axis=-2))
    )


def _free_limb(
    source: Poses, target: Body, limb: Limb, copied: Floats, mean_posture: Floats
) -> Floats:
    """Rotations [..., B, 4] relative to the carrier, right for the bones of this limb."""
    body, other = source.body, counterpart(source.body, limb)
    held = np.broadcast_to(mean_posture, copied.shape)
    if other and not other.bears_weight:
        own = quat.relative(source.rotations[..., [other.carrier], :], copied)
        return own if body.upright == target.upright else quat.scale(own, 0.6)
    spread, _ = _gait_phase(source)
    if limb.role.chain == "arm":
        swing = quat.about(LEFT, -0.35 * limb.sign * spread)
        if other:
            stance = body.vectors[other.segments].sum(axis=0)
            swing = quat.scale(quat.between(stance, _chord(source, other)), 0.7)
        easy = quat.identity(len(target))
        if target.upright:
            easy[limb.bones] = quat.about(FORWARD, 0.15 * limb.sign)
            easy[limb.bones[1:]] = quat.mul(easy[limb.bones[1:]], quat.about(LEFT, -0.3))
        easy = np.where(np.isin(np.arange(len(target)), limb.bones)[:, None], easy, mean_posture)
        held = quat.mul(swing[..., None, :], easy)
        held[..., limb.girdle, :] = quat.IDENTITY
    twin = {"arm": "wing", "wing": "arm"}.get(limb.role.chain)
    twins = [
        o for o in body.limbs if (o.role.chain, o.sign, o.bears_weight) == (twin, limb.sign, False)
    ]
    if not twins:
        return held
    # Arms and wings stand in for each other once they are spread.
    direction = _chord(source, twins[0])
    aimed = quat.between(target.vectors[limb.segments].sum(axis=0), direction)
    is_spread = ramp(direction[..., 0] * limb.sign + np.maximum(direction[..., 2], 0), 0.45, 0.8)
    is_spread = is_spread * (1 if twin == "arm" else ramp(source.contacts.max(axis=-1), 0.6, 0.4))
    is_girdle = np.isin(np.arange(len(target)), limb.girdle)
    return quat.blend(held, aimed[..., None, :], is_spread[..., None] * ~is_girdle)


def _step_leg(body: Body, limb: Limb, rotations: Floats, starts: Floats, shift: Floats) -> Floats:
    """Fold and swing the leg, in `rotations`, toward its footfall. Returns its tip's goal."""
    tip = body.ends[limb.sole[-1]] + shift * body.leg_length
    tip[..., 2] -= body.ends[limb.sole, 2].min()
    foot = body.vectors[limb.foot].sum(axis=0)
    wanted = tip - foot - starts[..., limb.segments[0], :]
    vectors, total = body.vectors[limb.segments], body.lengths[limb.segments].sum()
    chord = vectors.sum(axis=0)
    axes, angles = unit(cross(chord, vectors)), angle_between(chord, vectors)
    folds = np.zeros((*shift.shape[:-1], len(vectors)))
    if len(vectors) > 1:
        slack = np.arccos(np.clip(length(wanted) / total, 0.2, 0.995))
        if angles.max() < 0.1:
            axes = np.outer(np.sign(places(body, limb.segments) - 0.5), body.hinges(limb)[0])
            folds += slack[..., None]
        else:
            folds += angles * (slack / np.arccos(min(length(chord) / total, 0.995)) - 1)[..., None]
    swing = quat.between(chord, wanted)[..., None, :]
    rotations[..., limb.segments, :] = quat.mul(swing, quat.about(axes, folds.clip(-1.2, 1.2)))
    rotations[..., limb.foot, :] = quat.scale(swing, ramp(shift[..., 2:], 0.0, 0.2))
    # A foot that is out of reach cannot be asked for.
    excess = np.maximum(length(wanted) - 1.03 * total, 0)[..., None] * unit(wanted)
    return np.asarray(tip - excess * np.where(UP > 0, ramp(shift[..., 2:], 0.0, 0.1), 1))

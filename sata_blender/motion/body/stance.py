"""Re-poses a body to stand neutrally, so that T-poses, A-poses and splayed legs all agree."""

from dataclasses import replace

import numpy as np

from ..core import quat
from ..core.arrays import (
    FORWARD,
    LEFT,
    LEVEL,
    UP,
    Floats,
    angle_between,
    cross,
    length,
    ramp,
    unit,
    velocity,
)
from .body import Body, Limb, Motion

_MOST_TILT, _STEEP_LEG, _BENT_WRIST = np.radians([35, 48, 25])
_SPLAYED = np.radians([10, 14])  # from a leg that is only spread to one that took its foot along
_LOWEST_HEEL, _SAME_HEEL = np.radians([8, 3])
_STANDING_FRAMES = 35  # per cent, with the lowest ankle
_UPRIGHT_SHIN = 0.9  # as a cosine
_STILL_ANKLE = 0.2  # in leg lengths a second
_LOW_ANKLE, _SEATED = 0.06, 0.4  # in leg lengths
_BACKWARD_KNEE, _BENT_ELBOW = 0.3, (0.2, 0.4)  # as sines
_ROLLED_TOO_FAR = 2.2, 1.8  # in radians, from a roll that is ignored to one that counts in full


def take_stance(body: Body, palms: dict[int, Floats], feet: set[int]) -> tuple[Body, Floats]:
    """The standing body, and the rotation [B, 4] that takes each bone there.

    `palms` gives, for each hand that has fingers, the direction from little finger to index.
    `feet` are legs that are only a foot. Where they lie ahead as a sitter's legs do, they stay so.
    """
    rotations = quat.identity(len(body))
    for limb in body.limbs if body.upright or body.has_upright_chest else []:
        is_leg = limb.bears_weight and not (limb.segments[0] in feet and _is_seated(body))
        if is_leg and body.upright and is_plain_leg(body, limb):
            _straighten(body, limb, rotations)
        elif limb.role.chain == "arm" and not limb.bears_weight:
            _hang(body, limb, rotations, palms.get(limb.bones[-1]))
    starts, ends = body.place(rotations, body.root_position)
    return replace(body, starts=starts, ends=ends), rotations


def stand_on_soles(motion: Motion, *, from_frames: bool) -> tuple[Body, Floats]:
    """The body with its feet as they stand in its own frames, and the rotations [B, 4] to there.

    Motion capture skeletons often rest with the ankle as low as the toes, which no foot does,
    and a rest pose taken `from_frames` has its feet at a guess.
    """
    body, rotations = motion.body, quat.identity(len(motion.body))
    for limb in body.legs if body.upright else []:
        ankle = limb.segments[-1]
        heights = motion.ends[:, ankle, 2]
        shin = unit(motion.ends[:, ankle] - motion.starts[:, ankle])
        is_low = heights <= np.percentile(heights, _STANDING_FRAMES)
        stands = is_low & (shin[:, 2] < -_UPRIGHT_SHIN)
        if from_frames:  # a runner is on tiptoe, and a foot that is flat lies still
            speeds = length(velocity(motion.ends[:, ankle])) * motion.fps / body.leg_length
            stands &= speeds < _STILL_ANKLE
        if stands.any() and (
            from_frames or body.sole_heights(limb)[0] < _LOW_ANKLE * body.leg_length
        ):
            for bone in limb.foot:
                up = np.median(
                    quat.rotate(quat.inverse(motion.rotations[stands, bone]), UP), axis=0
                )
                rotations[bone] = (
                    quat.between(up, UP) if angle_between(up, UP) < _MOST_TILT else quat.IDENTITY
                )
    starts, ends = body.place(rotations, body.root_position)
    return replace(body, starts=starts, ends=ends), rotations


def in_its_shoes(body: Body, rotations: Floats, held: Floats) -> tuple[Body, Floats]:
    """The standing body, and its rotations [B, 4], with heels that are held up by a pose.

    `held` [B, 4] is each bone's rotation on its parent. It counts if it tips both feet alike and
    leaves their toes on the floor, since any other is what some action has left behind.
    """
    feet, turns = [leg.foot for leg in body.legs if leg.foot], quat.identity(len(body))
    for bone in (bone for foot in feet for bone in foot):
        turns[bone] = quat.mul(turns[body.parents[bone]], held[bone])
    pitches = np.array([quat.twist(turns[foot[0]], LEFT) for foot in feet])
    toes = [quat.angle(turns[foot[-1]]) for foot in feet if foot[1:]]
    is_shoe = len(feet) == 2 and pitches.min() > _LOWEST_HEEL and np.ptp(pitches) < _SAME_HEEL
    if not is_shoe or max(toes, default=0) > pitches.min() / 2:
        return body, rotations
    turns = quat.conjugated(turns, rotations)
    starts, ends = body.place(turns, body.root_position)
    return replace(body, starts=starts, ends=ends), quat.mul(turns, rotations)


def is_plain_leg(body: Body, limb: Limb) -> bool:
    """A leg like a human's, and not one that is built to stay bent."""
    vectors = body.vectors[limb.segments]
    is_steep = bool(angle_between(vectors, -UP).max() < _STEEP_LEG)
    return len(vectors) <= 2 and (is_steep or _is_seated(body)) and not bends_backward(body, limb)


def _is_seated(body: Body) -> bool:
    """Whether its feet lie so far ahead of its hips that it could not be standing on them."""
    ahead = [
        body.vectors[leg.segments].sum(axis=0) @ FORWARD / body.lengths[leg.segments].sum()
        for leg in body.legs
    ]
    return body.upright and min(ahead, default=0) > _SEATED


def bends_backward(body: Body, limb: Limb) -> bool:
    """An upright body's leg with one joint, which points back as a bird's does."""
    directions = unit(body.vectors[limb.segments])
    return body.upright and len(directions) == 2 and bool(cross(*directions)[0] < -_BACKWARD_KNEE)


def _aim_down(body: Body, bone: int, rotation: Floats) -> Floats:
    return quat.mul(quat.between(quat.rotate(rotation, body.vectors[bone]), -UP), rotation)


def _straighten(body: Body, limb: Limb, rotations: Floats) -> None:
    if _is_seated(body):
        rotation = quat.IDENTITY
        for bone in limb.segments:
            rotations[bone] = rotation = _aim_down(body, bone, rotation)
        rotations[limb.foot] = rotation
        return
    # A slightly spread leg has its foot flat on the floor. A splayed one took the foot with it.
    spread = body.vectors[limb.segments].sum(axis=0) * [1, 0, 1]
    unsplay = quat.between(spread, -UP)
    for bone in limb.segments:
        rotations[bone] = _aim_down(body, bone, unsplay)
    rotations[limb.foot] = quat.scale(unsplay, ramp(quat.angle(unsplay), *_SPLAYED))


def _hang(body: Body, limb: Limb, rotations: Floats, palm: Floats | None) -> None:
    upper = limb.segments[0]
    rotation = _aim_down(body, upper, quat.IDENTITY)
    if len(limb.segments) > 1:  # a bent elbow shows its hinge, which is to fold forward
        forearm = unit(quat.rotate(rotation, body.vectors[limb.segments[1]])) * LEVEL
        roll = _roll_forward(forearm)
        share = ramp(length(forearm), *_BENT_ELBOW) * ramp(abs(roll), *_ROLLED_TOO_FAR)
        rotation = quat.mul(quat.yaw(roll * share), rotation)
    rotations[upper] = rotation
    for bone in limb.segments[1:]:
        rotations[bone] = rotation = _aim_down(body, bone, rotation)
    if limb.foot:
        aimed = _aim_down(body, limb.foot[0], rotation)
        # Without fingers, a hand's direction is a guess, and a small bend is no bend.
        is_bent = quat.angle(quat.relative(rotation, aimed)) > _BENT_WRIST
        rotations[limb.foot] = rotation = aimed if palm is not None or is_bent else rotation
    if palm is not None:
        rolled = limb.foot + limb.segments[1:][-1:]
        rotations[rolled] = quat.mul(
            quat.yaw(_roll_forward(quat.rotate(rotation, palm))), rotations[rolled]
        )


def _roll_forward(direction: Floats) -> float:
    return float(quat.twist(quat.between(direction * LEVEL, FORWARD), UP))

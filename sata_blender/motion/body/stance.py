"""Re-poses a body to stand neutrally, so that T-poses, A-poses and splayed legs all agree."""

from dataclasses import replace

import numpy as np

from ..core import quat
from ..core.arrays import FORWARD, LEVEL, UP, Floats, angle_between, cross, length, ramp, unit
from .body import Body, Limb, Motion

_MOST_TILT = np.radians(35)


def take_stance(body: Body, palms: dict[int, Floats]) -> tuple[Body, Floats]:
    """The standing body, and the turn [B, 4] that takes each bone there.

    `palms` gives, for each hand that has fingers, the direction from little finger to index.
    """
    turns = quat.identity(len(body))
    for limb in body.limbs if body.upright else []:
        if limb.bears and is_plain_leg(body, limb):
            _straighten(body, limb, turns)
        elif limb.role.chain == "arm" and not limb.bears:
            _hang(body, limb, turns, palms.get(limb.bones[-1]))
    starts, ends = body.place(turns, body.hub)
    return replace(body, starts=starts, ends=ends), turns


def stand_on_soles(motion: Motion, *, from_frames: bool) -> tuple[Body, Floats]:
    """The body with its feet as they stand in its own frames, and the turns [B, 4] to there.

    Motion capture skeletons often rest with the ankle as low as the toes, which no foot does,
    and a rest pose taken `from_frames` has its feet at their mean angle.
    """
    body, turns = motion.body, quat.identity(len(motion.body))
    for limb in body.legs if body.upright else []:
        ankle = limb.segments[-1]
        heights = motion.ends[:, ankle, 2]
        shin = unit(motion.ends[:, ankle] - motion.starts[:, ankle])
        stands = (heights <= np.percentile(heights, 35)) & (shin[:, 2] < -0.9)
        if stands.any() and (from_frames or body.sole_heights(limb)[0] < 0.06 * body.stride):
            for bone in limb.foot:
                up = np.median(quat.rotate(quat.inverse(motion.turns[stands, bone]), UP), axis=0)
                turns[bone] = (
                    quat.between(up, UP) if angle_between(up, UP) < _MOST_TILT else quat.IDENTITY
                )
    starts, ends = body.place(turns, body.hub)
    return replace(body, starts=starts, ends=ends), turns


def is_plain_leg(body: Body, limb: Limb) -> bool:
    """A leg like a human's, and not one that is built to stay bent."""
    vectors = body.vectors[limb.segments]
    is_steep = bool(np.degrees(angle_between(vectors, -UP)).max() < 48)
    return len(vectors) <= 2 and is_steep and not bends_backward(body, limb)


def bends_backward(body: Body, limb: Limb) -> bool:
    """An upright body's leg with one joint, which points back as a bird's does."""
    directions = unit(body.vectors[limb.segments])
    return body.upright and len(directions) == 2 and bool(cross(*directions)[0] < -0.3)


def _aim_down(body: Body, bone: int, turn: Floats) -> Floats:
    return quat.mul(quat.between(quat.rotate(turn, body.vectors[bone]), -UP), turn)


def _straighten(body: Body, limb: Limb, turns: Floats) -> None:
    # A slightly spread leg has its foot flat on the floor. A splayed one took the foot with it.
    spread = body.vectors[limb.segments].sum(axis=0) * [1, 0, 1]
    unsplay = quat.between(spread, -UP)
    for bone in limb.segments:
        turns[bone] = _aim_down(body, bone, unsplay)
    turns[limb.foot] = quat.scale(unsplay, ramp(np.degrees(quat.angle(unsplay)), 10, 14))


def _hang(body: Body, limb: Limb, turns: Floats, palm: Floats | None) -> None:
    upper = limb.segments[0]
    turn = _aim_down(body, upper, quat.IDENTITY)
    if len(limb.segments) > 1:  # a bent elbow shows its hinge, which is to fold forward
        forearm = unit(quat.rotate(turn, body.vectors[limb.segments[1]])) * LEVEL
        roll = _roll_forward(forearm)
        trust = ramp(length(forearm), 0.2, 0.4) * ramp(abs(roll), 2.2, 1.8)
        turn = quat.mul(quat.yaw(roll * trust), turn)
    turns[upper] = turn
    for bone in limb.segments[1:]:
        turns[bone] = turn = _aim_down(body, bone, turn)
    if limb.foot:
        aimed = _aim_down(body, limb.foot[0], turn)
        # Without fingers, a hand's direction is a guess, and a small bend is no bend.
        is_bent = np.degrees(quat.angle(quat.relative(turn, aimed))) > 25
        turns[limb.foot] = turn = aimed if palm is not None or is_bent else turn
    if palm is not None:
        rolled = limb.foot + limb.segments[1:][-1:]
        turns[rolled] = quat.mul(quat.yaw(_roll_forward(quat.rotate(turn, palm))), turns[rolled])


def _roll_forward(direction: Floats) -> float:
    return float(quat.twist(quat.between(direction * LEVEL, FORWARD), UP))

"""What a network cannot do to an animator's tolerance."""

from dataclasses import dataclass, replace

import numpy as np

from ...body.body import Motion
from ...body.poses import NETWORK_FPS, Poses
from ...core import quat
from ...core.arrays import LEVEL, UP, Bools, Floats, envelope, ramp, smooth
from ...core.options import Options
from ...gait.contacts import GroundedMotion
from .corrections import correct_chains
from .exact_angles import exact_bones, take_exact_rotations
from .floor import keep_limbs_above_floor, lift_clear, lift_whole
from .foot_angles import lay_feet
from .foot_planting import plant_feet
from .footsteps import Steps, plan_steps
from .hand_contact import keep_hand_contact
from .limits import unbend_backward_joints
from .path_following import follow_path
from .tail import carry_tail
from .travel import travel_scale

_SWAY = np.radians(15)
_FASTEST_ROTATION = np.radians(25)  # in a frame at the network's rate, unless the source is faster


@dataclass(frozen=True, eq=False)
class Polished:
    motion: Motion
    exact: Bools  # [B] bones that took the source's own rotations
    matched: Floats  # [F, B, 4] those rotations, before anything else had changed them
    steps: list[Steps]  # one for each leg
    travel_scale: float  # the target's units of travel for one of the source's


def polish(
    source: GroundedMotion,
    poses: Poses,
    yaw: Floats,
    decoded: Poses,
    attached_points: list[Floats],
    options: Options,
    *,
    moves_body: bool,
) -> Polished:
    """Finish the network's `decoded` poses. `poses` and `yaw` are the source's, frame for frame."""
    body, fps = decoded.body, source.motion.fps
    exact = exact_bones(source.motion.body, body) & (not options.style)
    is_exact = bool(exact[body.pelvis])
    if not is_exact:  # a long or wide body would waddle with every swing of the source's hips
        yaw = yaw + _SWAY * np.tanh((smooth(yaw, 0.35 * fps) - yaw) / _SWAY)
    rotations = quat.mul(quat.yaw(yaw)[:, None], _calm(decoded.rotations, poses.rotations, fps))
    height = smooth(decoded.root_position[:, 2], 0.5 * fps / NETWORK_FPS)
    if is_exact:
        height = body.root_position[2] + (poses.root[:, 3] - 1) * body.root_height
    elif source.contacts.any() and not source.motion.body.upright:
        # An animal walks lower than it stands, which on other legs would be a sneak.
        height = height + np.clip(
            body.root_position[2] - np.percentile(height, 90), 0, 0.15 * body.root_height
        )
    motion = Motion(body, rotations, np.outer(height, UP), fps)
    matched = take_exact_rotations(source.motion, motion, exact)
    motion = unbend_backward_joints(replace(motion, rotations=matched), exact)
    if not (is_exact or options.style):
        motion = carry_tail(motion)
    motion = correct_chains(source.motion, motion, options.corrections)
    for chain in body.chains:
        exact[chain.bones] &= chain.label not in body.leads
    scale = travel_scale(
        source, motion, is_exact=is_exact and all(exact[leg.segments[0]] for leg in body.legs)
    )
    motion = motion.shifted(source.motion.root_position * LEVEL * scale)
    if not is_exact:
        motion = follow_path(source, motion, yaw)
    steps = plan_steps(source, poses, motion, yaw, exact)
    stands = any(plan.planted.any() for plan in steps)
    if options.has_floor and moves_body and not stands and body.plan != "serpent":
        motion = lift_clear(motion, attached_points, bends_legs=is_exact and not body.has_wings)
    if options.has_floor or stands:
        motion = plant_feet(
            lay_feet(source.motion.body, motion, steps),
            steps,
            attached_points,
            moves_body=moves_body,
        )
    motion = keep_hand_contact(source.motion, motion, exact)
    if options.has_floor:
        motion = keep_limbs_above_floor(motion, attached_points, yaw)
        motion = lift_whole(motion, attached_points) if moves_body else motion
    return Polished(motion, exact, matched, steps, scale)


def _calm(rotations: Floats, source: Floats, fps: float) -> Floats:
    """Take the network's jitter out, and slow any rotation that is far faster than the source's."""
    frame = fps / NETWORK_FPS
    rotations = quat.smooth(rotations, 0.5 * frame)
    limit = np.maximum(envelope(quat.speed(source).max(axis=1), frame), _FASTEST_ROTATION / frame)
    for sigma in (2 * frame, 3 * frame):  # half a circle in one frame needs both
        rotations = quat.smooth_where(
            rotations, ramp(quat.speed(rotations) / limit[:, None], 1, 1.3), sigma
        )
    return rotations

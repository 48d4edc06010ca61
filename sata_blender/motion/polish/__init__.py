"""What a network cannot do to an animator's tolerance."""

from dataclasses import dataclass, replace

import numpy as np

from .. import quat
from ..arrays import LEVEL, UP, Bools, Floats, smooth
from ..body import Motion
from ..contacts import Grounded
from ..poses import NETWORK_FPS, Poses
from .clasp import bring_hands_together
from .exact import exact_bones, take_exact_turns
from .floor import keep_limbs_above_floor, lift_trunk
from .limits import unbend_backward_joints
from .planting import plant_feet
from .slither import follow_path
from .steps import Steps, plan_steps, travel_scale


@dataclass(frozen=True, eq=False)
class Polished:
    motion: Motion
    exact: Bools  # [B] bones that took the source's own turns
    steps: list[Steps]  # one for each leg
    travel_scale: float  # the target's units of travel for one of the source's


def polish(source: Grounded, poses: Poses, yaw: Floats, decoded: Poses, riders: list[Floats]) -> Polished:
    """Finish the network's `decoded` poses. `poses` and `yaw` are the source's, frame for frame."""
    body, fps = decoded.body, source.motion.fps
    exact = exact_bones(source.motion.body, body)
    sigma = 0.5 * fps / NETWORK_FPS
    turns = quat.mul(quat.yaw(yaw)[:, None], quat.smooth(decoded.turns, sigma))
    height = smooth(decoded.hub[:, 2], sigma)
    if exact[body.pelvis]:
        height = body.hub[2] + (poses.root[:, 3] - 1) * body.rise
    scale = travel_scale(source, body, is_exact=bool(exact[body.pelvis]))
    motion = Motion(body, turns, source.motion.hub * LEVEL * scale + np.outer(height, UP), fps)
    motion = replace(motion, turns=take_exact_turns(source, motion, exact))
    if not exact[body.pelvis]:
        motion = follow_path(motion, yaw)
    motion = unbend_backward_joints(motion, exact)
    steps = plan_steps(source, poses, motion, yaw, exact)
    motion = plant_feet(lift_trunk(motion, riders), steps)
    motion = bring_hands_together(source.motion, motion, exact)
    return Polished(keep_limbs_above_floor(motion, riders, yaw), exact, steps, scale)

"""How a creature holds itself under a human's motion, before any layer is laid over it."""

import numpy as np

from ..body.body import Motion
from ..body.poses import facing_yaw
from ..core import quat
from ..core.arrays import Floats, ramp, smooth
from .cues import Cues, slowly
from .feet import HABIT_SECONDS
from .primitive import bends_between

# The most that its forequarters and its hips turn, and the source's twist that gives 3/4 of that.
_FOREQUARTERS, _HIPS, _WIDE_TWIST = np.radians([45, 9, 23])
_UPRIGHT = np.radians([70, 45])  # the tilt of its trunk
_SECONDS = 0.03


def own_bends(cues: Cues, literal: Motion, yaw: Floats, rest: Floats, stands: Floats) -> Floats:
    """[F, B, 3] from `rest`. `stands` [F] is how far the source is a human on the spot."""
    body, seen = literal.body, quat.mul(quat.yaw(-yaw)[:, None], literal.rotations)
    # The short way round, or a layer would unwind an earlier somersault.
    bends = quat.to_vector(quat.from_vector(bends_between(body, rest, seen)))
    # A boxer holds his head turned from his hips, and the target already faces that way.
    is_axial = np.array([role.chain in ("spine", "neck", "head") for role in body.roles])
    habit = slowly(bends[:, is_axial, 2], HABIT_SECONDS * literal.fps)
    bends[:, is_axial, 2] -= stands[:, None] * habit
    twist = stands * _twist(cues, yaw)
    front = [bone for bone in body.chain("spine") + body.chain("neck") if bone]
    bends[:, front, 2] += _FOREQUARTERS * twist[:, None] / max(len(front), 1)
    bends[:, 0, 2] += _HIPS * twist
    return bends


def _twist(cues: Cues, yaw: Floats) -> Floats:
    """[F] from -1 to 1. Where a human's shoulders swing round, a long body bends to that side."""
    motion = cues.motion
    ahead = facing_yaw(motion.rotations[:, [motion.body.chest]]) - yaw
    turns = np.arctan2(np.sin(ahead), np.cos(ahead))
    turns -= slowly(turns, HABIT_SECONDS * motion.fps)
    return smooth(np.tanh(turns / _WIDE_TWIST) * ramp(cues.tilt, *_UPRIGHT), _SECONDS * motion.fps)

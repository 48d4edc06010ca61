"""Lifts a performer off the floor. Real flight is keyed in place, so no generator learns that."""

from dataclasses import replace

import numpy as np

from ...motion.body.body import Body, Motion
from ...motion.core import quat
from ...motion.core.arrays import FORWARD, LEFT, UP, Floats, ramp

_STANDS, _CLIMBS, _LANDS = 0.35, 1.1, 0.9  # in seconds
_LOWEST, _SPEED = 1.5, 1.2  # in leg lengths, and in heights a second
_DANGLES = np.radians(60)
_WING_ROOM = 0.9  # of a wing's length


def aloft(times: Floats, span: tuple[float, float], *, takes_off: bool, lands: bool) -> Floats:
    """[F] from 0 on the floor to 1 at its full height. All times are in seconds."""
    (start, end), quick = span, min((span[1] - span[0]) / (_STANDS + _CLIMBS + _LANDS), 1)
    rises = ramp(times - start, quick * _STANDS, quick * (_STANDS + _CLIMBS)) if takes_off else 1.0
    return np.ones_like(times) * rises * (ramp(end - times, 0, quick * _LANDS) if lands else 1.0)


def lifted(motion: Motion, yaw: Floats, shares: Floats, target: Body) -> Motion:
    """On its way forward, and so high that the target's wings clear the floor."""
    wings = [target.lengths[x.bones].sum() for x in target.limbs_of("wing")]
    height = max(_LOWEST, _WING_ROOM * max(wings, default=0) / target.leg_length)
    heights = (shares * height * motion.body.leg_length)[:, None]
    steps = heights * quat.rotate(quat.yaw(yaw), FORWARD) * _SPEED / motion.fps
    rotations, feet = (
        motion.rotations.copy(),
        [bone for leg in motion.body.legs for bone in leg.foot],
    )
    # Flat feet that keep their height would be taken to stand on a platform.
    dangling = quat.about(quat.rotate(quat.yaw(yaw), LEFT), _DANGLES * ramp(shares, 0, 0.2))
    rotations[:, feet] = quat.mul(dangling[:, None], rotations[:, feet])
    return replace(
        motion,
        rotations=rotations,
        root_position=motion.root_position + heights * UP + steps.cumsum(axis=0),
    )

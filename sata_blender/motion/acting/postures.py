"""Brings a body that lies or sits down onto its own skin, which no prior knows."""

from dataclasses import replace

import numpy as np

from ..body.body import Motion
from ..body.skin_proxy import SkinProxy
from ..core import quat
from ..core.arrays import LEFT, UP, Floats, length, ramp, smooth

_STEEPEST_SIT = np.radians(50)
_ROLLING_SECONDS = 0.04
_ON_ITS_TRUNK = np.radians([35, 80])


def on_the_floor(
    motion: Motion, yaw: Floats, skin: SkinProxy, lies: Floats, sits: Floats
) -> Motion:
    """`lies` and `sits` [F] are from 0 to 1."""
    body = motion.body
    trunk = [0, *body.chain("spine")] + [bone for leg in body.legs for bone in leg.girdle]
    if sits.any():
        seat = skin.lowest_of(skin.patch_clearances(motion.matrices), trunk)
        motion = motion.shifted(np.outer(-sits * seat, UP))
        motion = _on_straight_forelegs(motion, yaw, sits) if len(body.legs) > 2 else motion
    if not (lies.any() or sits.any()):
        return motion
    clear = skin.patch_clearances(motion.matrices)
    lowest = skin.lowest_of(clear, trunk)
    # It tips over its feet, and comes to rest on its trunk.
    tilts = np.arccos(quat.rotate(motion.rotations[:, body.pelvis], UP)[:, 2].clip(-1, 1))
    legs = skin.lowest_of(clear, trunk + np.flatnonzero(body.bears_weight).tolist())
    tipping = legs + ramp(tilts, *_ON_ITS_TRUNK) * (lowest - legs)
    drop = lies * np.where(
        tilts > _ON_ITS_TRUNK[0] / 2, tipping, tipping * ramp(tilts, 0, _ON_ITS_TRUNK[0] / 2)
    )
    drop += sits * np.minimum(lowest, 0)
    return motion.shifted(np.outer(-smooth(drop, _ROLLING_SECONDS * motion.fps), UP))


def _on_straight_forelegs(motion: Motion, yaw: Floats, sits: Floats) -> Motion:
    """Pitch it about its hips until its shoulders are as high as they stand."""
    body, tops = motion.body, [leg.segments[0] for leg in motion.body.legs[-2:]]
    trunk = motion.starts[:, tops].mean(axis=1) - motion.root_position
    wanted = body.starts[tops, 2].mean() - motion.root_position[:, 2]
    now, then = (
        np.arcsin((z / np.maximum(length(trunk), 1e-6)).clip(-1, 1)) for z in (trunk[:, 2], wanted)
    )
    rise = body.starts[tops].mean(axis=0) - body.root_position
    most = _STEEPEST_SIT + np.arcsin(rise[2] / max(float(length(rise)), 1e-6))
    axis = quat.rotate(quat.yaw(yaw), LEFT)
    pitch = quat.about(axis, -ramp(sits, 0, 0.3) * (np.minimum(then, most) - now))
    is_carried = np.array([role.chain not in ("head", "jaw", "tail") for role in body.roles])
    turned = quat.mul(pitch[:, None], motion.rotations)
    return replace(motion, rotations=np.where(is_carried[:, None], turned, motion.rotations))

"""A limbless body follows its own path, as carriages follow a track."""

from dataclasses import replace

import numpy as np

from .. import quat
from ..arrays import LEVEL, Floats, length
from ..body import Motion

_CATCH_UP = 0.25  # body lengths a second, so that a body which stands still straightens out


def follow_path(motion: Motion, yaw: Floats) -> Motion:
    body = motion.body
    if body.plan not in ("serpent", "fish") or len(motion) < 2:
        return motion
    steps = length(np.diff(motion.hub * LEVEL, axis=0))
    steps = np.maximum(steps, np.maximum(0.25 * np.abs(np.diff(yaw)), _CATCH_UP / motion.fps))
    covered = np.concatenate([[0], np.cumsum(steps)])
    behind = (body.starts[:, 1] + body.ends[:, 1]) / 2
    for bone, role in enumerate(body.roles):
        if role.side != "centre" or role.chain == "jaw":
            behind[bone] = behind[body.parents[bone]]
    lag = np.interp(covered[:, None] - behind, covered, yaw) - yaw[:, None]
    return replace(motion, turns=quat.mul(quat.yaw(lag), motion.turns))

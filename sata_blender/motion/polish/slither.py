"""A limbless body follows its own path, as carriages follow a track."""

from dataclasses import replace

import numpy as np

from .. import quat
from ..arrays import LEVEL, Floats, length, ramp, smooth
from ..body import Motion
from ..loops import in_whole_cycles

_CATCH_UP = 0.25  # body lengths a second, so that a body which stands still straightens out


def follow_path(motion: Motion, yaw: Floats, cycle: int, *, weaves: bool) -> Motion:
    """With `weaves` the track winds, for a source whose way of travelling is of no use here."""
    body = motion.body
    if not body.backbone or len(motion) < 2:
        return motion
    moved = length(np.diff(smooth(motion.hub * LEVEL, 0.15 * motion.fps), axis=0))
    steps = np.maximum(moved, np.maximum(0.25 * np.abs(np.diff(yaw)), _CATCH_UP / motion.fps))
    covered = np.concatenate([[0], np.cumsum(steps)])
    behind = (body.starts[:, 1] + body.ends[:, 1]) / 2
    for bone, role in enumerate(body.roles):
        if role.side != "centre" or role.chain == "jaw":
            behind[bone] = behind[body.parents[bone]]
    lag = np.interp(covered[:, None] - behind, covered, yaw) - yaw[:, None]
    # The hub is the body's mean, which lies inside a bend. Its middle belongs on the path.
    middle = min(body.backbone, key=lambda bone: abs(behind[bone]))
    bent = replace(motion, turns=quat.mul(quat.yaw(lag), motion.turns))
    motion = motion.shifted((motion.starts - bent.starts)[:, middle] * LEVEL)
    if weaves:
        lag += _wave(motion, np.concatenate([[0], np.cumsum(moved)]), behind, cycle)
    return replace(motion, turns=quat.mul(quat.yaw(lag), motion.turns))


def _wave(motion: Motion, travelled: Floats, behind: Floats, cycle: int) -> Floats:
    """Yaw [F, B]. A serpent slides through bends that stay put; a fish beats its tail."""
    along = (behind - behind.min()) / max(np.ptp(behind), 1e-6)
    if motion.body.plan == "serpent":
        wavelength, size = 0.5, 0.75 * ramp(along, -0.08, 0.2)
        phase = travelled / wavelength
    else:
        wavelength, size = 1.1, 0.07 + 0.5 * along**2
        phase = travelled / 0.6 + 0.5 * np.arange(len(motion)) / motion.fps
    return size * np.sin(2 * np.pi * (in_whole_cycles(phase, cycle)[:, None] - behind / wavelength))

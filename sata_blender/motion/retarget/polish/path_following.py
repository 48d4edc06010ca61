"""A limbless body follows its own path, as carriages follow a track."""

from dataclasses import replace

import numpy as np

from ...body.body import Motion
from ...body.loops import in_whole_cycles
from ...core import quat
from ...core.arrays import LEVEL, Floats, length, ramp, smooth
from ...gait.contacts import GroundedMotion
from ...gait.treadmill import foot_places

_CATCH_UP = 0.25  # body lengths a second, so that a body which stands still straightens out


def follow_path(source: GroundedMotion, motion: Motion, yaw: Floats) -> Motion:
    """The track winds, unless the source is limbless too and brings its own way of moving."""
    body = motion.body
    if not body.backbone or len(motion) < 2:
        return motion
    moved = length(np.diff(smooth(motion.root_position * LEVEL, 0.15 * motion.fps), axis=0))
    steps = np.maximum(moved, np.maximum(0.25 * np.abs(np.diff(yaw)), _CATCH_UP / motion.fps))
    covered = np.concatenate([[0], np.cumsum(steps)])
    behind = (body.starts[:, 1] + body.ends[:, 1]) / 2
    for bone, role in enumerate(body.roles):
        if role.side != "centre" or role.chain == "jaw":
            behind[bone] = behind[body.parents[bone]]
    lag = np.interp(covered[:, None] - behind, covered, yaw) - yaw[:, None]
    # The root is the body's mean, which lies inside a bend. Its middle belongs on the path.
    middle = min(body.backbone, key=lambda bone: abs(behind[bone]))
    bent = replace(motion, rotations=quat.mul(quat.yaw(lag), motion.rotations))
    motion = motion.shifted((motion.starts - bent.starts)[:, middle] * LEVEL)
    if not source.motion.body.backbone:
        driven = np.maximum(moved, _footwork(source.motion))
        lag += _wave(motion, np.concatenate([[0], np.cumsum(driven)]), behind, source.cycle)
    return replace(motion, rotations=quat.mul(quat.yaw(lag), motion.rotations))


def _footwork(source: Motion) -> Floats:
    """[F - 1] in body lengths: steps on the spot keep the wave running, as in a dance."""
    if not source.body.legs:
        return np.zeros(len(source) - 1)
    steps = length(np.diff(foot_places(source), axis=0)).mean(axis=1)
    return 0.2 * smooth(steps, 0.15 * source.fps).clip(min=0)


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

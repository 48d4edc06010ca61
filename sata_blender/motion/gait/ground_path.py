"""A smooth path and heading under a body, which rest wherever the body stays put."""

from typing import NamedTuple

import numpy as np

from ..body import loops
from ..body.body import Motion
from ..body.poses import facing_yaw
from ..core import quat
from ..core.arrays import LEVEL, UP, Floats, length, runs, smooth, velocity

_SMOOTH_SECONDS, _EASE_SECONDS = 0.25, 0.06
_PAUSE_SECONDS = 1.0  # a shorter one is part of the move, as between a lunge and its return
_UPRIGHT = 0.5  # the cosine of the tilt past which a pelvis shows no heading


class _Limits(NamedTuple):
    slow: float  # in a second: anything slower is at rest
    step: float  # a move that ends nearer than this to where it began is no move,
    far: float  # unless it has been this far away meanwhile


_TRAVEL = _Limits(0.1, 0.3, 0.75)  # in leg lengths
_TURN = _Limits(*np.radians([8, 25, 75]))


def body_heading(motion: Motion) -> Floats:
    """[F] the yaw of the hips. It is held while they lie, tumble or hang upside down."""
    body = motion.body
    rotations = motion.rotations[:, [body.pelvis] if body.limbs else slice(None)]
    shown = np.flatnonzero(quat.rotate(rotations, UP)[..., 2].mean(axis=1) > _UPRIGHT)
    shown = shown if len(shown) else np.arange(len(motion))
    return np.interp(np.arange(len(motion)), shown, facing_yaw(rotations[shown]))


def smooth_heading(motion: Motion, rest_yaw: float) -> Floats:
    """[F] from `rest_yaw`. A stance with one foot forward does not turn it."""
    yaw = body_heading(motion) - rest_yaw
    yaw -= 2 * np.pi * np.round(yaw[0] / (2 * np.pi))
    return _from_home(_settled(yaw[:, None], motion, _TURN), _TURN)[:, 0]


def smooth_path(motion: Motion, rest_yaw: float, yaw: Floats, root: Floats) -> Floats:
    """[F, 3] the shift of a root that rests at `root` [3], and turns by `yaw` [F].

    It goes by the feet, which stay where the hips sway.
    """
    body = motion.body
    places = motion.ends[:, body.ankles].mean(axis=1) if body.legs else motion.root_position
    offset = root - quat.rotate(quat.yaw(rest_yaw), body.base)
    shifts = (places + quat.rotate(quat.yaw(yaw), offset) - root) * LEVEL / body.leg_length
    return _from_home(_settled(shifts, motion, _TRAVEL), _TRAVEL) * body.leg_length


def _from_home(curve: Floats, limits: _Limits) -> Floats:
    """One that starts near zero is taken to start there, and the rest is the body's stance."""
    near = limits.step if np.ptp(curve, axis=0).any() else limits.far
    return curve - curve[0] * (length(curve[0]) < near)


def _settled(curve: Floats, motion: Motion, limits: _Limits) -> Floats:
    """[F, n] with its moves alone. A loop advances steadily, so that its seam does not show."""
    if not (cycle := loops.cycle_length(motion)):
        return _moves(curve, motion.fps, limits)
    lap = (curve[-1] - curve[0]) * cycle / (len(curve) - 1)
    steady = np.outer(np.arange(len(curve)) / cycle, lap)
    rest = curve - steady
    if length(rest - rest[0]).max() > limits.far:
        return steady + smooth(rest, _SMOOTH_SECONDS * motion.fps)
    advances = length(lap) * motion.fps / cycle > limits.slow
    return steady * advances + rest.mean(axis=0)


def _moves(curve: Floats, fps: float, limits: _Limits) -> Floats:
    guide = smooth(curve, _SMOOTH_SECONDS * fps)
    speeds = length(velocity(guide)) * fps
    is_moving = speeds > limits.slow
    for start, stop in runs(~is_moving):
        is_pause = start > 0 and stop < len(guide) and stop - start < _PAUSE_SECONDS * fps
        is_moving[start:stop] = is_pause or length(guide[stop - 1] - guide[start]) > limits.far
    found = np.tile(guide[0], (len(guide), 1))
    for start, stop in runs(is_moving):
        away = length(guide[start:stop] - found[start])
        if away[-1] > limits.step or away.max() > limits.far:
            covered = np.cumsum(speeds[start:stop])
            lag = np.outer(1 - covered / covered[-1], found[start] - guide[start])
            found[start:stop], found[stop:] = guide[start:stop] + lag, guide[stop - 1]
    return smooth(found, _EASE_SECONDS * fps) if np.ptp(found, axis=0).any() else found

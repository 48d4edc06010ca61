"""A smooth path and heading under a body, which rest wherever the body stays put.

Both go by the feet, which stay where the hips sway, and hold while the body sits or lies.
"""

from typing import NamedTuple

import numpy as np

from ..body import loops
from ..body.body import Motion
from ..body.poses import facing_yaw
from ..core import quat
from ..core.arrays import LEFT, LEVEL, UP, Bools, Floats, length, runs, smooth, velocity
from .treadmill import travels

_SMOOTH_SECONDS, _EASE_SECONDS = 0.25, 0.06
_PAUSE_SECONDS = 1.0  # a shorter one is part of the move, as between a lunge and its return
_UPRIGHT, _ON_ITS_SIDE, _WIDEST_STANCE = np.radians([60, 45, 70])
_STANDS = 0.7  # of the hips' height in the stance
_GOES_SOMEWHERE = 1.0  # in body sizes: a fall or a sit covers less


class _Limits(NamedTuple):
    slow: float  # in a second: anything slower is at rest
    step: float  # a move that ends nearer than this to where it began is no move,
    far: float  # unless it spans this much meanwhile


_TRAVEL = _Limits(0.1, 0.3, 0.75)  # in leg lengths
_TURN = _Limits(*np.radians([8, 25, 50]))


def body_heading(motion: Motion, rest_yaw: float, *, with_feet: bool = False) -> Floats:
    """[F] the yaw of the hips, from `rest_yaw`. It holds while they tumble or lie on one side."""
    body = motion.body
    feet = [leg.foot[0] for leg in body.legs if leg.foot and with_feet]
    hips = [body.pelvis] if body.limbs else list(range(len(body)))
    rotations, frames = motion.rotations[:, hips * max(len(feet), 1) + feet], np.arange(len(motion))
    is_level = np.abs(quat.rotate(rotations[:, 0], LEFT)[:, 2]) < np.sin(_ON_ITS_SIDE)
    shown = frames[_is_upright(motion) if _is_upright(motion).any() else is_level]
    if not len(shown):
        return np.zeros(len(motion))
    yaw = np.interp(frames, shown, facing_yaw(rotations[shown])) - rest_yaw
    return yaw - 2 * np.pi * np.round(yaw[0] / (2 * np.pi))


def smooth_heading(motion: Motion, rest_yaw: float) -> Floats:
    """[F] from `rest_yaw`. A stance with one foot forward does not turn it."""
    yaw = body_heading(motion, rest_yaw, with_feet=True)[:, None]
    stance = _TURN.step if travels(motion) else _WIDEST_STANCE
    return _from_home(_settled(yaw, motion, _TURN), _TURN, stance)[:, 0]


def smooth_path(motion: Motion, rest_yaw: float, yaw: Floats, root: Floats) -> Floats:
    """[F, 3] the shift of a root that rests at `root` [3], and turns by `yaw` [F]."""
    body, base = motion.body, quat.rotate(quat.yaw(rest_yaw), motion.body.base)
    shifts = (
        _bases(motion, yaw + rest_yaw) + quat.rotate(quat.yaw(yaw), root - base) - root
    ) * LEVEL
    found = _settled(shifts / body.leg_length, motion, _TRAVEL)
    return _from_home(found, _TRAVEL, _GOES_SOMEWHERE / body.leg_length) * body.leg_length


def _is_upright(motion: Motion) -> Bools:
    return quat.rotate(motion.rotations[:, motion.body.pelvis], UP)[:, 2] > np.cos(_UPRIGHT)


def _bases(motion: Motion, yaw: Floats) -> Floats:
    """[F, 3] amid the feet. A body that crawls, rolls or swims somewhere goes by its hips."""
    body = motion.body
    hips = motion.root_position + quat.rotate(quat.yaw(yaw), body.base)
    if not body.legs:
        return hips
    feet = motion.ends[:, body.ankles].mean(axis=1)
    stands = _is_upright(motion) & (hips[:, 2] - feet[:, 2] > _STANDS * body.leg_length)
    places = np.where(stands[:, None], feet, hips)
    for start, stop in runs(~stands) if stands.any() else ():
        if length(np.ptp(hips[start:stop] * LEVEL, axis=0)) < _GOES_SOMEWHERE:
            ends = [row for row in (start - 1, stop) if 0 <= row < len(motion)]
            places[start:stop] = np.linspace(feet[ends[0]], feet[ends[-1]], stop - start + 2)[1:-1]
    return places


def _from_home(curve: Floats, limits: _Limits, at_home: float) -> Floats:
    """One that starts near zero is taken to start there, and the rest is the body's stance."""
    near = limits.step / 2 if np.ptp(curve, axis=0).any() else at_home
    return curve - curve[0] * (length(curve[0]) < near)


def _settled(curve: Floats, motion: Motion, limits: _Limits) -> Floats:
    """[F, n] with its moves alone. A steady loop is a straight line, so that it has no seam."""
    steady = np.linspace(0 * curve[0], curve[-1] - curve[0], len(curve))
    rest = (curve - steady).mean(axis=0)
    is_steady = length(curve - steady - rest).max() < limits.step / 2
    advances = length(steady[-1]) * motion.fps > limits.slow * len(curve)
    if is_steady and advances and loops.cycle_length(motion):
        return steady + rest
    return _moves(curve, motion.fps, limits)


def _moves(curve: Floats, fps: float, limits: _Limits) -> Floats:
    guide = smooth(curve, _SMOOTH_SECONDS * fps)
    speeds = length(velocity(guide)) * fps
    is_moving = speeds > limits.slow
    for start, stop in runs(~is_moving):
        is_pause = start > 0 and stop < len(guide) and stop - start < _PAUSE_SECONDS * fps
        is_moving[start:stop] = is_pause or length(guide[stop - 1] - guide[start]) > limits.far
    found = np.tile(guide[0], (len(guide), 1))
    for start, stop in runs(is_moving):
        move, lag = guide[start:stop], found[start] - guide[start]
        if (
            length(move[-1] - found[start]) > limits.step
            or length(np.ptp(move, axis=0)) > limits.far
        ):
            covered = np.cumsum(speeds[start:stop])
            found[start:stop], found[stop:] = (
                move + np.outer(1 - covered / covered[-1], lag),
                move[-1],
            )
    if np.ptp(found, axis=0).any():
        return smooth(found, _EASE_SECONDS * fps)
    return np.tile(np.median(guide, axis=0), (len(guide), 1))

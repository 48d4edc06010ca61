"""When feet are planted, where the floor is, and how fast an in-place clip would travel."""

from dataclasses import dataclass

import numpy as np

from .arrays import FORWARD, LEVEL, UP, Bools, Floats, envelope, length, runs, smooth, unit, velocity
from .body import Limb, Motion

_NEAR_FLOOR = 0.1  # in strides, as are all lengths here


@dataclass(frozen=True, eq=False)
class Grounded:
    """A motion that stands on z = 0 and travels as its feet say."""

    motion: Motion
    contacts: Bools  # [F, legs]
    treadmill: Floats  # [3] the travel per frame that was added to an in-place clip


def ground(motion: Motion, origin: int = 0, cycle: int = 0) -> Grounded:
    """For a repeated loop, `origin` is the frame where the clip itself starts."""
    treadmill = recover_travel(motion.frames(slice(origin, origin + cycle + 1)) if cycle else motion)
    motion = motion.shifted((np.arange(len(motion))[:, None] - origin) * treadmill)
    motion = motion.shifted(-UP * _floor_height(motion))
    return Grounded(motion, find_contacts(motion), treadmill)


def stays_in_place(motion: Motion) -> bool:
    path = motion.hub * LEVEL / motion.body.stride
    return bool(length(path[-1] - path[0]) < 0.2 and np.ptp(path, axis=0).max() < 0.7)


def foot_speeds(motion: Motion) -> Floats:
    """[F, legs] in strides a second, of whichever point of each sole moves least."""
    speeds = [
        length(velocity(smooth(motion.ends[:, limb.sole], motion.fps / 90))).min(axis=1)
        for limb in motion.body.legs
    ]
    return np.stack(speeds, axis=1) * motion.fps / motion.body.stride


def foot_heights(motion: Motion) -> Floats:
    """[F, legs] in strides, of the lowest point of each sole."""
    heights = [motion.sole_clearance(limb).min(axis=1) for limb in motion.body.legs]
    return np.stack(heights, axis=1) / motion.body.stride


def pivot_steps(motion: Motion, limb: Limb) -> Floats:
    """[F, 3]: how far the lowest point of the sole has moved over the ground since the last frame."""
    clearance = motion.sole_clearance(limb) / motion.body.stride
    clearance = np.maximum(clearance[1:], clearance[:-1])
    weights = np.exp((clearance.min(axis=1, keepdims=True) - clearance) / 0.01)
    steps = np.diff(motion.ends[:, limb.sole], axis=0) * (weights / weights.sum(axis=1, keepdims=True))[..., None]
    return np.vstack([np.zeros(3), steps.sum(axis=1) * LEVEL])


def find_contacts(motion: Motion) -> Bools:
    if not motion.body.legs:
        return np.zeros((len(motion), 0), dtype=bool)
    speeds, heights = foot_speeds(motion), foot_heights(motion)
    pace = length(velocity(motion.hub * LEVEL)) * motion.fps / motion.body.stride
    # Keyed feet rarely keep pace exactly: on the floor, falling behind the body is enough.
    own_floor = np.minimum(np.percentile(heights, 10, axis=0), _NEAR_FLOOR)
    drags = (heights < own_floor + 0.02) & (speeds < 0.7 * pace[:, None])
    is_low = heights < _NEAR_FLOOR + np.maximum(_step_level(motion, speeds, heights), 0)[:, None]
    contacts = (_is_still(motion, speeds) & is_low) | drags
    for flags in contacts.T:
        for start, stop in runs(~flags):
            if start and stop < len(flags) and stop - start < 0.07 * motion.fps:
                flags[start:stop] = True
        for start, stop in runs(flags):
            if start and stop < len(flags) and stop - start < 0.03 * motion.fps:
                flags[start:stop] = False
    return contacts


def _is_still(motion: Motion, speeds: Floats) -> Bools:
    """Measured against the swinging feet nearby, so that slow motion has the same contacts."""
    swing = envelope(speeds.max(axis=1), 0.3 * motion.fps)
    return speeds < np.maximum(0.13 * swing, 0.1)[:, None]


def _step_level(motion: Motion, speeds: Floats, heights: Floats) -> Floats:
    """[F] the height of the stairs or the box that the lowest foot rests on."""
    level = np.zeros(len(motion))
    lowest = heights.argmin(axis=1)[:, None]
    resting = np.take_along_axis(_is_still(motion, speeds), lowest, axis=1)[:, 0]
    for start, stop in [] if motion.body.has_wings else runs(resting):
        if stop - start > 0.25 * motion.fps:  # longer than the top of a jump
            level[start:stop] = heights[start:stop].min(axis=1)
    return level


def _floor_height(motion: Motion) -> float:
    body = motion.body
    if not body.legs:
        return 0.0 if body.has_wings else float(np.percentile(motion.ends[..., 2].min(axis=1), 10))
    speeds, heights = foot_speeds(motion), foot_heights(motion)
    lowest = heights.min(axis=1)
    still = np.where(_is_still(motion, speeds), heights, np.inf).min(axis=1) < lowest + 0.02
    if still.mean() < 0.1:  # swimming or falling: only a floor that the feet pass through is wrong
        level = min(float(np.percentile(lowest, 5)), 0.0)
    else:
        base = np.percentile(lowest[still], 10)
        level = float(np.median(lowest[still & (lowest < base + _NEAR_FLOOR)]))
    hovers = level > 0.25 and body.has_wings
    is_lying = level > 0 and np.median(motion.hub[:, 2]) - level * body.stride < 0.3 * body.rise
    return 0.0 if hovers or is_lying else level * body.stride


def recover_travel(motion: Motion) -> Floats:
    """The travel per frame [3] that would keep an in-place clip's planted feet still."""
    body = motion.body
    if not body.legs or len(motion) < 4 or not stays_in_place(motion):
        return np.zeros(3)
    heights = foot_heights(motion)
    lift = np.ptp(heights, axis=0)
    if heights.min() > 0.3:
        return np.zeros(3)
    steps = np.stack([_pivot_velocity(motion, limb) for limb in body.legs], axis=1)
    low = steps[heights <= heights.min(axis=0) + 0.2 * lift + 0.003]
    drift = np.median(low, axis=0)
    speed = float(length(drift))
    is_fast = speed > max(0.15 * np.percentile(length(steps), 90), 0.05 * body.stride / motion.fps)
    agrees = low @ unit(drift) > 0.3 * speed
    if is_fast and agrees.mean() > 0.65 and lift.max() > 0.01:
        return -np.median(low[agrees], axis=0)
    return _pendulum_travel(motion, steps)


def _pivot_velocity(motion: Motion, limb: Limb) -> Floats:
    pivot = motion.sole_clearance(limb).argmin(axis=1)
    return velocity(motion.ends[:, limb.sole])[np.arange(len(motion)), pivot] * LEVEL


def _pendulum_travel(motion: Motion, steps: Floats) -> Floats:
    """Legs in one piece swing to and fro at one height; they walk if they alternate."""
    body = motion.body
    if len(body.legs) < 2 or any(len(limb.segments) > 1 for limb in body.legs):
        return np.zeros(3)
    one, other = steps[:, 0, 1], steps[:, 1, 1]
    swings = np.ptp(motion.ends[:, body.legs[0].sole[-1], 1]) > 0.25 * body.stride
    if not swings or one @ other > -0.7 * np.linalg.norm(one) * np.linalg.norm(other):
        return np.zeros(3)
    return FORWARD * np.abs(one).mean()

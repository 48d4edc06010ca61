"""Motion that holds each pose for some frames, as blocking and animation on threes do."""

from dataclasses import replace

import numpy as np

from ..core import quat
from ..core.arrays import LEVEL, UP, Bools, Floats, Ints, length, sample
from .body import Motion

_HELD_ANGLE, _HELD_PLACE = 1e-4, 1e-5  # in radians and body sizes, for each frame
_FEWEST_STEPS, _LONE_SHARE = 3, 0.8  # the share of the changes that have a hold before and after
_LONGEST_MOVE = 0.25  # in seconds: the rest of a longer hold is meant
_LEADS_BACK = 1.3  # a loop's last pose from its first, in its usual steps


def with_inbetweens(motion: Motion) -> Motion:
    """Straight from each pose to the next. In a hold, a swinging foot would seem to be planted."""
    if (keys := _keys(_turns(motion))) is None:
        return motion
    whole = _closed(motion, keys)
    keys = keys if whole is motion else np.r_[keys, len(motion)]
    rotations = quat.sample(whole.rotations[keys], _places(keys, motion))
    root = np.zeros((len(motion), 3))
    for axes in (LEVEL, UP):  # a stepped body often glides on a smooth path
        path = whole.root_position * axes
        moves = _keys(length(np.diff(path, axis=0)) > _HELD_PLACE)
        root += path[: len(root)] if moves is None else sample(path[moves], _places(moves, motion))
    return replace(motion, rotations=rotations, root_position=root)


def _turns(motion: Motion) -> Bools:
    turns = quat.angle(quat.relative(motion.rotations[:-1], motion.rotations[1:]))
    return turns.max(axis=1, initial=0) > _HELD_ANGLE


def _keys(changes: Bools) -> Ints | None:
    """The frames in which a pose begins, if `changes` [F - 1] are steps."""
    around = np.pad(changes, 1)
    lone = changes & ~around[:-2] & ~around[2:]
    is_stepped = lone.sum() >= max(_FEWEST_STEPS, _LONE_SHARE * changes.sum())
    return np.r_[0, np.flatnonzero(changes) + 1] if is_stepped else None


def _closed(motion: Motion, keys: Ints) -> Motion:
    """With its first pose once more at the end, if it is a loop that stops in the hold before."""
    shapes, holds = motion.ends_in_place[keys], np.diff(np.r_[keys, len(motion)])
    steps = length(shapes - np.roll(shapes, -1, axis=0)).mean(axis=1)
    is_short = 1 < holds[-1] <= min(holds[:-1].max(), _LONGEST_MOVE * motion.fps)
    if not (is_short and _HELD_PLACE < steps[-1] < _LEADS_BACK * np.median(steps[:-1])):
        return motion
    travel = (motion.root_position[keys[-1]] - motion.root_position[0]) * len(motion) / keys[-1]
    is_added = np.arange(len(motion) + 1) == len(motion)
    return motion.frames(np.r_[: len(motion), 0]).shifted(np.outer(is_added, travel * LEVEL))


def _places(keys: Ints, motion: Motion) -> Floats:
    """[F] each frame's place among the keys."""
    leaves = np.maximum(keys[:-1], keys[1:] - _LONGEST_MOVE * motion.fps)
    times, places = np.c_[leaves, keys[1:]].ravel(), np.arange(1, 2 * len(keys) - 1) // 2
    return np.interp(np.arange(len(motion)), times, places)

"""Motion that holds each pose for some frames, as blocking and animation on threes do."""

from dataclasses import replace

import numpy as np

from ..core import quat
from ..core.arrays import Bools, Floats, Ints, length, sample
from .body import Motion

_HELD_ANGLE, _HELD_PLACE = 1e-4, 1e-5  # in radians and body sizes, for each frame
_FEWEST_STEPS, _LONE_SHARE = 3, 0.8  # the share of the changes that have a hold before and after


def with_inbetweens(motion: Motion) -> Motion:
    """Straight from each pose to the next. In a hold, a swinging foot would seem to be planted."""
    turns = quat.angle(quat.relative(motion.rotations[:-1], motion.rotations[1:]))
    if (times := _times(turns.max(axis=1, initial=0) > _HELD_ANGLE)) is None:
        return motion
    keys, places = times
    rotations, root = quat.sample(motion.rotations[keys], places), motion.root_position.copy()
    for axes in ([0, 1], [2]):  # a stepped body often glides on a smooth path
        if times := _times(length(np.diff(root * np.isin(range(3), axes), axis=0)) > _HELD_PLACE):
            root[:, axes] = sample(root[times[0]], times[1])[:, axes]
    return replace(motion, rotations=rotations, root_position=root)


def _times(changes: Bools) -> tuple[Ints, Floats] | None:
    """If `changes` [F - 1] are steps: the poses' frames, and each frame's place among them."""
    around = np.pad(changes, 1)
    lone = changes & ~around[:-2] & ~around[2:]
    if lone.sum() < max(_FEWEST_STEPS, _LONE_SHARE * changes.sum()):
        return None
    keys = np.r_[0, np.flatnonzero(changes) + 1]
    return keys, np.interp(np.arange(len(changes) + 1), keys, np.arange(len(keys)))

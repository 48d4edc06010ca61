"""Rounds off the kinks that contacts leave, until the jerk is the source's or it would show.

A joint's place is linear in the bones' rotations in the world. All of those pass through one
filter, so each joint's path does too, and a foot that is still stays still.
"""

from dataclasses import replace
from functools import cache

import numpy as np

from ...body.body import Motion
from ...core import quat
from ...core.arrays import (
    LEVEL,
    Bools,
    Floats,
    convolved,
    length,
    ramp,
    sliding_maximum,
    smooth,
    unit,
)

_WIDTHS = 0.7, 1.1, 1.7, 2.5  # of the filters that are used in turn, in frames
_WINDOW_SECONDS = 0.15  # over which jerk is compared
_TOO_MUCH = 1.01, 1.1  # times the source's
_MOST_MOVED, _MOST_SLID = 0.006, 0.0003  # any joint and a planted foot, in body sizes


def without_excess_jerk(motion: Motion, source: Motion, planted: Bools) -> Motion:
    """`source` is frame for frame, and `planted` is [F, legs]."""
    if len(motion) < 4:
        return motion
    limits = np.full(motion.ends.shape[:2], _MOST_MOVED)
    for leg, down in zip(motion.body.legs, planted.T, strict=True):
        limits[np.ix_(down, leg.sole)] = _MOST_SLID
    allowed = _jerk(source.ends, source.root_position, source.fps) + 1e-9
    rotations, root, ends = quat.unroll(motion.rotations), motion.root_position, motion.ends
    for width in _WIDTHS:
        shares = ramp(_jerk(ends, root, motion.fps) / allowed, *_TOO_MUCH)
        if not shares.any():
            break
        room = (limits - length(ends - motion.ends)).clip(min=1e-9)
        excess = (length(_change(ends, shares, width)) / room).max(axis=1)
        shares /= np.maximum(sliding_maximum(excess, round(2 * width))[1:-2], 1)
        rotations, root, ends = (x + _change(x, shares, width) for x in (rotations, root, ends))
    return replace(motion, rotations=unit(rotations), root_position=root)


def _jerk(ends: Floats, root: Floats, fps: float) -> Floats:
    """[F - 3] the joints' mean third difference around each frame, with the travel left out."""
    jerks = length(np.diff(ends - (root * LEVEL)[:, None], 3, axis=0)).mean(axis=1)
    return smooth(jerks, _WINDOW_SECONDS * fps).clip(min=0)


def _change(curve: Floats, shares: Floats, width: float) -> Floats:
    """What spreads these shares [F - 3] of a curve's third differences over the frames around."""
    jerks = np.diff(curve, 3, axis=0) * shares.reshape(-1, *[1] * (curve.ndim - 1))
    kernel = _kernel(width)
    padding = [(len(kernel) // 2 + 1,) * 2] + [(0, 0)] * (curve.ndim - 1)
    return convolved(np.pad(jerks, padding), kernel)


@cache
def _kernel(width: float) -> Floats:
    """The third sum of what a low-pass filter changes. It keeps cubics, so that sum is short."""
    radius = int(2.5 * width + 0.5)
    blur = np.exp(-0.5 * (np.arange(-radius, radius + 1) / width) ** 2)
    lost = np.eye(len(blur))[radius] - blur / blur.sum()
    return -np.convolve(lost, lost).cumsum().cumsum().cumsum()[:-3]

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
    TINY,
    Bools,
    Floats,
    convolved,
    length,
    ramp,
    sliding_maximum,
    smooth,
    unit,
)
from ..metrics import directions, third_differences

_WIDTHS = 0.7, 1.1, 1.7, 2.5, 3.5, 5.0  # of the filters that are used in turn, in frames
_WINDOW_SECONDS = 0.15  # over which jerk is compared
_TOO_MUCH = 1.01, 1.1  # times the source's
_MOST_MOVED = 0.006  # any joint, in body sizes
_MOST_SLID = 0.001, 0.0003  # a planted foot, with the hips on the floor and over the feet
_HIPS = 0.6, 0.85  # those two heights, as shares of the standing one


def without_excess_jerk(motion: Motion, source: Motion, planted: Bools) -> Motion:
    """`source` is frame for frame, and `planted` is [F, legs]."""
    if len(motion) < 4:
        return motion
    limits = np.full(motion.ends.shape[:2], _MOST_MOVED)
    slid = np.interp(motion.root_position[:, 2] / motion.body.root_height, _HIPS, _MOST_SLID)
    for leg, down in zip(motion.body.legs, planted.T, strict=True):
        limits[np.ix_(down, leg.sole)] = slid[down, None]
    allowed = _jerks(source) + TINY
    found = replace(motion, rotations=quat.unroll(motion.rotations))
    for width in _WIDTHS:
        shares = ramp((_jerks(found) / allowed).max(axis=1), *_TOO_MUCH)
        if not shares.any():
            break
        room = (limits - length(found.ends - motion.ends)).clip(min=TINY)
        excess = (length(_change(found.ends, shares, width)) / room).max(axis=1)
        shares /= np.maximum(sliding_maximum(excess, round(2 * width))[1:-2], 1)
        curves = found.rotations, found.root_position
        rotations, root = (curve + _change(curve, shares, width) for curve in curves)
        found = replace(found, rotations=unit(rotations), root_position=root)
    return found


def _jerks(motion: Motion) -> Floats:
    """[F - 3, 2] of the joints' places, and of the limbs' directions, which short limbs hide."""
    jerks = np.c_[third_differences(motion.ends_in_place), third_differences(directions(motion))]
    return smooth(jerks, _WINDOW_SECONDS * motion.fps).clip(min=0)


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

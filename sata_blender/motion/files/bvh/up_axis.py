"""A BVH file does not say which axis is up. Most have Y, and some have Z."""

import numpy as np

from ....errors import SataError
from ...anatomy.readings import readings
from ...core import quat
from ...core.arrays import LEFT
from ...core.clip import Clip

Y_UP_TO_Z_UP = quat.about(LEFT, np.pi / 2)
_FRAMES = 100
_ON_FLOOR, _USUAL = 4.0, 0.5  # in natural logarithms of odds, as a reading's score is
_NEAR_FLOOR = 0.1  # in body sizes


def is_z_up(clip: Clip) -> bool:
    """For a clip in the file's own axes."""
    sample = clip.thinned(_FRAMES)
    return _uprightness(sample) > _uprightness(sample.turned(Y_UP_TO_Z_UP)) + _USUAL


def _uprightness(clip: Clip) -> float:
    """How much the clip looks like a body on a floor, if Z is up."""
    try:
        reading = readings(clip)[0]
    except SataError:
        return -np.inf
    lowest = clip.positions[..., 2].min(axis=1) / reading.size
    miss = abs(np.median(lowest)) + lowest.std()
    return reading.score + _ON_FLOOR * float(np.exp(-miss / _NEAR_FLOOR))

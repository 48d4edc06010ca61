"""The travel of a fish or a serpent that swims or winds on the spot, for a body that must step."""

from dataclasses import replace

import numpy as np

from ..body.body import Motion
from ..body.poses import heading
from ..core import quat
from ..core.arrays import FORWARD, length
from .contacts import GroundedMotion
from .treadmill import travels

_STRIDE = 1.2  # in leg lengths, for each wave
_LEAST_SWEEP = 0.025  # of its hind half to either side, in body sizes
_STEADY = 0.7  # the movement in its calmest half over that in its busiest
_SLOWEST_WAVE = 2.5  # in seconds


def with_travel_of_its_waves(source: GroundedMotion, origin: int) -> GroundedMotion:
    """`origin` is the frame where the repeated loop itself starts."""
    motion, cycle = source.motion, source.cycle
    if not (cycle and motion.body.backbone[1:]):
        return source
    lap = motion.frames(slice(origin, origin + cycle))
    pace = length(np.diff(lap.ends_in_place, axis=0)).mean(axis=1)
    halves = np.convolve(np.tile(pace, 2), np.ones(cycle // 2), "valid")
    if halves.min() < _STEADY * halves.max():  # a bite or a flinch ends as it began, too
        return source
    if travels(lap) or (waves := _waves(lap)) * _SLOWEST_WAVE < cycle / motion.fps:
        return source
    ahead = quat.rotate(quat.yaw(heading(lap).mean()), FORWARD)
    treadmill = ahead * waves * _STRIDE * motion.body.leg_length / cycle
    moved = motion.shifted(np.outer(np.arange(len(motion)) - origin, treadmill))
    return replace(source, motion=moved, treadmill=treadmill)


def _waves(lap: Motion) -> int:
    """How often its hind half sweeps from side to side."""
    ends = quat.rotate(quat.yaw(-heading(lap).mean()), lap.ends_in_place[:, lap.body.backbone])
    spectrum = np.fft.rfft(ends[..., 0], axis=0)[1:] * 2 / len(lap)
    sweeps = np.abs(spectrum[:, len(lap.body.backbone) // 2 :]).mean(axis=1)
    return int(sweeps.argmax() + 1) * bool(sweeps.max() > _LEAST_SWEEP)

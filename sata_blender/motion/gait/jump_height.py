"""A step is as long as the legs, but a jump is as high as the body is large.

In the corpus, characters whose legs are a third of their height jump as high as those of a half,
and quadrupeds and dinosaurs as high for their stature.
"""

from dataclasses import replace

import numpy as np

from ..body.body import Body
from ..body.stature import stature
from ..core.arrays import UP, smooth
from .contacts import GroundedMotion

_SAME_BUILD = 1.15  # as a ratio of the legs' shares of their bodies
_ONSET, _SECONDS = 0.15, 0.03  # the first in leg lengths, so that a take-off has no kink


def with_jumps_for(body: Body, source: GroundedMotion) -> GroundedMotion:
    """Lowers the flights of a low body, which longer legs would multiply. A flier's are meant."""
    motion, theirs = source.motion, source.motion.body
    excess = 1 - _SAME_BUILD * _legginess(theirs) / _legginess(body)
    flies = theirs.has_wings and not theirs.upright
    if excess <= 0 or flies or not theirs.legs or theirs.upright > body.upright:
        return source
    lowest, stands = motion.ends[..., 2].min(axis=1), np.flatnonzero(source.contacts.any(axis=1))
    floor = np.interp(np.arange(len(motion)), stands, lowest[stands]) if len(stands) else 0
    # Tucked legs are no height, and nor are hips that are high over a hand on the floor.
    # A spider's legs let go late, and it has risen far by then.
    rise = motion.root_position[:, 2] - theirs.root_position[2]
    height = (np.minimum(lowest, rise) if len(theirs.legs) <= 4 else rise) - floor
    height = smooth(height.clip(min=0), _SECONDS * motion.fps)
    drop = excess * height**2 / (height + _ONSET * theirs.leg_length)
    return replace(source, motion=motion.shifted(-np.outer(drop, UP)))


def _legginess(body: Body) -> float:
    return body.root_height / (1 if body.upright else stature(body))

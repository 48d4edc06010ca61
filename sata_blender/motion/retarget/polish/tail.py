"""Keeps a tail out of the floor's way, where the solve alone would leave it dragging or flip it."""

from dataclasses import replace

import numpy as np

from ...body.body import Motion
from ...core import quat
from ...core.arrays import FORWARD, LEFT, UP, envelope, ramp, unit

_LOWEST = 0.5  # of the height that each bone's end has in the stance
_ASIDE = 0.6 * LEFT - 0.3 * FORWARD - UP  # as the hips see it: behind and beside a leg
_RECLINED = np.sin(np.radians([15, 55]))
_SLIGHT, _RAISED = np.sin(np.radians([3, 35]))
_IN_THE_FLOOR = 0.1, -0.2  # the height of its lowest joint, in its own lengths
_SWEEP_SECONDS = 0.1


def carry_tail(motion: Motion) -> Motion:
    """Keep its swing, and only as much of its steady droop as leaves it room."""
    body, tail = motion.body, motion.body.chain("tail")
    if not (tail and body.legs):
        return motion
    carrier = motion.rotations[:, [body.parents[tail[0]]]]
    own = quat.relative(carrier, motion.rotations[:, tail])
    droop, shares = quat.mean(own), np.linspace(0, 1, 41)
    tried = quat.identity(len(shares), len(body))
    tried[:, tail] = quat.scale(droop, shares[:, None])
    heights = body.place(tried, body.root_position)[1][:, tail, 2]
    margins = (heights - np.minimum(_LOWEST * heights[0], heights[0])).min(axis=1)
    if margins.min() >= 0:
        return motion
    share = np.interp(0, -np.minimum.accumulate(margins), shares)
    rotations = motion.rotations.copy()
    rotations[:, tail] = quat.mul(carrier, quat.mul(quat.scale(droop, share - 1), own))
    return replace(motion, rotations=rotations)


def lay_tail_aside(motion: Motion) -> Motion:
    """One who falls on their back would drive it straight down, with no one way to give."""
    body, tail = motion.body, motion.body.chain("tail")
    carrier = motion.rotations[:, body.parents[tail[0]]]
    heights = motion.ends[:, tail, 2].min(axis=1) / body.lengths[tail].sum()
    shares = ramp(quat.rotate(carrier, FORWARD)[:, 2], *_RECLINED) * ramp(heights, *_IN_THE_FLOOR)
    if not shares.any():
        return motion
    # It goes to the side that is higher, or that it leans to. A raised one lies beside the back.
    own = unit(body.ends[tail[-1]] - body.starts[tail[0]])
    lean = own[0] + np.average(quat.rotate(carrier, LEFT)[:, 2], weights=shares)
    aside = _ASIDE * [-1 if lean < -_SLIGHT else 1, 1, -1 if own[2] > _RAISED else 1]
    chords = motion.ends[:, tail[-1]] - motion.starts[:, tail[0]]
    turns = quat.between(chords, quat.rotate(carrier, aside))
    turns = quat.scale(turns, envelope(shares, _SWEEP_SECONDS * motion.fps))
    rotations = motion.rotations.copy()
    rotations[:, tail] = quat.mul(turns[:, None], rotations[:, tail])
    return replace(motion, rotations=rotations)

"""How high a tail is carried. The solve alone would leave it dragging, or flip it."""

from dataclasses import replace

import numpy as np

from ...body.body import Motion
from ...core import quat
from ...core.arrays import FORWARD, LEFT, UP, Floats, envelope, ramp, unit

_LEAST_RISE = 0.25  # the share of a rise or droop that is kept where it passes the source's slope
_TURNED_FORWARD = -0.9, -0.4  # as cosines
_LOWEST = 0.5  # of the height that each bone's end has in the stance
_ASIDE = 0.6 * LEFT - 0.3 * FORWARD - UP  # as the hips see it: behind and beside a leg
_RECLINED = np.sin(np.radians([15, 55]))
_SLIGHT, _RAISED = np.sin(np.radians([3, 35]))
_IN_THE_FLOOR = 0.1, -0.2  # the height of its lowest joint, in its own lengths
_SWEEP_SECONDS = 0.1


def with_tail_slope_of(source: Motion, motion: Motion) -> Motion:
    """A horse lifts its hanging tail to the level. A fox's is level already, and hardly rises."""
    body, tail = motion.body, motion.body.chain("tail")
    if not all(each.legs and each.chain("tail") for each in (source.body, body)):
        return motion
    (_, shown, theirs), (resting, slopes, ours) = _slopes(source), _slopes(motion)
    rise = slopes - resting
    allowed = np.clip(shown - resting, *np.sort([_LEAST_RISE * rise, rise], axis=0))
    across = quat.rotate(motion.rotations[:, body.parents[tail[0]]], LEFT)
    turns = quat.about(across, np.minimum(theirs, ours) * (allowed - rise))
    rotations = motion.rotations.copy()
    rotations[:, tail] = quat.mul(turns[:, None], rotations[:, tail])
    return replace(motion, rotations=rotations)


def _slopes(motion: Motion) -> tuple[float, Floats, Floats]:
    """Its tail's angle over the line of its back: in the stance, and in each frame [F].

    The last [F] falls from 1 to 0 as the tail swings aside or forward, where it has no such angle.
    """
    body, tail = motion.body, motion.body.chain("tail")
    chords = motion.ends[:, tail[-1]] - motion.starts[:, tail[0]]
    seen = quat.rotate(quat.inverse(motion.rotations[:, body.parents[tail[0]]]), chords)
    aside, back, up = unit(np.vstack([body.ends[tail[-1]] - body.starts[tail[0]], seen])).T
    angles = np.arctan2(up, back)
    return angles[0], angles[1:], (1 - aside[1:] ** 2) * ramp(back[1:], *_TURNED_FORWARD)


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

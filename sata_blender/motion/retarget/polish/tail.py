"""How high a tail is carried. The solve alone would leave it dragging, or flip it."""

from dataclasses import replace

import numpy as np

from ...body.body import Body, Motion
from ...body.matching import places
from ...core import quat
from ...core.arrays import FORWARD, LEFT, UP, Floats, envelope, ramp, unit

_LEAST_RISE = 0.25  # the share of a rise or droop that is kept where it passes the source's slope
_LOWEST = 0.5  # of the height that each bone's end has in the stance
_ASIDE = 0.6 * LEFT - 0.3 * FORWARD - UP  # as the hips see it: behind and beside a leg
_RECLINED = np.sin(np.radians([15, 55]))
_SLIGHT, _RAISED = np.sin(np.radians([3, 35]))
_IN_THE_FLOOR = 0.1, -0.2  # the height of its lowest joint, in its own lengths
_SWEEP_SECONDS = 0.1


def with_tail_slope_of(source: Body, motion: Motion) -> Motion:
    """A horse lifts its hanging tail to the level. A fox's is level already, and hardly rises."""
    body, tail, theirs = motion.body, motion.body.chain("tail"), source.chain("tail")
    if not (tail and theirs and body.legs and source.legs):
        return motion
    higher = np.interp(places(body, tail), places(source, theirs), _slopes(source)) - _slopes(body)
    carrier = motion.rotations[:, [body.parents[tail[0]]]]
    own = quat.to_path(quat.relative(carrier, motion.rotations[:, tail]))
    rises = own[..., 0]
    own[..., 0] = np.clip(rises + higher, *np.sort([_LEAST_RISE * rises, rises], axis=0))
    rotations = motion.rotations.copy()
    rotations[:, tail] = quat.mul(carrier, quat.from_vector(own))
    return replace(motion, rotations=rotations)


def _slopes(body: Body) -> Floats:
    """[n] each tail bone's angle over the level in the stance, which grows on through a curl."""
    _, back, up = body.vectors[body.chain("tail")].T
    return np.unwrap(np.arctan2(up, back))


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

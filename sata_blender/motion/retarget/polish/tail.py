"""A tail that balances a body does not hang to the floor because the source's own tail hangs."""

from dataclasses import replace

import numpy as np

from ...body.body import Motion
from ...core import quat

_LOWEST = 0.5  # of the height that each bone's end has in the stance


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

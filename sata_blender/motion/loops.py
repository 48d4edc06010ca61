"""Loops: run on past their ends for the work, and closed again afterwards."""

from dataclasses import replace

import numpy as np

from . import quat
from .arrays import LEVEL, UP
from .body import Motion


def repeat(loop: Motion, before: int, after: int) -> Motion:
    """The loop, whose last frame repeats its first, with more frames of it on either side."""
    cycles, frames = np.divmod(np.arange(-before, len(loop) + after), len(loop) - 1)
    return loop.frames(frames).shifted(cycles[:, None] * (loop.hub[-1] - loop.hub[0]) * LEVEL)


def close(motion: Motion, travel: np.ndarray) -> Motion:
    """Spread what is left between the last pose and the first over the whole clip."""
    share = np.linspace(0, 1, len(motion))[:, None]
    miss = quat.mul(motion.turns[0], quat.inverse(motion.turns[-1]))
    turns = quat.mul(quat.scale(miss, share), motion.turns)
    gap = motion.hub[0] + travel * (1 - UP) - motion.hub[-1]
    return replace(motion, turns=turns, hub=motion.hub + share * gap)

"""Loops: run on past their ends for the work, and closed again afterwards."""

from dataclasses import replace

import numpy as np

from . import quat
from .arrays import LEVEL, Floats, length
from .body import Motion


def cycle_length(motion: Motion) -> int:
    """The frames in one cycle if the clip is a loop, and else 0.

    Most loops repeat their first frame at the end. Some stop one frame short of that.
    """
    if len(motion) < 5:
        return 0
    shapes = motion.ends - (motion.hub * LEVEL)[:, None]
    step = float(np.median(length(np.diff(shapes, axis=0)).max(axis=1)))
    repeats = float(length(shapes[-1] - shapes[0]).max())
    if repeats < max(0.001, min(0.3 * step, 0.02)):
        return len(motion) - 1
    leads_in = length(shapes[-2] - 3 * shapes[-1] + 3 * shapes[0] - shapes[1]).max()
    return len(motion) if leads_in < 0.4 * step and repeats < 2 * step else 0


def repeat(loop: Motion, cycle: int, first: int, stop: int) -> Motion:
    """Frames `first` to `stop` of the loop, which may lie before and after its own."""
    if cycle < len(loop):
        travel = loop.hub[cycle] - loop.hub[0]
    else:
        travel = (loop.hub[-1] - loop.hub[0]) + (loop.hub[1] - loop.hub[0] + loop.hub[-1] - loop.hub[-2]) / 2
    cycles, frames = np.divmod(np.arange(first, stop), cycle)
    return loop.frames(frames).shifted(cycles[:, None] * travel * LEVEL)


def close(motion: Motion, first: int, cycle: int, travel: Floats) -> Motion:
    """Make the cycle that starts at `first` end as it began, and repeat it over all the frames."""
    loop = motion.frames(slice(first, first + cycle + 1))
    share = np.linspace(0, 1, cycle + 1)[:, None]
    miss = quat.mul(loop.turns[0], quat.inverse(loop.turns[-1]))
    turns = quat.mul(quat.scale(miss, share), loop.turns)
    hub = loop.hub + share * (loop.hub[0] + travel - loop.hub[-1])
    return repeat(replace(loop, turns=turns, hub=hub), cycle, -first, len(motion) - first)

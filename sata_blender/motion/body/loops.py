"""Loops: run on past their ends for the work, and closed again afterwards."""

from dataclasses import replace

import numpy as np

from ..core import quat
from ..core.arrays import LEVEL, Floats, Ints, length, ramp, unit
from .body import Motion

_MARGIN_SECONDS = 1.0
_SHORTEST = 5  # in frames
_SAME_POSE, _WIDEST_SEAM = 0.0005, 0.01  # in body sizes
_SEAM_SHARE = 0.6  # of a usual frame's movement
_ROUGH_SEAM, _OF_ITS_RANGE = 2.0, 0.6  # the first in those too
_TURNS_BACK = -0.3  # the cosine between the movements on either side of it
_LEFT_TURNED = 0.1  # in radians
_LEAST_GAIN = 0.05  # in cycles


def cycle_length(motion: Motion) -> int:
    """The frames in one cycle if the clip is a loop, and else 0.

    Most loops repeat their first frame at the end. Some stop one frame short of that.
    """
    if len(motion) < _SHORTEST:
        return 0
    shapes = motion.ends_in_place
    step = float(np.median(length(np.diff(shapes, axis=0)).mean(axis=1)))
    repeats = float(length(shapes[-1] - shapes[0]).mean())
    onward = (shapes[-1] - shapes[-2] + shapes[1] - shapes[0]) / 2
    leads_in = float(length(shapes[-1] + onward - shapes[0]).mean())
    fastest = quat.speed(motion.rotations[:3]).max(axis=0) + quat.speed(motion.rotations[-3:]).max(
        axis=0
    )
    is_left_turned = (
        quat.angle(quat.relative(motion.rotations[0], motion.rotations[-1]))
        > fastest + _LEFT_TURNED
    )
    allowed = np.clip(_SEAM_SHARE * step, _SAME_POSE, _WIDEST_SEAM)
    if is_left_turned.any() or min(repeats, leads_in) > allowed:
        return 0
    return len(motion) - (repeats <= max(leads_in, _SAME_POSE))


def rough_cycle_length(motion: Motion) -> int:
    """As `cycle_length`, but a seam may hitch as many a game's does, if the movement runs on."""
    if (cycle := cycle_length(motion)) or len(motion) < _SHORTEST:
        return cycle
    shapes = motion.ends_in_place
    steps, away = np.diff(shapes, axis=0), length(shapes - shapes[0]).mean(axis=1)
    step = float(np.median(length(steps).mean(axis=1)))
    runs_on = unit(steps[0].ravel()) @ unit(steps[-1].ravel()) > _TURNS_BACK or away[-1] < step / 2
    is_near = away[-1] < min(_ROUGH_SEAM * step, _OF_ITS_RANGE * away.max())
    return (len(motion) - bool(away[-1] < step / 2)) * bool(runs_on and is_near)


def margin_frames(fps: float) -> int:
    """How much of itself a loop is given on either side."""
    return round(_MARGIN_SECONDS * fps)


def same_frames(fps: float, cycle: int, further: int = 0) -> Ints:
    """For each frame of a loop with margins, and so many `further` out, its like between them."""
    margin = margin_frames(fps)
    return margin + np.arange(-margin - further, cycle + margin + further + 1) % cycle


def in_whole_cycles(phase: Floats, cycle: int) -> Floats:
    """A rising phase [F], sped up or slowed so that it gains a whole number in each loop."""
    gained = float(np.median(phase[cycle:] - phase[:-cycle])) if cycle else 0.0
    return phase * (max(round(gained), 1) / gained if gained > _LEAST_GAIN else not cycle)


def repeat(loop: Motion, cycle: int, first: int, stop: int) -> Motion:
    """Frames `first` to `stop` of the loop, which may lie before and after its own."""
    if cycle < len(loop):
        travel = loop.root_position[cycle] - loop.root_position[0]
    else:
        travel = (loop.root_position[-1] - loop.root_position[0]) + (
            loop.root_position[1]
            - loop.root_position[0]
            + loop.root_position[-1]
            - loop.root_position[-2]
        ) / 2
    cycles, frames = np.divmod(np.arange(first, stop), cycle)
    return loop.frames(frames).shifted(cycles[:, None] * travel * LEVEL)


def close(motion: Motion, first: int, cycle: int, travel: Floats) -> Motion:
    """Make the cycle that starts at `first` end as it began, and repeat it over all the frames.

    Across the seam it fades into the next lap. What holds alike in both, such as a foot on the
    same footprint or a joint's limit, then still holds.
    """
    frames, reach = np.arange(cycle + 1), min(cycle, first) // 2
    laps = np.where(frames < cycle / 2, 1, -1)
    shares = ramp(np.minimum(frames, cycle - frames), reach, -reach)
    own, other = (motion.frames(first + frames + cycle * each) for each in (0, laps * (shares > 0)))
    misses = other.root_position - np.outer(laps, travel) - own.root_position
    loop = replace(own, rotations=quat.blend(own.rotations, other.rotations, shares[:, None]))
    return repeat(loop.shifted(shares[:, None] * misses), cycle, -first, len(motion) - first)

"""Where each foot is to be: still on the floor while it is planted, and on its way in between."""

from dataclasses import dataclass

import numpy as np

from ...body.body import Limb, Motion
from ...core import quat
from ...core.arrays import (
    LEVEL,
    UP,
    Floats,
    bridge,
    dot,
    envelope,
    length,
    ramp,
    runs,
    smooth,
    unit,
)
from ...gait.contacts import pivot_shares, pivot_steps
from ..footsteps import Steps

_MOST_SHIFT = 0.06  # in leg lengths
_LIFTED_FIRMNESS = {True: 0.15, False: 0.5}  # for an exact leg, and for the network's
_LETS_GO_SECONDS = 0.03


@dataclass(frozen=True, eq=False)
class FootPath:
    bone: int  # the foot or, without one, the leg's last
    pivots: Floats  # [F, 3] the point that it stands on, from its start in the stance
    places: Floats  # [F, 3] of that point
    rotations: Floats  # [F, bones, 4] of the foot and its toes
    firmness: Floats  # [F] 1 while it is planted


def foot_paths(motion: Motion, steps: list[Steps], soles: list[Floats]) -> list[FootPath]:
    """`soles` are the height [F] of each foot's lowest skin."""
    return [_path(motion, *each) for each in zip(motion.body.legs, steps, soles, strict=True)]


def sway_with_feet(motion: Motion, steps: list[Steps]) -> Motion:
    """Let the hips take up what the planted feet would slide, without changing the path."""
    legs = motion.body.legs
    slides = [
        (pivot_steps(motion, leg) - s.slip) * _stays(s) for leg, s in zip(legs, steps, strict=True)
    ]
    drift = np.cumsum(
        np.sum(slides, axis=0) / np.maximum(np.sum([_stays(s) for s in steps], axis=0), 1), axis=0
    )
    return motion.shifted(smooth(drift, 0.4 * motion.fps) - smooth(drift, 0.04 * motion.fps))


def _stays(plan: Steps) -> Floats:
    """[F, 1]: 1 where the foot is down and was so in the frame before."""
    return (plan.planted & np.roll(plan.planted, 1))[:, None].astype(float)


def _path(motion: Motion, limb: Limb, plan: Steps, sole: Floats) -> FootPath:
    slides = (pivot_steps(motion, limb) - plan.slip) * _stays(plan)
    ankle, offsets = motion.ends[:, limb.segments[-1]], np.outer(plan.level - sole, UP)
    to_hip, span = motion.starts[:, limb.segments[0]] - ankle, _longest_span(motion, limb)
    for start, stop in runs(plan.planted):
        run = slice(start, stop)
        drift = np.cumsum(slides[run], axis=0)
        offsets[run] += drift.mean(axis=0) - drift
        if not plan.is_exact:
            offsets[run] += _under_body(motion, limb, run)
            offsets[run] += _into_reach(
                to_hip[run] - offsets[run], span[run], _MOST_SHIFT * motion.body.leg_length
            )
    offsets = bridge(offsets, plan.planted, motion.fps, coast=True)
    offsets[:, 2] = np.maximum(offsets[:, 2], plan.level - sole)
    shares = pivot_shares(motion.sole_clearance(limb) / motion.body.leg_length)
    pivot = np.einsum("fp,fpi->fi", shares, motion.ends[:, limb.sole])
    bone = (limb.foot or limb.sole)[0]
    rotations = motion.rotations[:, bone]
    near = envelope(plan.planted.astype(float), _LETS_GO_SECONDS * motion.fps / 2)
    lifted = _LIFTED_FIRMNESS[plan.is_exact] * envelope(
        plan.planted.astype(float), 0.15 * motion.fps
    )
    firmness = np.where(plan.planted, 1.0, np.maximum(0.75 * near, lifted))
    return FootPath(
        bone,
        quat.rotate(quat.inverse(rotations), pivot - motion.starts[:, bone]),
        pivot + offsets,
        motion.rotations[:, limb.foot],
        firmness,
    )


def _under_body(motion: Motion, limb: Limb, run: slice) -> Floats:
    """[3] a shift that centres a step on where the foot stands, whatever the source's habit."""
    body, tip = motion.body, limb.sole[-1]
    way = (motion.root_position[run][-1] - motion.root_position[run][0]) * LEVEL
    rotation = motion.rotations[run, limb.carrier]
    home = motion.root_position[run] + quat.rotate(
        rotation, (body.ends[tip] - body.root_position) * LEVEL
    )
    is_whole = run.start > 0 and run.stop < len(motion)
    miss = dot((home - motion.ends[run, tip]).mean(axis=0), unit(way))
    return unit(way) * miss * 0.7 * is_whole * ramp(length(way) / body.leg_length, 0.2, 0.4)


def _into_reach(to_hip: Floats, span: Floats, most: float) -> Floats:
    """[3] a shift of the footprint that leaves the leg less short at both ends of the step."""
    shift = np.zeros(3)
    for _ in range(5):
        gap = to_hip - shift
        excess = np.maximum(length(gap) - span, 0)
        if excess.any():
            pull = excess @ unit(gap * LEVEL) / excess.sum()
            shift += pull * min(excess.max(), most)
    return shift


def _longest_span(motion: Motion, limb: Limb) -> Floats:
    """[F] how far the leg may stretch: most of the way to straight, but never locked."""
    now = length(motion.ends[:, limb.segments[-1]] - motion.starts[:, limb.segments[0]])
    return np.maximum(now, now + 0.75 * (0.998 * motion.body.lengths[limb.segments].sum() - now))

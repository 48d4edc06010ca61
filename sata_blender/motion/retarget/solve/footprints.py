"""Where each foot is to be: still on the floor while it is planted, and on its way in between."""

from dataclasses import dataclass

import numpy as np

from ...body import loops
from ...body.body import Limb, Motion
from ...core import quat
from ...core.arrays import (
    LEVEL,
    TINY,
    UP,
    Bools,
    Floats,
    Ints,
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

_MOST_SHIFT, _A_STRIDE = 0.06, (0.2, 0.4)  # in leg lengths
_MOST_SWAY = 0.05  # in leg lengths; beyond it a walk lurches, so the legs give instead
_SWAY_SECONDS = 0.4, 0.04  # the hips follow what lies between
_CENTRING = 0.7  # of the way
_LIFTED_FIRMNESS = {True: 0.15, False: 0.5}  # for an exact leg, and for the network's
_LETS_GO_SECONDS = 0.05


@dataclass(frozen=True, eq=False)
class FootPath:
    bone: int  # the foot or, without one, the leg's last
    pivots: Floats  # [F, 3] the point that it stands on, from its start in the stance
    places: Floats  # [F, 3] of that point
    rotations: Floats  # [F, bones, 4] of the foot and its toes
    firmness: Floats  # [F] 1 while it is planted

    def frames(self, which: slice) -> "FootPath":
        arrays = self.pivots, self.places, self.rotations, self.firmness
        return FootPath(self.bone, *(each[which] for each in arrays))


@dataclass(frozen=True, eq=False)
class _Stands:
    """The S stretches in which a foot is planted, of N frames in all."""

    frames: Ints  # [N]
    firsts: Ints  # [S] among those
    counts: Ints  # [S]

    @classmethod
    def of(cls, planted: Bools) -> "_Stands":
        counts = np.diff(runs(planted))[:, 0]
        return cls(np.flatnonzero(planted), np.cumsum(counts) - counts, counts)

    def mean(self, values: Floats) -> Floats:
        """From [N, n] to [S, n]."""
        return np.add.reduceat(values, self.firsts) / self.counts[:, None]

    def spread(self, values: Floats) -> Floats:
        """From [S, n] to [N, n]."""
        return values.repeat(self.counts, axis=0)


def foot_paths(motion: Motion, steps: list[Steps], soles: list[Floats]) -> list[FootPath]:
    """`soles` are the height [F] of each foot's lowest skin."""
    return [_path(motion, *each) for each in zip(motion.body.legs, steps, soles, strict=True)]


def looped_foot_paths(
    motion: Motion, steps: list[Steps], soles: list[Floats], cycle: int
) -> list[FootPath]:
    """For a loop with margins. A stand that those cut short would get another footprint."""
    margin, same = loops.margin_frames(motion.fps), loops.same_frames(motion.fps, cycle, cycle)
    own = motion.frames(slice(margin, None))
    longer = loops.repeat(own, cycle, -margin - cycle, 2 * cycle + margin + 1)
    paths = foot_paths(longer, [plan.frames(same) for plan in steps], [x[same] for x in soles])
    return [path.frames(slice(cycle, -cycle)) for path in paths]


def sway_with_feet(motion: Motion, steps: list[Steps]) -> Motion:
    """Let the hips take up what the planted feet would slide, without changing the path."""
    legs = motion.body.legs
    slides = [
        (pivot_steps(motion, leg) - s.slip) * _stays(s) for leg, s in zip(legs, steps, strict=True)
    ]
    drift = np.cumsum(
        np.sum(slides, axis=0) / np.maximum(np.sum([_stays(s) for s in steps], axis=0), 1), axis=0
    )
    slow, quick = (smooth(drift, seconds * motion.fps) for seconds in _SWAY_SECONDS)
    most = _MOST_SWAY * motion.body.leg_length
    return motion.shifted((slow - quick) / np.hypot(1, length(slow - quick) / most)[:, None])


def _stays(plan: Steps) -> Floats:
    """[F, 1]: 1 where the foot is down and was so in the frame before."""
    return (plan.planted & np.roll(plan.planted, 1))[:, None].astype(float)


def _path(motion: Motion, limb: Limb, plan: Steps, sole: Floats) -> FootPath:
    slides = (pivot_steps(motion, limb) - plan.slip) * _stays(plan)
    ankle, offsets = motion.ends[:, limb.segments[-1]], np.outer(plan.level - sole, UP)
    to_hip, span = motion.starts[:, limb.segments[0]] - ankle, _longest_span(motion, limb)
    if plan.planted.any():
        stands = _Stands.of(plan.planted)
        down, drift = stands.frames, np.cumsum(slides, axis=0)[stands.frames]
        offsets[down] += stands.spread(stands.mean(drift)) - drift
        if not plan.is_exact:
            offsets[down] += stands.spread(_under_body(motion, limb, stands))
            most = _MOST_SHIFT * motion.body.leg_length
            shifts = _into_reach((to_hip - offsets)[down], span[down], stands, most)
            offsets[down] += stands.spread(shifts)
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


def _under_body(motion: Motion, limb: Limb, stands: _Stands) -> Floats:
    """[S, 3] shifts that centre the steps on where the foot stands, whatever the source's habit."""
    body, tip, down = motion.body, limb.sole[-1], stands.frames
    first, last = down[stands.firsts], down[stands.firsts + stands.counts - 1]
    way = (motion.root_position[last] - motion.root_position[first]) * LEVEL
    home = motion.root_position[down] + quat.rotate(
        motion.rotations[down, limb.carrier], (body.ends[tip] - body.root_position) * LEVEL
    )
    is_whole = (first > 0) & (last < len(motion) - 1)
    miss = dot(stands.mean(home - motion.ends[down, tip]), unit(way))
    shares = _CENTRING * is_whole * ramp(length(way) / body.leg_length, *_A_STRIDE)
    return unit(way) * (miss * shares)[:, None]


def _into_reach(to_hip: Floats, span: Floats, stands: _Stands, most: float) -> Floats:
    """[S, 3] shifts of the footprints that leave the leg less short at both ends of a step."""
    shifts = np.zeros((len(stands.counts), 3))
    for _ in range(5):
        gap = to_hip - stands.spread(shifts)
        excess = np.maximum(length(gap) - span, 0)[:, None]
        pulls = stands.mean(excess * unit(gap * LEVEL)) / np.maximum(stands.mean(excess), TINY)
        shifts += pulls * np.minimum(np.maximum.reduceat(excess, stands.firsts), most)
    return shifts


def _longest_span(motion: Motion, limb: Limb) -> Floats:
    """[F] how far the leg may stretch: most of the way to straight, but never locked."""
    now = length(motion.ends[:, limb.segments[-1]] - motion.starts[:, limb.segments[0]])
    return np.maximum(now, now + 0.75 * (0.998 * motion.body.lengths[limb.segments].sum() - now))

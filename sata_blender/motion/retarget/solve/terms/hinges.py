"""Knees and elbows fold one way, and not past the point where they are shut."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ....body.body import Body, Limb, Motion
from ....body.ik import SHUT, TIGHTEST_BEND, signed_bends
from ....core import quat
from ....core.arrays import Bools, Floats, Ints, cross, dot, ramp, runs, smooth, unit
from ..rows import Rows

# In radians.
TOLERANCE, LEAST_BEND = np.radians([0.2, 4])
_STANDS_BENT = 0.3  # past the knee, a straighter joint may fold either way, as a fetlock does
_ROLLED_OVER = 0.6, 0.3  # an exact limb that is bent so far back is one that its own rig rolls
_STRAIGHTENS = 0.75  # of the way from its bend to straight, since a locked knee pops
_SHOWS_ITS_PLANE = {True: 0.25, False: 0.8}  # the sine of a bend, if exact or the network's
_KEPT = 0.7  # of a very slight bend
_PLANE_SECONDS = 0.08


@dataclass(frozen=True, eq=False)
class Hinges:
    """For K joints, each given by the bone after it."""

    bones: Ints  # [K]
    axes: Floats  # [F, K, 3] as the bone before sees them
    bends: Floats  # [F, K] in the reference
    least: Floats  # [F, K]
    most: Floats  # [F, K]

    @classmethod
    def of(cls, reference: Motion, exact: Bools) -> "Hinges":
        body = reference.body
        limbs = [x for x in body.limbs if x.role.chain in ("arm", "leg") and x.segments[1:]]
        bones = np.array([bone for limb in limbs for bone in limb.segments[1:]], int)
        axes = [_axes(reference, limb, is_exact=bool(exact[limb.segments[0]])) for limb in limbs]
        stacked = np.hstack([np.zeros((len(reference), 0, 3)), *axes])
        bends = _past_shut(_bends(reference, bones, stacked)[0])
        backward = bends * (1 - ramp(-bends, *_ROLLED_OVER) * body.upright)
        forward = np.maximum((1 - _STRAIGHTENS) * bends, _KEPT * np.minimum(bends, LEAST_BEND))
        is_limited = np.isin(bones, [bone for limb in limbs for bone in folds_one_way(body, limb)])
        least = np.where(is_limited, np.where(bends < 0, backward, forward), -np.inf)
        return cls(bones, stacked, bends, least, np.maximum(bends, TIGHTEST_BEND))

    def in_world(self, motion: Motion) -> dict[int, Floats]:
        """Each joint's axis [F, 3]."""
        axes = quat.rotate(motion.rotations[:, motion.body.parents[self.bones]], self.axes)
        return dict(zip(self.bones.tolist(), axes.swapaxes(0, 1), strict=True))

    def rows(self, pose: Motion, frames: Ints) -> Iterator[Rows]:
        bends, axes = _bends(pose, self.bones, self.axes[frames])
        bends += 2 * np.pi * np.round((self.bends[frames] - bends) / (2 * np.pi))
        for sign, excess in ((-1, self.least[frames] - bends), (1, bends - self.most[frames])):
            rows, joints = np.nonzero(excess > 0)
            where = rows, self.bones[joints], pose.body.parents[self.bones[joints]]
            found = Rows.of_turns(where, sign * axes[rows, joints], excess[rows, joints])
            yield found.at_most(TOLERANCE)


def folds_one_way(body: Body, limb: Limb) -> list[int]:
    """The bones after such joints."""
    if limb.role.chain not in ("arm", "leg") or not limb.segments[1:]:
        return []
    standing = signed_bends(body, limb, quat.identity(1, len(body)))[0][0]
    return [b for i, b in enumerate(limb.segments[1:]) if not i or abs(standing[i]) >= _STANDS_BENT]


def _axes(motion: Motion, limb: Limb, *, is_exact: bool) -> Floats:
    """[F, segments - 1, 3]: a joint folds in the plane in which it bends, or about its hinge."""
    body, rotations = motion.body, motion.rotations[:, limb.segments]
    directions, hinges = unit(body.vectors[limb.segments]), body.hinges(limb)
    onward = quat.rotate(quat.relative(rotations[:, :-1], rotations[:, 1:]), directions[1:])
    bent = cross(directions[:-1], onward) / _SHOWS_ITS_PLANE[is_exact]
    axes = unit(hinges + bent * dot(bent, hinges)[..., None])
    return unit(smooth(axes, _PLANE_SECONDS * motion.fps))


def _bends(motion: Motion, bones: Ints, axes: Floats) -> tuple[Floats, Floats]:
    """[F, K], negative when backward, and the axes in the world."""
    before = motion.body.parents[bones]
    axes = quat.rotate(motion.rotations[:, before], axes)
    upper, lower = (unit(motion.ends[:, each] - motion.starts[:, each]) for each in (before, bones))
    angles = np.arctan2(
        dot(cross(upper, lower), axes), dot(upper, lower) - dot(upper, axes) * dot(lower, axes)
    )
    return angles, axes


def _past_shut(angles: Floats) -> Floats:
    """[F, K]. A joint that is nearly shut got there forward, unless it came and went backward."""
    bends = angles.copy()
    for own in bends.T:
        for start, stop in runs(np.abs(own) > SHUT):
            beside = np.r_[own[:start][-1:], own[stop:][:1]]
            is_backward = len(beside) > 0 and beside.max() < 0
            own[start:stop] = own[start:stop] % (2 * np.pi) - 2 * np.pi * is_backward
    return bends

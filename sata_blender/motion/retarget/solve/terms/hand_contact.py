"""Hands that meet, or hold one prop, still do, whatever the shoulders' width."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ....body.body import Limb, Motion
from ....body.matching import counterpart
from ....core import quat
from ....core.arrays import FORWARD, Bools, Floats, Ints, dot, envelope, length, ramp, smooth
from ..rows import Rows

# In arm lengths.
TOLERANCE, _CAP = 0.01, 0.1
_TOUCHING, _APART = 0.2, 0.38
_LONGEST_GRIP, _GRIP_WANDER = 1.0, 0.025
_HANGING = 0.8, 0.92  # the wrist under the shoulder
_ANGLE_TOLERANCE = np.radians(2)  # or the wrists would take up the gap, and aim a prop elsewhere


@dataclass(frozen=True, eq=False)
class HandContact:
    arms: list[Limb]
    gaps: Floats  # [F, 3] from the second palm to the first
    rotations: Floats  # [F, 2, 4] of the hands, as the chest sees them
    closeness: Floats  # [F] from 0 to 1

    @classmethod
    def of(cls, source: Motion, reference: Motion, exact: Bools) -> "HandContact | None":
        body = reference.body
        arms = [limb for limb in body.limbs if limb.role.chain == "arm" and not limb.bears_weight]
        arms = [arm for arm in arms if exact[arm.segments[0]] and len(arm.segments) > 1]
        arms = [arm for arm in arms if arm.sign * body.starts[arm.segments[0], 0] > 0]
        theirs = [other for arm in arms if (other := counterpart(source.body, arm))]
        if len(arms) != 2 or len(theirs) != 2 or arms[0].sign == arms[1].sign:
            return None
        their_gap = _gap(source, theirs) / _span(source, theirs)
        closeness = np.maximum(ramp(length(their_gap), _APART, _TOUCHING), _grips(source, theirs))
        closeness, gap = smooth(closeness, 0.02 * source.fps).clip(0, 1), _gap(reference, arms)
        gap = gap + (their_gap * _span(reference, arms) - gap) * closeness[:, None]
        return cls(arms, gap, _hands(reference, arms), closeness)

    def rows(self, pose: Motion, frames: Ints) -> Iterator[Rows]:
        if not len(rows := np.flatnonzero(self.closeness[frames] > 0.01)):
            return
        own, span, chest = frames[rows], _span(pose, self.arms), self.arms[1].carrier
        first, second = (np.full(len(rows), arm.sole[:2][-1]) for arm in self.arms)
        misses, closeness = _gap(pose, self.arms)[rows] - self.gaps[own], self.closeness[own]
        weights = (
            closeness / (TOLERANCE * span) / np.sqrt(np.maximum(length(misses) / (_CAP * span), 1))
        )
        found = Rows.of_vectors((rows, first, second), misses, _palm(pose, self.arms[0])[rows])
        yield found.weighted(weights.repeat(3))
        for index, hands in enumerate((first, second) if self.arms[1].foot else ()):
            wanted = quat.mul(pose.rotations[rows, chest], self.rotations[own, index])
            turns = quat.to_vector(quat.mul(pose.rotations[rows, hands], quat.inverse(wanted)))
            found = Rows.of_vectors((rows, hands, np.full(len(rows), chest)), turns)
            yield found.weighted(closeness.repeat(3) / _ANGLE_TOLERANCE)


def hangs(motion: Motion, arm: Limb) -> Floats:
    """[F] from 0 to 1. Its own weight puts such a hand where it is, and no purpose."""
    drop = motion.starts[:, arm.segments[0], 2] - motion.ends[:, arm.segments[-1], 2]
    return ramp(drop / _span(motion, [arm]), *_HANGING)


def _hands(motion: Motion, arms: list[Limb]) -> Floats:
    hands = [arm.sole[:2][-1] for arm in arms]
    return quat.relative(motion.rotations[:, [arms[1].carrier]], motion.rotations[:, hands])


def _grips(motion: Motion, arms: list[Limb]) -> Floats:
    """[F] 1 where both hands are before the body, and one keeps its place as seen by the other."""
    span, chest = _span(motion, arms), motion.body.chest
    gap = _gap(motion, arms) / span
    seen = quat.rotate(quat.inverse(motion.rotations[:, arms[1].bones[-1]]), gap)
    wander = envelope(length(seen - smooth(seen, 0.3 * motion.fps)), 0.1 * motion.fps)
    ahead = quat.rotate(motion.rotations[:, chest], FORWARD)
    reaches = [dot(_palm(motion, arm) - motion.starts[:, arm.segments[0]], ahead) for arm in arms]
    holds = ramp(wander, 2 * _GRIP_WANDER, _GRIP_WANDER) * ramp(
        np.min(reaches, 0) / span, 0.1, 0.25
    )
    holds *= 1 - np.max([hangs(motion, arm) for arm in arms], axis=0)
    return smooth(holds * ramp(length(gap), 1.2 * _LONGEST_GRIP, _LONGEST_GRIP), 0.08 * motion.fps)


def _palm(motion: Motion, arm: Limb) -> Floats:
    return motion.ends[:, arm.sole[:2]].mean(axis=1)


def _gap(motion: Motion, arms: list[Limb]) -> Floats:
    """[F, 3] from the second palm to the first."""
    return _palm(motion, arms[0]) - _palm(motion, arms[1])


def _span(motion: Motion, arms: list[Limb]) -> float:
    return float(motion.body.lengths[arms[0].segments].sum())

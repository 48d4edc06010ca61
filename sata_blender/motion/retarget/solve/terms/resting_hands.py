"""A hand that rests on the source's trunk, head or leg rests on the target's."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ....body.body import Body, Limb, Motion
from ....body.matching import counterpart
from ....core import quat
from ....core.arrays import Bools, Floats, Ints, envelope, length, opening, ramp, smooth, velocity
from ..probes import Overlaps, Probes
from ..rows import Rows
from .hand_contact import hangs

# In body sizes.
TOLERANCE, _CAP = 0.006, 0.01
_TOUCHING, _APART, _FURTHEST = 0.008, 0.02, 0.12
_RESTING, _PASSING = 0.05, 0.15  # in a second
_SECONDS, _SHORTEST = 0.1, 0.3  # in seconds


@dataclass(frozen=True, eq=False)
class _Touch:
    pairs: Bools  # [Q] of the hand's spheres with the part's volumes
    weights: Floats  # [F]


@dataclass(frozen=True, eq=False)
class RestingHands:
    probes: Probes
    touches: list[_Touch]

    @classmethod
    def of(cls, source: Motion, theirs: Probes, ours: Probes, exact: Bools) -> "RestingHands":
        body, touches = ours.skin.body, []
        arms = [
            (arm, other)
            for arm in body.limbs
            if arm.foot and exact[arm.segments[0]] and not arm.bears_weight
            if (other := counterpart(source.body, arm)) and other.foot
        ]
        hands = np.isin(theirs.bones[theirs.pairs[:, 0]], [other.foot[0] for _, other in arms])
        if not hands.any():
            return cls(ours, [])
        found = (theirs := theirs.only(hands)).overlaps(source, _APART)
        for arm, other in arms:
            for part, their_part in _parts(body, source.body):
                own = found.only(_pairs(theirs, other, their_part)[found.pairs])
                weights = _resting(source, own, theirs, 1 - hangs(source, other))
                if weights.any() and (pairs := _pairs(ours, arm, part)).any():
                    touches.append(_Touch(pairs, weights))
        return cls(ours, touches)

    def rows(self, pose: Motion, frames: Ints) -> Iterator[Rows]:
        touches = [touch for touch in self.touches if touch.weights[frames].any()]
        if not touches:
            return
        probes = self.probes.only(wanted := np.any([touch.pairs for touch in touches], axis=0))
        found = probes.overlaps(pose, _FURTHEST)
        for touch in touches:
            own = _nearest(found.only(touch.pairs[wanted][found.pairs]))
            weights = touch.weights[frames[own.frames]] * ramp(
                -own.depths, _FURTHEST, _FURTHEST / 2
            )
            own, weights = own.only(weights > 0.01), weights[weights > 0.01]
            rows = Rows.of_points(
                probes.where(own), own.points, own.normals, -own.depths - _TOUCHING
            )
            yield rows.at_most(TOLERANCE, _CAP).weighted(weights)


def _parts(body: Body, source: Body) -> Iterator[tuple[list[int], list[int]]]:
    for chain in ("spine", "head"):
        yield body.chain(chain), source.chain(chain)
    for leg in body.legs:
        if other := counterpart(source, leg):
            yield leg.segments, other.segments


def _pairs(probes: Probes, arm: Limb, part: list[int]) -> Bools:
    return (probes.bones[probes.pairs[:, 0]] == arm.foot[0]) & np.isin(probes.volume_bones, part)


def _nearest(found: Overlaps) -> Overlaps:
    """One for each frame."""
    order = np.argsort(-found.depths, kind="stable")
    return found.only(order[np.unique(found.frames[order], return_index=True)[1]])


def _resting(source: Motion, found: Overlaps, probes: Probes, is_meant: Floats) -> Floats:
    """[F] from 0 to 1: the hand touches, and does not merely brush past."""
    weights, found = np.zeros(len(source)), _nearest(found)
    frames, hands = probes.where(found)[:2]
    parts = probes.volume_bones[found.pairs]
    for hand, part in set(zip(hands.tolist(), parts.tolist(), strict=True)):
        seen = quat.rotate(
            quat.inverse(source.rotations[:, part]), source.ends[:, hand] - source.starts[:, part]
        )
        speeds = envelope(length(velocity(seen)) * source.fps, _SECONDS * source.fps)
        own = parts == part
        weights[frames[own]] = ramp(speeds[frames[own]], _PASSING, _RESTING)
    weights[frames] *= ramp(-found.depths, _APART, _TOUCHING)
    lasting = opening(weights * is_meant, _SHORTEST * source.fps)
    return smooth(lasting, _SECONDS * source.fps).clip(0, 1)

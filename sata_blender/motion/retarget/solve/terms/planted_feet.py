"""A planted foot keeps its place and its angle, and a lifted one makes for its next footprint."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ....body.body import Body, Limb, Motion
from ....core import quat
from ....core.arrays import LEVEL, UP, Floats, Ints, cross, dot, length, unit
from ..footprints import FootPath
from ..rows import WORLD, Rows
from .near_pose import toe_axis

TOLERANCE, _LIFTED_TOLERANCE = 0.00012, 0.05  # in leg lengths
_KNEELESS_TOLERANCE, _KNEELESS_CAP = 0.005, 0.002  # the same; beyond the cap it pulls no harder
_ANGLE_TOLERANCE = np.radians(0.3)
_LIFTED = 0.01  # the firmness of a foot that is free


@dataclass(frozen=True, eq=False)
class PlantedFeet:
    """For L legs, whose feet and toes are K bones. The arrays are those of their `FootPath`s."""

    bones: Ints  # [L]
    pivots: Floats  # [F, L, 3]
    places: Floats  # [F, L, 3]
    firmness: Floats  # [F, L]
    feet: Ints  # [K, 2] each bone and its leg
    rotations: Floats  # [F, K, 4]
    toe_axes: Floats  # [K, 3], and zero for a foot itself

    @classmethod
    def of(cls, body: Body, paths: list[FootPath]) -> "PlantedFeet":
        feet = [(bone, index) for index, leg in enumerate(body.legs) for bone in leg.foot]
        axes = [toe_axis(body, bone) * (bone != body.legs[leg].foot[0]) for bone, leg in feet]
        return cls(
            np.array([path.bone for path in paths]),
            np.stack([path.pivots for path in paths], axis=1),
            np.stack([path.places for path in paths], axis=1),
            np.stack([path.firmness for path in paths], axis=1),
            np.array(feet, int).reshape(-1, 2),
            np.hstack([path.rotations for path in paths]),
            np.reshape(axes, (-1, 3)),
        )

    def rows(self, pose: Motion, frames: Ints) -> Iterator[Rows]:
        yield from self._places(pose, frames)
        yield from self._angles(pose, frames)

    def _places(self, pose: Motion, frames: Ints) -> Iterator[Rows]:
        body, (rows, legs) = pose.body, np.nonzero(self.firmness[frames] > _LIFTED)
        own, bones = (frames[rows], legs), self.bones[legs]
        where, firmness = np.array([rows, bones, np.full(len(rows), WORLD)]), self.firmness[own]
        turned = quat.rotate(pose.rotations[rows, bones], self.pivots[own])
        points = pose.starts[rows, bones] + turned
        weights = _between(1 / _LIFTED_TOLERANCE, 1 / TOLERANCE, firmness) / body.leg_length
        errors, has_knee = points - self.places[own], np.ones(len(rows), bool)
        for index, leg in enumerate(body.legs):
            if len(leg.segments) == 1:
                has_knee[its := legs == index] = False
                axes = _kneeless_axes(body, leg, pose.rotations[rows[its], leg.carrier])
                misses = dot(errors[its], axes)
                beyond = np.maximum(np.abs(misses[2]) / (_KNEELESS_CAP * body.leg_length), 1)
                tolerance = _KNEELESS_TOLERANCE * body.leg_length * np.sqrt(beyond)
                firm, loose = weights[its], np.minimum(weights[its], firmness[its] / tolerance)
                for axis, miss, weight in zip(axes, misses, (firm, firm, loose), strict=True):
                    found = Rows.of_points(tuple(where[:, its]), points[its], axis, miss)
                    yield found.weighted(weight)
        found = Rows.of_vectors(tuple(where[:, has_knee]), errors[has_knee], points[has_knee])
        yield found.weighted(weights[has_knee].repeat(3))

    def _angles(self, pose: Motion, frames: Ints) -> Iterator[Rows]:
        """A toe only keeps its bend, and only while it is planted."""
        firmness, is_toe = self.firmness[frames][:, self.feet[:, 1]], length(self.toe_axes) > 0
        rows, feet = np.nonzero(np.where(is_toe, firmness == 1, firmness > _LIFTED))
        bones, toes = self.feet[feet, 0], is_toe[feet]
        where, now = np.array([rows, bones, np.full(len(rows), WORLD)]), pose.rotations[rows, bones]
        turns = quat.to_vector(quat.mul(now, quat.inverse(self.rotations[frames[rows], feet])))
        weights = firmness[rows, feet] ** 2 / _ANGLE_TOLERANCE
        found = Rows.of_vectors(tuple(where[:, ~toes]), turns[~toes])
        yield found.weighted(weights[~toes].repeat(3))
        axes = quat.rotate(now[toes], self.toe_axes[feet[toes]])
        found = Rows.of_turns(tuple(where[:, toes]), axes, dot(turns[toes], axes))
        yield found.weighted(weights[toes])


def _kneeless_axes(body: Body, leg: Limb, carrier: Floats) -> Floats:
    """[3, N, 3]. A leg of one bone cannot shorten along the last; the trunk would tip instead."""
    along = body.vectors[leg.segments[0]]
    if abs(along[2]) > length(along * LEVEL):
        return np.broadcast_to(np.eye(3)[:, None], (3, len(carrier), 3))
    outward = unit(quat.rotate(carrier, along) * LEVEL)
    return np.stack([cross(UP, outward), np.broadcast_to(UP, outward.shape), outward])


def _between(weak: float, strong: float, firmness: Floats) -> Floats:
    """Evenly on a logarithmic scale, and down to nothing for no firmness."""
    return weak * ((1 + strong / weak) ** firmness - 1)

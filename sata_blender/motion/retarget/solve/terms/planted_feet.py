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

TOLERANCE, _LIFTED_TOLERANCE = 0.0003, 0.05  # in leg lengths
_KNEELESS_TOLERANCE, _KNEELESS_CAP = 0.005, 0.002  # the same; beyond the cap it pulls no harder
_ANGLE_TOLERANCE = np.radians(0.3)


@dataclass(frozen=True, eq=False)
class PlantedFeet:
    paths: list[FootPath]  # one for each leg

    def rows(self, pose: Motion, frames: Ints) -> Iterator[Rows]:
        body = pose.body
        for leg, path in zip(body.legs, self.paths, strict=True):
            rows = np.flatnonzero(path.firmness[frames] > 0.01)
            own, bone = frames[rows], path.bone
            where = rows, np.full(len(rows), bone), np.full(len(rows), WORLD)
            rotations, firmness = pose.rotations[rows, bone], path.firmness[own]
            points = pose.starts[rows, bone] + quat.rotate(rotations, path.pivots[own])
            weights = _between(1 / _LIFTED_TOLERANCE, 1 / TOLERANCE, firmness) / body.leg_length
            errors = points - path.places[own]
            if len(leg.segments) > 1:
                yield Rows.of_vectors(where, errors, points).weighted(weights.repeat(3))
            else:
                axes = _kneeless_axes(body, leg, pose.rotations[rows, leg.carrier])
                miss = np.abs(dot(errors, axes[2])) / (_KNEELESS_CAP * body.leg_length)
                tolerance = _KNEELESS_TOLERANCE * body.leg_length * np.sqrt(np.maximum(miss, 1))
                loose = np.minimum(weights, firmness / tolerance)
                for axis, weight in zip(axes, (weights, weights, loose), strict=True):
                    yield Rows.of_points(where, points, axis, dot(errors, axis)).weighted(weight)
            turns = quat.mul(pose.rotations[rows][:, leg.foot], quat.inverse(path.rotations[own]))
            turns, weights = quat.to_vector(turns), firmness**2 / _ANGLE_TOLERANCE
            if leg.foot:
                yield Rows.of_vectors(where, turns[:, 0]).weighted(weights.repeat(3))
            down = firmness == 1
            for index, toe in enumerate(leg.foot[1:], start=1):
                axes = quat.rotate(pose.rotations[rows[down], toe], toe_axis(body, toe))
                toes = rows[down], np.full(len(axes), toe), np.full(len(axes), WORLD)
                yield Rows.of_turns(toes, axes, dot(turns[down, index], axes)).weighted(
                    weights[down]
                )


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

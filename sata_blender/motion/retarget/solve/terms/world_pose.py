"""Bones keep their directions in the world, and planted feet their places."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ....body.body import Motion
from ....core import quat
from ....core.arrays import Floats, Ints, cross, dot, unit
from ..rows import WORLD, Rows

TOLERANCE, _ROLL_TOLERANCE = np.radians([2, 40])
_PLACE_TOLERANCE = 0.0005  # in body sizes


@dataclass(frozen=True, eq=False)
class WorldPose:
    wanted: Motion
    bones: list[int]  # that keep their whole rotation
    segments: list[int]  # that may roll, for their hinge to point the right way
    feet: dict[int, tuple[Floats, Floats]]  # by bone: the place [F, 3] of its end, and a weight [F]

    def rows(self, pose: Motion, frames: Ints) -> Iterator[Rows]:
        rows, world = np.arange(len(pose)), np.full(len(pose), WORLD)
        turns = quat.to_vector(
            quat.mul(pose.rotations, quat.inverse(self.wanted.rotations[frames]))
        )
        for bone in self.bones:
            yield Rows.of_vectors((rows, 0 * rows + bone, world), turns[:, bone]).weighted(
                1 / TOLERANCE
            )
        for bone in self.segments:
            where, vector = (rows, 0 * rows + bone, world), unit(pose.body.vectors[bone])
            now, wanted = (
                quat.rotate(each, vector)
                for each in (pose.rotations[:, bone], self.wanted.rotations[frames, bone])
            )
            swing = quat.to_vector(quat.between(wanted, now))
            first = quat.rotate(
                pose.rotations[:, bone], unit(cross(vector, np.eye(3)[np.abs(vector).argmin()]))
            )
            for axis in (first, cross(now, first)):
                yield Rows.of_turns(where, axis, dot(swing, axis)).weighted(1 / TOLERANCE)
            yield Rows.of_turns(where, now, dot(turns[:, bone], now)).weighted(1 / _ROLL_TOLERANCE)
        for bone, (places, weights) in self.feet.items():
            found = Rows.of_vectors(
                (rows, 0 * rows + bone, world),
                pose.ends[:, bone] - places[frames],
                pose.ends[:, bone],
            )
            yield found.weighted(weights[frames].repeat(3) / _PLACE_TOLERANCE)

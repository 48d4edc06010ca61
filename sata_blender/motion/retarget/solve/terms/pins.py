"""A pinned hand, foot or head is where its pin is, in the world or on the body."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ....body.body import Motion
from ....core import quat
from ....core.arrays import Floats, Ints, length
from ..rows import WORLD, Rows

TOLERANCE, _CAP = 0.0002, 0.02  # in body sizes: beyond the cap it pulls no harder
_ANGLE_TOLERANCE = np.radians(2)


@dataclass(frozen=True, eq=False)
class Pinned:
    """Places and rotations are as the anchor sees them. They lead from where it is to the pin."""

    bone: int
    at_end: bool  # the point is the bone's end, and not its start
    anchor: int  # a bone, or WORLD
    places: Floats  # [F, 3]
    rotations: Floats  # [F, 4]
    share: Floats  # [F] of the way to the pin

    def point(self, pose: Motion) -> Floats:
        return (pose.ends if self.at_end else pose.starts)[:, self.bone]

    def goals(self, pose: Motion, frames: Ints | slice = slice(None)) -> tuple[Floats, Floats]:
        """Places and rotations in the world."""
        rotation, start = anchor_pose(pose, self.anchor)
        return start + quat.rotate(rotation, self.places[frames]), quat.mul(
            rotation, self.rotations[frames]
        )

    def rows(self, pose: Motion, frames: Ints) -> Iterator[Rows]:
        rows = np.flatnonzero(self.share[frames] > 0)
        where = rows, np.full(len(rows), self.bone), np.full(len(rows), self.anchor)
        (places, rotations), points = self.goals(pose, frames), self.point(pose)[rows]
        misses = points - places[rows]
        weights = 1 / (TOLERANCE * np.sqrt(np.maximum(length(misses) / _CAP, 1)))
        yield Rows.of_vectors(where, misses, points).weighted(weights.repeat(3))
        if not self.at_end:
            turns = quat.mul(pose.rotations[rows, self.bone], quat.inverse(rotations[rows]))
            weights = self.share[frames][rows] / _ANGLE_TOLERANCE
            yield Rows.of_vectors(where, quat.to_vector(turns)).weighted(weights.repeat(3))


def anchor_pose(pose: Motion, anchor: int) -> tuple[Floats, Floats]:
    """Its rotations [F, 4] and its start [F, 3]."""
    if anchor == WORLD:
        return quat.identity(len(pose)), np.zeros((len(pose), 3))
    return pose.rotations[:, anchor], pose.starts[:, anchor]

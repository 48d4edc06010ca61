"""A joint keeps to its rig's locked axes and limits, and to the limit in its annotation."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ....body.body import Motion
from ....core import quat
from ....core.arrays import Floats, Ints, cross, dot, length, unit
from ..rows import Rows

TOLERANCE, _NEAR = np.radians([0.05, 3])


@dataclass(frozen=True, eq=False)
class JointLimit:
    """Rotations are on the joint's parent, away from the rest pose and about the world's axes."""

    axes: Floats  # [4] its own, at rest
    ranges: Floats  # [3, 2] of its Euler angles, the outermost first
    order: str
    cone: float  # the most that it may turn in all, in radians

    @classmethod
    def of(cls, axes: Floats, ranges: Floats, order: Ints, cone: float) -> "JointLimit":
        is_locked = ranges[order, 0] == ranges[order, 1]
        if (
            is_locked.sum() > 1
        ):  # any order is the same for a hinge, and this one has no gimbal lock
            order = order[np.argsort(is_locked, kind="stable")]
        return cls(axes, ranges[order], "".join("XYZ"[axis] for axis in order), cone)

    def angles(self, rotations: Floats) -> Floats:
        """[F, 3]: of the two sets that each rotation has, the one that is nearer to its ranges."""
        sets = np.array(
            quat.euler_sets(quat.conjugated(rotations, quat.inverse(self.axes)), self.order)
        )
        middles = np.nan_to_num(self.ranges, posinf=np.pi, neginf=-np.pi).mean(axis=1)
        sets = (sets - middles + np.pi) % (2 * np.pi) - np.pi + middles
        misses = length(sets - sets.clip(*self.ranges.T))
        return np.where((misses[1] < misses[0])[:, None], sets[1], sets[0])

    def clamped(self, rotations: Floats) -> Floats:
        own = quat.from_euler(self.angles(rotations).clip(*self.ranges.T), self.order)
        own = quat.scale(own, np.minimum(self.cone / np.maximum(quat.angle(own), 1e-12), 1))
        return quat.conjugated(own, self.axes)


@dataclass(frozen=True, eq=False)
class JointLimits:
    limits: dict[int, JointLimit]  # by bone

    def rows(self, pose: Motion, _: Ints, /) -> Iterator[Rows]:
        every = np.arange(len(pose))
        for bone, limit in self.limits.items():
            carrier = pose.rotations[:, parent := pose.body.parents[bone]]
            own = quat.relative(carrier, pose.rotations[:, bone])
            angles = limit.angles(own)
            # The direction and the excess of each bound, and whether it is a lock.
            bounds = [
                (
                    unit(quat.rotate(carrier, quat.to_vector(own))),
                    quat.angle(own) - limit.cone,
                    False,
                )
            ]
            axes = _euler_axes(quat.mul(carrier, limit.axes), angles, limit.order)
            for index, (low, high) in enumerate(limit.ranges):
                normal = unit(cross(axes[index - 2], axes[index - 1]))  # turns this angle alone
                lever = dot(normal, axes[index])
                normal, lever = normal * np.sign(lever)[:, None], np.abs(lever) + 1e-9
                bounds.append((normal, (angles[:, index] - high) * lever, low == high))
                bounds += [(-normal, (low - angles[:, index]) * lever, False)] * bool(low < high)
            for normal, excess, is_lock in bounds:
                rows = every[is_lock | (excess > -_NEAR)]
                where = rows, np.full(len(rows), bone), np.full(len(rows), parent)
                found = Rows.of_turns(where, normal[rows], excess[rows])
                yield found.weighted(1 / TOLERANCE) if is_lock else found.at_most(TOLERANCE)


def _euler_axes(frame: Floats, angles: Floats, order: str) -> list[Floats]:
    """Three [F, 3] in the world."""
    axes = []
    for index, name in enumerate(order):
        axis = np.eye(3)["XYZ".index(name)]
        axes.append(quat.rotate(frame, axis))
        frame = quat.mul(frame, quat.about(axis, angles[:, index]))
    return axes

"""The solve's unknowns: in each frame, a shift of the root and a turn of each joint."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...body.body import Body, Motion
from ...core import quat
from ...core.arrays import Floats, Ints, cross, length
from .rows import Rows

SHIFTS = 3  # the first unknowns; the others are angles
_TRUNK_INERTIA = 1.25  # times as long as a limb takes
_IN_PLAIN_SIGHT = 0.1  # the length of what a joint carries, in body sizes


@dataclass(frozen=True, eq=False)
class Jacobian:
    """In factors, with rows of zeros where a frame has fewer than R. N is SHIFTS + D."""

    counts: Ints  # [F] of rows
    gradients: Floats  # [F, R, 6]
    errors: Floats  # [F, R]
    twists: Floats  # [F, 6, N]
    pairs: Ints  # [F, R] of a bone and its anchor
    scales: Floats  # [pairs, N] 0 for an unknown that moves both or neither

    def of(self, frames: Ints) -> tuple[Floats, Floats]:
        """[frames, rows, N] and the errors, with as many rows as the fullest of them has."""
        rows = frames, slice(self.counts[frames].max())
        whole = self.gradients[rows] @ self.twists[frames]
        whole *= self.scales[self.pairs[rows]]
        return whole, self.errors[rows]


@dataclass(frozen=True, eq=False)
class Freedoms:
    """A correction [F, SHIFTS + D] of zero is the reference. A turn carries all below it."""

    reference: Motion
    bones: Ints  # [D]
    axes: Floats  # [F, D, 3] in the reference
    tolerances: Floats  # [SHIFTS + D] the change that costs as much as an error of 1

    @cached_property
    def visibility(self) -> Floats:
        """[SHIFTS + D] from 0 to 1: how much a change of each shows. A toe's hardly does."""
        body = self.reference.body
        reaches = (
            length(body.ends[:, None] - body.starts[self.bones]) * body.ancestry[:, self.bones]
        )
        return np.r_[
            np.ones(SHIFTS), np.minimum(reaches.max(axis=0, initial=0) / _IN_PLAIN_SIGHT, 1)
        ]

    @cached_property
    def inertia(self) -> Floats:
        """[SHIFTS + D] an upright trunk is heavy, so a sudden contact is left to the knees."""
        body = self.reference.body
        is_trunk = [True] * SHIFTS + [body.roles[bone].chain == "spine" for bone in self.bones]
        return np.where(is_trunk, _TRUNK_INERTIA if body.upright and body.has_knees else 1.0, 1.0)

    def frames(self, which: Ints) -> "Freedoms":
        return replace(self, reference=self.reference.frames(which), axes=self.axes[which])

    def corrected(self, correction: Floats) -> tuple[Motion, Floats]:
        """The pose, and the axes [F, D, 3] about which its angles now turn it."""
        reference, body = self.reference, self.reference.body
        if not correction.any():
            return reference, self.axes
        own = quat.from_vector(self._by_bone @ (correction[:, SHIFTS:, None] * self.axes))
        total = quat.identity(len(own), len(body) + 1)  # the last is the root's parent
        for bones in body.generations:
            total[:, bones] = quat.mul(total[:, body.parents[bones]], own[:, bones])
        rotations = quat.mul(total[:, :-1], reference.rotations)
        # The first bone turns about the root's place, wherever its own start is.
        start = quat.rotate(total[:, 0], _first_start(body, reference.rotations))
        shift = correction[:, :SHIFTS] + start - _first_start(body, rotations)
        pose = replace(reference, rotations=rotations).shifted(shift)
        # A rotation vector's derivative is about the axis turned half way, to second order.
        halfway = total[:, :-1] + total[:, body.parents]
        halfway /= np.linalg.norm(halfway, axis=-1, keepdims=True)
        return pose, quat.rotate(halfway[:, self.bones].astype("f4"), self.axes)

    def jacobian(self, pose: Motion, axes: Floats, rows: Rows) -> "Jacobian":
        order = np.argsort(rows.frames, kind="stable")
        frames, counts = rows.frames[order], np.bincount(rows.frames, minlength=len(pose))
        slots = frames, np.arange(len(frames)) - (np.cumsum(counts) - counts)[frames]
        shape = len(pose), int(counts.max())
        gradients, errors = np.zeros((*shape, 6), "f4"), np.zeros(shape, "f4")
        pairs = np.zeros(shape, int)
        # Seen from the root, so that single precision holds far from the origin.
        own = rows.gradients[order]
        own[:, 3:] -= cross(pose.root_position[frames], own[:, :3])
        gradients[slots], errors[slots] = own, rows.errors[order]
        count = len(self._moves)
        distinct, pairs[slots] = np.unique(
            (rows.bones % count * count + rows.anchors % count)[order], return_inverse=True
        )
        signs = self._moves[distinct // count] - self._moves[distinct % count]
        pivots = (pose.starts - pose.root_position[:, None]).astype("f4")
        pivots[:, 0] = 0
        twists = np.zeros((len(pose), 6, SHIFTS + len(self.bones)), "f4")
        twists[:, :3, :SHIFTS] = np.eye(3)
        twists[:, :3, SHIFTS:] = cross(pivots[:, self.bones], axes).swapaxes(1, 2)
        twists[:, 3:, SHIFTS:] = axes.swapaxes(1, 2)
        scales = signs * self.tolerances.astype("f4")
        return Jacobian(counts, gradients, errors, twists, pairs, scales)

    @property
    def _by_bone(self) -> Floats:
        """[B, D]"""
        return np.eye(len(self.reference.body), dtype="f4")[:, self.bones]

    @cached_property
    def _moves(self) -> Floats:
        """[B + 1, SHIFTS + D]: 1 where an unknown moves a bone. The last row is the world's."""
        moves = np.pad(
            self.reference.body.ancestry[:, self.bones], [(0, 0), (SHIFTS, 0)], constant_values=1
        )
        return np.pad(moves, [(0, 1), (0, 0)]).astype("f4")


def _first_start(body: Body, rotations: Floats) -> Floats:
    """[F, 3] from the root to the first bone's start, without placing all the others."""
    bones = np.flatnonzero(body.placement[0, 1:]) + 1
    return body.placement[0, bones] @ quat.rotate(
        rotations[:, body.parents[bones]], body.offsets[bones]
    )

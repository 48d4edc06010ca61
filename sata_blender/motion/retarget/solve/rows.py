"""What a term tells the solver: how far a pose is from a wish, and which way mends that."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, replace
from typing import Protocol

import numpy as np

from ...body.body import Motion
from ...core.arrays import Floats, Ints, cross

WORLD = -1


@dataclass(frozen=True, eq=False)
class Rows:
    """Scalar errors, each of one bone as another bone, or the world, sees it."""

    frames: Ints  # [N] among those that the term was shown
    bones: Ints  # [N]
    anchors: Ints  # [N] only the joints between the two move to mend it
    gradients: Floats  # [N, 6] by the bone's shift, and by its rotation about the world's origin
    errors: Floats  # [N]

    @classmethod
    def of_points(
        cls, where: tuple[Ints, Ints, Ints], points: Floats, directions: Floats, errors: Floats
    ) -> "Rows":
        """Each error grows as its point [N, 3] moves along its direction."""
        return cls(*where, np.hstack([directions, cross(points, directions)]), errors)

    @classmethod
    def of_turns(cls, where: tuple[Ints, Ints, Ints], axes: Floats, errors: Floats) -> "Rows":
        """Each error grows as its bone turns about its axis [N, 3]."""
        return cls(*where, np.hstack([np.zeros_like(axes), axes]), errors)

    @classmethod
    def of_vectors(
        cls, where: tuple[Ints, Ints, Ints], errors: Floats, points: Floats | None = None
    ) -> "Rows":
        """Three rows for each error [N, 3]: in a point's place or, without one, in rotation."""
        frames, bones, anchors = (each.repeat(3) for each in where)
        axes, thrice = np.tile(np.eye(3), (len(errors), 1)), (frames, bones, anchors)
        if points is None:
            return cls.of_turns(thrice, axes, errors.ravel())
        return cls.of_points(thrice, points.repeat(3, axis=0), axes, errors.ravel())

    @classmethod
    def joined(cls, parts: Sequence["Rows"]) -> "Rows":
        none = np.zeros(0, int)
        parts = [cls(none, none, none, np.zeros((0, 6)), np.zeros(0)), *parts]
        return cls(*(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(cls)))

    def weighted(self, weights: Floats | float) -> "Rows":
        """`weights` are the roots of those in the sum of squares: one over a tolerance."""
        gradients = self.gradients * np.reshape(weights, (-1, 1))
        return replace(self, gradients=gradients, errors=self.errors * weights)

    def at_most(self, tolerance: Floats | float, cap: Floats | float = np.inf) -> "Rows":
        """Only a positive error counts, and beyond `cap` it pulls no harder.

        A row that is nearly violated damps any move along it, or contacts would chatter.
        """
        excess, room = self.errors.clip(min=0), (-self.errors).clip(min=0)
        weights = 1 / np.sqrt(np.maximum(excess / cap, 1)) / (tolerance + room)
        return replace(self, errors=excess).weighted(weights)


class Term(Protocol):
    def rows(self, pose: Motion, frames: Ints, /) -> Iterable[Rows]:
        """`pose` holds these frames of the clip."""

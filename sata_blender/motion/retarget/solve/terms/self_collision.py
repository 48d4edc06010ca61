"""Limbs stay out of the trunk, the head and each other."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ....body.body import Motion
from ....core.arrays import Floats, Ints
from ..probes import Probes
from ..rows import Rows

# In body sizes.
TOLERANCE, _CAP = 0.003, 0.03
_LIMB_TOLERANCE, _LIMB_CAP = 0.008, 0.01  # limbs that pass through each other do not snag
_SQUASH, _NEAR = 0.009, 0.006
_SOFT = 0.25  # of its radius, if that is less
_MERGES = 3.0  # times its depth at rest, up to its own radius


@dataclass(frozen=True, eq=False)
class SelfCollision:
    probes: Probes
    allowed: Floats  # [F, pairs] or [1, pairs]: how deep each may go

    @classmethod
    def of(cls, probes: Probes, reference: Motion, strength: float) -> "SelfCollision":
        """A `strength` under 1 leaves a share of the reference's overlap."""
        # Flesh that merges at rest merges further as the limb moves.
        rest, radii = probes.depths_at_rest(), probes.radii[probes.pairs[:, 0]]
        allowed = (rest + np.minimum(_MERGES * rest, radii) + np.minimum(_SQUASH, _SOFT * radii))[
            None
        ]
        if strength < 1:
            found = probes.overlaps(reference, 0.0)
            allowed = allowed.repeat(len(reference), axis=0)
            excess = (found.depths - allowed[found.frames, found.pairs]).clip(min=0)
            allowed[found.frames, found.pairs] += (1 - strength) * excess
        return cls(probes, allowed)

    def rows(self, pose: Motion, frames: Ints) -> Iterator[Rows]:
        found = self.probes.overlaps(pose, _NEAR)
        allowed = self.allowed[frames[found.frames] % len(self.allowed), found.pairs]
        found = found.only(near := found.depths - allowed > -_NEAR)
        is_limb = self.probes.is_between_limbs[found.pairs]
        rows = Rows.of_points(
            self.probes.where(found), found.points, -found.normals, found.depths - allowed[near]
        )
        tolerance = np.where(is_limb, _LIMB_TOLERANCE, TOLERANCE)
        yield rows.at_most(tolerance, np.where(is_limb, _LIMB_CAP, _CAP)).weighted(found.shares)

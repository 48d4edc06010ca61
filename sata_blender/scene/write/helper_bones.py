"""The deforming bones that a rig's own mechanism moves, such as twist bones and a face."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...motion.core.arrays import Floats, Ints, segment_gaps
from ...motion.retarget.checks import APART, Spot
from ..read.armature import Bones

_ON_THE_BODY = 0.08  # in body sizes
_CHECKED_FRAMES = 12


@dataclass(frozen=True, eq=False)
class HelperBones:
    names: list[str]
    body: tuple[str, ...]
    segments: Ints  # [S, 2] the body's bones that each stretch of it lies between
    size: float  # in the armature's space

    @classmethod
    def of(cls, armature: Any, bones: Bones) -> "HelperBones":
        """Only those that lie on the body at rest."""
        parents, heads = bones.skeleton.parents[: len(bones.names)], bones.rest[:, :3, 3]
        ends = np.flatnonzero(parents >= 0)
        segments, size = np.column_stack([parents[ends], ends]), float(np.ptp(heads, axis=0).max())
        names = sorted(bones.deforming.difference(bones.names))
        points = np.reshape([armature.data.bones[name].head_local for name in names], (-1, 3))
        is_near = _gaps(points, heads[segments]) < _ON_THE_BODY * size
        return cls(
            [n for n, near in zip(names, is_near, strict=True) if near], bones.names, segments, size
        )

    def come_away(self, poses: Floats, times: Floats) -> list[Spot]:
        """From matrices [F, body + helpers, 4, 4]: the worst."""
        if not self.names:
            return []
        rows = np.linspace(0, len(poses) - 1, min(len(poses), _CHECKED_FRAMES)).astype(int)
        heads = poses[rows, :, :3, 3]
        gaps = np.array([_gaps(each[len(self.body) :], each[self.segments]) for each in heads])
        row, helper = np.unravel_index(gaps.argmax(), gaps.shape)
        is_apart = gaps[row, helper] > (_ON_THE_BODY + APART) * self.size
        worst = Spot(self.names[helper], "comes away from the body", float(times[rows[row]]))
        return [worst] if is_apart else []


def _gaps(points: Floats, segments: Floats) -> Floats:
    """[N] from points [N, 3] to the nearest of the segments [S, 2, 3]."""
    return segment_gaps(points, segments[:, 0], segments[:, 1]).min(axis=1, initial=np.inf)

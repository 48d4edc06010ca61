"""What is amiss with a target's object, which no keys can mend."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ...motion.core.arrays import Floats
from ..followers import controlling_armature
from ..placement import world_matrix
from ..skin import moved

_UNEVEN = 1.15  # the ratio of its greatest scale to its least
_LEAST_HALF, _MOST_GAP = 0.4, 0.15  # of the larger one's size
_MOST_OVERLAP = 0.35  # of the shorter one's height
_LIMBS_OF_A_HALF = 2


def cautions(armature: Any, scene: Any, limbs: int) -> Iterator[str]:
    """Lines for the report."""
    scales = np.linalg.svd(np.array(world_matrix(armature))[:3, :3], compute_uv=False)
    if scales[0] > _UNEVEN * scales[2]:
        yield f"Check {armature.name}: its uneven scale bends its limbs, so apply that scale"
    if limbs != _LIMBS_OF_A_HALF:
        return
    for other in (each for each in scene.objects if each.pose and each != armature):
        has_mesh = any(child.type == "MESH" for child in other.children)
        if has_mesh and not controlling_armature(other) and _are_stacked(armature, other):
            yield f"Check {other.name}: if it is the other half of this body, join the armatures"


def _are_stacked(*armatures: Any) -> bool:
    """As legs and a torso are. Two characters that stand on one spot overlap instead."""
    if not all(each.data.bones for each in armatures):
        return False
    lows, highs = np.array([_bounds(each) for each in armatures]).swapaxes(0, 1)
    overlap, extents = highs.min(axis=0) - lows.max(axis=0), highs - lows
    smaller, larger = sorted(extents.max(axis=1))
    meet = smaller > _LEAST_HALF * larger and overlap.min() > -_MOST_GAP * larger
    return bool(meet and overlap[2] < _MOST_OVERLAP * extents[:, 2].min())


def _bounds(armature: Any) -> Floats:
    """[2, 3] of its bones' heads, at rest in the world. One on the origin may be a mere root."""
    heads = np.array([bone.head_local for bone in armature.data.bones])
    heads = heads[heads.any(axis=1)] if heads.any() else heads
    heads = moved(heads, np.array(world_matrix(armature)))
    return np.array([heads.min(axis=0), heads.max(axis=0)])

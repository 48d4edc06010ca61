"""Meshes that an armature deforms by its bones' envelopes, with no weights of their own."""

from typing import Any

import numpy as np

from ..motion.core.arrays import TINY, Floats, nearest_on_segments


def has_envelopes(owner: Any, armature: Any) -> bool:
    has_groups = any(group.name in armature.data.bones for group in owner.vertex_groups)
    return any(
        each.use_bone_envelopes and not (each.use_vertex_groups and has_groups)
        for each in owner.modifiers
        if each.type == "ARMATURE" and each.object == armature
    )


def envelope_weights(armature: Any, points: Floats) -> dict[str, Floats]:
    """[V] for each bone that moves any of the points [V, 3], which are in the armature's space."""
    found = {}
    for bone in (bone for bone in armature.data.bones if bone.use_deform):
        ends = np.array([[bone.head_local], [bone.tail_local]])
        along, gaps = (each[:, 0] for each in nearest_on_segments(points, *ends))
        radius = bone.head_radius + along * (bone.tail_radius - bone.head_radius)
        beyond = (gaps - radius).clip(min=0)
        weights = (1 - (beyond / max(bone.envelope_distance, TINY)) ** 2).clip(min=0)
        if (weights := bone.envelope_weight * weights).any():
            found[bone.name] = weights
    return found

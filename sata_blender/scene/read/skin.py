"""What an armature's meshes say about its bones."""

import bpy
import numpy as np
from bpy.types import Mesh, Object

from ...motion.core.arrays import Floats, length

_SAMPLED_VERTICES = 5_000
_LEAST_WEIGHT = 0.05


def skin_points(armature: Object) -> dict[str, Floats]:
    """For each bone that moves a mesh, rows of x, y, z and weight in the armature's space."""
    rows: dict[str, list[Floats]] = {}
    for owner in bpy.data.objects:
        is_skin = any(
            getattr(m, "object", None) == armature for m in owner.modifiers if m.type == "ARMATURE"
        )
        if is_skin and isinstance(owner.data, Mesh):
            to_armature = np.array(armature.matrix_world.inverted_safe() @ owner.matrix_world)
            for name, weighted in _weighted_vertices(owner, owner.data).items():
                points = np.array(weighted)
                points[:, :3] = points[:, :3] @ to_armature[:3, :3].T + to_armature[:3, 3]
                rows.setdefault(name, []).append(points)
    return {name: np.concatenate(parts) for name, parts in rows.items()}


def _weighted_vertices(owner: Object, mesh: Mesh) -> dict[str, list[tuple[float, ...]]]:
    names, count = [group.name for group in owner.vertex_groups], len(mesh.vertices)
    found: dict[str, list[tuple[float, ...]]] = {}
    for index in np.random.default_rng(0).permutation(count)[:_SAMPLED_VERTICES].tolist():
        vertex = mesh.vertices[index]
        for member in vertex.groups:
            if member.weight > _LEAST_WEIGHT and member.group < len(names):
                found.setdefault(names[member.group], []).append((*vertex.co, member.weight))
    return found


def skin_tip(head: Floats, points: Floats) -> Floats | None:
    """Where a last bone ends, judged by its flesh; None if that lies somewhere else altogether."""
    centre = np.average(points[:, :3], axis=0, weights=points[:, 3])
    radius = length(points[:, :3] - centre).max()
    return np.asarray(2 * centre - head) if length(centre - head) < 2 * radius else None

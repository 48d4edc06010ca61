"""A clip without a skin imports as a tree of empties. This gives it an armature and actions."""

from typing import Any

import bpy
import numpy as np
from mathutils import Vector

from ...motion.core import quat
from ...motion.core.clip import Clip, Skeleton
from .. import compat
from ..read.armature import orientation
from ..read.sampling import key_frames
from .bvh_armature import ImportedRig

_LEAST_JOINTS = 3


def armature_from_nodes(name: str) -> None:
    """For the open file's largest tree of objects, if that is animated."""
    scene: Any = bpy.context.scene
    tops = [each for each in scene.objects if not each.parent]
    nodes = [max(tops, key=lambda top: len(top.children_recursive))] if tops else []
    for node in nodes:
        nodes += [child for child in node.children if child.type in ("EMPTY", "MESH")]
    clips = _clips(nodes)
    parts = [node for node in nodes[1:] if _is_rigid_part(node)]
    nodes = [node for node in nodes if node not in parts]
    if len(nodes) < _LEAST_JOINTS or not clips:
        return
    scene.view_layers[0].update()
    rest = np.array([node.matrix_world for node in nodes])
    parents = [nodes.index(node.parent) if node.parent else -1 for node in nodes]
    leaves = sorted(set(range(len(nodes))) - set(parents))
    owners = [*range(len(nodes)), *leaves]
    names = (*(node.name for node in nodes), *(f"{nodes[leaf].name}_end" for leaf in leaves))
    movable = np.ones(len(owners), bool)
    points = np.array([*rest[:, :3, 3], *(_tip(nodes[leaf]) for leaf in leaves)])
    skeleton = Skeleton(name, names, np.array(parents + leaves), points, movable)
    played = {title: _played(scene, nodes, actions) for title, actions in clips.items()}
    bpy.data.batch_remove([*nodes, *parts, *bpy.data.actions])
    rig = ImportedRig(skeleton, name)
    for title, (frames, matrices) in played.items():
        rotations = quat.mul(orientation(matrices), quat.inverse(orientation(rest)))
        offsets = quat.rotate(rotations := rotations[:, owners], points - rest[owners, :3, 3])
        positions = matrices[..., :3, 3][:, owners] + offsets
        rig.action(title, Clip(skeleton, rotations, positions, scene.render.fps), frames)


def _is_rigid_part(node: Any) -> bool:
    """A mesh that only rides on its parent is that joint's flesh, and no joint."""
    return node.type == "MESH" and not node.children and not node.animation_data


def _tip(node: Any) -> Any:
    """As far beyond the middle of its meshes as the joint is before it."""
    meshes = [each for each in (node, *node.children) if each.type == "MESH"]
    corners = np.array([m.matrix_world @ Vector(c) for m in meshes for c in m.bound_box])
    start = np.array(node.matrix_world.translation)
    return corners.min(axis=0) + corners.max(axis=0) - start if meshes else start


def _clips(nodes: list[Any]) -> dict[str, dict[Any, Any]]:
    """By title, each node's action and slot. An importer puts a clip on tracks of one name."""
    clips: dict[str, dict[Any, Any]] = {}
    for node in (node for node in nodes if node.animation_data):
        for track in node.animation_data.nla_tracks:
            clips.setdefault(track.name, {})[node] = _animation(track.strips[0])
    own = {
        n: _animation(n.animation_data)
        for n in nodes
        if n.animation_data and n.animation_data.action
    }
    return clips or ({"Take": own} if own else {})


def _animation(holder: Any) -> tuple[Any, Any]:
    return holder.action, getattr(holder, "action_slot", None)


def _played(scene: Any, nodes: list[Any], actions: dict[Any, Any]) -> tuple[Any, Any]:
    """Frames [F], and the nodes' matrices [F, N, 4, 4]."""
    bases = [node.matrix_basis.copy() for node in nodes]
    for node in (node for node in nodes if node.animation_data):
        node.animation_data.use_nla, node.animation_data.action = False, None
        if node in actions:
            node.animation_data.action = actions[node][0]
            if compat.HAS_SLOTS:
                node.animation_data.action_slot = actions[node][1]
    spans = np.array([action.frame_range[:] for action, _ in actions.values()])
    frames, matrices = key_frames(spans.min(), spans.max()), []
    for frame in frames:
        scene.frame_set(int(frame // 1), subframe=frame % 1)
        matrices.append(np.array([node.matrix_world for node in nodes]))
    for node, basis in zip(nodes, bases, strict=True):
        node.matrix_basis = basis
    return frames, np.array(matrices)

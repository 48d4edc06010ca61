"""A body without a skin imports as a tree of objects. This gives it an armature and actions."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix, Vector

from ...motion.anatomy.names import read_names
from ...motion.core import quat
from ...motion.core.clip import Clip, Skeleton
from ...motion.core.roles import LIMBS
from .. import compat
from ..read.armature import orientation
from ..read.sampling import key_frames
from .bvh_armature import ImportedRig

_LEAST_JOINTS, _LEAST_LIMBS = 3, 2
_REST = "gltf2_animation_rest"


@contextmanager
def resting_nodes() -> Iterator[None]:
    """Around glTF's importer, which leaves the nodes in the pose of the first clip.

    It notes their own transforms in this property, if there is one.
    """
    props: Any = bpy.props
    setattr(bpy.types.Object, _REST, props.FloatVectorProperty(size=(4, 4), subtype="MATRIX"))
    try:
        yield
        for node in bpy.data.objects:
            if node.is_property_set(_REST) and not bpy.data.armatures:
                node.matrix_basis = getattr(node, _REST)
                _hold_still(node)
            node.property_unset(_REST)
    finally:
        delattr(bpy.types.Object, _REST)


def armature_from_nodes(name: str) -> None:
    """For the open file's objects, if they are animated or named as limbs. Meshes ride on it."""
    scene: Any = bpy.context.scene
    objects = _body_objects(scene)
    clips, named = _clips(objects), _named_parts(objects)
    if not clips and sum(kind in LIMBS for kind in named.values()) < _LEAST_LIMBS:
        return
    moving = {node for node in objects if node.animation_data} if clips else set(named)
    nodes = [n for n in objects if n.type != "MESH" or n.children or not n.parent or n in moving]
    if len(nodes) < _LEAST_JOINTS:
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
    meshes = {
        mesh: ((mesh if mesh in nodes else mesh.parent).name, mesh.matrix_world.copy())
        for mesh in objects
        if mesh.type == "MESH"
    }
    played = {title: _played(scene, nodes, actions) for title, actions in clips.items()}
    bpy.data.batch_remove([*(node for node in nodes if node not in meshes), *bpy.data.actions])
    rig = ImportedRig(skeleton, name)
    for mesh, (bone, matrix) in meshes.items():
        _hang(mesh, rig.armature, bone, matrix)
    scene.view_layers[0].update()
    for title, (frames, matrices) in played.items():
        rotations = quat.mul(orientation(matrices), quat.inverse(orientation(rest)))
        offsets = quat.rotate(rotations := rotations[:, owners], points - rest[owners, :3, 3])
        positions = matrices[..., :3, 3][:, owners] + offsets
        rig.action(title, Clip(skeleton, rotations, positions, scene.render.fps), frames)


def _body_objects(scene: Any) -> list[Any]:
    """Parents first: every tree with something animated in it, or else the largest."""
    tops = [each for each in scene.objects if not each.parent and each.type in ("EMPTY", "MESH")]
    found = [top for top in tops if _clips([top, *top.children_recursive])]
    found = found or sorted(tops, key=lambda top: len(top.children_recursive))[-1:]
    for node in found:
        found += [child for child in node.children if child.type in ("EMPTY", "MESH")]
    return found


def _named_parts(objects: list[Any]) -> dict[Any, str]:
    """Those whose name starts a part of the body. A joint's cubes often repeat its name."""
    hints = dict(zip(objects, read_names([each.name for each in objects]), strict=True))
    return {
        node: kind
        for node, hint in hints.items()
        for kind in (*LIMBS, "head", "tail")
        if node.parent and hint.says(kind) and not hints[node.parent].says(kind)
    }


def _hang(mesh: Any, armature: Any, name: str, matrix: Matrix) -> None:
    """From a bone at rest, whose children start at its tail."""
    bone = armature.data.bones[name]
    mesh.animation_data_clear()
    mesh.parent, mesh.parent_type, mesh.parent_bone = armature, "BONE", name
    mesh.matrix_parent_inverse.identity()
    tail = bone.matrix_local @ Matrix.Translation((0, bone.length, 0))
    mesh.matrix_basis = tail.inverted() @ matrix


def _tip(node: Any) -> Any:
    """As far beyond the middle of its meshes as the joint is before it."""
    meshes = [each for each in (node, *node.children) if each.type == "MESH"]
    corners = np.array([m.matrix_world @ Vector(c) for m in meshes for c in m.bound_box])
    start = np.array(node.matrix_world.translation)
    return corners.min(axis=0) + corners.max(axis=0) - start if meshes else start


def _hold_still(node: Any) -> None:
    if node.animation_data:
        node.animation_data.use_nla, node.animation_data.action = False, None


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
    for node in nodes:
        _hold_still(node)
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

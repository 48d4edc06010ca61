"""Reshapes a skinned humanoid, and measures its mesh as Blender deforms it."""

import bpy
import numpy as np
from mathutils import Vector
from mathutils.bvhtree import BVHTree

from tests.blender.scenes import analysis_of, edit, installed

# The length and the girth of each chain.
BUILDS = {
    "ordinary": {},
    "stout": {"spine": (1, 2.1), "leg": (0.85, 1.5), "arm": (1, 1.3), "neck": (1, 1.4)},
    "chibi": {"spine": (0.7, 1.3), "leg": (0.45, 1.2), "arm": (0.65, 1.2), "head": (2.2, 2.4)},
    "thin": {"spine": (1.1, 0.6), "leg": (1.25, 0.6), "arm": (1.2, 0.6), "head": (0.9, 0.8)},
}


def meshes_of(armature):
    return [each for each in armature.children_recursive if each.type == "MESH"]


def weights_of(mesh, names):
    """[V, names]"""
    weights, columns = np.zeros((len(mesh.data.vertices), len(names))), {}
    for group in (group for group in mesh.vertex_groups if group.name in names):
        columns[group.index] = names.index(group.name)
    for vertex in mesh.data.vertices:
        for member in (member for member in vertex.groups if member.group in columns):
            weights[vertex.index, columns[member.group]] = member.weight
    if mesh.parent_type == "BONE":
        weights[:, names.index(mesh.parent_bone)] = 1
    return weights / weights.sum(axis=1, keepdims=True).clip(min=1e-9)


def places(mesh, matrix):
    points = np.empty(3 * len(mesh.data.vertices))
    mesh.data.vertices.foreach_get("co", points)
    return points.reshape(-1, 3) @ np.array(matrix)[:3, :3].T + np.array(matrix)[:3, 3]


def reshape(armature, build):
    """It is left at rest, without any animation, and standing on z = 0."""
    armature.animation_data_clear()
    for bone in armature.pose.bones:
        bone.matrix_basis.identity()
    bpy.context.view_layer.update()
    rig, names = analysis_of(armature).rig, armature.data.bones.keys()
    heads, maps = dict(zip(rig.skeleton.names, rig.skeleton.rest, strict=True)), {}
    for joint, name in enumerate(rig.skeleton.names):
        bone = rig.driver(joint) if joint in rig.anatomy.tree.joints else None
        role = rig.body.roles[bone or 0]
        is_plain = bone is None or role.part in ("girdle", "end", "toe")
        along, girth = (1, 1) if is_plain else BUILDS[build].get(role.chain, (1, 1))
        axis = rig.rest_vectors[bone or 0] / np.linalg.norm(rig.rest_vectors[bone or 0]).clip(1e-9)
        parent = rig.skeleton.names[rig.skeleton.parents[joint]]
        _, joints, head = maps.get(parent, (None, np.eye(3), heads[parent]))
        head = head + joints @ (heads[name] - heads[parent])
        scales = (
            wide * np.eye(3) + (along - wide) * np.outer(axis, axis) for wide in (girth, girth**0.3)
        )
        maps[name] = *scales, head
    moved = {}
    for mesh in meshes_of(armature):
        points, weights = places(mesh, mesh.matrix_world), weights_of(mesh, names)
        moved[mesh] = sum(
            weights[:, [i]] * ((points - heads[name]) @ maps[name][0].T + maps[name][2])
            for i, name in enumerate(names)
        )
    drop = np.array([0, 0, min(points[:, 2].min() for points in moved.values())])
    for mesh, points in moved.items():
        back = np.array(mesh.matrix_world.inverted())
        mesh.data.vertices.foreach_set(
            "co", ((points - drop) @ back[:3, :3].T + back[:3, 3]).ravel()
        )
        mesh.data.update()

    def move_bones(bones):
        for bone in bones:
            bone.use_connect = False
        for bone in bones:
            bone.translate(
                armature.matrix_world.inverted() @ Vector(maps[bone.name][2] - drop) - bone.head
            )

    edit(armature, move_bones)
    return armature


class Skin:
    """Every vertex of a rig's meshes. Lengths are shares of its height."""

    def __init__(self, armature):
        self.armature, self.rig = armature, analysis_of(armature).rig
        is_loose = installed("motion.core.skin").is_loose_mesh
        self.meshes = [mesh for mesh in meshes_of(armature) if not is_loose(mesh.name)]
        rig, names = self.rig, list(self.rig.skeleton.names)
        joints = np.concatenate([weights_of(mesh, names).argmax(axis=1) for mesh in self.meshes])
        self.names = np.array(names)[joints]
        roles = [rig.anatomy.roles[joint] for joint in joints]
        self.trunk = np.array([role.chain == "spine" or role.part == "girdle" for role in roles])
        self.forearms = np.array([(role.chain, role.part) == ("arm", "lower") for role in roles])
        firsts = np.cumsum([0] + [len(mesh.data.vertices) for mesh in self.meshes])
        faces = [
            [first + index for index in face.vertices]
            for mesh, first in zip(self.meshes, firsts, strict=False)
            for face in mesh.data.polygons
        ]
        self.faces = [face for face in faces if self.trunk[face].all()]
        armature.data.pose_position = "REST"
        heights = self.at(1)[:, 2]
        self.floor, self.height = float(heights.min()), float(np.ptp(heights))
        armature.data.pose_position = "POSE"

    def at(self, frame):
        bpy.context.scene.frame_set(int(frame))
        posed = [each.evaluated_get(bpy.context.evaluated_depsgraph_get()) for each in self.meshes]
        return np.vstack([places(each, each.matrix_world) for each in posed])

    def lowest(self, frames):
        """[F, 2] of all the skin, and of the trunk's."""
        heights = (np.array([self.at(frame)[:, 2] for frame in frames]) - self.floor) / self.height
        return np.c_[heights.min(axis=1), heights[:, self.trunk].min(axis=1)]

    def forearm_depth(self, frame):
        """Under the trunk's outermost face, on a ray toward the spine."""
        points, rig, deepest = self.at(frame), self.rig, 0.0
        tree, bones = BVHTree.FromPolygons(points.tolist(), self.faces), self.armature.pose.bones
        top = (rig.body.chain("neck") + rig.body.chain("head"))[0]
        low, high = (
            np.array(self.armature.matrix_world @ bones[rig.bone_name(b)].head)
            for b in (rig.body.pelvis, top)
        )
        for point in points[self.forearms][:: self.forearms.sum() // 150 + 1]:
            along = np.clip((point - low) @ (high - low) / np.sum((high - low) ** 2), 0, 1)
            outward = Vector(point - low - along * (high - low)).normalized()
            hit = tree.ray_cast(Vector(point) + self.height * outward, -outward, self.height)
            if hit[0]:
                deepest = max(deepest, min(self.height - hit[3], tree.find_nearest(point)[3]))
        return deepest / self.height

"""Builds scenes, and reads them back through Blender's own evaluation."""

import importlib
from dataclasses import replace

import bpy
import numpy as np
from mathutils import Matrix, Quaternion, Vector

from sata_blender.motion.core import quat
from sata_blender.motion.core.clip import Clip, Skeleton
from sata_blender.motion.procedural.skeletons import human
from tests.support import X, turn, walk
from tools.stage import select

ADDON = "bl_ext.user_default.sata_blender"


def installed(module):
    return importlib.import_module(f"{ADDON}.{module}")


def edit(armature, change):
    select(armature)
    bpy.ops.object.mode_set(mode="EDIT")
    change(armature.data.edit_bones)
    bpy.ops.object.mode_set(mode="OBJECT")


def build(skeleton, name=None):
    armature = bpy.data.objects.new(name or skeleton.name, bpy.data.armatures.new("Bones"))
    bpy.context.scene.collection.objects.link(armature)

    def add_bones(bones):
        for joint, below in enumerate(skeleton.children):
            if below:
                bone = bones.new(skeleton.names[joint])
                bone.head, bone.tail = skeleton.rest[joint], skeleton.rest[below[0]]
                if bone.length < 1e-4:
                    bone.tail.z += 0.01
                if skeleton.parents[joint] >= 0:
                    bone.parent = bones[skeleton.names[skeleton.parents[joint]]]

    edit(armature, add_bones)
    return armature


def animate(clip, name="Source", first=1):
    """An armature with the clip as its action."""
    armature = build(clip.skeleton, name)
    action = bpy.data.actions.new("Walk")
    writer, (rotations, offsets) = (
        installed("scene.compat").Curves(action, armature),
        clip.to_local(),
    )
    for bone in armature.pose.bones:
        joint, rest = (
            clip.skeleton.names.index(bone.name),
            np.array(bone.bone.matrix_local.to_quaternion()),
        )
        curves = {
            "rotation_quaternion": quat.unroll(
                quat.mul(quat.relative(rest, rotations[:, joint]), rest)
            )
        }
        if not bone.parent or bone.name == "hips":
            curves["location"] = quat.rotate(
                quat.inverse(rest), offsets[:, joint] - clip.skeleton.offsets[joint]
            )
        for path, values in curves.items():
            for index, column in enumerate(values.T):
                curve = writer.add(bone.path_from_id(path), index, bone.name)
                curve.keyframe_points.add(len(clip))
                curve.keyframe_points.foreach_set(
                    "co", np.c_[first + np.arange(len(clip)), column].ravel()
                )
                curve.keyframe_points.foreach_set("interpolation", [1] * len(clip))
                curve.update()
    installed("scene.compat").assign(armature, action)
    return armature


def add_skin(armature):
    """A cloud of vertices around each bone, with a shape key."""
    corners = [Vector(corner) * 0.02 for corner in np.vstack([np.eye(3), -np.eye(3)])]
    bones = list(armature.data.bones)
    points = [
        end + corner for b in bones for end in (b.head_local, b.tail_local) for corner in corners
    ]
    skin = bpy.data.objects.new("Skin", bpy.data.meshes.new("Skin"))
    skin.data.from_pydata(points, [], [])
    bpy.context.scene.collection.objects.link(skin)
    for index, bone in enumerate(bones):
        skin.vertex_groups.new(name=bone.name).add(
            range(12 * index, 12 * index + 12), 1.0, "REPLACE"
        )
    skin.parent, skin.modifiers.new("Armature", "ARMATURE").object = armature, armature
    skin.shape_key_add(name="Basis")
    skin.shape_key_add(name="Smile").data[0].co.x += 0.01
    return skin


def retarget(source, *targets, **options):
    bpy.context.scene.sata.source = source
    select(*targets)
    return bpy.ops.sata.retarget(**options)


def start_retarget():
    """The task of one click, for a test to step through."""
    return installed("operators.retarget").retarget_selected(bpy.context)


def analysis_of(armature):
    return installed("scene.jobs.analysis_cache").analysis_of(bpy.context.scene, armature)


def report():
    return installed("operators.base").status.results[0].report


def curves_of(armature):
    return installed("scene.compat").playing_curves(armature)


def keyed_bones(armature):
    return {curve.group.name for curve in curves_of(armature)}


def frames_of(armature):
    start, end = armature.animation_data.action.frame_range
    return range(round(start), int(end) + 1)


def played(armature, frames=None):
    """Every bone's head and turn in the world, frame by frame."""
    return played_together([armature], frames_of(armature) if frames is None else frames)[0]


def played_together(armatures, frames):
    poses = [[] for _ in armatures]
    for frame in frames:
        bpy.context.scene.frame_set(int(frame // 1), subframe=frame % 1)
        for armature, own in zip(armatures, poses, strict=True):
            own.append([armature.matrix_world @ bone.matrix for bone in armature.pose.bones])
    return list(map(_clip, armatures, poses))


def _clip(armature, poses):
    bones = armature.pose.bones
    positions = [[matrix.translation[:] for matrix in pose] for pose in poses]
    rotations = [[matrix.to_quaternion()[:] for matrix in pose] for pose in poses]
    rest = [armature.matrix_world @ bone.bone.matrix_local for bone in bones]
    back = np.array([Quaternion(matrix.to_quaternion()).inverted() for matrix in rest])
    skeleton = Skeleton(
        armature.name,
        tuple(bones.keys()),
        np.full(len(bones), -1),
        np.array([m.translation for m in rest]),
    )
    return Clip(skeleton, quat.mul(np.array(rotations), back), np.array(positions), 30)


def skin_at(skin, frame):
    bpy.context.scene.frame_set(frame)
    posed = skin.evaluated_get(bpy.context.evaluated_depsgraph_get())
    return np.array([posed.matrix_world @ vertex.co for vertex in posed.data.vertices])


def link(name, data=None):
    bpy.context.scene.collection.objects.link(made := bpy.data.objects.new(name, data))
    return made


def reopen(path):
    bpy.ops.wm.save_as_mainfile(filepath=str(path))
    bpy.ops.wm.open_mainfile(filepath=str(path))
    return bpy.data.objects


def production_scene():
    """An imported character under an empty, with a prop, an older action and mixed modes."""
    source = animate(walk(cycles=1))
    target = build(replace(human(), rest=100 * quat.rotate(turn(X, -90), human().rest)), "Target")
    add_skin(target)
    target.parent, target.matrix_basis = link("Empty"), Matrix.Rotation(np.pi / 2, 4, "X")
    target.parent.location, target.scale = (3, 2, 0), (0.01,) * 3
    prop = link("Prop", bpy.data.meshes.new("Prop"))
    prop.parent, prop.parent_type, prop.parent_bone = target, "BONE", "hand.R"
    for bone, mode in zip(target.pose.bones, ["XYZ", "ZXY", "AXIS_ANGLE"], strict=False):
        bone.rotation_mode = mode
    target.pose.bones["hips"].keyframe_insert("location", frame=1)
    target.animation_data.action.name = "Older"
    bpy.context.scene.tool_settings.use_keyframe_insert_auto = True
    bpy.context.scene.sata.source = source
    select(target)
    bpy.context.scene.frame_set(9)
    return source, target


# What playing another action entails: new poses, and new bounds for all that they move.
POSED = (
    r"objects/\w+\.(bound_box|dimensions)$|objects/Prop\.matrix_(world|local)$"
    r"|objects/\w+\.pose\.bones\[\d+\]\.(location|rotation_(quaternion|euler|axis_angle)|matrix\w*"
    r"|head|tail|center|vector|length|[xyz]_axis)$"
    r"|objects/\w+\.pose\.bones\[\d+\]\.constraints\[\d+\]\.error_\w+$"
)


_VOLATILE = {
    "rna_type",
    "original",
    "depsgraph",
    "id_data",
    "preview",
    "tag",
    "is_evaluated",
    "tool_settings",
    "joints",  # the Joints panel's fields, which only show what the bones hold
}


def snapshot():
    """All that the file's scenes, objects, armatures, meshes and actions hold, by path."""
    found = {}

    def visit(path, value, depth):
        if isinstance(value, bpy.types.ID) and depth:
            found[path] = value.name
        elif isinstance(value, bpy.types.bpy_prop_collection):
            found[path] = len(value)
            for index, item in enumerate(value[:120]):
                visit(f"{path}[{index}]", item, depth + 1)
        elif isinstance(value, bpy.types.bpy_struct):
            names = [p.identifier for p in value.bl_rna.properties] if depth < 6 else []
            for name in (
                set(names)
                - _VOLATILE
                - {"parent", "child", "children", "bone", "group", "channels"}
            ):
                visit(f"{path}.{name}", getattr(value, name, None), depth + 1)
            if isinstance(value, bpy.types.ID | bpy.types.PoseBone):
                found[f"{path}.properties"] = [
                    (k, repr(v)) for k, v in value.items() if k != "sata"
                ]
        else:
            found[path] = sorted(value) if isinstance(value, set) else np.array(value).tolist()

    for kind in (
        "scenes",
        "objects",
        "armatures",
        "meshes",
        "shape_keys",
        "actions",
        "collections",
    ):
        for block in getattr(bpy.data, kind):
            visit(f"{kind}/{block.name}", block, 0)
    kinds = [p.identifier for p in bpy.data.bl_rna.properties if p.type == "COLLECTION"]
    kinds = set(kinds) - {"all_ids"}
    return found | {f"{k}/{block.name}": k for k in kinds for block in getattr(bpy.data, k)}


def changes(before, after):
    return {path for path in before.keys() | after.keys() if before.get(path) != after.get(path)}

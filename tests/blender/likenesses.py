"""Builds small likenesses of real rigs, from rows of name: (parent, head, tail)."""

import bpy
import numpy as np
from mathutils import Quaternion, Vector

from sata_blender.motion.core import quat
from tests.support import LIMBS, at, direction, limb_error

from .scenes import edit, link, played, report, retarget

LEGS, ARMS = LIMBS[2:4] + LIMBS[6:], LIMBS[:2] + LIMBS[4:6]
LEG_PARTS = ("thigh", "shin", "foot", "toe")


def both(rows):
    """With the mirror image of each left bone."""

    def right(name):
        return name and name.replace(".L", ".R")

    return rows | {
        right(name): (right(parent), (-head[0], *head[1:]), (-tail[0], *tail[1:]))
        for name, (parent, head, tail) in rows.items()
        if ".L" in name
    }


def chain(parent, names, points):
    names = names.split()
    return dict(zip(names, zip([parent, *names], points, points[1:], strict=False), strict=False))


def human_rows(root=False):
    spine = [(0, 0, z) for z in (0.95, 1.08, 1.25, 1.48, 1.58, 1.78)]
    arm = [(x, y, 1.44) for x, y in ((0.03, 0), (0.18, 0), (0.46, 0.02), (0.72, 0), (0.82, 0))]
    leg = [
        (0.1, y, z) for y, z in ((0, 0.92), (-0.02, 0.5), (0, 0.08), (-0.13, 0.02), (-0.2, 0.02))
    ]
    return both(
        ({"root": (None, (0, 0, 0), (0, -0.5, 0))} if root else {})
        | chain("root" if root else None, "hips spine chest neck head", spine)
        | chain("chest", "shoulder.L upperarm.L forearm.L hand.L", arm)
        | chain("hips", "thigh.L shin.L foot.L toe.L", leg)
    )


def upper_body():
    return {name: row for name, row in human_rows().items() if not name.startswith(LEG_PARTS)}


def box(head, tail, width=0.035):
    head, tail = Vector(head), Vector(tail)
    x = (tail - head).orthogonal().normalized() * width
    y = (tail - head).cross(x).normalized() * width
    return [end + side for end in (head, tail) for side in (x, y, -x, -y)]


def mesh(points):
    sides = [(0, 1, 5, 4), (1, 2, 6, 5), (2, 3, 7, 6), (3, 0, 4, 7), (0, 1, 2, 3), (4, 5, 6, 7)]
    data = bpy.data.meshes.new("Mesh")
    data.from_pydata(
        points, [], [[k + i for i in s] for k in range(0, len(points), 8) for s in sides]
    )
    return link("Mesh", data)


def add_boxes(rig, shapes):
    """Skin for each bone, as {name: (head, tail[, width])}."""
    body = mesh([point for shape in shapes.values() for point in box(*shape)])
    body.parent, body.modifiers.new("Skin", "ARMATURE").object = rig, rig
    for place, name in enumerate(shapes):
        body.vertex_groups.new(name=name).add(range(8 * place, 8 * place + 8), 1, "REPLACE")
    return body


def make(rows, skin=None, controls=(), flesh=None, name="Rig"):
    """With a box of skin on each bone in `skin`, by default all but the controls."""
    rig = link(name, bpy.data.armatures.new(name))

    def add_bones(bones):
        for each, (_, head, tail) in rows.items():
            bone = bones.new(each)
            bone.head, bone.tail, bone.use_deform = head, tail, each not in controls
        for each, (parent, *_) in rows.items():
            bones[each].parent = bones[parent] if parent else None

    edit(rig, add_bones)
    if skin := [each for each in rows if each not in controls] if skin is None else skin:
        add_boxes(rig, {each: (flesh or {}).get(each, rows[each][1:]) for each in skin})
    return rig


def halves():
    """One body on two armatures."""
    upper = {name: row for name, row in upper_body().items() if name != "hips"}
    legs = {name: row for name, row in human_rows().items() if name not in upper}
    upper["spine"] = None, *upper["spine"][1:]
    return make(legs, name="Legs"), make(upper, name="Torso")


def key_turn(rig, name, frame, axis, degrees):
    """About an axis of the armature's rest pose."""
    bone = rig.pose.bones[name]
    own = bone.bone.matrix_local.to_3x3().inverted() @ Vector(axis)
    bone.rotation_quaternion = Quaternion(own, np.radians(degrees))
    bone.keyframe_insert("rotation_quaternion", frame=frame)


def warnings():
    return [line for line in report() if line.startswith("Check")]


def error_after_a_click(source, rig, limbs=LIMBS, ours=None):
    """The limbs' mean error in degrees. The result must carry no warning."""
    retarget(source, rig)
    assert not warnings(), warnings()
    return limb_error(played(source), played(rig), limbs, ours or limbs)


def stride(clip, foot, body):
    return np.ptp(direction(clip, body, foot)[:, :2], axis=0).max()


def tail_of(rig, clip, name):
    bone = rig.data.bones[name]
    turns = clip.rotations[:, clip.skeleton.names.index(name)]
    return at(clip, name) + quat.rotate(turns, np.array(bone.tail_local - bone.head_local))

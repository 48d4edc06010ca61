"""Control rigs to test on: Rigify's own, hand-made ones, and a likeness of Auto-Rig Pro's."""

import bpy
import numpy as np
from mathutils import Vector

from sata_blender.motion.procedural.skeletons import human
from tests.support import X, both_sides, turn, with_rest

from .scenes import build, edit

LIMBS = [("thigh", "shin", "foot", -1), ("upperarm", "forearm", "hand", 1)]


def rigify(kind):
    bpy.ops.preferences.addon_enable(module="rigify")
    getattr(bpy.ops.object, f"armature_{kind}_metarig_add")()
    metarig = bpy.context.object
    bpy.ops.pose.rigify_generate()
    rig = bpy.context.object
    bpy.ops.object.mode_set(mode="OBJECT")
    bpy.data.objects.remove(metarig)
    return rig


def bent_human():
    """With knees and elbows a little bent, as riggers leave them for IK."""
    bends = {"thigh": turn(X, -4), "shin": turn(X, 8), "foot": turn(X, -4)}
    bends["forearm"] = turn(np.array([0, 0, 1.0]), -8)
    rig = build(with_rest(human(thigh=0.4), both_sides(bends)), "Rig")

    def add_root(bones):
        bones["hips"].parent = add(bones, "root", (0, 0, 0), (0, 0.3, 0), None)

    edit(rig, add_root)
    return rig


def add(bones, name, head, tail, parent):
    bone = bones.new(name)
    bone.head, bone.tail, bone.parent, bone.use_deform = head, tail, parent, False
    return bone


def double(bones, name, of, parent):
    bone = add(bones, name, bones[of].head, bones[of].tail, bones[parent])
    bone.roll = bones[of].roll
    return bone


def constrain(rig, bone, kind, subtarget, **settings):
    constraint = rig.pose.bones[bone].constraints.new(kind)
    constraint.target, constraint.subtarget = rig, subtarget
    for name, value in settings.items():
        setattr(constraint, name, value)
    return constraint


def add_ik(rig, bone, target, pole):
    """With the pole angle that leaves the rest pose as it is."""
    ik = constrain(rig, bone, "IK", target, chain_count=2, pole_target=rig, pole_subtarget=pole)
    bones = rig.data.bones
    upper = bones[bone].parent
    line = bones[bone].tail_local - upper.head_local
    side = line.cross(bones[pole].head_local - upper.head_local).cross(line)
    seen = upper.matrix_local.to_3x3().inverted() @ side
    ik.pole_angle = float(np.arctan2(seen.z, seen.x))


def add_pole(bones, name, joint, way, parent):
    place = bones[joint].head + Vector((0, 0.5 * way, 0))
    add(bones, name, place, place + Vector((0, 0, 0.1)), bones[parent])


def plain_ik(reverse_foot=False):
    """IK on the deforming bones themselves, with names that give nothing away."""
    rig = bent_human()

    def add_controls(bones):
        for side in "LR":
            for _, lower, end, way in LIMBS:
                goal = double(bones, f"{end}_goal.{side}", f"{end}.{side}", "root")
                add_pole(bones, f"{lower}_aim.{side}", f"{lower}.{side}", way, "root")
                if reverse_foot and end == "foot":
                    heel = goal.head * Vector((1, 1, 0))
                    shoe = add(bones, f"shoe.{side}", heel, goal.tail, bones["root"])
                    goal.parent = add(bones, f"ball.{side}", goal.tail, goal.head, shoe)

    edit(rig, add_controls)
    for side in "LR":
        for _, lower, end, _ in LIMBS:
            add_ik(rig, f"{lower}.{side}", f"{end}_goal.{side}", f"{lower}_aim.{side}")
            constrain(rig, f"{end}.{side}", "COPY_ROTATION", f"{end}_goal.{side}")
    return rig


def _three_chains(rig, fk, ik, goal, pole, switch):
    """Each limb copies an FK chain and, by a driven switch that starts on, an IK chain."""

    def add_controls(bones):
        for side in "LR":
            for upper, lower, end, way in LIMBS:
                for name, parts in ((fk, (upper, lower, end)), (ik, (upper, lower))):
                    parent = bones[f"{upper}.{side}"].parent.name
                    for part in parts:
                        parent = double(bones, name(part, side), f"{part}.{side}", parent).name
                double(bones, goal(end, side), f"{end}.{side}", "root")
                add_pole(bones, pole(lower, side), f"{lower}.{side}", way, "root")

    edit(rig, add_controls)
    for side in "LR":
        for upper, lower, end, _ in LIMBS:
            add_ik(rig, ik(lower, side), goal(end, side), pole(lower, side))
            holder = rig.pose.bones[goal(end, side)]
            holder[switch] = 0.0
            for part, leader in ((upper, ik), (lower, ik), (end, goal)):
                constrain(rig, f"{part}.{side}", "COPY_TRANSFORMS", fk(part, side))
                copy = constrain(rig, f"{part}.{side}", "COPY_TRANSFORMS", leader(part, side))
                driver = copy.driver_add("influence").driver
                driver.expression, variable = "1 - var", driver.variables.new()
                variable.targets[0].id = rig
                variable.targets[0].data_path = f'{holder.path_from_id()}["{switch}"]'


def switchable():
    rig, names = bent_human(), ("{}_fk.{}", "MCH-{}_ik.{}", "{}_ik.{}", "{}_pole.{}")
    _three_chains(rig, *(name.format for name in names), "IK_FK")
    return rig


ARP_NAMES = {"thigh": "thigh", "shin": "leg", "upperarm": "arm", "forearm": "forearm"}


def like_auto_rig_pro():
    """From its published bone names. The real add-on's rigs have not been tried."""
    rig = bent_human()

    def named(form):
        return lambda part, side: form.format(ARP_NAMES.get(part, part), side.lower())

    def pole(part, side):
        return f"c_{'leg' if part == 'shin' else 'arms'}_pole.{side.lower()}"

    forms = "c_{}_fk.{}", "{}_ik.{}", "c_{}_ik.{}"
    _three_chains(rig, *map(named, forms), pole, "ik_fk_switch")
    names = {"root": "c_traj", "hips": "root.x", "neck": "neck.x", "head": "head.x"}
    names |= {f"spine{n}": f"spine_0{n}.x" for n in (1, 2, 3)}
    for side in "LR":
        parts = {part: f"{name}_stretch" for part, name in ARP_NAMES.items()}
        parts |= {"hand": "hand", "foot": "foot", "toe": "toes_01", "clavicle": "shoulder"}
        names |= {f"{part}.{side}": f"{name}.{side.lower()}" for part, name in parts.items()}
    for old, new in names.items():
        rig.data.bones[old].name = new

    def add_trunk_controls(bones):
        above = double(bones, "c_root_master.x", "root.x", "c_traj").name
        for name in ("root", "spine_01", "spine_02", "spine_03", "neck", "head"):
            bones[f"{name}.x"].parent = double(bones, f"c_{name}.x", f"{name}.x", above)
            above = above if name == "root" else f"c_{name}.x"
        for side in "lr":
            shoulder = f"shoulder.{side}"
            bones[shoulder].parent = double(bones, f"c_{shoulder}", shoulder, "spine_03.x")
            for limb in ("hand", "foot"):
                bones[f"c_{limb}_ik.{side}"].parent = None

    edit(rig, add_trunk_controls)
    for name in ("c_hand_ik.l", "c_hand_ik.r", "c_foot_ik.l", "c_foot_ik.r"):
        constrain(rig, name, "CHILD_OF", "c_traj")
    bpy.context.view_layer.update()
    return rig


def set_switch(rig, name, value):
    for bone in (bone for bone in rig.pose.bones if name in bone):
        bone[name] = value
    rig.update_tag()

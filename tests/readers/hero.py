"""Run in Blender: saves a skinned Rigify human with a sword and a socket, away from the origin."""

import sys

import bpy
import numpy as np

bpy.ops.wm.read_homefile(use_empty=True)
bpy.ops.preferences.addon_enable(module="rigify")
bpy.ops.object.armature_basic_human_metarig_add()
bpy.ops.pose.rigify_generate()
rig = bpy.context.object
bpy.ops.object.mode_set(mode="OBJECT")


def add(name, points=None):
    made = bpy.data.objects.new(name, points and bpy.data.meshes.new(name))
    bpy.context.scene.collection.objects.link(made)
    made.parent = rig
    if points:
        made.data.from_pydata(points, [], np.arange(len(points)).reshape(-1, 3).tolist())
    return made


bones = [bone for bone in rig.data.bones if bone.use_deform]
corners = [(b.head_local, b.tail_local, np.add(b.head_local, (0, -0.03, 0.01))) for b in bones]
body = add("Body", [tuple(point) for three in corners for point in three])
body.modifiers.new("Skin", "ARMATURE").object = rig
for index, bone in enumerate(bones):
    body.vertex_groups.new(name=bone.name).add(range(3 * index, 3 * index + 3), 1, "REPLACE")
for part in (add("Sword", [(0, 0, 0), (0, 0.1, 0), (0, 0, 0.1)]), add("Hat socket")):
    part.parent_type = "BONE"
    part.parent_bone = "DEF-hand.R" if part.data else "DEF-spine.006"
rig.location = (3, 2, 0)
bpy.context.scene.render.fps = 30
bpy.ops.wm.save_as_mainfile(filepath=sys.argv[-1])

"""Rigify's rigs as exporters leave them: no constraints, and a hierarchy in pieces or none."""

import bpy
import numpy as np
import pytest

from sata_blender.motion.core.arrays import length
from sata_blender.motion.procedural.skeletons import human
from tests.blender import control_rigs
from tests.blender.scenes import (
    add_skin,
    analysis_of,
    animate,
    edit,
    installed,
    played,
    report,
    retarget,
)
from tests.support import Y, degrees, direction, posed, turn, walk
from tools.stage import import_rig

HEADS = {"wolf": "DEF-spine.011", "cat": "DEF-spine.006"}
# Their tails run from the tip to the hips.
TAIL_BASES = {"wolf": ("DEF-spine.003", "DEF-spine.004"), "cat": ("DEF-tail.001", "DEF-spine")}


def stripped(kind, *, is_flat):
    """As glTF's Deformation Bones Only, and with it Flatten Bone Hierarchy."""
    rig = control_rigs.rigify(kind)
    rig.animation_data_clear()
    rig.data.animation_data_clear()
    del rig.data["rig_id"]
    for bone in rig.pose.bones:
        bone.custom_shape = None
        for constraint in list(bone.constraints):
            bone.constraints.remove(constraint)

    def strip(bones):
        for bone in list(bones):
            bone.use_connect = False
            bone.parent = None if is_flat else bone.parent
        for bone in [bone for bone in bones if not bone.use_deform]:
            bones.remove(bone)

    edit(rig, strip)
    add_skin(rig)
    return rig


def through_fbx(kind, folder):
    """It keeps the controls that bones with skin hang from, and connects what lies at a tail."""
    skin = add_skin(rig := control_rigs.rigify(kind))
    for each in set(bpy.data.objects) - {rig, skin}:
        bpy.data.objects.remove(each)
    path = folder / "rig.fbx"
    bpy.ops.export_scene.fbx(
        filepath=str(path), use_armature_deform_only=True, add_leaf_bones=False, bake_anim=False
    )
    bpy.data.batch_remove([rig, skin])
    rig = import_rig(path)
    for mesh in rig.children:
        for group in [g for g in mesh.vertex_groups if not g.name.startswith("DEF-")]:
            mesh.vertex_groups.remove(group)
    return rig


@pytest.mark.parametrize(
    ("kind", "way"),
    [("wolf", "flat"), ("wolf", "pieces"), ("wolf", "fbx"), ("cat", "pieces"), ("cat", "fbx")],
)
def test_it_is_read_right_and_its_face_and_tail_stay_on(tmp_path, kind, way):
    rig = through_fbx(kind, tmp_path) if way == "fbx" else stripped(kind, is_flat=way == "flat")
    read = analysis_of(rig).rig
    chains = {
        chain.label: [read.bone_name(bone) for bone in chain.bones] for chain in read.body.chains
    }
    assert read.body.plan == "quadruped"
    assert {"DEF-thigh.L", "DEF-shin.L", "DEF-foot.L"} <= set(chains["left leg"])
    assert chains["head"] == [HEADS[kind]]
    assert not [name for name in chains["spine"] + chains["neck"] if "spine" not in name]
    retarget(animate(walk(cycles=2)), rig)
    assert not installed("operators.base").status.results[0].failures
    assert any("no hierarchy" in line for line in report()) == (way == "flat")
    clip = played(rig)
    names = clip.skeleton.names
    face = [
        j for j, name in enumerate(names) if name.startswith(("DEF-lid", "DEF-lip", "DEF-nose"))
    ]
    gaps = length(clip.positions[:, face] - clip.positions[:, [names.index(HEADS[kind])]])
    assert length(np.ptp(clip.positions[:, face[0]], axis=0)) > 0.1
    assert np.ptp(gaps, axis=0).max() < 0.03 * np.ptp(clip.skeleton.rest, axis=0).max()
    assert np.ptp(length(direction(clip, *TAIL_BASES[kind]))) < 0.005
    assert way == "flat" or chains["tail"][0] == TAIL_BASES[kind][0]


@pytest.mark.parametrize("way", ["pieces", "fbx"])
def test_each_finger_follows_its_own_whatever_became_of_the_palm(tmp_path, way):
    rig = through_fbx("human", tmp_path) if way == "fbx" else stripped("human", is_flat=False)
    clip = posed(human(), {f"{name}1.L": turn(Y, 70) for name in ("middle", "pinky")}, 3)
    retarget(animate(clip), rig)
    for name in ("index", "middle", "ring", "pinky"):
        ours = direction(played(rig), f"DEF-f_{name}.01.L", f"DEF-f_{name}.02.L")
        assert degrees(ours, direction(clip, f"{name}1.L", f"{name}2.L")).max() < 5
    knuckles = direction(played(rig), "DEF-f_pinky.01.L", "DEF-f_index.01.L")
    assert degrees(knuckles, -Y).max() < 20

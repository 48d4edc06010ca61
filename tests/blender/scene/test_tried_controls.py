"""Rigs of no known family, whose controls are found by trying them."""

import bpy
import numpy as np
import pytest

from sata_blender.motion.core.arrays import length
from tests.blender import control_rigs
from tests.blender.control_rigs import add_ik, constrain
from tests.blender.likenesses import (
    LEGS,
    add_boxes,
    both,
    chain,
    error_after_a_click,
    human_rows,
    make,
    stride,
    warnings,
)
from tests.blender.scenes import animate, installed, keyed_bones, link, played, report, retarget
from tests.support import LIMBS, at, limb_error, planted, walk


@pytest.fixture
def source():
    return animate(walk(cycles=2, arm_swing=0.6))


def test_feet_that_are_joined_by_copy_location(source):
    rows, ankle = human_rows(root=True), (0.1, 0, 0.08)
    extra = both(
        {
            "FootCtl.L": ("root", (0.1, -0.05, 0.02), (0.1, 0.15, 0.02)),
            "Roll.L": ("FootCtl.L", (0.1, -0.13, 0.02), ankle),
            "LegIK.L": ("Roll.L", ankle, (0.1, 0.15, 0.08)),
            "Pole.L": ("FootCtl.L", (0.1, -1, 0.5), (0.1, -1.05, 0.5)),
            "Hook.L": ("shin.L", ankle, (0.1, 0.06, 0.05)),
        }
    )
    rows |= extra | both({"foot.L": ("FootCtl.L", *rows["foot.L"][1:])})
    rig = make(rows, controls=["root", *extra])
    for side in "LR":
        add_ik(rig, f"shin.{side}", f"LegIK.{side}", f"Pole.{side}")
        constrain(rig, f"foot.{side}", "COPY_LOCATION", f"Hook.{side}")
        constrain(rig, f"toe.{side}", "IK", f"Roll.{side}", chain_count=1, use_tail=False)
    assert error_after_a_click(source, rig, LEGS) < 2
    assert "FootCtl.L" in keyed_bones(rig)


def test_constraints_that_form_a_loop(source):
    rows, pelvis, torso = human_rows(), (0, 0, 0.95), (0, 0, 0.9)
    extra = {
        "master": (None, (0, 0, 0), (0, 0.5, 0)),
        "torso": ("master", torso, (0, 0.3, 0.9)),
        "pelvis_ctrl": ("torso", pelvis, (0, 0.2, 0.95)),
        "snap_torso": ("hips", torso, (0, 0.3, 0.9)),
        "pin": ("torso", (0, 0, 1.1), (0, 0.1, 1.1)),
        "pin_pelvis": ("pin", pelvis, (0, 0.2, 0.95)),
    }
    rows |= {
        "hips": ("pelvis_ctrl", (0, 0, 0.8), pelvis),
        "spine": ("master", pelvis, (0, 0, 1.25)),
    }
    rig = make(rows | extra, controls=extra)
    constrain(rig, "snap_torso", "COPY_TRANSFORMS", "torso")
    constrain(rig, "pelvis_ctrl", "COPY_TRANSFORMS", "pin_pelvis", influence=0)
    constrain(rig, "spine", "COPY_LOCATION", "hips", head_tail=1)
    assert error_after_a_click(source, rig) < 2


def test_skin_on_legs_that_copy_an_ik_leg(source):
    rows, parts = human_rows(root=True), ("thigh", "shin", "foot")
    line = [rows[f"{part}.L"][1] for part in (*parts, "toe")]
    rows |= both(chain("hips", "thighD.L shinD.L footD.L", line))
    rows |= both(
        {"toe.L": ("footD.L", *rows["toe.L"][1:]), "ik.L": ("root", line[2], (0.1, 0.1, 0.08))}
    )
    rig = make(rows, skin=[n for n in rows if n.split(".")[0] not in (*parts, "ik", "root")])
    spaces = {"owner_space": "LOCAL", "target_space": "LOCAL", "mix_mode_rot": "AFTER"}
    spaces |= {"map_from": "ROTATION", "map_to": "ROTATION"}
    for way in (f"{way}_{{}}_{axis}_rot" for way in ("from", "to") for axis in "xyz"):
        spaces |= {way.format("min"): -np.pi, way.format("max"): np.pi}
    for side in "LR":
        constrain(rig, f"shin.{side}", "IK", f"ik.{side}", chain_count=2)
        for part in parts:
            constrain(rig, f"{part}D.{side}", "TRANSFORM", f"{part}.{side}", **spaces)
    skinned = [tuple(name.replace(".", "D.") for name in limb) for limb in LEGS]
    assert error_after_a_click(source, rig, LEGS, skinned) < 2


@pytest.mark.parametrize("handles_deform", [False, True])
def test_a_mech_that_walks_on_its_knuckles(source, handles_deform):
    arm = [(0.8, 0, 1), (1.25, 0, 1), (1.25, -0.45, 0.35), (1.25, -0.65, 0.2)]
    leg = [(0.65, 0.8, 0.8), (0.65, 1.2, 0.55), (0.65, 1.45, 0.55), (0.65, 1.35, 0.03)]
    rows = {"Master": (None, (0, 0, -1), (0, 0, -0.5)), "Body": ("Master", (0, 0, 0), (0, 0, 1))}
    rows |= {
        "Rump": ("Body", (0, 0.3, 0.7), (0, 1, 0.75)),
        "Turret": ("Body", (0, 0.2, 1.8), (0, -0.6, 1.9)),
    }
    rows |= chain("Body", "Shoulder.L Arm.L Forearm.L", arm) | chain(
        "Rump", "Leg.L LowerLeg.L RearFoot.L", leg
    )
    rows |= {
        "ArmIK.L": ("Master", arm[-1], (1.25, -0.65, 0.5)),
        "LegIK.L": ("Master", leg[-1], (0.65, 1.6, 0.03)),
    }
    rows |= chain("ArmIK.L", "Hand.L Fingers.L", [arm[-1], (1.25, -1, 0.5), (1.25, -1.1, 0.1)])
    rows |= chain(
        "ArmIK.L",
        "Shield.L ShieldTop.L",
        [(1.25, -0.65, 0.55), (1.25, -0.95, 1.3), (1.25, -0.6, 2.3)],
    )
    handles = [name for name in both(rows) if "IK" in name or name == "Master"]
    rig = make(both(rows), both(rows).keys() - handles, () if handles_deform else handles)
    for side in "LR":
        constrain(rig, f"Forearm.{side}", "IK", f"ArmIK.{side}", chain_count=2)
        constrain(rig, f"RearFoot.{side}", "IK", f"LegIK.{side}", chain_count=3)
    retarget(source, rig)
    result = played(rig)
    assert "Biped to quadruped" in report()
    assert stride(result, "LegIK.L", "Body") > 0.2
    assert (length(np.diff(at(result, "Hand.L")[:, :2], axis=0)) < 0.005).mean() > 0.2


def three_bone_quadruped():
    """Only its shapes show the controls. Its forelegs are legs that hang from the chest."""
    back = [(0, y, 0.6) for y in (0.35, 0.1, -0.15, -0.35)] + [(0, -0.5, 0.75), (0, -0.75, 0.72)]
    trunk = ["pelvis", "back", "chest", "neck", "head"]
    flesh = chain(None, " ".join(trunk), back)
    handles = {"c_traj": (None, (0, 0, 0), (0, 0.3, 0))}
    handles |= chain("c_traj", " ".join(f"c_{name}" for name in trunk), back)
    hidden = {}
    for leg, carrier, y, fold in (("hind", "pelvis", 0.35, 1), ("dupli", "chest", -0.3, -1)):
        line = [
            (0.1, y + fold * dy, z) for dy, z in ((0, 0.56), (-0.09, 0.38), (0.06, 0.2), (0, 0.03))
        ]
        bones, toe = " ".join(f"{leg}_{n}.L" for n in (1, 2, 3)), (0.1, y - 0.08, 0.01)
        flesh |= chain(f"c_{carrier}", f"{bones} {leg}_paw.L", [*line, toe])
        hidden |= chain(f"c_{carrier}", bones.replace(".L", "_solved.L"), line)
        handles[f"c_{leg}.L"] = ("c_traj", line[-1], toe)
    flesh |= {name: (f"c_{name}", *flesh[name][1:]) for name in trunk}
    rig = make(both(flesh | handles | hidden), controls=both(handles | hidden))
    shape = link("Shape", bpy.data.meshes.new("Shape"))
    for name in both(handles):
        rig.pose.bones[name].custom_shape = shape
    for leg in (f"{leg}_{{}}.{side}" for leg in ("hind", "dupli") for side in "LR"):
        control = "c_" + leg.replace("_{}", "")
        constrain(rig, leg.format("3_solved"), "IK", control, chain_count=3)
        constrain(rig, leg.format("paw"), "COPY_ROTATION", control)
        for n in (1, 2, 3):
            constrain(rig, leg.format(n), "COPY_TRANSFORMS", leg.format(f"{n}_solved"))
    return rig, set(both(flesh))


def test_three_bone_ik_legs_and_forelegs_that_hang_from_the_chest(source):
    rig, flesh = three_bone_quadruped()
    retarget(source, rig)
    result = played(rig)
    assert (report()[0], warnings()) == ("Biped to quadruped", [])
    assert keyed_bones(rig).isdisjoint(flesh)
    for paw in ("hind_paw.L", "dupli_paw.R"):
        assert stride(result, paw, "back") > 0.2
        assert planted(at(result, paw), 1.5, 0.03).mean() > 0.3


def test_skin_that_drivers_work(source):
    rows = human_rows()
    handles = {f"c_{n}": (p and f"c_{p}", head, tail) for n, (p, head, tail) in rows.items()}
    rig = make(rows | handles, controls=handles)
    for name in rows:
        for path, count in (("rotation_quaternion", 4), ("location", 3 * (name == "hips"))):
            for index in range(count):
                driver = rig.pose.bones[name].driver_add(path, index).driver
                driver.type, (target,) = "SUM", driver.variables.new().targets
                target.id, target.data_path = rig, f'pose.bones["c_{name}"].{path}[{index}]'
    assert error_after_a_click(source, rig) < 2
    assert keyed_bones(rig) <= handles.keys()


def test_a_click_on_the_mesh_keys_the_armature_that_works_its_own(source):
    rig, deforming = control_rigs.plain_ik(), make(human_rows(), name="Deforming")
    for bone in deforming.pose.bones:
        if bone.name in rig.pose.bones:
            copy = bone.constraints.new("COPY_TRANSFORMS")
            copy.target, copy.subtarget = rig, bone.name
    retarget(source, deforming.children[0])
    assert not deforming.animation_data
    assert "foot_goal.L" in keyed_bones(rig)
    assert limb_error(played(source), played(deforming, range(1, 66))) < 2


def test_rigify_as_a_stranger_and_then_exported(source, monkeypatch):
    """Its 400 bones stand for a film rig, which nothing here was written for."""
    rig, limbs = (
        control_rigs.rigify("basic_human"),
        [tuple(f"DEF-{name.replace('upperarm', 'upper_arm')}" for name in limb) for limb in LIMBS],
    )
    add_boxes(
        rig, {b.name: (b.head_local, b.tail_local, 0.01) for b in rig.data.bones if b.use_deform}
    )
    monkeypatch.setattr(installed("scene.rigs.rigify"), "layout", lambda _: None)
    retarget(source, rig)
    theirs = played(source)
    assert limb_error(theirs, played(rig), LIMBS, limbs) < 3
    assert {"torso", "foot_ik.L", "thigh_fk.L", "hand_ik.R", "head"} < keyed_bones(rig)
    rig.animation_data_clear()
    for bone in rig.pose.bones:
        bone.matrix_basis.identity()
        for constraint in list(bone.constraints):
            bone.constraints.remove(constraint)
    assert error_after_a_click(source, rig, LIMBS, limbs) < 2


def test_a_limb_that_its_rig_holds_fails_the_check_first_of_all(source):
    rig = make(human_rows())
    limit = rig.pose.bones["upperarm.L"].constraints.new("LIMIT_ROTATION")
    limit.owner_space, limit.use_limit_x, limit.use_limit_z = "LOCAL", True, True
    retarget(source, rig)
    assert report()[0].startswith("Check failed on Rig, upperarm.L: is 8")
    assert "at frame" in report()[0]


def test_a_deforming_bone_that_is_left_behind_fails_the_check(source):
    rig = make(human_rows() | {"badge": ("chest", (0, -0.05, 1.4), (0, -0.1, 1.4))})
    pin = rig.pose.bones["badge"].constraints.new("LIMIT_LOCATION")
    pin.use_min_y, pin.min_y = True, -0.1
    retarget(source, rig)
    assert report()[0].startswith("Check failed on Rig, badge: comes away from chest at frame")

"""Likenesses of the common humanoid families, each with its own structural habits."""

from dataclasses import replace

import numpy as np
import pytest

from sata_blender.motion.body.rig import Rig
from sata_blender.motion.core import quat
from sata_blender.motion.procedural.skeletons import human
from tests.support import LIMBS, Z, at, degrees, direction, from_joints, limb_error, nameless, walk

PLACES = {
    "floor": (0, 0, 0), "mover": (0, 0, 0.62), "hips": (0, 0, 0.98), "crotch": (0, 0, 0.9),
    "waist": (0, 0, 1.06), "belly": (0, -0.01, 1.18), "chest": (0, 0, 1.3), "neck": (0, 0.02, 1.48),
    "neck2": (0, 0.01, 1.53), "head": (0, 0, 1.58), "crown": (0, 0, 1.78),
    "eye": (0.03, -0.08, 1.66),
    "collar": (0.03, 0, 1.43), "shoulder": (0.18, 0.02, 1.43), "biceps": (0.28, 0.025, 1.335),
    "elbow": (0.38, 0.03, 1.24), "ulna": (0.465, -0.01, 1.16), "wrist": (0.55, -0.05, 1.08),
    "knuckle": (0.61, -0.08, 1.02), "joint": (0.635, -0.09, 0.995), "nail": (0.67, -0.11, 0.96),
    "thumb": (0.55, -0.1, 1.04), "thumbnail": (0.56, -0.15, 1.0), "breast": (0.08, -0.11, 1.31),
    "hip": (0.09, 0, 0.92), "quads": (0.1, -0.005, 0.715), "knee": (0.11, -0.01, 0.51),
    "calf": (0.12, 0.01, 0.3), "ankle": (0.13, 0.03, 0.09), "ball": (0.14, -0.1, 0.01),
    "toe": (0.145, -0.17, 0.01), "kneecap": (0.11, -0.06, 0.51), "pole": (0.11, -0.7, 0.51),
}  # fmt: skip
# Each line hangs a chain of name@place from its first word. `#` stands for either side.
FAMILIES = {
    "Mixamo": (("Left", "Right"), "#Arm #ForeArm #Hand #UpLeg #Leg #Foot", """
        - Hips@hips Spine@waist Spine1@belly Spine2@chest Neck@neck Head@head HeadTop_End@crown
        Spine2 #Shoulder@collar #Arm@shoulder #ForeArm@elbow #Hand@wrist #HandIndex1@knuckle
        #HandIndex1 #HandIndex2@joint #HandIndex3@nail
        #Hand #HandThumb1@thumb #HandThumb2@thumbnail
        Hips #UpLeg@hip #Leg@knee #Foot@ankle #ToeBase@ball #Toe_End@toe"""),
    "Unreal": ("lr", "upperarm_# lowerarm_# hand_# thigh_# calf_# foot_#", """
        - root@floor pelvis@hips spine_01@waist spine_02@belly spine_03@chest neck_01@neck head@head
        spine_03 clavicle_#@collar upperarm_#@shoulder lowerarm_#@elbow hand_#@wrist
        hand_# index_01_#@knuckle index_02_#@joint
        hand_# thumb_01_#@thumb thumb_02_#@thumbnail
        upperarm_# upperarm_twist_01_#@biceps
        upperarm_# upperarm_correctiveRoot_#@shoulder upperarm_out_#@biceps
        lowerarm_# lowerarm_twist_01_#@ulna
        pelvis thigh_#@hip calf_#@knee foot_#@ankle ball_#@ball
        thigh_# thigh_twist_01_#@quads
        calf_# calf_twist_01_#@calf
        calf_# calf_correctiveRoot_#@knee calf_knee_#@kneecap
        root ik_foot_root@floor ik_foot_#@ankle
        root ik_hand_root@floor ik_hand_gun@wrist ik_hand_#@wrist"""),
    "Biped": ("LR", "#_UpperArm #_Forearm #_Hand #_Thigh #_Calf #_Foot", """
        - Bip01@hips Pelvis@hips Spine@waist Spine1@belly Spine2@chest Neck@neck Head@head
        Head HeadNub@crown
        Bip01 Footsteps@floor
        Neck #_Clavicle@collar #_UpperArm@shoulder #_Forearm@elbow #_Hand@wrist
        #_Hand #_Finger1@knuckle #_Finger1Nub@nail
        #_Hand #_Finger0@thumb #_Finger0Nub@thumbnail
        Spine #_Thigh@hip #_Calf@knee #_Foot@ankle #_Toe0@ball #_Toe0Nub@toe"""),
    "Character Creator": ("LR", "#_Upperarm #_Forearm #_Hand #_Thigh #_Calf #_Foot", """
        - BoneRoot@floor Hip@hips Waist@waist Spine01@belly Spine02@chest NeckTwist01@neck
        NeckTwist01 NeckTwist02@neck2 Head@head FacialBone@head #_Eye@eye
        Spine02 #_Clavicle@collar #_Upperarm@shoulder #_Forearm@elbow #_Hand@wrist
        Spine02 #_RibsTwist@breast #_Breast@breast
        #_Hand #_Index1@knuckle #_Index2@joint
        #_Hand #_Thumb1@thumb #_Thumb2@thumbnail
        #_Upperarm #_UpperarmTwist01@shoulder #_UpperarmTwist02@biceps
        #_Forearm #_ForearmTwist01@elbow #_ForearmTwist02@ulna
        #_Forearm #_ElbowShareBone@elbow
        Hip Pelvis@hips #_Thigh@hip #_Calf@knee #_Foot@ankle #_ToeBase@ball #_BigToe1@toe
        #_Thigh #_ThighTwist01@hip #_ThighTwist02@quads
        #_Calf #_CalfTwist01@knee #_CalfTwist02@calf
        #_Calf #_KneeShareBone@knee"""),
    "Daz": ("lr", "#ShldrBend #ForearmBend #Hand #ThighBend #Shin #Foot", """
        - hip@hips abdomenLower@waist abdomenUpper@belly chestLower@chest neckLower@neck head@head
        head #Eye@eye
        chestLower #Pectoral@breast
        chestLower #Collar@collar #ShldrBend@shoulder #ShldrTwist@biceps #ForearmBend@elbow
        #ForearmBend #ForearmTwist@ulna #Hand@wrist #Index1@knuckle #Index2@joint
        #Hand #Thumb1@thumb #Thumb2@thumbnail
        hip pelvis@hips #ThighBend@hip #ThighTwist@quads #Shin@knee #Foot@ankle #Toe@ball"""),
    "SMPL": (("left", "right"), "#_shoulder #_elbow #_wrist #_hip #_knee #_ankle", """
        - pelvis@hips spine1@waist spine2@belly spine3@chest neck@neck head@head
        spine3 #_collar@collar #_shoulder@shoulder #_elbow@elbow #_wrist@wrist #_hand@knuckle
        pelvis #_hip@hip #_knee@knee #_ankle@ankle #_foot@ball"""),
    "MMD": ("左右", "#腕 #ひじ #手首 #足 #ひざ #足首", """
        - 全ての親@floor センター@mover グルーブ@mover 上半身@waist 上半身2@belly 首@neck 頭@head
        頭 #目@eye
        上半身2 #肩P@collar #肩@collar #肩C@shoulder #腕@shoulder #腕捩@biceps #ひじ@elbow
        #ひじ #手捩@ulna #手首@wrist #人指1@knuckle #人指2@joint
        #手首 #親指1@thumb #親指2@thumbnail
        グルーブ 下半身@waist #足@hip #ひざ@knee #足首@ankle #つま先@toe
        全ての親 #足IK@ankle #つま先IK@toe"""),
    "Kinect": (("Left", "Right"), "Shoulder# Elbow# Wrist# Hip# Knee# Ankle#", """
        - SpineBase@crotch SpineMid@belly SpineShoulder@neck Head@head
        SpineShoulder Shoulder#@shoulder Elbow#@elbow Wrist#@wrist
        SpineBase Hip#@hip Knee#@knee Ankle#@ankle Foot#@ball"""),
}  # fmt: skip


def likeness(family):
    """The skeleton, in centimetres, and its eight main segments in the order of `LIMBS`."""
    sides, main, chains = FAMILIES[family]
    joints = {}
    for line in chains.strip().splitlines():
        for side, flip in zip(sides, (1, -1), strict=True):
            parent, *links = line.replace("#", side).split()
            for name, place in (link.split("@") for link in links):
                point = 100 * np.multiply(PLACES[place], (flip, 1, 1))
                joints.setdefault(name, (None if parent == "-" else parent, point))
                parent = name
    for leaf in sorted(set(joints) - {parent for parent, _ in joints.values()}):
        joints[f"{leaf}_site"] = (leaf, joints[leaf][1])
    names = [main.replace("#", side).split() for side in sides]
    return from_joints(family, joints), [(n[i], n[i + 1]) for n in names for i in (0, 1, 3, 4)]


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("hide_names", [False, True], ids=["named", "nameless"])
def test_a_walk_goes_there_and_back(move, family, hide_names):
    skeleton, limbs = likeness(family)
    source, target = walk(cycles=1), nameless(skeleton) if hide_names else skeleton
    body = Rig.of(target).body
    assert (body.plan, len(body.limbs), len(body.chain("head"))) == ("biped", 4, 1)
    there = move(source, target)
    named = replace(there, skeleton=skeleton)
    assert limb_error(source, named, LIMBS, limbs) < 2
    assert 7 < at(named, limbs[3][1])[:, 2].min() < 11
    back = move(there, human())
    assert limb_error(source, back) < 2
    assert degrees(direction(back, "hips", "head"), Z).max() < 3
    assert quat.angle(quat.relative(source.rotations, back.rotations)).mean() < 0.15


@pytest.mark.parametrize("count", [100, 300, 900])
def test_a_serpent_bends_all_along_however_fine_its_bones_are(count):
    places = {
        f"b{k}": (
            f"b{k - 1}" if k else None,
            np.array([0.1 * np.sin(9 * k / count), 3 * k / count, 0]),
        )
        for k in range(count)
    }
    body = Rig.of(from_joints("Snake", places)).body
    assert body.plan == "serpent"
    assert np.linalg.norm(body.ends - body.starts, axis=1).max() < 0.05

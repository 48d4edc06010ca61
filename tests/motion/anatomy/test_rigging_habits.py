"""Likenesses of what riggers have done in published games."""

from dataclasses import replace

import numpy as np
import pytest

from sata_blender.motion.anatomy.poses import OwnFrames
from sata_blender.motion.body.rig import Rig
from sata_blender.motion.core import quat
from sata_blender.motion.core.arrays import length
from sata_blender.motion.core.body_choice import BodyChoice
from sata_blender.motion.core.words import other_side
from sata_blender.motion.procedural.skeletons import Builder, dog, human
from tests.support import (
    X,
    Y,
    Z,
    at,
    both_sides,
    degrees,
    direction,
    from_joints,
    in_place,
    joints_of,
    kneeless,
    limb_error,
    nameless,
    rotation,
    skinned,
    turn,
    walk,
    with_rest,
    without,
)

FINGERS = "thumb", "index", "middle", "ring", "pinky"


def bone_names(rig, limb):
    return [rig.bone_name(bone) for bone in limb.bones]


@pytest.mark.parametrize(
    "master", [(0, 0, 0), joints_of(human())["neck"][1]], ids=["floor", "neck"]
)
def test_reversed_feet_under_a_master_control_turn_at_their_ankles(move, master):
    whole, joints = joints_of(human()), joints_of(without(human(), "foot", "toe"))
    joints |= {"master": (None, master), "hips": ("master", whole["hips"][1])}
    for side in "LR":
        ankle, ball = whole[f"foot.{side}"][1], whole[f"toe.{side}"][1]
        joints[f"shin_end.{side}"] = f"shin.{side}", ankle + 0.06 * Z
        joints[f"ik_foot.{side}"] = "master", ankle
        joints[f"foot.{side}"] = f"ik_foot.{side}", ball
        joints[f"heel_end.{side}"] = f"foot.{side}", ankle - 0.06 * Z
    rig = Rig.of(target := skinned(joints, "master", "ik_"))
    assert sorted(bone_names(rig, leg) for leg in rig.body.legs) == [
        [f"thigh.{side}", f"shin.{side}", f"ik_foot.{side}"] for side in "LR"
    ]
    result = move(walk(cycles=1), target)
    assert np.allclose(rotation(result, "foot.L"), rotation(result, "ik_foot.L"))


def test_a_thumb_and_a_sword_that_hung_from_the_hands_control_stay_in_the_hand(move):
    joints = joints_of(without(human(), "thumb"))
    for name, side, way in (("thumb.L", "L", 0.08), ("thumb.R", "R", 0.08), ("sword", "R", 0.7)):
        start = joints[f"hand.{side}"][1] - 0.03 * Y
        joints |= {name: ("spine1", start), f"{name}_end": (name, start - way * Y)}
    target = skinned(joints)
    assert len(Rig.of(target).body.limbs) == 4
    result = move(walk(cycles=1, arm_swing=0.8), target)
    for name in ("thumb.R", "sword"):
        assert length(direction(result, "hand.R", name)).max() < 0.04
    tree = Rig.of(target).anatomy.tree
    assert target.names[tree.parent[target.names.index("sword")]] == "hand.R"


def test_an_fk_chain_that_is_posed_apart_from_its_limb_is_no_further_limb():
    joints = joints_of(plain := dog())
    for leg in Rig.of(plain).body.legs:
        names = bone_names(Rig.of(plain), leg)
        parent, top = joints[names[0]]
        for name in names:
            point = top + quat.rotate(turn(X, 35), joints[name][1] - top)
            joints[f"FK_{name}"], parent = (parent, point), f"FK_{name}"
        joints[f"{parent}_end"] = parent, point - 0.03 * Y
    rig = Rig.of(from_joints("Rig", joints))
    assert [bone_names(rig, limb) for limb in rig.body.limbs] == [
        bone_names(Rig.of(plain), limb) for limb in Rig.of(plain).body.limbs
    ]


def test_limbs_that_are_named_fk_are_kept_beside_shorter_chains():
    joints = joints_of(human())
    for side in "LR":
        (parent, top), elbow = joints[f"upperarm.{side}"], joints[f"forearm.{side}"][1]
        for place in range(3):
            name = f"muscle{place}.{side}"
            joints[name], parent = (parent, top + place / 3 * (elbow - top)), name
    rig = from_joints("Rig", joints)
    rig = Rig.of(replace(rig, names=tuple(f"FK_{n}" if "arm" in n else n for n in rig.names)))
    assert any("FK_forearm.L" in bone_names(rig, limb) for limb in rig.body.limbs)


def test_the_blocks_of_one_leg_are_one_leg(move):
    joints = joints_of(plain := kneeless())
    legs = [Rig.of(plain).bone_name(leg.segments[0]) for leg in Rig.of(plain).body.legs]
    for leg in legs:
        pivot = joints[leg][1]
        joints[f"{leg}2"], joints[f"{leg}2_end"] = ("body", pivot), (f"{leg}2", pivot - 0.2 * Z)
    target = from_joints("Blocks", joints)
    assert len(Rig.of(nameless(target)).body.legs) == 4
    result = replace(move(walk(cycles=1), nameless(target)), skeleton=target)
    for leg in legs:
        assert np.allclose(rotation(result, leg), rotation(result, f"{leg}2"))


def test_a_thigh_and_a_shin_of_two_bones_each_as_makehumans_are(move):
    joints = joints_of(human())
    for side in "LR":
        hip, knee, ankle = (joints[f"{name}.{side}"][1] for name in ("thigh", "shin", "foot"))
        joints[f"upperleg02.{side}"] = f"thigh.{side}", hip - 0.08 * Z - 0.03 * Y
        joints[f"shin.{side}"] = f"upperleg02.{side}", knee
        joints[f"lowerleg02.{side}"] = f"shin.{side}", (knee + ankle) / 2
        joints[f"foot.{side}"] = f"lowerleg02.{side}", ankle
    rig = Rig.of(target := from_joints("MakeHuman", joints))
    assert [len(leg.segments) for leg in rig.body.legs] == [2, 2]
    source = walk(cycles=1)
    assert limb_error(source, move(source, target)) < 2


@pytest.mark.parametrize("knee", [10, 90], ids=["on the floor", "on a chair"])
def test_a_driver_who_was_modelled_sitting_gets_up_to_walk(move, knee):
    seated = with_rest(human(), both_sides({"thigh": turn(X, -90), "shin": turn(X, knee)}))
    source = walk(cycles=1)
    result = move(source, seated)
    assert limb_error(source, result) < 2
    assert degrees(direction(result, "hips", "head"), Z).max() < 8
    assert degrees(*(direction(each, "foot.L", "toe.L") for each in (source, result))).mean() < 8
    assert np.ptp(at(result, "hips")[:, 2]) < 0.1


def test_sides_that_are_all_named_as_seen_from_the_front_are_no_doubt():
    swapped = replace(human(), names=tuple(map(other_side, human().names)))
    anatomy = Rig.of(swapped).anatomy
    assert anatomy.roles[swapped.names.index("thigh.R")].side == "left"
    assert not anatomy.doubts


@pytest.mark.parametrize("yaw", [0, 180, 70])
@pytest.mark.parametrize("skeleton", [human(), dog()], ids=["human", "dog"])
def test_a_gait_on_the_spot_shows_the_front(skeleton, yaw):
    gait = in_place(walk(skeleton, cycles=1)).turned(turn(Z, yaw))
    assert OwnFrames.of(gait).ahead @ quat.rotate(turn(Z, yaw), -Y) > 0.5
    to_and_fro = gait.frames(np.r_[: len(gait), len(gait) - 1 : -1 : -1])
    assert not OwnFrames.of(to_and_fro).ahead.any()


def test_a_lopsided_body_with_no_length_of_trunk_is_not_turned_over():
    joints = {"body": (None, (0, 0, 0.3)), "tail": ("body", (0, 0.1, 0.3))}
    joints["tail_end"] = "tail", (0, 0.6, 0.3)
    for side, x in (("L", 1), ("R", -1)):
        for pair, y in enumerate((-1, 0, 1)):
            hip, swing = np.array([0.06 * x + 0.01, 0.002 * y, 0.3]), 0.15 * x * (-1) ** pair
            knee = hip + np.array([0.3 * x, 0.3 * y + swing, 0.15])
            joints[leg := f"leg{pair}.{side}"] = "body", hip
            joints[shin := f"shin{pair}.{side}"] = leg, knee
            joints[f"{shin}_end"] = shin, (2 * knee - hip) * [1, 1, 0]
    rig = Rig.of(from_joints("Crab", joints))
    assert rig.anatomy.reading.pose == "evened"
    assert np.degrees(quat.angle(rig.rest_correction[0])) < 10
    assert sorted(leg.sign for leg in rig.body.legs) == [-1, -1, -1, 1, 1, 1]


def test_skinless_links_from_the_neck_to_the_hips_are_no_copies_of_the_collarbones():
    joints = joints_of(human())
    neck = joints["neck"][1]
    for side in "LR":
        joints[f"clavicle.{side}"] = "spine3", neck
        joints[f"link.{side}"] = "spine3", neck
        joints[f"thigh.{side}"] = f"link.{side}", joints[f"thigh.{side}"][1]
    rig = Rig.of(replace(skinned(joints, "link"), choice=BodyChoice(flesh="skin")))
    assert [bone_names(rig, leg)[0] for leg in rig.body.legs] == ["thigh.L", "thigh.R"]
    assert [rig.bone_name(leg.carrier) for leg in rig.body.legs] == ["spine3", "spine3"]
    assert [rig.bone_name(leg.girdle[-1]) for leg in rig.body.legs] == ["link.L", "link.R"]


def test_a_torso_that_hangs_from_its_neck_moves_its_arms_as_a_human_does(move):
    joints = joints_of(without(human(), "thigh", "shin", "foot", "toe"))
    neck = joints["neck"][1]
    joints = {n: place for n, place in joints.items() if not n.startswith(("hips", "spine"))}
    joints = {n: ("root" if p == "spine3" else p, place) for n, (p, place) in joints.items()}
    joints |= {"root": (None, neck + 0.25 * Y), "torso": ("root", neck)}
    joints["torso_end"] = "torso", neck - 0.6 * Z
    source = walk(arm_swing=0.8)
    result = move(source, skinned(joints))
    assert degrees(*(direction(c, "upperarm.L", "forearm.L") for c in (source, result))).max() < 15


def test_a_kneecap_is_no_third_segment():
    joints = joints_of(human())
    for side in "LR":
        knee = joints[f"shin.{side}"][1]
        joints[f"knee.{side}"] = f"thigh.{side}", knee - 0.05 * Y
        joints[f"leg2.{side}"] = f"knee.{side}", joints.pop(f"shin.{side}")[1] - 0.01 * Z
        joints[f"foot.{side}"] = f"leg2.{side}", joints[f"foot.{side}"][1]
    assert [len(leg.segments) for leg in Rig.of(skinned(joints)).body.legs] == [2, 2]


def with_arms(*heights, names):
    """Hanging ones, whose last height is their tip's."""
    joints = joints_of(without(human(), "clavicle", "upperarm", "forearm", "hand", *FINGERS))
    for side, x in (("L", 0.3), ("R", -0.3)):
        parent = "spine3"
        for name, height in zip([*names, "arm_end"], heights, strict=True):
            joints[f"{name}.{side}"], parent = (parent, (x, 0, height)), f"{name}.{side}"
    rig = Rig.of(skinned(joints))
    return [rig.anatomy.roles[rig.skeleton.names.index(f"{name}.L")].part for name in names]


def test_a_long_first_bone_that_hangs_is_no_collarbone():
    parts = with_arms(1.45, 1.2, 0.9, 0.6, names=["arm1", "arm2", "arm3"])
    assert parts == ["upper", "lower", "end"]


@pytest.mark.parametrize(("wrist", "part"), [(1.0, "end"), (1.15, "lower")])
def test_a_hand_on_an_arm_of_one_bone_is_a_forearm_only_if_it_is_as_long_as_one(wrist, part):
    assert with_arms(1.45, wrist, 0.85, names=["arm", "hand"])[1] == part


def test_hoses_at_the_shoulders_do_not_take_the_place_of_named_arms():
    joints = joints_of(with_rest(human(), both_sides({"upperarm": turn(Y, 75)})))
    for side, x in (("L", 1), ("R", -1)):
        parent = "spine3"
        for number, place in enumerate(np.linspace((0.2, 0.02, 1.55), (0.42, -0.3, 1.3), 5)):
            name = f"hose{number}.{side}"
            joints[name], parent = (parent, place * [x, 1, 1]), name
    rig = Rig.of(skinned(joints))
    arms = [limb for limb in rig.body.limbs if limb.role.chain == "arm"]
    assert [bone_names(rig, arm)[0] for arm in arms] == ["upperarm.L", "upperarm.R"]


def test_a_rodent_has_shoulders_from_its_spine_and_long_flat_feet():
    rig = Builder("hips", (0, 0.15, 0.16))
    rig.chain("hips", ["chest", "head"], [(0, -0.04, 0.14), (0, -0.11, 0.15), (0, -0.37, 0.1)])
    rig.chain("hips", ["tail1", "tail2"], [(0, 0.26, 0.28), (0, 0.45, 0.4), (0, 0.63, 0.5)])
    fore = [(0, -0.04, 0.14), (0.1, -0.03, 0.12), (0.1, -0.07, 0.06), (0.1, -0.16, 0)]
    rig.pair("chest", ["shoulder", "upperarm", "lowerarm"], fore)
    hind = [(0.1, 0.18, 0.11), (0.1, 0.24, 0.05), (0.1, 0.17, 0.03), (0.06, 0.04, 0)]
    rig.pair("hips", ["upperleg", "lowerleg", "foot"], hind)
    read = Rig.of(rig.finish("Rodent"))
    segments = {read.bone_name(bone)[:-2] for leg in read.body.legs for bone in leg.segments}
    assert segments == {"upperarm", "lowerarm", "upperleg", "lowerleg"}

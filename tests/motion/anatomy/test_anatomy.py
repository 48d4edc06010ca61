from dataclasses import replace

import numpy as np
import pytest

from sata_blender.errors import SataError
from sata_blender.motion.anatomy import analyse
from sata_blender.motion.anatomy.names import read_names
from sata_blender.motion.body.rig import Rig
from sata_blender.motion.core import quat
from sata_blender.motion.procedural.skeletons import creature, dog, human
from tests.support import X, Y, Z, from_joints, joints_of, kneeless, nameless, turn, walk


def labels(skeleton, hide_names=True):
    roles = analyse(nameless(skeleton) if hide_names else skeleton).roles
    return {
        name: " ".join(filter(None, (r.side, r.chain, r.part)))
        for name, r in zip(skeleton.names, roles, strict=True)
    }


@pytest.mark.parametrize("yaw", [0, 90, 180, 33])
def test_a_nameless_human_facing_any_way(yaw):
    found = labels(replace(human(), rest=100 * quat.rotate(turn(Z, yaw), human().rest)))
    assert {name: found[name] for name in ("hips", "spine3", "neck", "head")} == {
        "hips": "centre spine pelvis",
        "spine3": "centre spine chest",
        "neck": "centre neck base",
        "head": "centre head",
    }
    arm = [found[f"{name}.L"] for name in ("clavicle", "upperarm", "forearm", "hand", "index2")]
    assert arm == [
        "left arm girdle",
        "left arm upper",
        "left arm lower",
        "left arm end",
        "left finger",
    ]
    leg = [found[f"{name}.R"] for name in ("thigh", "shin", "foot", "toe")]
    assert leg == ["right leg upper", "right leg lower", "right leg end", "right leg toe"]


@pytest.mark.parametrize("yaw", [0, 90, 180])
def test_a_dogs_forelegs_are_arms(yaw):
    found = labels(replace(dog(), rest=quat.rotate(turn(Z, yaw), dog().rest)))
    assert [found[name] for name in ("upperarm.L", "thigh.R", "head", "tail4")] == [
        "left arm upper",
        "right leg upper",
        "centre head",
        "centre tail tip",
    ]


@pytest.mark.parametrize(
    ("pairs", "wings", "plans"),
    [
        (0, False, {"fish", "serpent"}),
        (1, False, {"dinosaur"}),
        (1, True, {"bird"}),
        (2, False, {"quadruped"}),
        (2, True, {"dragon"}),
        (3, False, {"arthropod"}),
        (4, False, {"arthropod"}),
    ],
)
def test_body_plans_are_found_without_names(pairs, wings, plans):
    rng = np.random.default_rng(7)
    bodies = [Rig.of(nameless(creature(rng, pairs, wings=wings))).body for _ in range(20)]
    assert sum(body.plan in plans and len(body.legs) == 2 * pairs for body in bodies) >= 18


def test_many_legs_are_numbered_from_the_front():
    body = Rig.of(nameless(creature(np.random.default_rng(3), 4))).body
    left = sorted(
        (leg for leg in body.legs if leg.sign > 0), key=lambda leg: body.starts[leg.segments[0], 1]
    )
    assert [(leg.role.chain, leg.role.number) for leg in left] == [("leg", n) for n in (1, 2, 3, 4)]


def test_a_limb_that_flies_is_a_wing_whatever_its_name():
    bird = creature(np.random.default_rng(0), 1, wings=True)
    bird = replace(bird, names=tuple(name.replace("wing", "Arm") for name in bird.names))
    assert labels(bird, hide_names=False)["Arm2.L"].startswith("left wing")


def test_ground_roots_poles_and_feet_on_ik_targets():
    joints = joints_of(dog()) | {"ground": (None, (0, 0, 0))}
    joints["hips"] = ("ground", joints["hips"][1])
    for side, x in (("L", 0.08), ("R", -0.08)):
        for leg, foot, above in (("hock", "foot", "ground"), ("cannon", "paw", None)):
            ankle = joints[f"{foot}.{side}"][1]
            joints[f"{leg}_end.{side}"] = (f"{leg}.{side}", ankle)
            joints[f"{foot}.{side}"] = (above, ankle)
        joints[f"pole.{side}"] = ("ground", (x, -1.2, 0.3))
        joints[f"pole_end.{side}"] = (f"pole.{side}", (x, -1.2, 0.4))
    found = labels(from_joints("Dog", joints))
    assert [found[name] for name in ("ground", "pole.L", "foot.L", "paw.R")] == [
        "centre root",
        "centre helper",
        "left leg end",
        "right arm end",
    ]


def test_a_root_at_the_chest():
    joints = joints_of(dog())
    for name, parent in (
        ("spine3", None),
        ("spine2", "spine3"),
        ("spine1", "spine2"),
        ("hips", "spine1"),
    ):
        joints[name] = (parent, joints[name][1])
    found = labels(from_joints("Dog", joints))
    assert [found[name] for name in ("hips", "spine3", "head", "thigh.L", "tail1")] == [
        "centre spine pelvis",
        "centre spine chest",
        "centre head",
        "left leg upper",
        "centre tail base",
    ]


def test_hair_skirts_and_weapons_are_no_limbs():
    joints = joints_of(human())
    for side in (1, -1):
        for name, parent, start, step in (
            ("hair", "head", (0.08, 0.05, 1.7), (0.02, 0.03, -0.15)),
            ("skirt", "hips", (0.16, -0.05, 0.95), (0.04, -0.02, -0.13)),
        ):
            for link in range(4):
                point = (np.add(start, np.multiply(step, link))) * (side, 1, 1)
                joints[f"{name}{link}{side}"] = (
                    f"{name}{link - 1}{side}" if link else parent,
                    point,
                )
    joints["Weapon"] = ("hand.R", joints["hand.R"][1] - 0.05 * X)
    joints["Weapon_end"] = ("Weapon", joints["hand.R"][1] + (-0.05, -1, 0))
    skeleton = from_joints("Dressed", joints)
    names = tuple(
        f"Bone.{i}" if name[:4] in ("hair", "skir") else name
        for i, name in enumerate(skeleton.names)
    )
    body = Rig.of(replace(skeleton, names=names)).body
    assert body.roles == Rig.of(from_joints("Plain", joints_of(human()))).body.roles


@pytest.mark.parametrize(
    ("name", "side", "tag"),
    [
        ("mixamorig:LeftForeArm", 1, "lower"),
        ("DEF-upper_arm.R.001", -1, "upper"),
        ("Bip01 L Thigh", 1, "upper"),
        ("J_Bip_R_LowerLeg", -1, "lower"),
        ("CC_Base_NeckTwist01", 0, "neck"),
        ("lowerarm_twist_01_l", 1, "twist"),
        ("lShldrBend", 1, "arm"),
        ("rtibia", -1, "lower"),
        ("CATRigLArm1_022", 1, "arm"),
        ("c_leg_pole.l", 1, "helper"),
        ("左ひじ", 1, "lower"),
        ("右足ＩＫ", -1, "helper"),
        ("HeadTop_End", 0, "tip"),
        ("frontlegleft", 1, "front"),
        ("Leg_FR", -1, "front"),
        ("L_Fr_Leg", 1, "front"),
        ("左足IK親", 1, "helper"),
        ("LeftArm骨", 1, "arm"),
        ("coscial", 1, "upper"),
        ("Бедро.П", -1, "upper"),
        ("левый_глаз", 1, "face"),
        ("skrzydło_lewe", 1, "wing"),
        ("Fuß.R", -1, "end"),
        ("왼쪽다리", 1, "leg"),
        ("Stirrup.L", 1, "dressing"),
    ],
)
def test_names_in_every_convention(name, side, tag):
    (hint,) = read_names([name])
    assert hint.side == side
    assert hint.says(tag)


@pytest.mark.parametrize("name", ["handle", "Elegant", "tailor", "pearl", "final", "FU_1", "Кость"])
def test_a_word_that_only_holds_a_known_one_says_nothing(name):
    assert not read_names([name])[0].tags


def test_a_misnamed_side_is_overruled_and_doubted():
    swapped = tuple(
        n[:-1] + {"L": "R", "R": "L"}[n[-1]] if n[:-2] == "thigh" else n for n in human().names
    )
    anatomy = analyse(replace(human(), names=swapped))
    assert anatomy.roles[swapped.index("thigh.R")].side == "left"
    assert (
        anatomy.doubts[anatomy.skeleton.names.index("thigh.R")]
        == "lies on the left, whatever its name"
    )


@pytest.mark.parametrize("yaw", [0, 180])
def test_names_say_which_end_of_a_headless_body_is_its_front(yaw):
    joints = {name: joint for name, joint in joints_of(kneeless()).items() if "head" not in name}
    names = {name: name.replace("left", "a").replace("right", "b") for name in [*joints, "body"]}
    turned = {
        names[name]: (names.get(parent), quat.rotate(turn(Z, yaw), point))
        for name, (parent, point) in joints.items()
    }
    found = labels(from_joints("Table", turned), hide_names=False)
    assert (found["leg_front_a"], found["leg_back_b"]) == ("left arm whole", "right leg whole")


def test_an_arm_of_one_bone_that_hangs_by_the_hip_is_no_collarbone():
    joints = {"body": (None, (0, 0, 0.9)), "head": ("body", (0, 0, 1.5))}
    joints["head_end"] = "head", (0, 0, 1.8)
    for side, x in (("left", 0.12), ("right", -0.12)):
        arm, thigh, shin = (f"{part}_{side}" for part in ("arm", "thigh", "shin"))
        joints |= {arm: ("body", (2 * x, 0, 1.45)), f"{arm}_end": (arm, (2 * x, 0, 0.85))}
        joints |= {thigh: ("body", (x, 0, 0.9)), shin: (thigh, (x, -0.02, 0.45))}
        joints[f"{shin}_end"] = shin, (x, 0, 0)
    assert labels(from_joints("Blocks", joints), hide_names=False)["arm_left"] == "left arm whole"


def test_what_an_upright_body_calls_its_arms_are_no_wings():
    joints = {"body": (None, (0, 0, 0.15)), "head": ("body", (0, 0, 0.46))}
    joints["head_end"] = "head", (0, 0, 1)
    for side, x in (("left", 1), ("right", -1)):
        arm, leg = f"arm_{side}", f"leg_{side}"
        joints |= {arm: ("body", (0.15 * x, 0, 0.43)), f"{arm}_end": (arm, (0.22 * x, 0.05, 0.2))}
        joints |= {leg: ("body", (0.07 * x, 0, 0.14)), f"{leg}_end": (leg, (0.07 * x, 0, 0))}
    assert labels(from_joints("Mascot", joints), hide_names=False)["arm_left"] == "left arm whole"


def test_a_fish_that_rests_on_the_floor_is_the_right_way_up_whatever_its_fins():
    joints = {"body": (None, (0, 0, 0.3))}
    for name, way in (("head", -Y / 4), ("tail", Y / 4), ("top", 0.15 * Z), ("keel", -0.15 * Z)):
        joints |= {name: ("body", 0.3 * Z + way), f"{name}_end": (name, 0.3 * Z + 2 * way)}
    for rng in map(np.random.default_rng, range(20)):
        start = np.array([0.1, -0.13, 0.3])
        end = start + rng.normal(0, 0.12, 3) * (Y + Z) + 0.2 * X
        for name, sign in (("a", 1), ("b", 1 - 2 * X)):
            joints |= {name: ("body", sign * start), f"{name}_end": (name, sign * end)}
        found = analyse(nameless(from_joints("Fish", joints)))
        assert found.reading.pose == "rest"
        assert "little shows which way is up" not in found.doubts.values()


def test_a_jaw_under_a_lopsided_skull_keeps_a_role_that_the_network_knows(move):
    joints = joints_of(kneeless())
    joints["head"] = "body", (-0.05, -0.3, 0.4)
    del joints["head_end"]
    joints |= {"snout": ("head", (0, -0.36, 0.42)), "mouth": ("snout", (0, -0.4, 0.39))}
    skeleton = from_joints("Lopsided", joints | {"mouth_end": ("mouth", (0, -0.6, 0.33))})
    assert labels(skeleton, hide_names=False)["mouth"] == "centre jaw"
    assert np.isfinite(move(walk(), skeleton).positions).all()


def test_a_single_bone_is_refused():
    with pytest.raises(SataError, match="Stick is no body"):
        analyse(from_joints("Stick", {"a": (None, (0, 0, 0)), "b": ("a", (0, 0, 1))}))

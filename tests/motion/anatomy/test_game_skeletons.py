"""Likenesses of the skeletons of engines and character tools, with their extra bones."""

from dataclasses import replace

import numpy as np
import pytest

from sata_blender.motion.body.rig import Rig
from sata_blender.motion.core import quat
from sata_blender.motion.core.arrays import length, ramp
from sata_blender.motion.procedural.skeletons import dog, human
from tests import actions
from tests.support import (
    X,
    Y,
    Z,
    at,
    degrees,
    direction,
    from_joints,
    joints_of,
    nameless,
    posed,
    rotation,
    skinned,
    turn,
    walk,
    without,
)

FINGERS = "thumb", "index", "middle", "ring", "pinky"
SIDES = {"L": np.array([1, 1, 1]), "R": np.array([-1, 1, 1])}


def with_pair(joints, parent, names, points):
    """A left chain, with one more point for its tip, and its mirror image."""
    joints = dict(joints)
    for side, flip in SIDES.items():
        own = [f"{name}.{side}" for name in names]
        above = f"{parent}.{side}" if f"{parent}.{side}" in joints else parent
        for name, point in zip([*own, f"{own[-1]}_end"], points, strict=False):
            joints[name], above = (above, point * flip), name
    return joints


def labels(skeleton):
    return sorted(Rig.of(skeleton).body.labels)


def between(one, other):
    return np.degrees(quat.angle(quat.relative(one, other)))


def with_a_wrist(*, has_fingers):
    joints = joints_of(human() if has_fingers else without(human(), *FINGERS))
    wrist = joints["hand.L"][1]
    line = [wrist, wrist + 0.018 * X] if has_fingers else wrist + np.outer([0, 0.07, 0.18], X)
    joints = with_pair(joints, "forearm", ["wrist", "hand"], line)
    for side, flip in SIDES.items():
        joints[f"sword.{side}"] = f"hand.{side}", (wrist + 0.08 * X) * flip
        joints[f"sword.{side}_end"] = f"sword.{side}", (wrist + 0.08 * X - 0.1 * Y) * flip
    return from_joints("Wristed", joints)


@pytest.mark.parametrize("has_fingers", [True, False])
@pytest.mark.parametrize("bone", ["wrist.L", "hand.L"])
def test_a_hand_turns_whether_it_or_its_wrist_was_keyed(move, bone, has_fingers):
    source = with_a_wrist(has_fingers=has_fingers)
    clip = posed(source, {bone: turn(Y, 60 * ramp(np.arange(20.0), 2, 17))}, 20)
    for target in (human(), source):
        hand = rotation(result := move(clip, target), "hand.L")
        assert between(hand[0], hand[-1]) == pytest.approx(60, abs=2)
    assert between(rotation(result, "sword.L"), hand).max() < 1
    if not has_fingers:
        assert between(rotation(result, "wrist.L"), rotation(clip, "wrist.L")).max() < 2


@pytest.mark.parametrize(("bones", "rename"), [(1, replace), (2, replace), (2, nameless)])
@pytest.mark.parametrize(
    ("above", "start", "end"),
    [
        ("hips", "thigh", "shin"),
        ("clavicle", "upperarm", "forearm"),
        ("upperarm", "forearm", "hand"),
    ],
)
def test_twist_bones_that_hang_above_their_segment_go_with_it(
    move, above, start, end, bones, rename
):
    joints = joints_of(human())
    line = np.linspace(joints[f"{start}.L"][1], joints[f"{end}.L"][1], 4)[: bones + 1]
    rig = skinned(with_pair(joints, above, [f"roll{n}" for n in range(bones)], line))
    assert labels(rename(rig)) == labels(human())
    clip = posed(human(), {f"{start}.L": turn(X + Z, -40)})
    result = replace(move(clip, rename(rig)), skeleton=rig)
    segment = direction(result, f"{start}.L", f"{end}.L")
    assert degrees(direction(result, "roll0.L", f"roll{bones - 1}.L_end"), segment).max() < 2


def test_correctives_around_the_wrist_and_the_knuckles_are_no_fingers():
    joints = joints_of(human())
    for bone in ("hand", *(f"{finger}{place}" for finger in FINGERS for place in (1, 2))):
        for name, way in (("inner", -Z), ("outer", Z)):
            line = joints[f"{bone}.L"][1] + np.outer([0.006, 0.012], way)
            joints = with_pair(joints, bone, [f"{bone}_{name}"], line)
    rig = Rig.of(skinned(joints))
    for hand in rig.anatomy.hands.values():
        knuckles = [rig.skeleton.names[digit[0]][:-2] for digit in (hand.thumb, *hand.fingers)]
        assert knuckles == [f"{finger}1" for finger in FINGERS]
    assert len(rig.anatomy.hands) == 2


def test_wings_and_hind_legs_that_move_no_skin_are_spare():
    joints = joints_of(human())
    wing = np.linspace((0.1, 0.2, 1.45), (0.75, 0.8, 1.55), 5)
    hind = [joints[f"{name}.L"][1] + 0.4 * Y for name in ("thigh", "shin", "foot", "toe")]
    joints = with_pair(joints, "spine3", [f"wing{n}" for n in range(4)], wing)
    joints = with_pair(joints, "hips", [f"hind_limb{n}" for n in range(3)], hind)
    assert labels(skinned(joints, "wing", "hind")) == labels(human())
    assert "left wing" in labels(skinned(joints, "hind"))


def test_the_upper_of_two_bones_named_head_and_neck_is_the_head():
    joints = joints_of(without(human(), "neck", "head"))
    joints["head neck lower"] = "spine3", (0, 0, 1.48)
    joints["head neck upper"] = "head neck lower", (0, 0, 1.58)
    joints |= {"head jaw": ("head neck upper", (0, -0.03, 1.6))}
    joints |= {"chin_end": ("head jaw", (0, -0.1, 1.57))}
    rig = Rig.of(from_joints("Ported", joints))
    found = [list(map(rig.bone_name, rig.body.chain(chain))) for chain in ("neck", "head")]
    assert found == [["head neck lower"], ["head neck upper"]]


@pytest.mark.parametrize(
    "connected", [["spine1"], ["spine1", "cog"], ["spine1", "link.L", "thigh.L"]]
)
def test_what_is_connected_to_a_bone_above_the_hips_can_stay_on_it(move, connected):
    joints = joints_of(human())
    hips = joints["hips"][1]
    joints |= {"root": (None, (0, 0, 0)), "cog": ("root", hips), "hips": ("cog", hips)}
    joints["spine1"] = "cog", joints["spine1"][1]
    if "link.L" in connected:
        joints |= {
            "link.L": ("cog", joints["spine1"][1]),
            "thigh.L": ("link.L", joints["thigh.L"][1]),
        }
    rig = skinned(joints, "root", "cog", "link")
    rig = replace(rig, movable=~np.isin(rig.names, connected))
    result = move(actions.death(), rig)
    assert length(result.to_local()[1] - rig.offsets)[:, ~rig.movable].max() < 1e-6
    assert np.ptp(length(direction(result, "hips", "spine1"))) < 1e-6
    assert degrees(quat.rotate(rotation(result, "root"), Z), Z).max() < 1


@pytest.mark.parametrize("has_piston", [False, True])
def test_a_pad_that_a_leg_stands_on_is_its_foot(has_piston):
    joints = {"hull": (None, (0, 0.8, 2.0)), "head": ("hull", (0, -0.9, 1.9))}
    joints["head_end"] = "head", (0, -1.7, 1.9)
    for end, y in (("front", -0.6), ("back", 0.6)):
        leg = np.array([(0.36, y, height) for height in (1.6, 0.9, 0.25, 0)])
        joints = with_pair(joints, "hull", [f"{x}_{end}" for x in ("thigh", "shin", "pad")], leg)
        if has_piston:
            joints = with_pair(
                joints, f"shin_{end}", [f"rod_{end}"], leg[[1, 1]] + [0.1 * Y, 0.3 * Z]
            )
    rig = Rig.of(skinned(joints))
    assert [rig.bone_name(leg.bones[-1])[:3] for leg in rig.body.legs] == ["pad"] * 4


def test_a_leg_that_cannot_reach_the_floor_does_not_pull_the_body_down(move):
    line = np.array([(0.08, -0.05, 0.5), (0.16, -0.08, 0.36), (0.12, -0.2, 0.3)])
    target = from_joints("Bug", with_pair(joints_of(dog()), "spine2", ["leg_a", "leg_b"], line))
    assert len(Rig.of(target).body.legs) == 4
    assert at(move(walk(), target), "spine2")[:, 2].mean() > 0.9 * 0.56


def test_a_loose_paw_that_is_called_a_leg_joins_its_forearm():
    joints = joints_of(without(dog(), "cannon", "paw")) | {"root": (None, (0, 0, 0))}
    joints["hips"] = "root", joints["hips"][1]
    paw = np.array([(0.08, -0.22, 0.06), (0.08, -0.29, 0)])
    joints = with_pair(joints, "root", ["patte"], paw)
    joints |= {f"elbow_end.{side}": (f"forearm.{side}", paw[0] * x) for side, x in SIDES.items()}
    rig = Rig.of(skinned(joints, "root"))
    assert [rig.bone_name(leg.bones[-1])[:-2] for leg in rig.body.legs[2:]] == ["patte"] * 2


def test_a_link_just_above_the_foot_is_not_the_foot():
    joints = joints_of(human())
    joints = with_pair(joints, "shin", ["leg03"], [joints["foot.L"][1] + 0.012 * Z])
    joints |= {f"foot.{side}": (f"leg03.{side}", joints[f"foot.{side}"][1]) for side in SIDES}
    rig = Rig.of(skinned(joints))
    assert [rig.bone_name(bone)[:-2] for bone in rig.body.legs[0].foot] == ["foot", "toe"]


def test_a_hand_without_a_thumb_is_not_upside_down():
    joints = joints_of(without(human(), "thumb"))
    for name in (name for name in joints if name.startswith("pinky")):
        joints[name] = joints[name][0], joints[name][1] * [0.99, 1, 1]
    hands = Rig.of(from_joints("Thumbless", joints)).anatomy.hands.values()
    assert [degrees(hand.across, -Y) < 20 for hand in hands] == [True, True]


def test_a_beast_with_straighter_legs_does_not_crouch_as_its_source_stands(move):
    joints = joints_of(dog())
    for name in (name for name in joints if name.startswith(("shin", "hock", "forearm", "cannon"))):
        top = joints["thigh.L" if name[0] in "sh" else "upperarm.L"][1]
        joints[name] = joints[name][0], joints[name][1] + 0.6 * (top - joints[name][1]) * Y
    result = move(posed(dog(), {}, 3), from_joints("Camel", joints))
    assert at(result, "hips")[:, 2].min() > 0.98 * joints["hips"][1][2]


@pytest.mark.parametrize(("name", "off"), [("pauldron", 0.0), ("deltoid", 0.0), ("bone", 0.03)])
def test_armour_and_muscles_on_a_limb_are_no_twist_bones(move, name, off):
    line = np.linspace((0.18, 0, 1.44 + off), (0.36, 0, 1.44 + off), 3)
    names = [f"{name}{n}" for n in range(1 + (name != "deltoid"))]
    rig = skinned(with_pair(joints_of(human()), "clavicle", names, line))
    result = move(walk(), rig)
    assert between(rotation(result, f"{name}0.L"), rotation(result, "clavicle.L")).max() < 1


def test_a_mittens_curl_is_no_bend_of_the_wrist(move):
    joints = joints_of(without(human(), *FINGERS))
    line = joints["hand.L"][1] + np.outer([0.09, 0.13, 0.17], X)
    source = from_joints("Mitten", with_pair(joints, "hand", ["hand2", "hand3"], line))
    result = move(posed(source, {"hand2.L": turn(Y, 70), "hand3.L": turn(Y, 70)}, 3), human())
    assert (
        degrees(*(direction(result, "hand.L", end) for end in ("middle1.L", "forearm.L")))[0] > 165
    )


def test_a_long_heel_is_not_the_toe():
    heel = np.array([(0.04, 0.08, 0), (0.2, 0.08, 0)])
    rig = Rig.of(skinned(with_pair(joints_of(human()), "foot", ["heel.02"], heel)))
    assert rig.bone_name(rig.body.legs[0].foot[-1]).startswith("toe")


def test_toes_side_by_side_bend_together_but_not_one_that_points_back(move):
    joints = joints_of(without(human(), "toe"))
    for name, x, y in (
        ("toe_a", 0.06, -1),
        ("toe_b", 0.09, -1.1),
        ("toe_c", 0.12, -1),
        ("spur", 0.09, 0.4),
    ):
        joints = with_pair(joints, "foot", [name], np.array([(x, 0.13 * y, 0), (x, 0.2 * y, 0)]))
    result = move(
        posed(human(), {"foot.L": turn(X, 30), "toe.L": turn(X, -30)}, 3), skinned(joints)
    )
    foot = rotation(result, "foot.L")
    bends = [
        between(foot, rotation(result, f"{n}.L")).max() for n in ("toe_a", "toe_b", "toe_c", "spur")
    ]
    assert bends[0] > 15
    assert bends == pytest.approx([bends[0]] * 3 + [0], abs=0.1)


def test_one_side_of_a_pelvis_without_a_parent_stays_on_the_hips(move):
    joints = joints_of(human())
    for side, flip in SIDES.items():
        joints[f"pelvis.{side}"] = None, joints["thigh.L"][1] * flip + 0.002 * Y
        joints[f"pelvis_end.{side}"] = f"pelvis.{side}", (0.12, -0.06, 1.08) * flip
    result = move(walk(cycles=1), skinned(joints))
    assert between(rotation(result, "pelvis.L"), rotation(result, "hips")).max() < 1


def test_a_thumb_without_skin_leaves_the_fingers_as_they_are():
    rig = Rig.of(skinned(joints_of(human()), "thumb", "pinky2", "pinky3"))
    for hand in rig.anatomy.hands.values():
        assert [rig.skeleton.names[j][:-3] for j in hand.knuckles] == list(FINGERS[1:])
    assert len(rig.anatomy.hands) == 2


@pytest.mark.parametrize("start", [(0.09, -0.02, 0.06), (0.09, -0.05, 0.1)])
def test_a_metatarsal_or_a_shoelace_is_no_toe(move, start):
    line = np.array([start, (0.09, -0.12, start[2] - 0.02)])
    rig = skinned(with_pair(joints_of(human()), "foot", ["extra"], line))
    result = move(posed(human(), {"foot.L": turn(X, 30), "toe.L": turn(X, -30)}, 3), rig)
    foot = rotation(result, "foot.L")
    assert between(foot, rotation(result, "extra.L")).max() < 0.1
    assert between(foot, rotation(result, "toe.L")).min() > 15


def test_a_bone_that_curls_the_fingers_at_their_knuckles_is_no_wrist(move):
    joints = joints_of(human())
    joints = with_pair(joints, "hand", ["fist"], [joints["middle1.L"][1] - 0.015 * X])
    for name in (f"{finger}1.{side}" for finger in FINGERS[1:] for side in SIDES):
        joints[name] = f"fist.{name[-1]}", joints[name][1]
    result = move(posed(from_joints("Fisted", joints), {"fist.L": turn(Y, 70)}, 3), human())
    hand = rotation(result, "hand.L")
    assert between(hand, rotation(result, "forearm.L")).max() < 10
    assert between(hand, rotation(result, "middle1.L")).min() > 55


def test_a_finger_that_is_named_after_its_hand_is_a_whole_finger():
    rig = human()
    rig = Rig.of(replace(rig, names=tuple(n.replace("index", "Hand_pointer") for n in rig.names)))
    knuckles = [rig.skeleton.names[hand.knuckles[0]] for hand in rig.anatomy.hands.values()]
    assert sorted(knuckles) == ["Hand_pointer1.L", "Hand_pointer1.R"]


def test_a_thumbs_control_leaves_the_thumb_a_thumb():
    joints = joints_of(human())
    line = np.array([joints[f"thumb{n}.L"][1] + 0.03 * Z for n in (1, 3)])
    rig = skinned(with_pair(joints, "hand", ["thumb_ctrl"], line), "thumb_ctrl")
    names = tuple(n if "ctrl" in n else n.replace("thumb", "finger0") for n in rig.names)
    hands = Rig.of(replace(rig, names=names)).anatomy.hands.values()
    assert [names[hand.thumb[0]][:-2] for hand in hands] == ["finger01"] * 2


def test_an_upright_bone_that_is_called_a_foot_is_a_leg_with_an_ankle():
    joints = joints_of(without(human(), "thigh", "shin", "foot", "toe"))
    line = np.array([(0.1, 0, 0.92), (0.1, 0, 0.05), (0.1, -0.2, 0.03)])
    rig = Rig.of(skinned(with_pair(joints, "hips", ["foot", "toe"], line)))
    assert [rig.bone_name(bone)[:-2] for bone in rig.body.legs[0].bones] == ["foot", "toe"]


def test_a_heel_that_is_the_whole_foot_does_not_yield_to_a_calf():
    joints = joints_of(without(human(), "foot", "toe"))
    joints = with_pair(joints, "shin", ["heel"], np.array([(0.09, 0, 0.08), (0.09, -0.18, 0.02)]))
    joints = with_pair(joints, "shin", ["calf"], np.array([(0.09, 0.04, 0.38), (0.09, 0.05, 0.2)]))
    rig = Rig.of(skinned(joints))
    assert rig.bone_name(rig.body.legs[0].bones[-1]).startswith("heel")


def test_loose_armour_on_an_arm_stays_there_whatever_it_is_called(move):
    joints = joints_of(human())
    for side, flip in SIDES.items():
        joints[f"body_plate.{side}"] = None, (0.28, 0, 1.5) * flip
        joints[f"body_plate_end.{side}"] = f"body_plate.{side}", (0.36, 0, 1.5) * flip
    result = move(walk(cycles=1), skinned(joints))
    assert between(rotation(result, "body_plate.L"), rotation(result, "upperarm.L")).max() < 1

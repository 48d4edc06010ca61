"""Humanoid to humanoid: exact, whatever the rigs."""

from dataclasses import replace

import numpy as np
import pytest

from sata_blender.errors import SataError
from sata_blender.motion.body import ik
from sata_blender.motion.body.rig import Rig
from sata_blender.motion.core import quat
from sata_blender.motion.core.arrays import length, ramp, unit
from sata_blender.motion.core.clip import Clip
from sata_blender.motion.procedural.skeletons import human
from sata_blender.motion.retarget.pipeline import retarget
from tests.support import (
    X,
    Y,
    Z,
    along_one_axis,
    at,
    both_sides,
    degrees,
    direction,
    from_joints,
    joints_of,
    limb_error,
    planted,
    posed,
    rotation,
    turn,
    walk,
    whirl,
    with_rest,
    without,
)  # fmt: skip

FINGERS = ("thumb", "index", "middle", "ring", "pinky")
A_POSE = both_sides({"upperarm": turn(Y, 45), "forearm": turn(Z, -30)})
SPLAYED = both_sides({"thigh": turn(Y, -20)})


@pytest.mark.parametrize("theirs", [{}, A_POSE, SPLAYED])
@pytest.mark.parametrize("ours", [{}, A_POSE, SPLAYED])
def test_rest_poses_do_not_matter(move, theirs, ours):
    source = walk(with_rest(human(), theirs))
    assert limb_error(source, move(source, with_rest(human(), ours))) < 1


def test_a_source_whose_rest_pose_is_no_body(move):
    source = along_one_axis(walk(without(human(), *FINGERS[:2], *FINGERS[3:])))
    result = move(source, human())
    assert limb_error(source, result) < 2
    assert degrees(direction(result, "hips", "head"), Z).max() < 5
    assert (
        degrees(direction(source, "foot.L", "toe.L"), direction(result, "foot.L", "toe.L")).mean()
        < 6
    )


def test_a_target_whose_rest_pose_is_no_body(move):
    source = walk()
    result = move(source, along_one_axis(walk(human(thigh=0.5), step=0.5)))
    assert limb_error(source, result) < 2
    assert abs(result.positions[..., 2].min()) < 0.01


def test_a_target_that_is_no_body_and_has_no_frames_is_refused(move):
    with pytest.raises(SataError, match="no frame shows how it stands"):
        move(walk(), along_one_axis(walk()).skeleton)


def test_a_rest_pose_that_lies_down_while_the_frames_stand(move):
    source, over = walk(), turn(X, -90)
    lying = replace(source.skeleton, rest=quat.rotate(over, source.skeleton.rest))
    source = replace(
        source, skeleton=lying, rotations=quat.mul(source.rotations, quat.inverse(over))
    )
    assert limb_error(source, move(source, human())) < 1


@pytest.mark.parametrize("legs", [1 / 3, 0.7, 1.5])
def test_travel_and_bounce_scale_with_the_legs(move, legs):
    source = walk()
    result = move(source, replace(human(), rest=human().rest * legs))
    assert np.allclose(at(result, "hips"), at(source, "hips") * legs, atol=0.006 * legs)
    assert limb_error(source, move(source, human(thigh=0.44 * legs, shin=0.42 * legs))) < 2


def with_twist_bones(in_chain):
    joints = joints_of(human())
    for side in "LR":
        elbow, wrist = joints[f"forearm.{side}"][1], joints[f"hand.{side}"][1]
        above = f"forearm.{side}"
        for index in (1, 2):
            name = f"forearm_twist{index}.{side}"
            joints[name] = (above, elbow + (wrist - elbow) * index / 3)
            if in_chain:
                joints[f"hand.{side}"], above = (name, wrist), name
            else:
                joints[f"{name}_end"] = (name, joints[name][1] + (wrist - elbow) / 4)
    return from_joints("Twisted", joints)


@pytest.mark.parametrize("in_chain", [True, False])
@pytest.mark.parametrize("rolled", ["hand.L", "forearm.L"])
def test_a_wrists_roll_is_spread_along_the_forearm(move, in_chain, rolled):
    source = posed(
        human(), {rolled: turn(X, np.linspace(0, 150, 16)), "upperarm.L": turn(Z, -40)}, 16
    )
    result = move(source, with_twist_bones(in_chain))
    assert (
        quat.angle(quat.relative(rotation(source, "hand.L"), rotation(result, "hand.L"))).max()
        < 0.02
    )
    for name, share in (("forearm.L", 0), ("forearm_twist1.L", 1 / 3), ("forearm_twist2.L", 2 / 3)):
        own = quat.to_vector(quat.relative(rotation(result, "upperarm.L"), rotation(result, name)))
        assert np.allclose(np.degrees(own[-1]), (150 * share, 0, 0), atol=1)


def test_a_spines_curve_is_spread_over_more_bones(move):
    source = posed(human(), dict.fromkeys(("spine1", "spine2", "spine3"), turn(X, 20)))
    result = move(source, human(spine=5))
    names = ["hips", *(f"spine{index}" for index in range(1, 6))]
    bends = np.diff([np.degrees(quat.twist(rotation(result, name)[0], X)) for name in names])
    assert bends.min() > 6
    assert bends.max() < 18
    assert length(direction(result, "hips", "head") - direction(source, "hips", "head")) < 0.015


def gesture(*open_fingers):
    curls = {
        f"{f}{i}": turn(Y, 70) for f in FINGERS[1:] if f not in open_fingers for i in (1, 2, 3)
    }
    thumb = {"thumb1": turn(Z, -35)} if "thumb" in open_fingers else {"thumb2": turn(X, 50)}
    return posed(
        human(), both_sides(curls | thumb | {"upperarm": turn(Y, 60), "forearm": turn(Z, -70)})
    )


def with_metacarpals():
    joints = joints_of(with_rest(human(), A_POSE))
    for name in (f"{finger}1.{side}" for finger in FINGERS[1:] for side in "LR"):
        hand, knuckle = joints[name]
        joints[f"meta_{name}"] = (hand, 0.7 * joints[hand][1] + 0.3 * knuckle)
        joints[name] = (f"meta_{name}", knuckle)
    return from_joints("Metacarpals", joints)


@pytest.mark.parametrize(
    "open_fingers", [(), ("index",), ("thumb",)], ids=["fist", "point", "thumbs up"]
)
def test_fingers_take_their_own_directions(move, open_fingers):
    source = gesture(*open_fingers)
    result = move(source, with_metacarpals())
    for bone in (
        (f"{f}{i}.{side}", f"{f}{i + 1}.{side}") for f in FINGERS for i in (1, 2) for side in "LR"
    ):
        assert degrees(direction(source, *bone), direction(result, *bone)) < 2, bone


def test_a_mitten_follows_the_middle_finger(move):
    source = gesture("index")
    result = move(source, without(human(), "index", "ring", "pinky"))
    bone = ("middle2.L", "middle3.L")
    assert degrees(direction(source, *bone), direction(result, *bone)) < 2


def test_fingers_are_left_alone_when_the_source_has_none(network):
    joints = joints_of(without(human(), *FINGERS))
    joints |= {f"tip.{s}": (f"hand.{s}", joints[f"hand.{s}"][1] * (1.2, 1, 1)) for s in "LR"}
    result = retarget(walk(from_joints("Plain", joints)), Rig.of(human()), network)
    driven = np.array(human().names)[result.driven]
    assert "hand.L" in driven
    assert not [name for name in driven if name.startswith(FINGERS)]
    assert "Left alone: 30 finger bones" in result.report


def walk_stop_crouch_clap():
    walking, time = walk(), np.arange(60.0)
    last = walking.frames(np.full(60, len(walking) - 1))
    rig = Rig.of(walking)
    motion = rig.read(last)
    sunk = motion.shifted(np.outer(ramp(time, 10, 35), -0.15 * Z))
    rotations = motion.rotations.copy()
    for limb in rig.body.limbs:
        goal = motion.ends[:, limb.segments[-1]]
        if not limb.bears_weight:
            clap = sunk.starts[:, rig.body.chest] + (0.012 * limb.sign, -0.17, 0)
            goal = sunk.ends[:, limb.segments[-1]]
            goal = goal + (clap - goal) * ramp(time, 30, 55)[:, None]
        rotations[:, limb.segments] = ik.reach(
            rig.body, limb, motion.rotations, goal - sunk.starts[:, limb.segments[0]]
        )
    ending = rig.write(replace(sunk, rotations=rotations))
    joined = (
        np.vstack([getattr(c, part) for c in (walking, ending)])
        for part in ("rotations", "positions")
    )
    return Clip(walking.skeleton, *joined, 30.0)


def test_feet_stay_planted_and_hands_meet_on_other_proportions(move):
    source, target = (
        walk_stop_crouch_clap(),
        human(thigh=0.44 * 0.6, shin=0.42 * 1.2, shoulders=0.27),
    )
    result, leg = move(source, target), 0.77
    assert result.positions[..., 2].min() > -0.01 * leg
    for side in "LR":
        down = planted(at(source, f"toe.{side}_end"), 0.86)
        toe = at(result, f"toe.{side}_end")
        assert down.mean() > 0.5
        assert planted(toe, leg)[down].mean() > 0.97
        bends = [
            degrees(
                direction(c, f"thigh.{side}", f"shin.{side}"),
                direction(c, f"shin.{side}", f"foot.{side}"),
            )
            for c in (source, result)
        ]
        assert np.abs(np.diff(bends[1], 2)).max() < 1.3 * np.abs(np.diff(bends[0], 2)).max()
        knee = np.cross(
            direction(result, f"thigh.{side}", f"shin.{side}"),
            direction(result, f"shin.{side}", f"foot.{side}"),
        )
        assert knee[:, 0].min() > 0
    gaps = [length(direction(clip, "hand.L", "hand.R"))[-1] for clip in (source, result)]
    assert gaps[0] < 0.06
    assert abs(gaps[1] - gaps[0]) < 0.02


def test_a_pirouette_and_a_backflip_come_through(move):
    time = np.arange(90.0)
    spin, flip = 720 * ramp(time, 0, 45), -360 * ramp(time, 50, 85)
    jump = np.outer(np.sin(np.pi * ramp(time, 48, 87)), 0.9 * Z)
    source = posed(human(), {"hips": quat.mul(turn(Z, spin), turn(X, flip))}, 90, jump)
    result = move(source, human(thigh=0.38, spine=4))
    assert limb_error(source, result) < 2
    assert quat.speed(result.rotations).max() < 1.1 * quat.speed(source.rotations).max()
    assert degrees(unit(direction(result, "hips", "head")), -Z).min() < 15


def test_hips_that_go_round_in_a_spin_are_no_walk(move):
    assert limb_error(whirl(), move(whirl(), human(thigh=0.38, spine=4))) < 2


def test_knees_that_are_built_to_point_back_stay_so(move):
    skeleton = human()
    rest = skeleton.rest.copy()
    rest[[skeleton.names.index(f"shin.{side}") for side in "LR"], 1] += 0.14
    result = move(walk(), replace(skeleton, rest=rest))
    thigh, shin = direction(result, "thigh.L", "shin.L"), direction(result, "shin.L", "foot.L")
    assert np.cross(thigh, shin)[:, 0].max() < 0
    assert np.ptp(thigh[:, 1]) > 0.3


def test_a_cartoon_run_that_hangs_in_the_air_keeps_its_floor(move):
    swing = np.tanh(2 * np.sin(np.linspace(0, 2 * np.pi, 21)))
    legs = {"thigh.L": turn(X, 55 * swing), "thigh.R": turn(X, -55 * swing)}
    source = posed(human(), legs, 21, np.outer(0.1 * swing**2, Z))
    result = move(source, human())
    assert np.abs(at(result, "hips") - at(source, "hips")).max() < 0.08

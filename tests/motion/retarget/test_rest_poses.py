"""A file without a bind pose moves as it would with one."""

from dataclasses import replace

import numpy as np
import pytest

from sata_blender.motion.body.rig import Rig
from sata_blender.motion.core import quat
from sata_blender.motion.core.body_choice import BodyChoice
from sata_blender.motion.core.clip import Clip
from sata_blender.motion.procedural.mess import resting_in_frame
from sata_blender.motion.procedural.skeletons import dog, human
from tests import actions
from tests.support import (
    RUN,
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
    nameless,
    posed,
    rotation,
    turn,
    walk,
    with_rest,
    without,
)

SHORTER = human(thigh=0.4)  # on its own rig a clip would skip the solve
SWAY = np.sin(np.arange(40) / 4)
FINGERS = [n[:-2] for n in human().names if n[-2:] == ".L" and n[-3].isdigit() and "thumb" not in n]


def saved_without_mesh(clip):
    """As an FBX file has it: resting in its first frame, with each bone's Y axis along the bone."""
    skeleton = clip.skeleton
    aims = np.array([skeleton.offsets[below[0]] if below else Y for below in skeleton.children])
    aims[0] = Z
    with_axes = replace(clip, skeleton=replace(skeleton, axes=quat.between(Y, aims)))
    return with_axes.resting_as(clip.rotations[0], clip.positions[0])


def misses(result, true, *bones):
    apart = (quat.relative(rotation(result, bone), rotation(true, bone)) for bone in bones)
    return max(np.degrees(quat.angle(each)).mean() for each in apart)


def on_the_floor(turns):
    return posed(human(), turns, 40, -posed(human(), turns, 40).positions[..., 2].min() * Z)


def crawl():
    limbs = {"thigh": turn(X, -85 + 10 * SWAY), "shin": turn(X, 95), "foot": turn(X, 60)}
    limbs |= {"upperarm": quat.mul(turn(X, -85), turn(Y, 85)), "forearm": turn(Z, -20)}
    limbs["hand"] = turn(Y, -80)
    return on_the_floor({"hips": turn(X, 85), "neck": turn(X, -30)} | both_sides(limbs))


def push_ups():
    arms = {"upperarm": quat.mul(turn(X, -70), turn(Y, 85)), "forearm": turn(Z, -25 - 20 * SWAY)}
    return on_the_floor({"hips": turn(X, 76)} | both_sides(arms))


def sleep():
    bent = {"thigh.L": turn(X, -20), "shin.L": turn(X, 35), "spine1": turn(X, SWAY)}
    return on_the_floor(actions.HANGING | {"hips": turn(X, -90)} | bent)


def guard():
    """Side-on, looking ahead, with closed fists."""
    limbs = {"upperarm": turn(Y, 70), "forearm": turn(Z, -110 + 10 * SWAY)}
    limbs |= {"thigh": turn(X, -15), "shin": turn(X, 30), "foot": turn(X, -15)}
    limbs |= dict.fromkeys(FINGERS, turn(Y, 80)) | {"thumb2": turn(Z, 75), "thumb3": turn(Z, 60)}
    trunk = {"hips": turn(Z, -40), "neck": turn(Z, 15), "head": turn(Z, 25)}
    return posed(human(), both_sides(limbs) | trunk, 40, -0.03 * Z)


@pytest.mark.parametrize("frame", [0, 3, 8, 14])
@pytest.mark.parametrize("rename", [lambda same: same, nameless], ids=["named", "nameless"])
def test_a_run_that_rests_in_one_of_its_frames_moves_as_it_would_from_its_true_rest(
    move, frame, rename
):
    run = walk(**RUN)
    saved = resting_in_frame(run, frame, 0)
    result, true = (
        move(replace(saved, skeleton=rename(saved.skeleton)), human()),
        move(run, human()),
    )
    assert limb_error(true, result) < 2
    assert degrees(direction(result, "hips", "neck"), direction(true, "hips", "neck")).mean() < 3
    for bone in ("thigh.L", "shin.R", "foot.L"):
        assert (
            np.degrees(
                quat.angle(quat.relative(rotation(result, bone), rotation(true, bone)))
            ).mean()
            < 8
        )


@pytest.mark.parametrize("save", [saved_without_mesh, along_one_axis])
@pytest.mark.parametrize("action", [crawl, push_ups, sleep])
def test_one_who_never_stands_is_no_animal(move, action, save):
    result, true = move(save(action()), SHORTER), move(action(), SHORTER)
    assert limb_error(true, result) < 4
    assert misses(result, true, "hips", "head") < 12
    assert np.abs(at(result, "hips") - at(true, "hips"))[:, 2].max() < 0.05


def test_a_boxers_stance_stays_in_the_clip(move):
    result, true = move(saved_without_mesh(guard()), human()), move(guard(), human())
    assert misses(result, true, "hips", "head", "hand.L", "hand.R", "foot.L", "foot.R") < 6


def test_a_tailless_dog_without_a_mesh_stays_on_four_legs():
    assert Rig.of(saved_without_mesh(walk(without(dog(), "tail")))).body.plan == "quadruped"


def test_the_user_may_call_a_crawler_a_quadruped():
    saved = saved_without_mesh(crawl())
    said = replace(saved.skeleton, choice=BodyChoice(plan="quadruped"))
    assert Rig.of(replace(saved, skeleton=said)).body.plan == "quadruped"


@pytest.mark.parametrize("skeleton", [human(), with_rest(human(), {"upperarm.L": turn(Y, 40)})])
def test_a_clip_that_opens_in_its_bind_pose_keeps_that(skeleton):
    clip = walk(skeleton)
    opened = Clip(
        skeleton,
        np.r_[quat.identity(1, len(skeleton)), clip.rotations],
        np.r_[skeleton.rest[None], clip.positions],
        clip.fps,
    )
    assert Rig.of(opened).anatomy.reading.pose == "rest"


def test_a_glance_aside_does_not_turn_the_body():
    glancing = guard()
    turns, offsets = glancing.to_local()
    turns[:, human().names.index("head")] = turn(Z, 55 * np.cos(np.arange(40) / 4) + 30)
    clip = Clip.from_local(human(), turns, offsets, glancing.fps)
    assert Rig.of(saved_without_mesh(clip)).anatomy.facing == 0


def test_a_skinned_body_that_was_left_in_mid_stride_faces_as_it_was_placed():
    skeleton = saved_without_mesh(walk()).skeleton.turned(turn(Z, 30))
    skinned = replace(skeleton, skinned=np.array([bool(x) for x in skeleton.children]))
    assert np.degrees(Rig.of(skinned).anatomy.facing) == pytest.approx(30, abs=8)


def test_a_walk_on_a_raised_armature_stays_on_the_targets_floor(move):
    clip = walk()
    raised = saved_without_mesh(replace(clip, positions=clip.positions + 0.4 * Z))
    assert abs(move(raised, SHORTER).positions[..., 2].min()) < 0.02


def test_feet_do_not_roll_with_bones_whose_axes_lie_anyhow(move):
    result, true = move(along_one_axis(walk()), SHORTER), move(walk(), SHORTER)
    assert misses(result, true, "foot.L", "foot.R") < 5


def test_one_who_sits_with_dangling_feet_is_as_high_as_the_chair(move):
    legs = both_sides({"thigh": turn(X, -88), "shin": turn(X, 80 + 8 * SWAY)})
    sitting = posed(human(), actions.HANGING | legs, 40, -0.2 * Z)
    result = move(saved_without_mesh(sitting), human())
    assert np.abs(at(result, "hips") - at(sitting, "hips"))[:, 2].max() < 0.03


def test_tips_that_point_aside_do_not_make_a_body_of_bones_along_one_axis(move):
    bare = without(human(), "index", "middle", "ring", "pinky", "thumb")
    death = actions.death()
    kept = [human().names.index(name) for name in bare.names]
    clip = along_one_axis(Clip(bare, death.rotations[:, kept], death.positions[:, kept], death.fps))
    rest = clip.skeleton.rest.copy()
    for tip in (joint for joint, below in enumerate(clip.skeleton.children) if not below):
        rest[tip] = rest[clip.skeleton.parents[tip]] + 0.01 * Y
    result = move(replace(clip, skeleton=replace(clip.skeleton, rest=rest)), human())
    assert limb_error(death, result) < 4


def test_legs_that_lie_on_each_other_at_rest_are_both_found():
    joints = joints_of(without(human(), "index", "middle", "ring", "pinky", "thumb"))
    for side in "LR":  # from one point, as in motion capture
        joints = {
            n: (f"hip.{side}" if n == f"thigh.{side}" else p, at) for n, (p, at) in joints.items()
        }
    links = {f"hip.{side}": ("hips", joints["hips"][1]) for side in "LR"}
    skeleton = from_joints("Mocap", {"hips": joints["hips"]} | links | joints)
    assert len(Rig.of(along_one_axis(walk(skeleton))).body.legs) == 2

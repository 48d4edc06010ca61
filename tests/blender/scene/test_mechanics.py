"""A rig's locks, limits and shoes."""

import bpy
import numpy as np
import pytest
from mathutils import Quaternion, Vector

from sata_blender.motion.core import quat
from sata_blender.motion.core.arrays import unit
from tests.blender.control_rigs import constrain
from tests.blender.likenesses import (
    LEGS,
    both,
    error_after_a_click,
    human_rows,
    make,
    tail_of,
    warnings,
)
from tests.blender.scenes import animate, frames_of, played, reopen, retarget
from tests.support import X, at, degrees, direction, planted, rotation, walk


@pytest.fixture
def source():
    return animate(walk(cycles=2, arm_swing=0.6))


def eulers(rig, name):
    """[F, 3] in degrees, as they are keyed."""
    found = []
    for frame in frames_of(rig):
        bpy.context.scene.frame_set(frame)
        found.append(rig.pose.bones[name].matrix_basis.to_euler())
    return np.degrees(found)


def own_axis(bone, axis):
    return bone.bone.matrix_local.to_3x3().inverted() @ Vector(axis)


def test_a_knock_knee_folds_about_its_true_hinge(source):
    knee, ankle = (0.087, -0.001, 0.5), (0.1, 0, 0.08)
    extra = both({"leg_ik.L": (None, ankle, (0.1, 0.1, 0.08))})
    legs = both({"thigh.L": ("hips", (0.1, 0, 0.92), knee), "shin.L": ("thigh.L", knee, ankle)})
    rig = make(human_rows() | legs | extra, controls=extra)
    for side in "LR":
        constrain(rig, f"shin.{side}", "IK", f"leg_ik.{side}", chain_count=2)
        rig.pose.bones[f"shin.{side}"].lock_ik_y = rig.pose.bones[f"shin.{side}"].lock_ik_z = True
    assert error_after_a_click(source, rig, LEGS) < 4
    assert degrees(quat.rotate(rotation(played(rig), "thigh.L"), X), X).mean() < 20


def test_a_robot_turns_only_about_its_free_axes(source):
    rows, free = human_rows(), {"thigh": (0, 0, 1), "shin": X, "upperarm": X, "forearm": (0, 0, 1)}
    for limb, joint, pitch in (("thigh", "hip", X), ("upperarm", "shoulder", (0, 0, 1))):
        parent, head, tail = rows[f"{limb}.L"]
        first, second = (head + n * 0.03 * unit(np.subtract(tail, head)) for n in (1, 2))
        rows |= both(
            {
                f"{joint}_pitch.L": (parent, head, first),
                f"{joint}_roll.L": (f"{joint}_pitch.L", first, second),
                f"{limb}.L": (f"{joint}_roll.L", second, tail),
            }
        )
        free |= {f"{joint}_pitch": pitch, f"{joint}_roll": (0, 1, 0)}
    rig = make(rows)
    locked = [bone for bone in rig.pose.bones if bone.name[:-2] in free]
    for bone in locked:
        axis = np.abs(own_axis(bone, free[bone.name[:-2]])).argmax()
        bone.rotation_mode, bone.lock_rotation = "XYZ", [bool(i != axis) for i in range(3)]
    assert error_after_a_click(source, rig) < 5
    for bone in locked:
        assert np.abs(eulers(rig, bone.name)[:, list(bone.lock_rotation)]).max() < 0.01, bone.name


def test_a_rig_whose_every_bone_is_locked_still_moves(source):
    rig = make(human_rows())
    for bone in rig.pose.bones:
        bone.lock_rotation = True, True, True
    assert error_after_a_click(source, rig) < 2


def test_feet_stay_planted_under_a_limit_rotation(source):
    rig = make(human_rows())
    for side in "LR":
        limit = rig.pose.bones[f"shin.{side}"].constraints.new("LIMIT_ROTATION")
        limit.owner_space, limit.use_limit_x, limit.min_x, limit.max_x = "LOCAL", True, 0.5, 2
    retarget(source, rig)
    assert eulers(rig, "shin.L")[:, 0].min() > np.degrees(0.499)
    assert planted(tail_of(rig, played(rig), "toe.L"), 0.84, 0.02).mean() > 0.5


def pose_feet(rig, left, right, toes):
    for name, angle in (("foot.L", left), ("foot.R", right), ("toe.L", toes), ("toe.R", toes)):
        bone = rig.pose.bones[name]
        bone.rotation_quaternion = Quaternion(own_axis(bone, X), np.radians(angle))


def planted_pitch(rig):
    result = played(rig)
    is_low = (heights := at(result, "foot.L")[:, 2]) <= np.quantile(heights, 0.3)
    return np.median(np.degrees(np.arcsin(unit(direction(result, "toe.L", "foot.L"))[is_low, 2])))


def test_a_heel_that_a_pose_holds_up_stays_up_click_after_click(source, tmp_path):
    pose_feet(rig := make(human_rows()), 37, 37, -37)
    shoe = rig.pose.bones["foot.L"].rotation_quaternion.copy()
    for _ in range(2):
        retarget(source, rig)
        assert planted_pitch(rig) == pytest.approx(25 + 37, abs=3)
        assert not warnings()
        objects = reopen(tmp_path / "shoes.blend")
        source, rig = objects["Source"], objects["Rig"]
    rig.animation_data.action = None
    bpy.context.scene.frame_set(3)
    assert np.allclose(rig.pose.bones["foot.L"].rotation_quaternion, shoe)


@pytest.mark.parametrize("pose", [(37, 10, -37), (37, 37, 0)], ids=["a stride", "a jump"])
def test_a_pose_that_an_action_left_behind_is_no_shoe(source, pose):
    pose_feet(rig := make(human_rows()), *pose)
    retarget(source, rig)
    assert planted_pitch(rig) == pytest.approx(25, abs=3)

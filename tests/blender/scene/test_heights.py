"""Floors and sizes, as they stand in a scene."""

from dataclasses import replace

import bpy
import numpy as np
import pytest

from sata_blender.motion.core.arrays import length
from sata_blender.motion.procedural.skeletons import dog, human
from tests.blender import control_rigs
from tests.blender.scenes import add_skin, animate, build, played, report, retarget
from tests.support import Z, at, direction, limb_error, planted, walk


def skinned(clip, name="Source"):
    add_skin(armature := animate(clip, name))
    return armature


def raised(clip, height):
    return replace(clip, positions=clip.positions + height * Z)


def lowest(armature):
    return at(played(armature), "toe.L")[:, 2].min()


def test_a_source_whose_object_goes_down_starts_on_the_floor():
    source = skinned(walk(cycles=3))
    for frame, source.location.z in ((20, 0), (80, -2)):
        source.keyframe_insert("location", frame=frame)
    retarget(source, target := build(human(spine=2)))
    assert np.abs(at(played(target), "hips") - at(played(source), "hips"))[:, 2].max() < 0.05


@pytest.mark.parametrize(("clips", "height"), [(1, 1), (3, 0)], ids=["platform", "all its clips"])
def test_a_rigs_floor_is_its_rest_poses_unless_its_clips_stand_elsewhere(clips, height):
    source = skinned(raised(walk(cycles=1), 1))
    for _ in range(clips - 1):
        source.animation_data.action.copy()
    retarget(source, target := build(dog()))
    assert (played(target).positions[..., 2].min() > 0.3) == bool(height)
    retarget(animate(walk(cycles=1), "Walker"), source)
    assert lowest(source) == pytest.approx(1 - height, abs=0.04)


def test_a_rig_that_is_bound_under_the_floor_stands_where_its_action_does():
    clip = walk(cycles=1)
    rig = skinned(
        replace(clip, skeleton=replace(clip.skeleton, rest=clip.skeleton.rest - 0.98 * Z))
    )
    retarget(rig, target := build(human(spine=2)))
    retarget(animate(clip, "Walker"), rig)
    assert [lowest(rig), lowest(target)] == pytest.approx([0, 0], abs=0.04)


@pytest.mark.parametrize("first", [0.01, 0, 3])
@pytest.mark.parametrize("scaled", ["object", "hips"])
def test_a_source_that_pops_in_travels_as_far_as_without(scaled, first):
    source, target = animate(walk(cycles=2)), build(human(spine=2))
    retarget(source, target)
    expected = at(played(target), "hips")
    owner = source if scaled == "object" else source.pose.bones["hips"]
    for frame, owner.scale in ((1, (first,) * 3), (6, (1, 1, 1))):
        owner.keyframe_insert("scale", frame=frame)
    bpy.context.scene.frame_set(1)
    retarget(source, target)
    assert length(at(played(target), "hips") - expected).max() < 0.05


def test_a_source_that_is_sized_by_its_root_gives_the_same_result():
    big, target = control_rigs.plain_ik(), build(human(spine=2))
    big.pose.bones["root"].scale = (2,) * 3
    retarget(source := animate(walk(cycles=2)), big, target)
    expected = at(played(target), "hips")
    retarget(big, target)
    assert length(at(played(target), "hips") - expected).max() < 0.03
    assert limb_error(played(source), played(target)) < 2


@pytest.mark.every_version
@pytest.mark.parametrize(
    "scales",
    [{"hips": 1.5}, {"hips": 0.6}, {"thigh.L": 1.3, "thigh.R": 1.3}],
    ids=["large", "small", "long legs"],
)
@pytest.mark.parametrize("is_keyed", [False, True], ids=["posed", "keyed"])
def test_a_target_that_is_scaled_in_its_pose_keeps_its_size_and_its_floor(scales, is_keyed):
    source, target = animate(walk(cycles=1)), build(human())
    add_skin(target)
    for name, size in scales.items():
        target.pose.bones[name].scale = (size,) * 3
        if is_keyed:
            target.pose.bones[name].keyframe_insert("scale", frame=1)
    retarget(source, target)
    result = played(target)
    assert length(direction(result, "shin.L", "foot.L")) == pytest.approx(0.42 * size, rel=0.01)
    toe = at(result, "toe.L")
    assert abs(toe[:, 2].min()) < 0.05
    assert planted(toe, 1, toe[:, 2].min()).mean() > 0.25
    assert not [line for line in report() if line.startswith("Check")]


def test_rigify_may_be_sized_by_its_root():
    source, rig = animate(walk(cycles=1)), control_rigs.rigify("human")
    retarget(source, rig)
    plain = played(rig)
    rig.pose.bones["root"].scale = (1.5,) * 3
    retarget(source, rig)
    for name in ("DEF-toe.L", "DEF-hand.R", "DEF-spine.006"):
        assert length(at(played(rig), name) - 1.5 * at(plain, name)).max() < 0.01

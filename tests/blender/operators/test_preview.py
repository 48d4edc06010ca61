"""The live preview of a retarget, with keyed corrections, pins and an animator's own fixes."""

import bpy
import numpy as np
import pytest
from mathutils import Quaternion

from sata_blender.motion.core.arrays import length
from sata_blender.motion.procedural.skeletons import dog, human
from tests.actions import idle, punch
from tests.blender import control_rigs
from tests.blender.scenes import (
    ADDON,
    add_skin,
    animate,
    build,
    changes,
    curves_of,
    installed,
    link,
    played,
    reopen,
    retarget,
    skin_at,
    snapshot,
)
from tests.support import at, degrees, direction, walk
from tools.stage import select

FRAMES = (1, 12, 24, 45)


@pytest.fixture
def settings():
    bpy.context.scene.sata.source = animate(walk(cycles=2).frames(slice(55)))
    yield bpy.context.scene.sata
    installed("operators.preview_handlers").stop_preview()


def shapes(skin):
    return np.array([skin_at(skin, frame) for frame in FRAMES])


def arm_gaps(a, b):
    return degrees(*(direction(clip, "upperarm.L", "forearm.L") for clip in (a, b)))


@pytest.mark.parametrize(
    "make", [lambda: build(dog()), control_rigs.switchable], ids=["dog", "control rig"]
)
def test_it_follows_the_panel_and_settles_on_what_apply_gives(settings, make):
    select(target := make())
    skin, other = add_skin(target), animate(punch(), "Boxer").animation_data.action
    select(target)
    bpy.ops.sata.preview()
    bpy.ops.sata.correct()
    before = shapes(skin)
    for change in (
        lambda: setattr(settings, "action", other),
        lambda: setattr(settings, "mirror", True),
        lambda: setattr(target.sata_profile.chains["left leg"], "out", 0.2),
    ):
        change()
        bpy.ops.sata.preview_wait()
        shown = shapes(skin)
        assert length(shown - before).max() > 0.03
        before = shown
    assert not target.animation_data or not target.animation_data.action
    bpy.ops.sata.preview_apply()
    assert length(shapes(skin) - shown).max() < 1e-3


@pytest.mark.usefixtures("settings")
def test_a_correction_shows_before_the_worker_has_answered():
    select(target := build(human()))
    bpy.ops.sata.preview()
    bpy.ops.sata.correct()
    before = played(target, FRAMES)
    installed("scene.jobs.client").stop_worker()
    target.sata_profile.chains["left arm"].out = np.radians(25)
    bpy.context.view_layer.update()
    drafted = played(target, FRAMES)
    assert np.allclose(arm_gaps(before, drafted), 25, atol=0.5)
    bpy.ops.sata.preview_wait()
    assert length(played(target, FRAMES).positions - drafted.positions).max() < 0.01


def test_the_frames_near_the_playhead_come_first(settings):
    settings.source, handlers = (
        animate(walk(cycles=8).frames(slice(250))),
        installed("operators.preview_handlers"),
    )
    select(build(human()))
    bpy.context.scene.frame_set(200)
    bpy.ops.sata.preview()
    (preview,), settings.mirror = handlers.previews, True
    preview.refresh()
    spans = dict.fromkeys(
        (preview.result.take.start, preview.result.take.end) for _ in preview.settle()
    )
    whole, near = spans
    assert whole == (1, 250)
    assert 180 < near[0] < 200 < near[1] < 220


@pytest.mark.every_version
def test_it_leaves_no_trace_when_it_ends_is_saved_or_the_add_on_is_disabled(settings, tmp_path):
    retarget(animate(punch(), "Boxer"), target := build(human(), "Hero"))
    settings.source, settings.root_motion = bpy.data.objects["Source"], "OBJECT"
    bpy.context.scene.frame_set(30)
    before, own = snapshot(), played(target, [30]).positions
    bpy.ops.sata.preview()
    assert target.location.y < -0.5
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    bpy.ops.sata.preview_stop()
    bpy.context.view_layer.update()
    assert not changes(before, snapshot())
    bpy.ops.sata.preview()
    bpy.ops.preferences.addon_disable(module=ADDON)
    bpy.context.view_layer.update()
    shown = np.array([target.matrix_world @ bone.head for bone in target.pose.bones])
    bpy.ops.preferences.addon_enable(module=ADDON)
    assert np.allclose(shown, own[0], atol=1e-6)
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
    assert np.allclose(played(bpy.data.objects["Hero"], [30]).positions, own, atol=1e-6)


@pytest.mark.every_version
def test_a_correction_is_keyed_for_one_clip(settings, tmp_path):
    retarget(settings.source, target := build(human(), "Hero"))
    before = played(target)
    bpy.ops.sata.correct()
    chain = settings.pairs[0].clips[0].chains["left arm"]
    for frame, chain.out in ((10, 0), (25, np.radians(40)), (40, 0)):
        chain.keyframe_insert("out", frame=frame)
    target = reopen(tmp_path / "shot.blend")["Hero"]
    bpy.ops.sata.update_result()
    assert arm_gaps(before, played(target))[[4, 24, 49]] == pytest.approx([0, 40, 0], abs=1)
    bpy.ops.sata.corrections_clear()
    assert not installed("scene.compat").playing_curves(bpy.context.scene)


@pytest.mark.parametrize(
    "make", [lambda: build(human()), control_rigs.switchable], ids=["plain", "control rig"]
)
def test_pins_hold_to_a_moving_object_and_to_one_on_the_body(settings, make):
    (target := make()).location.x = 2
    retarget(animate(idle(60), "Idler"), target)
    rail, pocket = link("Rail"), link("Pocket")
    for frame, rail.location in ((20, (2.3, -0.35, 1.2)), (40, (2.4, -0.3, 1.4))):
        rail.keyframe_insert("location", frame=frame)
    pocket.parent, pocket.parent_type, pocket.parent_bone = target, "BONE", "spine1"
    bpy.context.view_layer.update()
    pocket.matrix_world.translation = (1.75, -0.1, 1.1)
    select(target)
    bpy.ops.sata.correct()
    bpy.context.scene.frame_set(20)
    for chain, holder in (("left arm", rail), ("right arm", pocket)):
        bpy.ops.sata.pin_add()
        pin = settings.pairs[0].clips[0].pins[-1]
        pin.chain, pin.holder = chain, holder
    bpy.ops.sata.update_result()
    for frame in range(20, 41, 5):
        pose = played(target, [frame])
        for name, holder in (("hand.L", rail), ("hand.R", pocket)):
            assert length(at(pose, name)[0] - holder.matrix_world.translation) < 0.005


def head_pitch(target):
    return np.degrees(
        [
            target.pose.bones["head"].matrix_basis.to_euler().x
            for f in (5, 20)
            if played(target, [f])
        ]
    )


def says_edits_are_kept():
    return any("edits" in line for line in installed("operators.base").status.results[0].report)


def test_an_animators_edits_stay_on_top_of_each_update_until_they_are_dropped(settings):
    retarget(settings.source, target := build(human()))
    plain = head_pitch(target)
    (head := target.pose.bones["head"]).rotation_quaternion @= Quaternion((1, 0, 0), np.radians(30))
    head.keyframe_insert("rotation_quaternion", frame=20)
    head.rotation_quaternion = (1, 0, 0, 0)
    head.keyframe_insert("rotation_quaternion", frame=6)
    edited = head_pitch(target)
    bpy.ops.sata.correct()
    for angle in (10, 20):
        target.sata_profile.chains["head"].forward = np.radians(angle)
        bpy.ops.sata.update_result()
        assert np.abs(head_pitch(target) - edited) == pytest.approx([angle] * 2, abs=0.5)
    assert says_edits_are_kept()
    updated = head_pitch(target)
    bpy.ops.sata.preview()
    assert np.allclose(head_pitch(target), updated, atol=0.01)
    bpy.ops.sata.preview_apply()
    assert len(bpy.data.actions) == 2
    bpy.ops.sata.update_result(keep_fixes=False)
    assert not says_edits_are_kept()
    assert np.abs(head_pitch(target) - plain) == pytest.approx([20, 20], abs=0.5)


@pytest.mark.every_version
def test_an_update_may_have_more_keys_than_its_result_had(settings):
    settings.use_range, settings.frame_start, settings.frame_end = True, 1, 3
    retarget(settings.source, target := build(human()))
    settings.frame_end = 55
    bpy.ops.sata.update_result()
    made = installed("scene.write.fixes").made_keys(target.animation_data.action)
    assert made['pose.bones["thigh.L"].rotation_quaternion'][:, 0].tolist() == [*range(1, 56)]


def test_a_result_is_updated_under_a_layer_in_the_nla(settings):
    retarget(settings.source, target := build(human()))
    animation, plain = target.animation_data, head_pitch(target)
    installed("scene.compat").add_strip(animation.nla_tracks.new(), "Result", animation.action)
    animation.action, animation.action_blend_type = None, "COMBINE"
    (head := target.pose.bones["head"]).rotation_quaternion @= Quaternion((1, 0, 0), np.radians(30))
    head.keyframe_insert("rotation_quaternion", frame=20)
    layer, before = animation.action, played(target, FRAMES)
    bpy.ops.sata.correct()
    target.sata_profile.chains["left arm"].out = np.radians(20)
    bpy.ops.sata.update_result()
    assert animation.action == layer
    assert np.allclose(arm_gaps(before, played(target, FRAMES)), 20, atol=0.5)
    assert head_pitch(target) - plain == pytest.approx([30, 30], abs=0.5)
    assert not [
        line for line in installed("operators.base").status.results[0].report if "Check" in line
    ]


@pytest.mark.every_version
def test_keyed_corrections_stay_with_their_character_when_another_forgets_its_own():
    source, rigs, settings = animate(walk(cycles=1)), [], bpy.context.scene.sata
    for angle in (0.1, 0.2, 0.3):
        retarget(source, rig := build(human()))
        bpy.ops.sata.correct()
        chain = settings.pairs[-1].clips[0].chains["neck"]
        chain.forward = angle
        chain.keyframe_insert("forward", frame=1)
        rigs.append(rig)
    for curve in curves_of(bpy.context.scene):
        curve.lock = True
    select(rigs[0])
    bpy.ops.sata.corrections_clear()
    bpy.context.scene.frame_set(2)
    angles = [pair.clips[0].chains["neck"].forward for pair in settings.pairs]
    assert (angles, len(curves_of(bpy.context.scene))) == (pytest.approx([0.2, 0.3]), 2)


def test_it_recovers_from_a_setting_that_was_not_valid_and_follows_what_is_said_of_the_source():
    bpy.context.scene.sata.source = source = animate(walk(cycles=1))
    select(build(human()))
    bpy.ops.sata.preview()
    handlers = installed("operators.preview_handlers")
    for position in ("REST", "POSE"):
        source.data.pose_position = position
        handlers.refresh_preview()
        assert ("Rest Position" in handlers.settling.problem) == (position == "REST")
    assert handlers.previews[0].is_settled
    select(source)
    bpy.ops.sata.set_front(way="+X")
    handlers.refresh_preview()
    assert handlers.previews[0].is_reading
    bpy.ops.sata.preview_stop()

"""Results in a file that goes on changing: other actions, new names, other rigs."""

import bpy
import numpy as np
import pytest

from sata_blender.motion.core.arrays import length
from sata_blender.motion.procedural.skeletons import dog, human
from tests.blender import control_rigs
from tests.blender.scenes import ADDON, animate, build, installed, played, reopen, report, retarget
from tests.support import at, limb_error, walk, without
from tools.stage import select


@pytest.fixture
def source():
    return animate(walk(cycles=1, arm_swing=0.9))


def with_foot_on_an_empty(influence=1.0):
    rig, empty = build(human(), "Rig"), bpy.data.objects.new("Foot", None)
    bpy.context.scene.collection.objects.link(empty)
    empty.location = (0.1, -0.2, 0.4)
    ik = rig.pose.bones["shin.L"].constraints.new("IK")
    ik.target, ik.chain_count, ik.influence = empty, 2, influence
    for path in ("location", "rotation_quaternion"):
        rig.pose.bones["hips"].keyframe_insert(path, frame=1)
    rig.animation_data.action.name = "Own"
    return rig


def influence_under(name):
    rig = bpy.data.objects["Rig"]
    rig.animation_data.action = None
    if name:
        installed("scene.compat").assign(rig, bpy.data.actions[name])
    bpy.context.scene.frame_set(5)
    return next(c for bone in rig.pose.bones for c in bone.constraints).influence


@pytest.mark.every_version
def test_a_constraint_works_again_under_any_other_action_or_none(source):
    rig = with_foot_on_an_empty()
    retarget(source, rig)
    assert [influence_under(name) for name in ("Walk on Rig", None, "Walk on Rig", "Own")] == [
        0,
        1,
        0,
        1,
    ]
    assert length(at(played(rig, [5]), "foot.L") - (0.1, -0.2, 0.4)) < 0.01


@pytest.mark.parametrize("event", ["saving", "a second click", "an update", "deleting", "undo"])
def test_a_constraints_own_influence_outlasts(source, tmp_path, event):
    retarget(source, rig := with_foot_on_an_empty(0.75))
    bpy.context.scene.frame_set(3)
    if event == "saving":
        reopen(tmp_path / "shot.blend")
    elif event == "deleting":
        bpy.data.actions.remove(rig.animation_data.action)
    elif event == "undo":
        bpy.ops.ed.undo_push()
        assert influence_under("Own") == 0.75
        bpy.ops.ed.undo_push()
        bpy.ops.ed.undo()
    else:
        (bpy.ops.sata.update_result if event == "an update" else bpy.ops.sata.retarget)()
    assert influence_under("Own") == 0.75


def test_a_constraint_follows_the_users_later_edits_and_new_names(source):
    retarget(source, rig := with_foot_on_an_empty())
    influence_under("Own")
    rig.pose.bones["shin.L"].constraints[0].influence = 0.5
    assert [influence_under(name) for name in ("Walk on Rig", "Own", "Walk on Rig")] == [0, 0.5, 0]
    rig.data.bones["shin.L"].name = "calf.L"
    assert influence_under("Own") == 0.5


def test_later_edits_and_new_names_outlast_saving(source, tmp_path):
    bpy.context.scene.sata.root_motion = "OBJECT"
    retarget(source, rig := with_foot_on_an_empty())
    influence_under("Own")
    rig.pose.bones["shin.L"].constraints[0].influence, rig.location = 0.5, (5, 5, 0)
    influence_under("Walk on Rig")
    rig.data.bones["shin.L"].name = "calf.L"
    reopen(tmp_path / "shot.blend")
    assert influence_under("Own") == 0.5
    assert tuple(bpy.data.objects["Rig"].location) == (5, 5, 0)


def test_a_constraint_whose_influence_is_driven_is_keyed_off_too(source):
    rig = with_foot_on_an_empty()
    (ik,) = rig.pose.bones["shin.L"].constraints
    ik.driver_add("influence").driver.expression = "1"
    for _ in range(2):
        retarget(source, rig)
        assert limb_error(played(source), played(rig)) < 2
    influence_under("Own")
    assert length(at(played(rig, [5]), "foot.L") - (0.1, -0.2, 0.4)) < 0.01


def test_an_update_does_not_take_an_action_for_the_nla_that_it_was_made_of(source):
    animation = source.animation_data
    animation.nla_tracks.new().strips.new("Strip", 1, walking := animation.action)
    animation.action = None
    retarget(source, build(human(), "Target"))
    assert bpy.ops.sata.update_result() == {"FINISHED"}
    animation.action = walking.copy()
    with pytest.raises(RuntimeError, match="played without an action"):
        bpy.ops.sata.update_result()


def test_the_rigs_own_action_is_read_with_its_constraints_on(source):
    rig, other = with_foot_on_an_empty(), build(human(), "Other")
    retarget(source, rig)
    bpy.context.scene.frame_set(3)
    bpy.context.scene.sata.source, bpy.context.scene.sata.action = rig, bpy.data.actions["Own"]
    retarget(rig, other)
    assert at(played(other), "foot.L")[0, 2] > 0.3


def test_stretched_controls_and_a_moved_object_go_back(source):
    rig = control_rigs.rigify("human")
    rig.location.x, bpy.context.scene.sata.root_motion = 2, "OBJECT"
    retarget(source, rig)
    bpy.context.scene.frame_set(20)
    assert rig.location.y < -0.3
    assert rig.pose.bones["thigh_ik.L"].scale.x != 1
    rig.animation_data.action = None
    bpy.context.view_layer.update()
    assert tuple(rig.location) == (2, 0, 0)
    assert {tuple(bone.scale) for bone in rig.pose.bones if "MCH" not in bone.name} == {(1, 1, 1)}


def test_a_single_result_outlasts_another_action_and_saving(source, tmp_path):
    retarget(source, target := build(human(), "Target"))
    target.animation_data.action = None
    reopen(tmp_path / "shot.blend")
    assert "Walk on Target" in bpy.data.actions


@pytest.mark.parametrize("then", ["at once", "after saving", "saved without the add-on"])
def test_an_update_finds_its_source_when_another_rig_has_taken_its_name(source, tmp_path, then):
    other, target = animate(walk(dog(), cycles=2), "Other"), build(human(), "Target")
    retarget(source, target)
    expected = played(target).positions
    source.name, other.name, bpy.context.scene.sata.source = "Mocap", "Source", other
    if then == "saved without the add-on":
        bpy.data.libraries.write(str(tmp_path / "shot.blend"), {bpy.context.scene})
        bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
    else:
        source.animation_data.action.name, other.animation_data.action.name = "Stroll", "Walk"
        if then == "after saving":
            reopen(tmp_path / "shot.blend")
    select(target := bpy.data.objects["Target"])
    bpy.ops.sata.update_result()
    assert np.allclose(played(target).positions, expected, atol=1e-4)


def test_an_update_refuses_another_rig_for_a_source_that_has_gone(source):
    retarget(source, target := build(human(spine=2), "Target"))
    bpy.data.objects.remove(source)
    bpy.context.scene.sata.source = animate(walk(dog(), cycles=1), "Source")
    select(target)
    with pytest.raises(RuntimeError, match="source, Source, is gone"):
        bpy.ops.sata.update_result()
    bpy.context.scene.sata.source = again = build(human(), "Imported again")
    installed("scene.compat").assign(again, bpy.data.actions["Walk"])
    select(target)
    bpy.ops.sata.update_result()
    assert limb_error(played(again), played(target)) < 2


def ticks():
    return {item.name: item.use for item in bpy.context.scene.sata.batch}


def test_it_works_when_enabled_without_preferences_as_the_command_line_does(source):
    addons = bpy.context.preferences.addons
    addons.remove(addons[ADDON])
    try:
        retarget(source, rig := build(human()))
    finally:
        addons.new().module = ADDON
    assert limb_error(played(source), played(rig)) < 2


def test_a_batch_ticks_the_sources_own_actions_alone(source):
    twin, settings = animate(walk(cycles=1), "Twin"), bpy.context.scene.sata
    twin.animation_data.action.name = "Run"
    twin.animation_data.action.copy().name = "Twin|Jump"
    source.animation_data.action.copy().name = "Loose"
    settings.source = source
    bpy.ops.sata.batch_list()
    bpy.ops.sata.batch_tick(use=True)
    assert ticks() == {"Walk": True, "Loose": True, "Run": False, "Twin|Jump": False}
    settings.source = twin
    assert ticks() == {"Walk": False, "Loose": True, "Run": True, "Twin|Jump": True}


def test_an_action_for_more_bones_than_the_rig_has_is_taken_and_said_to_be(source):
    action = source.animation_data.action
    bpy.data.objects.remove(source)
    fingerless = build(without(human(), "index", "ring", "pinky", "thumb"), "Plain")
    bpy.context.scene.sata.source = fingerless
    bpy.ops.sata.batch_list()
    assert ticks() == {action.name: True}
    retarget(fingerless, build(dog()))
    assert report()[0].startswith("Walk also animates 24 bones that Plain lacks")


def test_a_style_that_has_gone_says_whose_it_is(source, tmp_path):
    target = build(human(), "Target")
    target.sata_style = str(tmp_path / "gone.safetensors")
    with pytest.raises(
        RuntimeError, match=r"is missing from .* choose it again for Target, or clear"
    ):
        retarget(source, target)

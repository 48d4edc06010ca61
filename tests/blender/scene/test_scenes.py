"""Faults 3, 4, 9, 10, 11, 13 and 14: production scenes, and that nothing in them is damaged."""

import re
import subprocess
from dataclasses import replace

import bpy
import numpy as np
import pytest

from sata_blender.motion.core import quat
from sata_blender.motion.core.arrays import LEVEL, length
from sata_blender.motion.procedural.skeletons import dog, human
from tests.blender import control_rigs
from tests.blender.scenes import (
    POSED,
    add_skin,
    animate,
    build,
    changes,
    curves_of,
    installed,
    keyed_bones,
    link,
    played,
    production_scene,
    reopen,
    report,
    retarget,
    snapshot,
    start_retarget,
)
from tests.support import Y, at, limb_error, posed, rooted, rotation, turn, walk
from tools.stage import import_rig, select


def to_nla(armature, start):
    animation = armature.animation_data
    animation.nla_tracks.new().strips.new("Strip", start, animation.action)
    animation.action = None


def unexpected(before, *allowed):
    return {p for p in changes(before, snapshot()) if not re.match("|".join((POSED, *allowed)), p)}


@pytest.mark.every_version
def test_success_changes_only_the_action_its_assignment_and_a_fake_user(tmp_path):
    source, target = production_scene()
    before = snapshot()
    bpy.ops.sata.retarget()
    assigned = r"objects/Target\.animation_data\.(action|last_slot)"
    assert unexpected(before, "actions/Walk on Target", assigned) == {"actions/Older.use_fake_user"}
    assert limb_error(played(source), played(target)) < 2
    assert np.allclose(at(played(target), "hips")[0, :2], (3, 2), atol=0.01)
    hips = {c.data_path.rpartition(".")[2] for c in curves_of(target) if c.group.name == "hips"}
    assert hips == {"location", "rotation_euler"}
    reopen(tmp_path / "shot.blend")
    assert sorted(bpy.data.actions.keys()) == ["Older", "Walk", "Walk on Target"]


def test_a_control_rig_keeps_its_constraints_drivers_and_switches():
    source, rig = animate(walk(cycles=1)), control_rigs.switchable()
    bpy.context.scene.sata.source = source
    select(rig)
    before = snapshot()
    bpy.ops.sata.retarget()
    assert not unexpected(before, "actions/Walk on Rig", r"objects/Rig\.animation_data\.action$")


def test_cancelling_at_any_step_of_a_batch_leaves_nothing():
    source, target = production_scene()
    settings, rig = bpy.context.scene.sata, control_rigs.switchable()
    for action in (source.animation_data.action, source.animation_data.action.copy()):
        settings.batch.add().action = action
    settings.use_batch = settings.stack = True
    select(target, rig)
    before, made = snapshot(), []
    for share in (0, 0.1, 0.3, 0.45, 0.6, 0.9):
        task = start_retarget()
        next(progress for progress in task if progress[0] >= share)
        made.append(len(bpy.data.actions) - 3)
        task.close()
        assert changes(before, snapshot()) == set()
    assert made[-1] >= 3


def test_a_failure_on_the_last_target_leaves_nothing():
    _, target = production_scene()
    stick = build(human(), "Zero")
    stick.scale = (0, 0, 0)
    select(target, stick)
    before = snapshot()
    with pytest.raises(RuntimeError, match="Zero is no body"):
        bpy.ops.sata.retarget()
    assert changes(before, snapshot()) == set()


def stored(way):
    clip = walk(cycles=3)
    travel = (clip.positions[:, :1] - clip.positions[0, 0]) * LEVEL
    if way == "root bone":
        skeleton = rooted(human())
        rows = [clip.skeleton.names.index(name) for name in skeleton.names[1:]]
        rotations = np.hstack([quat.identity(len(clip), 1), clip.rotations[:, rows]])
        positions = np.hstack([travel, clip.positions[:, rows]])
        return animate(replace(clip, skeleton=skeleton, rotations=rotations, positions=positions))
    source = animate(replace(clip, positions=clip.positions - travel * (way == "object")))
    for frame, place in enumerate(travel[:, 0] if way == "object" else [], start=1):
        source.location = place
        source.keyframe_insert("location", frame=frame)
    return source


HALF = replace(human(), rest=human().rest / 2)


@pytest.mark.parametrize("way", ["hips", "root bone", "object"])
def test_a_body_half_as_tall_travels_and_bounces_half_as_much(way):
    source, targets = stored(way), [build(HALF), build(rooted(HALF))]
    theirs, keys = at(played(source), "hips"), len(curves_of(source))
    retarget(source, *targets)
    for target in targets:
        assert np.allclose(at(played(target), "hips"), theirs / 2, atol=0.005)
    assert np.allclose(at(played(targets[1]), "root")[-1], theirs[-1] * LEVEL / 2, atol=0.02)
    assert len(curves_of(source)) == keys


@pytest.mark.parametrize("choice", ["ROOT", "HIPS", "OBJECT", "IN_PLACE"])
def test_the_user_chooses_what_travels(choice):
    source, target = stored("hips"), build(rooted(HALF))
    target.parent, target.location = link("Stage"), (2, 0, 0)
    target.parent.rotation_euler.z, target.parent.scale = 1.0, (2, 2, 2)
    target.rotation_euler.z, target.scale = -1.0, (0.5, 0.5, 0.5)
    select(target)
    start, theirs = np.array(target.matrix_world.translation), at(played(source), "hips") / 2
    bpy.context.scene.sata.root_motion = choice
    for _ in range(2):  # the first result leaves the object at the end of its way
        retarget(source, target)
        result = played(target)
    hips, root = at(result, "hips") - start, at(result, "root") - start
    has_object_keys = any(curve.data_path == "location" for curve in curves_of(target))
    assert has_object_keys == (choice == "OBJECT")
    assert (length(root[-1]) > 1) == (choice in ("ROOT", "OBJECT"))
    if choice == "IN_PLACE":
        assert length(hips * LEVEL).max() < 0.03
        assert np.allclose(hips[:, 2], theirs[:, 2], atol=0.005)
    else:
        assert np.allclose(hips, theirs, atol=0.005)


@pytest.mark.every_version
def test_the_assigned_slot_is_read_and_the_result_has_one(tmp_path):
    source, target = animate(walk(cycles=1)), build(human(), "Target")
    expected, action = played(source), source.animation_data.action
    if hasattr(action, "slots"):
        shared = bpy.data.actions.new("Shot")
        strip = shared.layers.new("Layer").strips.new(type="KEYFRAME")
        camera, own = (shared.slots.new("OBJECT", name) for name in ("Camera", "Rig"))
        curve = strip.channelbag(camera, ensure=True).fcurves.new("location")
        curve.keyframe_points.insert(400, 1)
        for old in curves_of(source):
            new = strip.channelbag(own, ensure=True).fcurves.new(
                old.data_path, index=old.array_index
            )
            for key in old.keyframe_points:
                new.keyframe_points.insert(*key.co, options={"FAST"})
            new.update()
        source.animation_data.action, source.animation_data.action_slot = shared, own
    retarget(source, target)
    assert limb_error(expected, played(reopen(tmp_path / "shot.blend")["Target"])) < 2
    bpy.context.scene.sata.action = bpy.data.objects["Source"].animation_data.action
    bpy.ops.sata.retarget()
    assert limb_error(expected, played(bpy.data.objects["Target"])) < 2


@pytest.mark.every_version
def test_two_strips_are_read_as_the_viewport_shows_them():
    source, other = animate(walk(cycles=1)), animate(walk(cycles=1, arm_swing=1.2), "Other")
    to_nla(source, 10)
    installed("scene.compat").assign(source, other.animation_data.action)
    to_nla(source, 43)
    source.animation_data.nla_tracks[1].strips[0].extrapolation = "NOTHING"
    retarget(source, target := build(human()))
    assert tuple(target.animation_data.action.frame_range) == (10, 75)
    assert limb_error(played(source, range(10, 76)), played(target)) < 2.5


def test_drivers_and_constraints_are_read():
    source, target = build(human(), "Source"), build(human())
    bone = source.pose.bones["forearm.L"]
    bone.rotation_mode = "XYZ"
    bone.driver_add("rotation_euler", 2).driver.expression = "-frame / 20"
    bpy.context.scene.frame_end = 20
    retarget(source, target)
    assert limb_error(played(source, range(1, 21)), played(target)) < 2
    follower = build(human(), "Follower")
    for own in follower.pose.bones:
        copy = own.constraints.new("COPY_TRANSFORMS")
        copy.target, copy.subtarget = source, own.name
    retarget(follower, target)
    assert limb_error(played(source, range(1, 21)), played(target)) < 2


@pytest.mark.every_version
def test_a_tail_in_the_targets_nla_survives():
    target = build(dog())
    tail = next(bone for bone in target.pose.bones if bone.name.startswith("tail"))
    for frame, wag in ((1, 0.5), (33, -0.5)):
        tail.rotation_quaternion = (0.87, 0, 0, wag)
        tail.keyframe_insert("rotation_quaternion", frame=frame)
    to_nla(target, 1)
    retarget(animate(walk(cycles=1)), target)
    bpy.context.scene.frame_set(33)
    assert np.allclose(tail.rotation_quaternion, (0.87, 0, 0, -0.5))
    assert tail.name not in keyed_bones(target)
    assert any(line.startswith("Left to the NLA") for line in report())


def values_of(action):
    return [
        [key.co.y for key in c.keyframe_points]
        for c in installed("scene.compat").all_curves(action)
    ]


@pytest.mark.every_version
def test_a_clip_is_the_same_whatever_ran_before_it():
    source, target = animate(walk(cycles=1)), build(dog(), "Dog")
    walking, settings = source.animation_data.action, bpy.context.scene.sata
    source.animation_data.action = None
    for frame in (1, 12):
        source.pose.bones["upperarm.L"].rotation_quaternion = (1, 0.05 * frame, 0, 0)
        source.pose.bones["upperarm.L"].keyframe_insert("rotation_quaternion", frame=frame)
    waving = source.animation_data.action
    waving.name, settings.source = "Wave", source
    waving.pose_markers.new("Hello").frame = 5
    settings.action = waving
    retarget(source, target)
    alone = target.animation_data.action
    installed("scene.compat").assign(source, walking)
    bpy.context.scene.frame_set(17)
    bpy.ops.sata.batch_list()
    settings.stack = True
    assert [item.action for item in settings.batch if item.use] == [walking, waving]
    bpy.ops.sata.retarget()
    assert values_of(bpy.data.actions["Wave on Dog.001"]) == values_of(alone)
    assert [(marker.name, marker.frame) for marker in alone.pose_markers] == [("Hello", 5)]
    stacked = {t.name: t.strips[0].action.name for t in target.animation_data.nla_tracks}
    assert stacked == {"Walk": "Walk on Dog", "Wave": "Wave on Dog.001"}


def test_a_batch_carries_on_past_a_bad_clip_and_puts_the_worst_first(tmp_path):
    source, targets = animate(walk(cycles=1)), [build(human(shin=0.6), "Tall"), build(dog(), "Dog")]
    still = animate(posed(human(), {"upperarm.L": turn(Y, 40)}, 3), "Still").animation_data.action
    still.name, settings = "Stand", bpy.context.scene.sata
    for action in (still, bpy.data.actions.new("Empty"), source.animation_data.action):
        settings.batch.add().action = action
    settings.use_batch = True
    assert retarget(source, *targets) == {"FINISHED"}
    status = installed("operators.base").status
    assert [each.title for each in status.skipped] == ["Empty", "Empty"]
    assert status.results[0].action == "Walk on Tall"
    reopen(tmp_path / "shot.blend")
    made = {f"{clip} on {rig}" for clip in ("Stand", "Walk") for rig in ("Tall", "Dog")}
    assert made < set(bpy.data.actions.keys())


@pytest.mark.parametrize("fps", [24, 29.97, 60, 120])
def test_every_frame_rate_gives_the_same_motion(fps):
    def result(rate):
        render = bpy.context.scene.render
        render.fps, render.fps_base = round(rate), round(rate) / rate
        clip = walk(cycles=2)
        source = animate(clip.at(np.arange(int(2 * rate) + 1) * 30 / rate), first=0)
        retarget(source, target := build(dog()))
        assert render.fps / render.fps_base == pytest.approx(rate)
        assert target.animation_data.action.frame_range[1] == int(2 * rate)
        return played(target, np.linspace(0, 1.9, 20) * rate).positions

    assert length(result(fps) - result(30)).mean() < 0.01


def test_a_clip_of_one_frame():
    source = animate(walk().frames(slice(5, 6)), first=7)
    retarget(source, target := build(human()))
    assert limb_error(played(source, [7]), played(target, [7])) < 2
    assert {key.co.x for curve in curves_of(target) for key in curve.keyframe_points} == {7}


@pytest.mark.every_version
def test_a_linked_character_needs_an_override_and_then_works(tmp_path):
    character, rig = bpy.data.collections.new("Character"), control_rigs.plain_ik()
    for part in (rig, add_skin(rig)):
        character.objects.link(part)
    bpy.data.libraries.write(str(tmp_path / "character.blend"), {character})
    bpy.ops.wm.read_homefile(use_empty=True)
    with bpy.data.libraries.load(str(tmp_path / "character.blend"), link=True) as (_, wanted):
        wanted.collections = ["Character"]
    scene, source = bpy.context.scene, animate(walk(cycles=1))
    scene.collection.children.link(linked := wanted.collections[0])
    with pytest.raises(RuntimeError, match="Rig is linked: use Object > Library Override > Make"):
        retarget(source, linked.objects["Rig"])
    own = linked.override_hierarchy_create(scene, bpy.context.view_layer, do_fully_editable=True)
    retarget(source, own.objects["Rig"])
    objects = reopen(tmp_path / "shot.blend")
    assert limb_error(played(objects["Source"]), played(objects["Rig", None])) < 2


# In a Blender without the add-on, as a colleague would.
EXPORT = """
import bpy, os, sys
path = sys.argv[-1]
bpy.ops.wm.read_homefile(use_empty=True)
bpy.context.scene.render.fps = 30
with bpy.data.libraries.load(os.path.join(os.path.dirname(path), "hero.blend")) as (held, wanted):
    wanted.objects = held.objects
for each in wanted.objects:
    bpy.context.scene.collection.objects.link(each)
if path.endswith(".fbx"):
    bpy.ops.export_scene.fbx(filepath=path, bake_anim_simplify_factor=0)
else:
    bpy.ops.export_scene.gltf(filepath=path)
"""


@pytest.mark.parametrize("suffix", [".glb", ".fbx"])
def test_a_result_has_the_same_poses_after_export_and_import(tmp_path, suffix):
    source, target = animate(walk(cycles=1)), control_rigs.switchable()
    add_skin(target)
    retarget(source, target)
    expected, path = played(target), tmp_path / f"character{suffix}"
    bpy.data.libraries.write(str(tmp_path / "hero.blend"), {target, *target.children})
    subprocess.run(
        [bpy.app.binary_path, "-b", "--factory-startup", "--python-expr", EXPORT, "--", path],
        check=True,
    )
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.render.fps = 30
    result = played(import_rig(path))
    for name in ("hips", "head", "hand.L", "foot.R", "shin.L"):
        assert length(at(result, name) - at(expected, name)).max() < 1e-3
    for name in ("hand.L", "foot.R"):
        rotations = (
            quat.relative(rotation(c, "hips"), rotation(c, name)) for c in (result, expected)
        )
        assert np.allclose(*map(quat.angle, rotations), atol=2e-3)


def test_opening_another_file_or_undoing_stops_the_job():
    production_scene()
    status = installed("operators.base").status
    bpy.ops.ed.undo_push()
    for interrupt in (bpy.ops.ed.undo, lambda: bpy.ops.wm.read_homefile(use_empty=True)):
        bpy.ops.ed.undo_push()
        status.task = task = start_retarget()
        status.progress = next(task)
        interrupt()
        assert (status.task, status.progress, list(task)) == (None, None, [])
        assert "Walk on Target" not in bpy.data.actions
    production_scene()
    assert bpy.ops.sata.retarget() == {"FINISHED"}

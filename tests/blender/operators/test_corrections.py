"""The options and the corrections, through the operators that the panel calls."""

import bpy
import numpy as np
import pytest

from sata_blender.motion.core import quat
from sata_blender.motion.core.arrays import length
from sata_blender.motion.procedural.skeletons import human
from tests.blender import control_rigs
from tests.blender.scenes import (
    ADDON,
    animate,
    build,
    curves_of,
    installed,
    played,
    reopen,
    retarget,
)
from tests.support import Z, at, degrees, direction, limb_error, posed, turn, walk
from tools.stage import select


@pytest.fixture
def rigs():
    source, target = animate(walk(cycles=2, arm_swing=0.7)), build(human(), "Target")
    retarget(source, target)
    return source, target


def correct():
    bpy.ops.sata.correct()
    return bpy.context.scene.sata.pairs[-1]


@pytest.mark.every_version
def test_corrections_are_saved_for_the_pair_and_update_the_result_in_place(rigs, tmp_path):
    before, pair = played(rigs[1]), correct()
    pair.chains["left arm"].out = np.radians(20)
    pair.floor, pair.floor_height = "HEIGHT", 1.5
    rigs[1].name = "Hero"
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
    assert bpy.ops.sata.update_result() == {"FINISHED"}
    assert sorted(bpy.data.actions.keys()) == ["Walk", "Walk on Target"]
    after = played(bpy.data.objects["Hero"])
    arms = [direction(clip, "upperarm.L", "forearm.L") for clip in (after, before)]
    assert np.allclose(degrees(*arms), 20, atol=1)
    assert np.all(arms[0][:, 0] > arms[1][:, 0])
    assert np.allclose(at(after, "hand.R"), at(before, "hand.R") + (0, 0, 1.5), atol=1e-3)
    retarget(bpy.data.objects["Source"], other := build(human()))
    assert np.allclose(played(other).positions, before.positions, atol=1e-3)


def arm_gap(a, b):
    return degrees(*(direction(clip, "upperarm.L", "forearm.L") for clip in (a, b))).mean()


def test_a_characters_correction_holds_for_every_source_and_job(rigs, tmp_path):
    source, target = rigs
    settings, other = bpy.context.scene.sata, animate(walk(human(spine=2), cycles=1), "Other")
    settings.blend.source_a = settings.blend.source_b = other
    settings.generate.prompt, settings.generate.takes, settings.generate.seconds = "walk", 1, 1

    def results():
        jobs = lambda: retarget(other, target), bpy.ops.sata.blend_bake, bpy.ops.sata.generate
        return [job() and played(target) for job in jobs]

    before = results()
    bpy.ops.sata.correct()
    target.sata_profile.chains["left arm"].out = np.radians(20)
    assert np.allclose(list(map(arm_gap, before, results())), 20, atol=2)
    retarget(source, target)
    corrected = played(target)
    correct().chains["left arm"].out = np.radians(5)
    bpy.ops.sata.update_result()
    assert arm_gap(corrected, played(target)) == pytest.approx(15, abs=1)
    target.sata_profile.engine, target.sata_profile.prefix = "UNITY", "A_"
    bpy.ops.sata.annotations_export(filepath=str(tmp_path / "hero.json"))
    select(twin := build(human()))
    bpy.ops.sata.annotations_import(filepath=str(tmp_path / "hero.json"))
    assert (twin.sata_profile.engine, twin.sata_profile.prefix) == ("UNITY", "A_")
    retarget(source, twin)
    assert np.allclose(played(twin).positions, corrected.positions, atol=1e-4)


def test_what_is_about_a_source_holds_when_it_is_imported_again(rigs, tmp_path):
    pair = correct()
    pair.floor, pair.floor_height = "HEIGHT", 1.5
    select(rigs[0])
    bpy.ops.object.delete()
    bpy.context.scene.sata.source = None
    target = reopen(tmp_path / "shot.blend")["Target"]
    assert "Source" not in bpy.data.objects
    retarget(animate(walk(cycles=1), "Again"), target)
    assert at(played(target), "toe.L")[:, 2].min() > 1.45
    retarget(animate(walk(human(spine=2), cycles=1), "Another"), target)
    assert at(played(target), "toe.L")[:, 2].min() < 0.05


def test_a_linked_characters_override_keeps_its_profile(tmp_path):
    bpy.data.libraries.write(str(tmp_path / "hero.blend"), {hero := build(human(), "Hero")})
    bpy.data.objects.remove(hero)
    with bpy.data.libraries.load(str(tmp_path / "hero.blend"), link=True) as (_, wanted):
        wanted.objects = ["Hero"]
    bpy.context.scene.collection.objects.link(linked := wanted.objects[0])
    select(hero := linked.override_create(remap_local_usages=True))
    hero.override_library.is_system_override = False
    bpy.ops.sata.correct()
    hero.sata_profile.chains["neck"].strength, hero.sata_profile.engine = 0.5, "GODOT"
    reopen(tmp_path / "shot.blend")
    profile = bpy.context.scene.objects["Hero"].sata_profile
    assert (profile.chains["neck"].strength, profile.engine) == (0.5, "GODOT")


def test_contacts_are_listed_and_an_edit_holds_the_foot(rigs):
    clip = correct().clips[0]
    step = next(c for c in clip.contacts if c.leg == "left leg" and c.start > 10)
    start, end = step.start, step.end

    def moved(first, last):
        return length(np.diff(at(played(rigs[1], [first, last]), "toe.L")[:, :2], axis=0))

    assert moved(start + 2, end - 2) < 0.01
    assert moved(end - 2, end + 4) > 0.1
    assert not clip.is_edited
    step.end += 4
    bpy.ops.sata.update_result()
    assert moved(end - 2, end + 4) < 0.03
    assert (start, end + 4) in [(c.start, c.end) for c in clip.contacts]
    bpy.ops.sata.contacts_reset()
    bpy.ops.sata.update_result()
    assert (start, end) in [(c.start, c.end) for c in clip.contacts]


@pytest.mark.usefixtures("rigs")
def test_a_deleted_rig_is_not_kept_in_the_file_by_its_corrections(tmp_path):
    correct()
    bpy.ops.object.delete()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
    assert bpy.data.objects.keys() == ["Source"]


def test_a_frame_range(rigs):
    settings = bpy.context.scene.sata
    settings.use_range, settings.frame_start, settings.frame_end = True, 10, 30
    retarget(*rigs)
    assert tuple(rigs[1].animation_data.action.frame_range) == (10, 30)
    assert limb_error(played(rigs[0], range(10, 31)), played(rigs[1])) < 2
    settings.frame_start, settings.frame_end = 500, 600
    with pytest.raises(RuntimeError, match="no frames in the frame range"):
        retarget(*rigs)


@pytest.mark.every_version
@pytest.mark.parametrize("is_control_rig", [False, True], ids=["plain", "control rig"])
def test_only_the_selected_bones_change(is_control_rig):
    target = control_rigs.switchable() if is_control_rig else build(human())
    retarget(animate(walk(cycles=1, arm_swing=0.1)), target)
    first, before, lively = (
        target.animation_data.action,
        played(target),
        walk(cycles=1, arm_swing=1.2),
    )
    names = ["upperarm", "forearm", "hand"]
    chosen = [f"{name}{'_fk' * is_control_rig}.L" for name in names]
    installed("scene.compat").select_bones(target, chosen)
    bpy.context.scene.sata.selected_only = True
    retarget(source := animate(lively), target)
    after = played(target)
    assert target.animation_data.action != first
    arm = [("upperarm.L", "forearm.L"), ("forearm.L", "hand.L")]
    assert limb_error(played(source), after, arm, arm) < 3 < limb_error(before, after, arm, arm)
    for name in ("hand.R", "foot.L", "head"):
        assert np.allclose(at(after, name), at(before, name), atol=1e-5)


def test_key_reduction_keeps_within_its_tolerance(rigs):
    def keys():
        return sum(len(curve.keyframe_points) for curve in curves_of(rigs[1]))

    def local(clip):
        names = clip.skeleton.names
        parents = [names.index((b.parent or b).name) for b in rigs[1].pose.bones]
        return quat.relative(clip.rotations[:, parents], clip.rotations)

    full, count, settings = played(rigs[1]), keys(), bpy.context.scene.sata
    settings.use_reduction, settings.tolerance = True, np.radians(1)
    retarget(*rigs)
    assert keys() < 0.5 * count
    assert np.degrees(quat.angle(quat.relative(local(full), local(played(rigs[1]))))).max() < 1.02


def test_everything_has_a_tooltip_and_a_disabled_button_says_why():
    groups = [c for c in bpy.types.PropertyGroup.__subclasses__() if c.__module__.startswith(ADDON)]
    operators = [getattr(bpy.ops.sata, name) for name in dir(bpy.ops.sata)]
    assert len(groups) > 4
    for rna in [group.bl_rna for group in groups] + [op.get_rna_type() for op in operators]:
        for own in (p for p in rna.properties if p.is_runtime and p.identifier != "name"):
            assert own.description, own
            assert all(item.description for item in getattr(own, "enum_items", []))
    select()
    for operator in operators:
        assert operator.get_rna_type().description
        if not operator.poll():
            with pytest.raises(RuntimeError) as caught:
                operator()
            assert "context is incorrect" not in str(caught.value)


def test_an_update_keeps_to_its_clip_keeps_added_curves_and_rests_what_it_drops(rigs):
    source, target = rigs
    before, other = played(target), animate(walk(cycles=1, arm_swing=0), "Other")
    source.animation_data.action.use_fake_user = True
    installed("scene.compat").assign(source, other.animation_data.action)
    select(target)
    target.pose.bones["head"].keyframe_insert("scale", frame=3)
    bpy.context.scene.frame_set(9)
    correct().chains["right arm"].driver = "nothing"
    bpy.ops.sata.update_result()
    assert np.allclose(at(played(target), "hand.L"), at(before, "hand.L"), atol=1e-4)
    assert tuple(target.pose.bones["upperarm.R"].rotation_quaternion) == (1, 0, 0, 0)
    assert 'pose.bones["head"].scale' in {curve.data_path for curve in curves_of(target)}
    bpy.data.actions.remove(bpy.data.actions["Walk"])
    with pytest.raises(RuntimeError, match="result is of Walk, which has been renamed or removed"):
        bpy.ops.sata.update_result()


def test_an_action_that_only_a_list_of_the_panel_uses_is_kept(rigs):
    own = animate(walk(cycles=1), "Hero")
    earlier = own.animation_data.action
    select(own)
    bpy.ops.sata.learn_list()
    retarget(rigs[0], own)
    assert earlier.use_fake_user


def test_a_selected_ik_arm_stays_on_a_body_that_does_something_else(rigs):
    target = control_rigs.switchable()
    retarget(animate(posed(human(), {"spine2": turn(Z, 70)}, 65, (1, 0, 0))), target)
    installed("scene.compat").select_bones(target, ["upperarm_fk.L", "forearm_fk.L", "hand_ik.L"])
    bpy.context.scene.sata.selected_only = True
    retarget(rigs[0], target)
    theirs, ours = (direction(played(rig), "upperarm.L", "hand.L") for rig in (rigs[0], target))
    assert degrees(quat.rotate(turn(Z, 70), theirs), ours).mean() < 8


def test_a_character_that_is_sized_by_its_root_travels_as_far_as_it_steps(rigs):
    plain, big = control_rigs.plain_ik(), control_rigs.plain_ik()
    big.pose.bones["root"].scale = (1.5,) * 3
    retarget(rigs[0], plain, big)
    assert np.allclose(at(played(big), "toe.L"), 1.5 * at(played(plain), "toe.L"), atol=2e-3)
    big.data.pose_position = "REST"
    with pytest.raises(RuntimeError, match="Rest Position"):
        retarget(rigs[0], big)

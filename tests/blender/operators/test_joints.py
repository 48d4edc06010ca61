"""Annotations in the .blend, through the fields and operators of the Joints panel."""

import bpy
import numpy as np
import pytest

from sata_blender.motion.procedural.skeletons import dog
from tests.blender import control_rigs
from tests.blender.scenes import (
    ADDON,
    analysis_of,
    animate,
    build,
    changes,
    installed,
    keyed_bones,
    played,
    retarget,
    snapshot,
)
from tests.support import along_one_axis, limb_error, lower_limbs, six_limbed, walk, without
from tools.stage import select

NAME = six_limbed()[1]


@pytest.fixture
def rig():
    select(creature := build(six_limbed()[0]))
    return creature


def pick(rig, bone):
    """As a click in the list does."""
    analysis_of(rig)
    fields = bpy.context.scene.sata.joints
    fields.index = rig.pose.bones.find(bone)
    return fields


def notes_of(rig):
    return installed("scene.stored.bone_annotations").annotations_of(rig)


def name_the_pairs(rig):
    for bone, sentence in (("forearm2.L", "left arm"), ("forearm.L", "left wing")):
        pick(rig, NAME[bone]).sentence = sentence
        bpy.ops.sata.joints_mirror()


def labels(rig):
    return sorted(limb.label for limb in analysis_of(rig).rig.body.limbs)


WINGED = ["left arm", "left leg", "left wing", "right arm", "right leg", "right wing"]


def test_looking_changes_nothing_and_flags_the_doubtful_joints(rig):
    before = snapshot()
    rows = analysis_of(rig).joints
    assert changes(before, snapshot()) == set()
    assert {row.origin for row in rows.values()} == {"automatic"}
    assert labels(rig) != WINGED
    rows = analysis_of(build(without(dog(), "upperarm.L", "forearm.L", "cannon.L", "paw.L"))).joints
    assert "no partner" in rows["upperarm.R"].doubt


@pytest.mark.every_version
def test_annotations_survive_renaming_saving_and_retargeting(rig, tmp_path):
    name_the_pairs(rig)
    rig.data.bones[NAME["upperarm2.R"]].name = "触手"
    limbs = lower_limbs(NAME | {"upperarm2.R": "触手"})
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
    rig, source = bpy.data.objects["Creature"], animate(walk(cycles=1, arm_swing=0.9))
    retarget(source, rig)
    # Its long arms give way to the floor.
    assert limb_error(played(source), result := played(rig), ours=limbs) < 6
    assert result.positions[..., 2].min() > -0.02
    assert labels(rig) == WINGED
    assert (analysis_of(rig).joints["触手"].sentence, analysis_of(rig).joints["触手"].origin) == (
        "right arm",
        "user",
    )


@pytest.mark.every_version
def test_annotations_are_kept_on_a_library_override(rig, tmp_path):
    pick(rig, NAME["forearm.L"]).sentence = "left arm"
    (character := bpy.data.collections.new("Character")).objects.link(rig)
    bpy.data.libraries.write(str(tmp_path / "character.blend"), {character})
    bpy.ops.wm.read_homefile(use_empty=True)
    with bpy.data.libraries.load(str(tmp_path / "character.blend"), link=True) as (_, wanted):
        wanted.collections = ["Character"]
    scene, linked = bpy.context.scene, wanted.collections[0]
    scene.collection.children.link(linked)
    select(linked.objects[0])
    with pytest.raises(RuntimeError, match="Library Override"):
        bpy.ops.sata.annotate(text="tail")
    own = linked.override_hierarchy_create(scene, bpy.context.view_layer, do_fully_editable=True)
    select(rig := own.objects[0])
    name_the_pairs(rig)
    pick(rig, NAME["forearm.L"]).use_limit = True
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
    rig = bpy.data.objects["Creature", None]
    assert labels(rig) == WINGED
    assert notes_of(rig)[NAME["forearm.L"]].limit == 45


def test_one_bone_marks_limits_and_resets():
    select(rig := build(dog()))
    fields = pick(rig, "tail2")
    fields.left_out = True
    assert sorted(notes_of(rig)) == [
        name for name in sorted(rig.pose.bones.keys()) if "tail" in name
    ]
    pick(rig, "paw.L").foot = "NO"
    fields.scope = "BONE"
    pick(rig, "neck1").limit = np.radians(10)
    retarget(animate(walk(cycles=1)), rig)
    assert not [name for name in keyed_bones(rig) if "tail" in name]
    assert len(analysis_of(rig).rig.body.legs) == 2
    assert (pick(rig, "neck1").use_limit, pick(rig, "paw.L").foot) == (True, "NO")
    bpy.ops.sata.joints_reset()
    assert len(analysis_of(rig).rig.body.legs) == 4
    bpy.ops.sata.joints_reset(everything=True)
    assert not notes_of(rig)


def test_the_list_follows_a_control_to_the_bone_that_it_moves():
    select(rig := control_rigs.switchable())
    analysis_of(rig)
    rig.data.bones.active = rig.data.bones["foot_ik.L"]
    fields = bpy.context.scene.sata.joints
    assert rig.pose.bones[fields.index].name == "foot.L"
    assert "left leg" in fields.sentence


def test_a_preset_goes_to_another_rig_and_not_to_a_wrong_one(rig, tmp_path):
    name_the_pairs(rig)
    bpy.ops.sata.annotations_export(filepath=(path := str(tmp_path / "creature.json")))
    select(twin := build(six_limbed()[0]))
    bpy.ops.sata.annotations_import(filepath=path)
    assert notes_of(twin) == notes_of(rig)
    select(pet := build(dog()))
    with pytest.raises(RuntimeError, match="preset is for another rig"):
        bpy.ops.sata.annotations_import(filepath=path)
    with pytest.raises(RuntimeError, match="No such file"):
        bpy.ops.sata.annotations_import(filepath=str(tmp_path / "none.json"))
    assert not notes_of(pet)


def test_own_words_need_t5_once_and_then_work_offline(rig, tmp_path, monkeypatch):
    words, stop = (
        "It grabs things with this, on its left side",
        installed("scene.jobs.client").stop_worker,
    )
    pick(rig, NAME["forearm.L"])
    with monkeypatch.context() as offline:
        offline.setenv("HF_HUB_CACHE", str(tmp_path))
        stop()
        with pytest.raises(RuntimeError, match=r"New words need T5.*allow online access"):
            bpy.ops.sata.annotate(text="Words that it has never read")
        assert not notes_of(rig)
        assert not list(tmp_path.iterdir())
    stop()
    bpy.context.preferences.system.use_online_access = True
    bpy.ops.sata.annotate(text=words)
    bpy.context.preferences.system.use_online_access = False
    row = analysis_of(rig).joints[NAME["hand.L"]]
    assert (row.sentence, row.role.chain, row.role.side) == (words, "arm", "left")
    bpy.ops.sata.joints_reset()
    own = bpy.context.preferences.addons[ADDON].preferences
    own.t5_folder = str(tmp_path)
    try:
        bpy.ops.sata.annotate(text=words)
    finally:
        own.t5_folder = ""
    assert analysis_of(rig).joints[NAME["hand.L"]] == row


def test_the_panel_drops_an_error_once_its_cause_is_mended():
    clip, analyses = along_one_axis(walk()), installed("scene.jobs.analysis_cache")
    rig = animate(clip)
    action, rig.animation_data.action = rig.animation_data.action, None
    for words, mend in (
        ("no frame shows how it stands", lambda: installed("scene.compat").assign(rig, action)),
        ("is no body: it needs", lambda: setattr(rig, "scale", (1, 1, 1))),
    ):
        bpy.context.view_layer.update()
        with pytest.raises(installed("errors").SataError, match=words):
            analysis_of(rig)
        assert words in str(analyses.cached_analysis(rig))
        mend()
        bpy.context.view_layer.update()
        assert analyses.cached_analysis(rig) is None
        assert analysis_of(rig).rig.body.plan == "biped"
        rig.scale.x = 0
        rig.data.bones["neck"].use_deform = False  # or the survey that has just been made stands


def test_a_refusal_leaves_the_panel_when_the_user_moves_on(rig):
    status = installed("operators.base").status
    fields = pick(rig, NAME["hand.L"])
    with pytest.raises(RuntimeError, match="that you have annotated"):
        bpy.ops.sata.joints_mirror()
    assert "that you have annotated" in status.standing_refusal(bpy.context)
    fields.use_limit = True
    assert status.standing_refusal(bpy.context) == ""


def test_a_preset_is_not_exported_over_another_kind_of_file(rig, tmp_path):
    pick(rig, NAME["hand.L"]).use_limit = True
    (path := tmp_path / "shot.blend").write_text("Mine")
    with pytest.raises(RuntimeError, match=r"end its name in \.json"):
        bpy.ops.sata.annotations_export(filepath=str(path))
    assert path.read_text() == "Mine"

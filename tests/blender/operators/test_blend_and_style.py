"""The preview of a blend, its bake, and learning a style."""

import shutil
from contextlib import contextmanager

import bpy
import numpy as np
import pytest

from sata_blender.motion.core.arrays import length
from sata_blender.motion.procedural.skeletons import dog, human
from tests.blender import control_rigs, likenesses
from tests.blender.scenes import (
    add_skin,
    animate,
    build,
    changes,
    installed,
    played,
    retarget,
    skin_at,
    snapshot,
)
from tests.support import RUN, Z, at, degrees, direction, walk
from tools.stage import select


@pytest.fixture
def blend():
    settings = bpy.context.scene.sata.blend
    settings.source_a, settings.source_b = (
        animate(walk(cycles=1)),
        animate(walk(cycles=1, **RUN), "Runner"),
    )
    yield settings
    installed("operators.preview_handlers").stop_preview()


@contextmanager
def without(handlers):
    kept = handlers[:]
    handlers.clear()
    yield
    handlers[:] = kept


def posed_target(make):
    """With an action of its own, and a pose that is not keyed."""
    retarget(bpy.data.objects["Runner"], target := make())
    bpy.context.scene.frame_set(5)
    target.pose.bones["head"].rotation_quaternion = (0.8, 0.6, 0, 0)
    bpy.context.view_layer.update()
    return target


@pytest.mark.parametrize(
    "make", [lambda: build(dog()), control_rigs.switchable], ids=["dog", "control rig"]
)
def test_the_preview_shows_on_the_mesh_what_a_bake_gives(blend, make):
    skin, frames, shown = add_skin(posed_target(make)), (1, 9, 20), {}
    bpy.ops.sata.blend_preview()
    for blend.mix in (0, 0.4, 1):
        drafted = np.array([skin_at(skin, frame) for frame in frames])
        bpy.ops.sata.preview_wait()
        shown[blend.mix] = drafted, np.array([skin_at(skin, frame) for frame in frames])
    assert length(shown[0][0] - shown[1][0]).mean() > 0.05
    for blend.mix, (drafted, settled) in shown.items():
        bpy.ops.sata.blend_bake()
        baked = np.array([skin_at(skin, frame) for frame in frames])
        assert length(baked - drafted).mean() < (1e-3 if blend.mix in (0, 1) else 0.025)
        assert length(baked - settled).max() < 1e-3


@pytest.mark.usefixtures("blend")
def test_a_blend_on_half_a_body_names_the_other_half():
    select(likenesses.halves()[0])
    bpy.ops.sata.blend_bake()
    assert any(line.startswith("Check Torso: if it is") for line in likenesses.warnings())


def test_each_chain_has_its_own_share_of_the_mix(blend):
    select(target := build(human()))
    blend.mix = 1
    bpy.ops.sata.blend_parts()
    assert [part.name for part in blend.parts if part.share] == ["left arm", "right arm"]
    bpy.ops.sata.blend_preview()
    both, blend.parts["left arm"].share = played(target, range(1, 20)), 0
    one = played(target, range(1, 20))
    gaps = [length(at(both, name) - at(one, name)).max() for name in ("hand.L", "hand.R", "foot.L")]
    assert gaps[0] > 0.1 > 0.02 > max(gaps[1:])
    bpy.ops.sata.blend_bake()
    assert tuple(target.animation_data.action.frame_range) == (1, 33)


def test_the_slider_moves_the_pose_without_a_change_of_frame(blend):
    target = posed_target(lambda: build(human()))
    bpy.ops.sata.blend_preview()
    places = []
    for blend.mix in (0.2, 0.8):
        bpy.context.view_layer.update()
        places.append(np.array(target.pose.bones["hand.L"].head))
    assert length(places[0] - places[1]) > 0.03


def test_a_keyed_mix_previews_and_bakes_as_a_transition(blend):
    select(target := build(human()))
    bpy.context.scene.frame_end = 120
    for frame, blend.mix in ((30, 0), (80, 1)):
        blend.keyframe_insert("mix", frame=frame)
    bpy.ops.sata.blend_preview()
    shown = played(target, range(1, 121, 7))
    bpy.ops.sata.blend_bake()
    assert tuple(target.animation_data.action.frame_range) == (1, 120)
    assert length(played(target, range(1, 121, 7)).positions - shown.positions).mean() < 0.02
    speeds = length(np.diff(shown.positions[:, 0, :2], axis=0))
    assert speeds[-1] > 2 * speeds[0]


@pytest.mark.every_version
@pytest.mark.usefixtures("blend")
def test_leaving_or_saving_leaves_no_trace(tmp_path):
    target = posed_target(lambda: build(dog()))
    before, own = snapshot(), played(target, [5, 12]).positions
    bpy.context.scene.frame_set(5)
    target.pose.bones["head"].rotation_quaternion = (0.8, 0.6, 0, 0)
    bpy.ops.sata.blend_preview()
    assert changes(before, snapshot())
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    assert bpy.context.scene.sata.blend.pose_before
    bpy.ops.sata.blend_stop()
    bpy.context.view_layer.update()
    assert changes(before, snapshot()) == set()
    with without(bpy.app.handlers.load_post):  # as where the add-on is not installed
        bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
    assert not bpy.context.scene.sata.blend.pose_before
    assert np.allclose(played(bpy.data.objects["Dog"], [5, 12]).positions, own, atol=1e-5)


@pytest.mark.usefixtures("blend")
def test_a_file_that_a_crash_left_behind_opens_as_it_was(tmp_path):
    select(target := build(dog()))
    target.pose.bones["head"].rotation_quaternion = (0.8, 0.6, 0, 0)
    own = played(target, [1]).positions
    bpy.ops.sata.blend_preview()
    with without(bpy.app.handlers.save_pre):  # as an autosave is
        bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "autosave.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "autosave.blend"))
    assert np.allclose(played(bpy.data.objects["Dog"], [1]).positions, own, atol=1e-6)
    assert not bpy.context.scene.sata.blend.pose_before


@pytest.mark.usefixtures("blend")
def test_deleting_the_target_ends_the_preview():
    select(target := build(dog()))
    bpy.ops.sata.blend_preview()
    bpy.data.objects.remove(target)
    bpy.context.scene.frame_set(3)
    assert not installed("operators.preview_handlers").previews
    assert not bpy.context.scene.sata.blend.pose_before


def test_a_style_is_learned_stopped_early_and_travels_with_the_project(tmp_path, monkeypatch):
    pet = animate(walk(dog(), cycles=1, tail_pitch=1.0), "Dog")
    source, settings = animate(walk(cycles=1)), bpy.context.scene.sata.learn
    select(pet)
    bpy.ops.sata.learn_list()
    (clip,) = settings.clips
    clip.use, settings.minutes = True, 600
    with pytest.raises(RuntimeError, match="Save the file first"):
        bpy.ops.sata.learn()
    (tmp_path / "project").mkdir()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "project" / "shot.blend"))
    learning, watch = (
        installed("scene.jobs.fine_tuning").FineTuning,
        installed("scene.jobs.fine_tuning").FineTuning._watch,
    )

    def press_stop_in_time(run, progress):
        if len(run.losses) == 60:
            bpy.ops.sata.learn_stop()
        return watch(run, progress)

    monkeypatch.setattr(learning, "_watch", press_stop_in_time)
    assert bpy.ops.sata.learn() == {"FINISHED"}
    assert pet.sata_style == "//Dog-style-1.safetensors"
    assert "cm before" in installed("operators.learn").shown.summary
    bpy.ops.wm.save_mainfile()
    moved = shutil.move(tmp_path / "project", tmp_path / "elsewhere")
    bpy.ops.wm.open_mainfile(filepath=str(moved / "shot.blend"))
    source, pet = bpy.data.objects["Source"], bpy.data.objects["Dog"]
    tails = []
    for style in ("", pet.sata_style):
        pet.sata_style = style
        retarget(source, pet)
        tails.append(degrees(direction(played(pet), "tail1", "tail4"), Z).mean())
    assert tails[1] < tails[0] - 10  # a few steps raise it part of the way
    (moved / "Dog-style-1.safetensors").unlink()
    with pytest.raises(RuntimeError, match=r"style Dog-style-1\.safetensors is missing"):
        retarget(source, pet)

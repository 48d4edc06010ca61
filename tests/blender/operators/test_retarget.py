import re
import signal
import sys
import threading
import time

import bpy
import numpy as np
import pytest

from sata_blender.motion.procedural.skeletons import dog, human
from tests.blender.scenes import (
    add_skin,
    animate,
    build,
    changes,
    installed,
    played,
    report,
    retarget,
    snapshot,
    start_retarget,
)
from tests.support import limb_error, walk
from tools.stage import select


@pytest.fixture
def rigs():
    source, target = animate(walk(cycles=1)), build(human(thigh=0.38, spine=4), "Target")
    add_skin(target)
    bpy.context.scene.sata.source = source
    bpy.context.scene.frame_set(7)
    select(target)
    return source, target


@pytest.mark.every_version
@pytest.mark.usefixtures("rigs")
def test_one_new_action_plays_after_a_save_and_reload(tmp_path):
    assert bpy.ops.sata.retarget() == {"FINISHED"}
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
    source, target = bpy.data.objects["Source"], bpy.data.objects["Target"]
    assert sorted(bpy.data.actions.keys()) == ["Walk", "Walk on Target"]
    assert target.animation_data.action.name == "Walk on Target"
    assert limb_error(played(source), played(target)) < 2
    assert bpy.context.scene.sata.source == source
    assert "torch" not in sys.modules


def test_a_characters_mesh_stands_for_its_armature_unless_another_is_selected(rigs):
    skin, other = rigs[1].children[0], build(dog(), "Other")
    select(skin)
    other.select_set(True)
    bpy.ops.sata.retarget()
    assert sorted(bpy.data.actions.keys()) == ["Walk", "Walk on Other"]
    other.select_set(False)
    bpy.ops.sata.retarget()
    assert rigs[1].animation_data.action.name == "Walk on Target"
    assert bpy.ops.sata.correct() == {"FINISHED"}


def test_a_target_in_rest_position_is_pointed_out(rigs):
    rigs[1].data.pose_position = "REST"
    bpy.ops.sata.retarget()
    assert "Rest Position" in report()[-1]


def test_nothing_else_in_the_file_changes(rigs):
    source, _ = rigs
    source.pose.bones["head"].rotation_quaternion = (0.8, 0.6, 0, 0)  # posed, and not yet keyed
    bpy.context.scene.tool_settings.use_keyframe_insert_auto = True
    bpy.context.view_layer.update()
    before = snapshot()
    bpy.ops.sata.retarget()
    allowed = (
        r"actions/Walk on Target|objects/Target\.(animation_data|pose\.bones)"
        r"|objects/(Target|Skin)\.(bound_box|dimensions)"
    )
    assert {path for path in changes(before, snapshot()) if not re.match(allowed, path)} == set()


@pytest.mark.every_version
def test_the_chosen_action_is_read_and_the_earlier_one_is_kept(rigs):
    source, target = rigs
    expected = played(source)
    walking, other = source.animation_data.action, animate(walk(cycles=1, arm_swing=1.2), "Other")
    installed("scene.compat").assign(source, other.animation_data.action)
    select(target)
    bpy.ops.sata.retarget()
    first = target.animation_data.action
    bpy.context.scene.sata.action = walking
    bpy.ops.sata.retarget()
    assert limb_error(expected, played(target)) < 2
    assert first.use_fake_user
    assert source.animation_data.action == other.animation_data.action


def test_the_model_is_a_setting_that_is_saved(rigs, tmp_path):
    results = []
    for bpy.context.scene.sata.model in ("COMPACT", "FULL"):
        retarget(*rigs, raw=True)
        results.append(played(rigs[1]).positions)
    # `full` is a widened `compact`, so only its rounding shows that it ran.
    assert 1e-6 < np.abs(results[0] - results[1]).max() < 0.1
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
    assert bpy.context.scene.sata.model == "FULL"


def test_every_selected_armature_but_the_source_gets_an_action(rigs):
    source, target = rigs
    pet = build(dog())
    retarget(source, source, target, pet)
    assert [rig.animation_data.action.name for rig in (source, target, pet)] == [
        "Walk",
        "Walk on Target",
        "Walk on Dog",
    ]


def refused(words):
    before = snapshot()
    with pytest.raises(RuntimeError, match=words) as caught:
        bpy.ops.sata.retarget()
    assert "Traceback" not in str(caught.value)
    assert str(caught.value).strip().count("\n") == 0
    assert changes(before, snapshot()) == set()


@pytest.mark.usefixtures("rigs")
def test_no_source():
    bpy.context.scene.sata.source = None
    refused("Choose a source armature first")


def test_no_animation(rigs):
    rigs[0].animation_data_clear()
    refused("Source has no animation")


@pytest.mark.usefixtures("rigs")
def test_an_action_that_moves_none_of_the_sources_bones():
    bpy.context.scene.sata.action = bpy.data.actions.new("Camera move")
    refused("Camera move has no animation for the bones of Source")


def test_the_source_as_its_own_target(rigs):
    select(rigs[0])
    refused("Source is the source")


@pytest.mark.usefixtures("rigs")
def test_no_target():
    select()
    refused("Select the armature")


def test_missing_weights(rigs):
    weights = installed("paths").WEIGHTS / "compact-encoder.safetensors"
    weights.rename(away := weights.with_suffix(".away"))
    try:
        refused("compact-encoder.safetensors is missing")
    finally:
        away.rename(weights)
    assert retarget(*rigs) == {"FINISHED"}


def test_a_worker_killed_halfway(rigs):
    source, target = animate(walk(cycles=40).frames(slice(-9)), "Long"), build(dog())
    bpy.context.scene.sata.source = source
    select(target)
    status = installed("operators.base").status

    def kill():
        deadline = time.monotonic() + 300
        while (status.progress or (0,))[0] < 0.4 and time.monotonic() < deadline:
            time.sleep(0.005)
        installed("scene.jobs.client").running_worker().process.kill()

    threading.Thread(target=kill, daemon=True).start()
    refused("worker stopped before it had finished")
    assert retarget(*rigs) == {"FINISHED"}


@pytest.mark.usefixtures("rigs")
def test_a_backend_python_that_is_not_there(monkeypatch):
    monkeypatch.setenv("SATA_PYTHON", "no-such-python")
    refused("Backend Python no-such-python cannot be run")


@pytest.mark.skipif(not hasattr(signal, "SIGPIPE"), reason="this system has no such signal")
@pytest.mark.usefixtures("rigs")
def test_a_worker_that_ends_before_it_has_read_its_job(monkeypatch):
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # as Blender starts
    monkeypatch.setenv("SATA_PYTHON", "true")
    client = installed("scene.jobs.client")
    worker = client.worker_for(installed("operators.settings").backend(bpy.context))
    worker.process.wait()
    worker.post(installed("wire").Message("warm up"))
    refused("worker could not start")


def test_a_target_that_is_deleted_during_the_job(rigs):
    task = start_retarget()
    next(task)
    bpy.data.objects.remove(rigs[1])
    with pytest.raises(installed("errors").SataError, match="Target was removed"):
        list(task)
    assert bpy.data.actions.keys() == ["Walk"]


def test_the_worker_lives_on_between_jobs(rigs):
    retarget(*rigs)
    worker, first = installed("scene.jobs.client").running_worker(), played(rigs[1])
    retarget(*rigs)
    assert installed("scene.jobs.client").running_worker() is worker
    assert worker.device.startswith(("CPU", "CUDA", "Apple"))
    assert np.allclose(played(rigs[1]).positions, first.positions, atol=1e-4)

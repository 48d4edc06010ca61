"""The preferences: other weights, the GPU button and diagnostics; and the worker's life."""

import os
import shutil
from pathlib import Path

import bpy
import numpy as np
import pytest

from sata_blender.motion.procedural.skeletons import dog
from tests.blender.scenes import ADDON, animate, build, installed, played, retarget
from tests.file_host import hosting
from tests.nvidia import posing_as
from tests.support import RELEASED, walk


@pytest.fixture
def preferences():
    own = bpy.context.preferences.addons[ADDON].preferences
    yield own
    own.weights, bpy.context.preferences.system.use_online_access = "", False
    installed("scene.jobs.gpu").nvidia_card.cache_clear()


@pytest.fixture
def result():
    source, target = animate(walk(cycles=1)), build(dog())

    def run():
        retarget(source, target, raw=True)
        return played(target).positions

    return run


@pytest.fixture
def other_weights(tmp_path):
    """The small ones that stand for a released format."""
    for path in (
        *RELEASED.glob("compact-*coder.*"),
        installed("paths").WEIGHTS / "lexicon.safetensors",
    ):
        shutil.copy(path, tmp_path)
    return tmp_path


def test_weights_come_from_a_folder_or_a_repository(
    preferences, result, other_weights, monkeypatch
):
    bundled, preferences.weights = result(), str(other_weights)
    assert np.abs((from_folder := result()) - bundled).max() > 1e-4
    with hosting({path.name: path.read_bytes() for path in other_weights.iterdir()}) as host:
        monkeypatch.setenv("HF_ENDPOINT", host.url)
        monkeypatch.setenv("HF_HUB_CACHE", str(other_weights / "cache"))
        preferences.weights = "studio/ours"
        with pytest.raises(RuntimeError, match="allow online access"):
            result()
        assert not host.asked
        bpy.context.preferences.system.use_online_access = True
        assert np.allclose(result(), from_folder, atol=1e-4)
    bpy.context.preferences.system.use_online_access = False
    assert np.allclose(result(), from_folder, atol=1e-4)
    preferences.weights = "no such folder"
    with pytest.raises(RuntimeError, match="neither a folder nor"):
        result()


@pytest.mark.usefixtures("preferences")
def test_the_card_is_noticed_and_diagnostics_hold_no_secret(monkeypatch, tmp_path, result):
    monkeypatch.setenv("GEMINI_API_KEY", "secret")
    result()
    monkeypatch.setenv("PATH", posing_as(tmp_path))
    text = installed("operators.system").diagnostics(bpy.context)
    assert "NVIDIA card: NVIDIA Test Card, driver 590.1, compute capability 8.6" in text
    assert "Device: C" in text
    assert "secret" not in text
    assert f"{Path.home()}{os.sep}" not in text
    with pytest.raises(RuntimeError, match=r"Backend Python"):
        bpy.ops.sata.gpu_enable()


def test_an_idle_worker_is_ended_and_the_next_click_starts_another(result):
    client, first = installed("scene.jobs.client"), result()
    client.stop_idle_worker(3600)
    assert client.running_worker()
    client.stop_idle_worker(0)
    assert not client.running_worker()
    assert np.allclose(result(), first, atol=1e-4)

"""These tests run inside Blender, on the extension as its zip installs it."""

import bpy
import pytest

from .scenes import ADDON


@pytest.fixture(scope="session", autouse=True)
def _enabled():
    bpy.ops.preferences.addon_enable(module=ADDON)
    yield
    bpy.ops.preferences.addon_disable(module=ADDON)


@pytest.fixture(autouse=True)
def _empty_scene(_enabled):
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.render.fps = 30

"""What the user has chosen in the scene and in the preferences."""

import os
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Context

from ..scene.client import Backend

ADDON = str(__package__).rpartition(".")[0]


def scene_settings(context: Context) -> Any:
    scene: Any = context.scene
    return scene.sata


def backend(context: Context) -> Backend:
    addon: Any = context.preferences.addons.get(ADDON)
    chosen = bpy.path.abspath(addon.preferences.backend_python) if addon else ""
    python = chosen or os.environ.get("SATA_PYTHON", "")
    return Backend(python, Path() if python else Path(bpy.utils.extension_path_user(ADDON)))

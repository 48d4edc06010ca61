"""Panels, properties and preferences."""

from typing import Any

import bpy

from ..operators.retarget import SATA_OT_retarget, status
from ..scene.client import stop_worker
from .panel import SATA_PT_retarget
from .properties import SataPreferences, SataSettings

_CLASSES: list[Any] = [SataPreferences, SataSettings, SATA_OT_retarget, SATA_PT_retarget]
_SCENE: Any = bpy.types.Scene


def register() -> None:
    for each in _CLASSES:
        bpy.utils.register_class(each)
    _SCENE.sata = bpy.props.PointerProperty(type=SataSettings)  # type: ignore[func-returns-value]


def unregister() -> None:
    stop_worker()
    status.progress, status.outcomes = None, []
    del _SCENE.sata
    for each in reversed(_CLASSES):
        bpy.utils.unregister_class(each)

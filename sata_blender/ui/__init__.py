"""Panels, properties and preferences."""

from typing import Any

import bpy

from ..operators.retarget import SATA_OT_retarget
from ..scene.client import stop_worker
from .panel import SATA_PT_retarget
from .properties import SataPreferences, SataSettings

_register_classes, _unregister_classes = bpy.utils.register_classes_factory(
    (SataPreferences, SataSettings, SATA_OT_retarget, SATA_PT_retarget)
)
_SCENE: Any = bpy.types.Scene


def register() -> None:
    _register_classes()
    _SCENE.sata = bpy.props.PointerProperty(type=SataSettings)


def unregister() -> None:
    stop_worker()
    del _SCENE.sata
    _unregister_classes()

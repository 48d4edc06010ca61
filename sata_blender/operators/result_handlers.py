"""Keeps what the add-on has stored in step with the file: versions, names and what rigs play."""

# mypy: disable-error-code="untyped-decorator"
from contextlib import suppress
from typing import Any

import bpy
from bpy.app.handlers import persistent

from ..errors import SataError
from ..scene.stored import provenance, restoring
from .settings import check_version, stamp_version


@persistent
def before_evaluation(scene: Any, *_: object) -> None:
    restoring.follow_scene(scene)


@persistent
def after_undo(*_: object) -> None:
    restoring.forget()
    for scene in bpy.data.scenes:
        restoring.follow_scene(scene)


@persistent
def after_loading(*_: object) -> None:
    for settings in _own_settings():
        with suppress(SataError):  # each button then says so
            check_version(settings)
    provenance.tie_all()
    after_undo()


@persistent
def before_saving(*_: object) -> None:
    for settings in _own_settings():
        if any(map(settings.is_property_set, ("source", "blend", "generate", "learn"))):
            stamp_version(settings)
    provenance.store_names()
    for armature in (each for each in bpy.data.objects if each.pose and not each.library):
        restoring.store(armature)


def _own_settings() -> list[Any]:
    scenes: list[Any] = [scene for scene in bpy.data.scenes if not scene.library]
    return [scene.sata for scene in scenes if scene.is_property_set("sata")]

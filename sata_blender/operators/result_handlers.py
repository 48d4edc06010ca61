"""Keeps results in step with the file: with what each rig plays, and with renamed sources."""

# mypy: disable-error-code="untyped-decorator"
from typing import Any

import bpy
from bpy.app.handlers import persistent

from ..scene.stored import origins, restoring


@persistent
def before_evaluation(scene: Any, *_: object) -> None:
    restoring.follow_scene(scene)


@persistent
def after_undo(*_: object) -> None:
    restoring.forget()
    _follow_all()


@persistent
def after_loading(*_: object) -> None:
    origins.tie_all()
    after_undo()


@persistent
def before_saving(*_: object) -> None:
    origins.store_names()
    _follow_all()


def _follow_all() -> None:
    for scene in bpy.data.scenes:
        restoring.follow_scene(scene)

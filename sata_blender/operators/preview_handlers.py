"""Keeps a preview on show as the frame changes, and out of every file that is saved."""

# mypy: disable-error-code="untyped-decorator"
from contextlib import suppress
from typing import Any

import bpy
from bpy.app.handlers import persistent

from ..errors import SataError
from . import lazy

previews: "list[lazy.Preview]" = []  # none or one
_hidden: "list[lazy.Preview]" = []  # while the file is being saved


def stop_preview(*_: object) -> None:
    while previews:
        with suppress(SataError):  # its scene or its armature has gone
            previews.pop().hide()


def show_preview(*_: object) -> None:
    try:
        for preview in previews:
            preview.show()
    except SataError:
        stop_preview()


@persistent
def after_frame_change(scene: Any, *_: object) -> None:
    if previews and scene.sata.blend.pose_before:
        show_preview()


@persistent
def after_update(*_: object) -> None:
    try:
        if previews and previews[0].is_displaced():
            show_preview()
    except (SataError, ValueError):
        stop_preview()


@persistent
def before_saving(*_: object) -> None:
    _hidden[:] = previews
    stop_preview()


@persistent
def after_saving(*_: object) -> None:
    previews[:], _hidden[:] = _hidden, []
    show_preview()


@persistent
def before_loading(*_: object) -> None:
    previews.clear()


@persistent
def after_another_state(*_: object) -> None:
    """After an undo, or in a file that was just opened."""
    scene: Any
    for scene in bpy.data.scenes:
        if scene.sata.blend.pose_before and not scene.library:
            lazy.recover(scene)
    show_preview()

"""Keeps the rigs that are on show analysed."""

from contextlib import suppress
from typing import Any

import bpy

from ..errors import SataError
from ..operators import lazy
from ..operators.base import redraw
from ..operators.settings import active_rig, scene_settings


def on_show(context: Any) -> list[Any]:
    """The source, and the active and selected armatures."""
    objects = context.view_layer.objects
    every = dict.fromkeys([active_rig(context), scene_settings(context).source, *objects.selected])
    return [
        each
        for each in every
        if each and each.pose and each.mode != "EDIT" and each.name in objects
    ]


def analyse_soon() -> None:
    """Drawing may not read a rig, since that takes a temporary scene. A timer may."""
    if not bpy.app.timers.is_registered(_analyse_those_on_show):
        bpy.app.timers.register(_analyse_those_on_show)


def _analyse_those_on_show() -> None:
    context: Any = bpy.context
    for armature in on_show(context):
        with suppress(SataError):
            lazy.analysis_of(context.scene, armature)
    redraw(context, "UI", "WINDOW")

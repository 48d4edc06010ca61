"""Filling the list of a batch."""

from typing import Any

import bpy
from bpy.props import BoolProperty
from bpy.types import Context, Operator

from ..scene.compat import was_made_for
from ..scene.record import record_of
from .settings import scene_settings


def list_actions(items: Any, armature: Any, *, ticked: bool) -> None:
    """An action that was listed before keeps its tick. Results start without one."""
    ticks = {item.action: item.use for item in items}
    items.clear()
    for action in bpy.data.actions:
        if was_made_for(action, armature):
            item = items.add()
            item.action, item.name, item.rig = action, action.name, armature.name
            item.use = ticks.get(action, ticked and not record_of(action))


class SATA_OT_batch_list(Operator):
    bl_idname = "sata.batch_list"
    bl_label = "List the source's actions"
    bl_description = "List every action in the file that was made for the source's bones"
    bl_options = {"UNDO"}  # noqa: RUF012

    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("Choose a source armature first")
        return bool(scene_settings(context).source)

    def execute(self, context: Context) -> set[Any]:
        settings = scene_settings(context)
        list_actions(settings.batch, settings.source, ticked=True)
        settings.use_batch = True
        return {"FINISHED"}


class SATA_OT_batch_tick(Operator):
    bl_idname = "sata.batch_tick"
    bl_label = "Tick"
    bl_description = "Tick all of the listed actions, or none"
    bl_options = {"UNDO", "INTERNAL"}  # noqa: RUF012

    use: BoolProperty(description="Tick them, or else untick them")  # type: ignore[valid-type]

    def execute(self, context: Context) -> set[Any]:
        for item in scene_settings(context).batch:
            item.use = self.use
        return {"FINISHED"}

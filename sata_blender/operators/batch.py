"""Filling the list of a batch."""

from typing import Any

from bpy.props import BoolProperty
from bpy.types import Context

from ..errors import SataError
from ..scene.actions import actions_for
from ..scene.stored.record import record_of
from .base import QuickOperator
from .settings import scene_settings


def list_actions(items: Any, armature: Any, *, ticked: bool) -> None:
    """One that was listed for this rig before keeps its tick. Results start without one, and so do
    actions that may be another rig's.
    """
    ticks = {item.action: item.use for item in items if item.rig in ("", armature.name)}
    items.clear()
    for action, doubt in actions_for(armature).items():
        if ticked or not doubt:
            item = items.add()
            item.action, item.name, item.rig, item.doubt = action, action.name, armature.name, doubt
            item.use = ticks.get(action, ticked and not (doubt or record_of(action)))


def _check_source(context: Context) -> None:
    if not scene_settings(context).source:
        raise SataError("Choose a source armature first.")


class SATA_OT_batch_list(QuickOperator):
    bl_idname = "sata.batch_list"
    bl_label = "List the source's actions"
    bl_description = (
        "List the actions that move the source's bones, and tick those that are its own"
    )
    check_context = staticmethod(_check_source)

    def run(self, context: Context) -> None:
        settings = scene_settings(context)
        list_actions(settings.batch, settings.source, ticked=True)
        settings.use_batch = True


class SATA_OT_batch_tick(QuickOperator):
    bl_idname = "sata.batch_tick"
    bl_label = "Tick"
    bl_description = "Tick all of the source's own actions, or none"
    bl_options = {"UNDO", "INTERNAL"}  # noqa: RUF012

    use: BoolProperty(description="Tick them, or else untick them")  # type: ignore[valid-type]

    def run(self, context: Context) -> None:
        for item in scene_settings(context).batch:
            item.use = self.use and not item.doubt

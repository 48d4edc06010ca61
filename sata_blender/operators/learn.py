"""Learning a style from the active armature's own actions."""

from dataclasses import dataclass
from typing import Any

import bpy
from bpy.types import Action, Context, Operator

from ..errors import SataError
from ..scene.stored import bone_annotations, style_path
from ..scene.tasks import Handle, Task
from . import lazy
from .base import LongOperator, QuickOperator
from .batch import list_actions
from .joints import active_armature
from .preview_handlers import stop_preview
from .settings import backend, model, scene_settings


@dataclass
class Shown:
    """The run that is going on, or the last one."""

    run: "lazy.FineTuning | None" = None
    is_running: bool = False
    summary: str = ""


shown = Shown()


def ticked(context: Context) -> list[Action]:
    armature = active_armature(context)
    items = scene_settings(context).learn.clips
    if not (actions := [item.action for item in items if item.use and item.action]):
        raise SataError("List the rig's actions, and tick some.")
    if not all(item.rig == armature.name for item in items):
        raise SataError(f"The list is for another rig: list the actions of {armature.name}.")
    return actions


def check_learn(context: Context) -> None:
    bone_annotations.check_editable(active_armature(context))
    ticked(context)
    style_path.free_path(active_armature(context))


class SATA_OT_learn_list(QuickOperator):
    bl_idname = "sata.learn_list"
    bl_label = "List this rig's actions"
    bl_description = (
        "List the actions that were made for the active armature. Tick a walk, at least"
    )
    check_context = staticmethod(active_armature)

    def run(self, context: Context) -> None:
        list_actions(scene_settings(context).learn.clips, active_armature(context), ticked=False)


class SATA_OT_learn(LongOperator):
    bl_idname = "sata.learn"
    bl_label = "Learn from this rig's actions"
    bl_description = (
        "Fine-tune a copy of the network on the ticked actions, and save it beside this file as "
        "the rig's style. Results on the rig then take on its carriage"
    )
    check_context = staticmethod(check_learn)
    survives_undo = True

    def begin(self, context: Context) -> Task[str]:
        settings, armature = scene_settings(context), active_armature(context)
        stop_preview()
        readings = [
            lazy.SourceReader(settings.id_data, armature, action) for action in ticked(context)
        ]
        self._armature, self._out = Handle(armature, "objects"), style_path.free_path(armature)
        fields = {"model": model(settings), "out": str(self._out)}
        fields["seconds"] = 60 * settings.learn.minutes
        shown.run, shown.summary = lazy.FineTuning(), ""
        return self._watched(shown.run.run(readings, fields, backend(context)))

    def _watched(self, task: Task[str]) -> Task[str]:
        shown.is_running = True
        try:
            return (yield from task)
        except SataError as error:
            shown.summary = str(error)
            raise
        finally:
            shown.is_running = False

    def end(self, _context: Context, result: str) -> None:
        self._armature().sata_style = bpy.path.relpath(str(self._out))
        shown.summary = result
        self.report({"INFO"}, f"Made {self._out.name}. {shown.summary}")


class SATA_OT_learn_stop(Operator):
    bl_idname = "sata.learn_stop"
    bl_label = "Stop"
    bl_description = "End the training now, and keep the best state so far"

    @classmethod
    def poll(cls, _context: Context) -> bool:
        cls.poll_message_set("Nothing is being learned")
        return shown.is_running

    def execute(self, _context: Context) -> set[Any]:
        if shown.run:
            shown.run.is_stopping = True
        return {"FINISHED"}

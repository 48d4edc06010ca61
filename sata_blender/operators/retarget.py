"""The operator behind "Retarget to selected rig"."""

from dataclasses import dataclass, field
from typing import Any

import bpy
from bpy.props import BoolProperty
from bpy.types import Context, Event, Object, Operator

from ..errors import SataError
from ..scene.job import Outcome, Progress, Retarget, Task, choose_targets
from .settings import backend, scene_settings


@dataclass
class Status:
    """What the panel shows. It is no part of the file."""

    progress: Progress | None = None
    outcomes: list[Outcome] = field(default_factory=list)


status = Status()


def targets(context: Context) -> list[Object]:
    settings = scene_settings(context)
    selected = list(context.view_layer.objects.selected)
    return choose_targets(settings.source, settings.action, selected, settings.id_data)


class SATA_OT_retarget(Operator):
    bl_idname = "sata.retarget"
    bl_label = "Retarget to selected rig"
    bl_description = "Give each selected armature a new action with the source's motion"
    bl_options = {"UNDO"}  # noqa: RUF012

    raw: BoolProperty(  # type: ignore[valid-type]
        name="Raw",
        description="Keep the network's own result, without polish",
        options={"SKIP_SAVE"},
    )
    _task: Task[list[Outcome]]

    @classmethod
    def poll(cls, _context: Context) -> bool:
        if status.progress:
            cls.poll_message_set("A retarget is running: wait for it, or press Esc")
        return not status.progress

    def execute(self, context: Context) -> set[Any]:
        state = self._start(context)
        while state == {"RUNNING_MODAL"}:
            state = self._advance()
        return state

    def invoke(self, context: Context, _event: Event) -> set[Any]:
        if bpy.app.background:
            return self.execute(context)
        state = self._start(context)
        if state == {"RUNNING_MODAL"}:
            self._timer = context.window_manager.event_timer_add(0.03, window=context.window)
            context.window_manager.modal_handler_add(self)
        return state

    def modal(self, context: Context, event: Event) -> set[Any]:
        if event.type == "ESC" and event.value == "PRESS":
            self.cancel(context)
            self.report({"INFO"}, "Retarget cancelled")
            return {"CANCELLED"}
        if event.type != "TIMER":
            return {"PASS_THROUGH"}
        state = {"CANCELLED"}
        try:
            state = self._advance()
        finally:
            if state != {"RUNNING_MODAL"}:
                self.cancel(context)
        _redraw(context)
        return {"PASS_THROUGH"} if state == {"RUNNING_MODAL"} else state

    def cancel(self, context: Context) -> None:
        self._task.close()
        status.progress = None
        context.window_manager.event_timer_remove(self._timer)
        _redraw(context)

    def _start(self, context: Context) -> set[str]:
        settings = scene_settings(context)
        try:
            job = Retarget(settings.id_data, settings.source, settings.action, targets(context))
        except SataError as error:
            return self._refuse(error)
        self._task = job.run(backend(context), raw=self.raw)
        status.progress, status.outcomes = (0.0, "Starting"), []
        return {"RUNNING_MODAL"}

    def _advance(self) -> set[str]:
        progress = None
        try:
            progress = next(self._task)
        except SataError as error:
            return self._refuse(error)
        except StopIteration as finished:
            status.outcomes = finished.value
            for outcome in status.outcomes:
                self.report({"INFO"}, f"Made {outcome.action}. {'. '.join(outcome.report)}.")
            return {"FINISHED"}
        finally:
            status.progress = progress
        return {"RUNNING_MODAL"}

    def _refuse(self, error: SataError) -> set[str]:
        self.report({"ERROR"}, str(error))
        return {"CANCELLED"}


def _redraw(context: Context) -> None:
    for window in context.window_manager.windows:
        for area in window.screen.areas:
            for region in area.regions if area.type == "VIEW_3D" else []:
                if region.type == "UI":
                    region.tag_redraw()

"""What operators share. One that takes a while is modal from the panel, and blocks a script."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, ClassVar

import bpy
from bpy.app.handlers import persistent
from bpy.types import Context, Event, Operator

from ..errors import SataError, sentence
from ..scene.tasks import Progress, Task
from . import lazy
from .settings import check_version, scene_settings, situation

_REDRAW_SECONDS = 0.2


@dataclass
class Status:
    """What the panel shows. It is no part of the file."""

    task: Task[Any] | None = None
    progress: Progress | None = None
    results: "list[lazy.Result]" = field(default_factory=list)
    skipped: "list[lazy.Skipped]" = field(default_factory=list)
    exported: list[str] = field(default_factory=list)  # lines on the last export
    started: int = 0  # long operators, so far
    page: int = 0  # of the results
    is_ranked: bool = True  # of the results
    survives_undo: bool = False  # of the task: see `LongOperator`
    refusal: str = ""  # of the last long operator
    refused_in: object = None  # the `situation` of that

    def standing_refusal(self, context: Context) -> str:
        """Nothing once the user has changed what may have caused it."""
        if self.refusal and self.refused_in != situation(context):
            self.refused_in = None
        return self.refusal if self.refused_in else ""

    def clear_results(self) -> None:
        self.results, self.skipped, self.exported, self.page = [], [], [], 0

    def stop(self) -> None:
        task, self.task, self.progress = self.task, None, None
        if task:
            task.close()


status = Status()


@persistent  # type: ignore[untyped-decorator]
def stop_for_another_state(*_: object) -> None:
    """After an undo, or in another file, the work and the results on show no longer apply."""
    status.stop()
    status.clear_results()


@persistent  # type: ignore[untyped-decorator]
def stop_for_undo(*_: object) -> None:
    if not status.survives_undo:
        stop_for_another_state()


def can_run(operator: Any, context: Context, check: Callable[[Context], object]) -> bool:
    """A poll that says why not."""
    try:
        if status.progress:
            raise SataError("SATA is busy: wait for it, or cancel it.")
        check_version(scene_settings(context))
        check(context)
    except SataError as error:
        operator.poll_message_set(str(error).rstrip("."))
        return False
    return True


class _Checked(Operator):
    bl_options = {"UNDO"}  # noqa: RUF012
    # Raises with the reason if the operator cannot run.
    check_context: ClassVar[Any] = staticmethod(lambda _context: None)

    @classmethod
    def poll(cls, context: Context) -> bool:
        return can_run(cls, context, cls.check_context)

    def _refuse(self, error: SataError | OSError) -> set[str]:
        status.refusal, status.refused_in = sentence(error), situation(bpy.context)
        self.report({"ERROR"}, status.refusal)
        return {"CANCELLED"}


class QuickOperator(_Checked):
    def run(self, context: Context) -> None:
        raise NotImplementedError

    def execute(self, context: Context) -> set[Any]:
        status.refusal = ""
        try:
            self.run(context)
        except (SataError, OSError) as error:
            return self._refuse(error)
        redraw(context, "UI", "WINDOW")
        return {"FINISHED"}


class LongOperator(_Checked):
    # Minutes of work that change nothing in the file are not thrown away for an Esc or an undo.
    survives_undo = False
    _task: Task[Any]
    _timer: Any = None
    _drawn = 0.0

    def begin(self, context: Context) -> Task[Any]:
        raise NotImplementedError

    def end(self, context: Context, result: Any, /) -> None:
        raise NotImplementedError

    def tell(self, exported: list[str]) -> None:
        status.exported = exported
        for line in exported:
            self.report({"WARNING" if line.startswith("Check") else "INFO"}, line)

    def execute(self, context: Context) -> set[Any]:
        state = self._start(context)
        while state == {"RUNNING_MODAL"}:
            state = self._advance(context)
        redraw(context, "UI", "WINDOW")
        return state

    def invoke(self, context: Context, _event: Event) -> set[Any]:
        return self.execute(context) if bpy.app.background else self.start_modal(context)

    def start_modal(self, context: Context) -> set[Any]:
        state = self._start(context)
        if state == {"RUNNING_MODAL"}:
            self._timer = context.window_manager.event_timer_add(0.02, window=context.window)
            context.window_manager.modal_handler_add(self)
        return state

    def modal(self, context: Context, event: Event) -> set[Any]:
        is_escape = event.type == "ESC" and event.value == "PRESS" and not self.survives_undo
        if is_escape or status.task is not self._task:
            self.cancel(context)
            self.report({"INFO"}, "Cancelled, and nothing was changed")
            return {"CANCELLED"} if is_escape else {"CANCELLED", "PASS_THROUGH"}
        if event.type != "TIMER":
            return {"PASS_THROUGH"}
        state = {"CANCELLED"}
        try:
            state = self._advance(context)
        finally:
            if state != {"RUNNING_MODAL"}:
                self.cancel(context)
        if time.monotonic() > self._drawn + _REDRAW_SECONDS:
            self._drawn = time.monotonic()
            redraw(context, "UI")
        return {"PASS_THROUGH"} if state == {"RUNNING_MODAL"} else state

    def cancel(self, context: Context) -> None:
        if self._timer is None:  # a file browser was closed, before anything began
            return
        if status.task is self._task:
            status.stop()
        context.window_manager.event_timer_remove(self._timer)
        redraw(context, "UI", "WINDOW")

    def _start(self, context: Context) -> set[str]:
        status.refusal, status.started = "", status.started + 1
        try:
            self._task = status.task = self.begin(context)
        except (SataError, OSError) as error:
            return self._refuse(error)
        status.progress, status.survives_undo = (0.0, "Starting"), self.survives_undo
        return {"RUNNING_MODAL"}

    def _advance(self, context: Context) -> set[str]:
        progress = None
        try:
            try:
                progress = next(self._task)
            except StopIteration as finished:
                self.end(context, finished.value)
                return {"FINISHED"}
        except (SataError, OSError) as error:
            return self._refuse(error)
        finally:
            status.progress = progress
        return {"RUNNING_MODAL"}


class SATA_OT_cancel(Operator):
    bl_idname = "sata.cancel"
    bl_label = "Cancel"
    bl_description = "Stop, and leave the file as it was"
    bl_options = {"INTERNAL"}  # noqa: RUF012

    def execute(self, _context: Context) -> set[Any]:
        status.stop()
        return {"FINISHED"}


def redraw(context: Context, *regions: str) -> None:
    for window in context.window_manager.windows:
        for area in window.screen.areas:
            if area.type == "PREFERENCES":
                area.tag_redraw()
            for region in area.regions if area.type in ("VIEW_3D", "DOPESHEET_EDITOR") else []:
                if region.type in regions:
                    region.tag_redraw()

"""Keeps a preview in step with the panel and the frame, and out of every file that is saved."""

# mypy: disable-error-code="untyped-decorator"
import time
from collections.abc import Callable, Generator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import bpy
from bpy.app.handlers import persistent

from ..errors import SataError, sentence
from ..scene.stored.restoring import TEMPORARY
from ..scene.tasks import finish
from . import lazy
from .base import redraw, status

_IDLE_SECONDS = 0.2
_HURRY_SECONDS = 0.3  # for which the window waits for a new clip, since drawing would delay that
previews: "list[lazy.Preview]" = []  # none or one
_hidden: "list[lazy.Preview]" = []  # while the file is being saved


@dataclass
class Settling:
    """The preview's work in the background. It gives way to every operator."""

    task: Generator[Any, None, None] | None = None
    after: int = 0  # so many operators had started when it did
    failure: str = ""
    failed_on: object = None  # what was wanted then
    invalid: str = ""  # why the panel's settings cannot be previewed just now
    is_in_step: bool = False
    hurries_until: float = 0.0

    @property
    def problem(self) -> str:
        has_failed = previews and self.failed_on == previews[0].wanted
        return self.invalid or (self.failure if has_failed else "")

    def stop(self) -> None:
        task, self.task = self.task, None
        if task and not self.is_in_step:
            task.close()

    def step(self, preview: "lazy.Preview") -> bool:
        """Returns whether there is more to do."""
        if status.progress or self.after != status.started:
            self.stop()
        if status.progress or preview.is_settled or self.problem:
            return False
        if not self.task:
            self.task, self.after, self.failed_on = preview.settle(), status.started, None
            self.hurries_until = time.perf_counter() + _HURRY_SECONDS
            redraw(bpy.context, "UI")
        try:
            self.is_in_step = True
            next(self.task)
            while preview.shows_another_clip and time.perf_counter() < self.hurries_until:
                next(self.task)
        except (StopIteration, SataError, OSError) as end:
            self.task = None
            if not isinstance(end, StopIteration):
                self.failure, self.failed_on = sentence(end), preview.wanted
            redraw(bpy.context, "UI", "WINDOW")
        finally:
            self.is_in_step = False
        return bool(self.task)


settling = Settling()


def start_preview(preview: "lazy.Preview") -> None:
    stop_preview()
    previews.append(preview)
    settling.invalid, settling.failed_on = "", None
    _wake()


def settle_preview() -> None:
    """At once, for a script. Raises with the reason if it cannot."""
    settling.stop()
    for preview in previews[:]:
        _refresh(preview)
        finish(preview.settle())


def stop_preview(*_: object) -> None:
    settling.stop()
    if bpy.app.timers.is_registered(_tick):
        bpy.app.timers.unregister(_tick)
    while previews:
        with suppress(SataError):  # its scene or its armature has gone
            previews.pop().pose.hide()


def _refresh(preview: "lazy.Preview") -> None:
    preview.refresh()
    settling.invalid = ""


def refresh_preview(*_: object) -> None:
    _guarded(_refresh)
    if previews and not (previews[0].is_settled or settling.task):
        _wake()


def _guarded(work: "Callable[[lazy.Preview], object]") -> None:
    """A setting that is not valid just now is said in the panel. A rig that has gone ends it."""
    for preview in previews[:]:
        try:
            work(preview)
        except (SataError, ValueError) as error:
            settling.invalid = str(error)
            if not preview.is_alive():
                stop_preview()


def _wake() -> None:
    if bpy.app.timers.is_registered(_tick):
        bpy.app.timers.unregister(_tick)
    bpy.app.timers.register(_tick)


def _tick() -> float | None:
    if not settling.task:
        _guarded(_refresh)
    if not previews:
        return None
    return 0.0 if settling.step(previews[0]) else _IDLE_SECONDS


@persistent
def after_frame_change(scene: Any, *_: object) -> None:
    if previews and TEMPORARY not in scene and scene.sata.blend.pose_before:
        _guarded(lambda preview: preview.show())


@persistent
def after_update(scene: Any, graph: Any) -> None:
    if previews and TEMPORARY not in scene and not settling.is_in_step:
        edited = {
            u.id.original.session_uid for u in graph.updates if isinstance(u.id, bpy.types.Action)
        }
        if not edited.isdisjoint(previews[0].wanted.source):
            settling.stop()
            previews[0].forget_source()
        refresh_preview()


@persistent
def before_saving(*_: object) -> None:
    _hidden[:] = previews
    stop_preview()


@persistent
def after_saving(*_: object) -> None:
    previews[:], _hidden[:] = _hidden, []
    _show_again()


@persistent
def before_loading(*_: object) -> None:
    settling.stop()
    previews.clear()


@persistent
def after_another_state(*_: object) -> None:
    """After an undo, or in a file that was just opened."""
    scene: Any
    settling.stop()
    for scene in bpy.data.scenes:
        if scene.sata.blend.pose_before and not scene.library:
            lazy.recover(scene)
    _show_again()


def _show_again() -> None:
    refresh_preview()
    _guarded(lambda preview: preview.show())
    if previews:
        _wake()

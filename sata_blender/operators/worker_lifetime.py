"""Starts the worker before the first click, and ends it when it has long been idle."""

import importlib
from contextlib import suppress

import bpy

from ..errors import SataError
from . import lazy
from .base import status
from .result_handlers import after_loading
from .settings import backend, model, scene_settings

_IDLE_SECONDS, _CHECK_SECONDS = 600.0, 30.0
_asked: list[bool] = []


def start() -> None:
    bpy.app.timers.register(after_loading)  # the open file cannot be read while enabling
    bpy.app.timers.register(_import_numpy, first_interval=1.0)
    bpy.app.timers.register(_end_idle_worker, first_interval=_CHECK_SECONDS, persistent=True)


def stop() -> None:
    for timer in (after_loading, _import_numpy, _end_idle_worker, _warm_up):
        if bpy.app.timers.is_registered(timer):
            bpy.app.timers.unregister(timer)
    if lazy.is_loaded():
        lazy.stop_worker()
    _asked.clear()


def panel_is_used() -> None:
    if not _asked:
        _asked.append(True)
        bpy.app.timers.register(_warm_up)


def _import_numpy() -> None:
    """Apart from the rest of `lazy`, so that neither pause is long enough to feel."""
    importlib.import_module("numpy")


def _warm_up() -> None:
    with suppress(SataError):  # a click will say what is wrong
        lazy.warm_up(backend(bpy.context), model(scene_settings(bpy.context)))


def _end_idle_worker() -> float:
    if lazy.is_loaded() and not status.progress:
        lazy.stop_idle_worker(_IDLE_SECONDS)
    return _CHECK_SECONDS

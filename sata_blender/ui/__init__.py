"""Panels, properties, preferences and drawing, and the registration of all classes."""

from collections.abc import Callable
from functools import partial
from typing import Any

import bpy

from ..operators import batch, gemini, retarget
from ..operators import corrections as correcting
from ..operators import joints as annotate
from ..operators.running import stop_for_another_state
from ..scene import annotating
from ..scene.client import stop_worker
from . import corrections, joint_fields, joints, overlay, pairs, panel, properties

# In the order of registration, which is also that of the panels.
_MODULES = (
    *(pairs, joint_fields, properties),
    *(retarget, batch, correcting, annotate, gemini),
    *(panel, corrections, joints),
)
_HANDLERS = (
    ("undo_post", stop_for_another_state),
    ("redo_post", stop_for_another_state),
    ("load_pre", stop_for_another_state),
    ("save_pre", pairs.forget_deleted_rigs),
)
_TYPES: Any = bpy.types
_undoing: list[Callable[[], object]] = []


def register() -> None:
    for module in _MODULES:
        for name, each in vars(module).items():
            if name.startswith(("Sata", "SATA_")) and each.__module__ == module.__name__:
                bpy.utils.register_class(each)
                _undoing.append(partial(bpy.utils.unregister_class, each))
    _TYPES.Scene.sata = bpy.props.PointerProperty(type=properties.SataSettings)  # type: ignore[func-returns-value]
    _undoing.append(partial(delattr, _TYPES.Scene, "sata"))
    annotating.register()
    _undoing.append(annotating.unregister)
    for event, handler in _HANDLERS:
        getattr(bpy.app.handlers, event).append(handler)
        _undoing.append(partial(getattr(bpy.app.handlers, event).remove, handler))
    _draw_in(_TYPES.SpaceDopeSheetEditor, corrections.draw_contact_bars, "POST_PIXEL")
    _draw_in(_TYPES.SpaceView3D, overlay.draw_chains, "POST_VIEW")


def _draw_in(space: Any, draw: Callable[[], None], stage: str) -> None:
    handle = space.draw_handler_add(draw, (), "WINDOW", stage)
    _undoing.append(partial(space.draw_handler_remove, handle, "WINDOW"))


def unregister() -> None:
    stop_for_another_state()
    stop_worker()
    while _undoing:
        _undoing.pop()()

"""Panels, properties, preferences and drawing, and the registration of all classes."""

from collections.abc import Callable
from functools import partial
from typing import Any

import bpy
import bpy.utils.previews

from ..operators import (
    batch,
    gemini,
    learn,
    machine,
    previewing,
    readiness,
    results,
    retarget,
    running,
)
from ..operators import blend as blending
from ..operators import corrections as correcting
from ..operators import generate as generating
from ..operators import joints as annotate
from ..operators.running import stop_for_another_state, stop_for_undo
from ..scene import annotating, styling
from . import (
    blend,
    corrections,
    generate,
    joint_fields,
    joints,
    latent_fields,
    overlay,
    pairs,
    panel,
    preferences,
    properties,
    style,
)

# In the order of registration, which is also that of the panels.
_MODULES = (
    *(pairs, joint_fields, latent_fields, properties, preferences),
    *(running, machine, retarget, batch, correcting, annotate, gemini),
    *(blending, learn, generating),
    *(panel, corrections, joints, blend, style, generate),
)
_HANDLERS = (
    *((event, results.before_evaluation) for event in ("depsgraph_update_pre", "frame_change_pre")),
    *((event, results.after_undo) for event in ("undo_post", "redo_post")),
    ("load_post", results.after_loading),
    ("save_pre", results.before_saving),
    ("undo_post", stop_for_undo),
    ("redo_post", stop_for_undo),
    ("load_pre", stop_for_another_state),
    ("save_pre", pairs.forget_deleted_rigs),
    ("frame_change_post", previewing.after_frame_change),
    ("depsgraph_update_post", previewing.after_update),
    ("save_pre", previewing.before_saving),
    ("save_post", previewing.after_saving),
    ("save_post_fail", previewing.after_saving),
    ("load_pre", previewing.before_loading),
    *((event, previewing.after_another_state) for event in ("undo_post", "redo_post", "load_post")),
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
    for stored in (annotating, styling):
        stored.register()
        _undoing.append(stored.unregister)
    style.pictures.append(bpy.utils.previews.new())
    _undoing.append(lambda: bpy.utils.previews.remove(style.pictures.pop()))
    for event, handler in _HANDLERS:
        getattr(bpy.app.handlers, event).append(handler)
        _undoing.append(partial(getattr(bpy.app.handlers, event).remove, handler))
    readiness.start()
    _draw_in(_TYPES.SpaceDopeSheetEditor, corrections.draw_contact_bars, "POST_PIXEL")
    _draw_in(_TYPES.SpaceView3D, overlay.draw_chains, "POST_VIEW")
    _draw_in(_TYPES.SpaceView3D, blend.draw_ghosts, "POST_VIEW")


def _draw_in(space: Any, draw: Callable[[], None], stage: str) -> None:
    handle = space.draw_handler_add(draw, (), "WINDOW", stage)
    _undoing.append(partial(space.draw_handler_remove, handle, "WINDOW"))


def unregister() -> None:
    stop_for_another_state()
    previewing.stop_preview()
    readiness.stop()
    while _undoing:
        _undoing.pop()()

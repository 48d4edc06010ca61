"""Panels, properties, preferences and drawing, and the registration of all classes."""

from collections.abc import Callable
from functools import partial
from typing import Any

import bpy
import bpy.utils.previews

from ..operators import (
    base,
    batch,
    gemini,
    learn,
    preview_handlers,
    result_handlers,
    results,
    retarget,
    system,
    worker_lifetime,
)
from ..operators import blend as blending
from ..operators import body as choosing
from ..operators import corrections as correcting
from ..operators import export as exporting
from ..operators import generate as generating
from ..operators import joints as annotate
from ..operators import pins as pinning
from ..operators import preview as previewing
from ..operators.base import stop_for_another_state, stop_for_undo
from ..scene.stored import body_choice, bone_annotations, profile, style_path
from . import (
    blend,
    body,
    character,
    corrections,
    export,
    generate,
    joint_fields,
    joints,
    options,
    overlay,
    pairs,
    panel,
    panel_fields,
    pins,
    preferences,
    properties,
    style,
)

# In the order of registration, which is also that of the panels.
_MODULES = (
    *(pairs, joint_fields, panel_fields, properties, preferences),
    *(base, system, retarget, results, exporting, batch, correcting, annotate, choosing, gemini),
    *(previewing, pinning, blending, learn, generating),
    *(panel, character, body, joints, style, options, corrections, pins, blend, generate, export),
)
_HANDLERS = (
    *(
        (event, result_handlers.before_evaluation)
        for event in ("depsgraph_update_pre", "frame_change_pre")
    ),
    *((event, result_handlers.after_undo) for event in ("undo_post", "redo_post")),
    ("load_post", result_handlers.after_loading),
    ("save_pre", result_handlers.before_saving),
    ("undo_post", stop_for_undo),
    ("redo_post", stop_for_undo),
    ("load_pre", stop_for_another_state),
    ("save_pre", pairs.forget_deleted_rigs),
    ("frame_change_post", preview_handlers.after_frame_change),
    ("depsgraph_update_post", preview_handlers.after_update),
    ("save_pre", preview_handlers.before_saving),
    ("save_post", preview_handlers.after_saving),
    ("save_post_fail", preview_handlers.after_saving),
    ("load_pre", preview_handlers.before_loading),
    *(
        (event, preview_handlers.after_another_state)
        for event in ("undo_post", "redo_post", "load_post")
    ),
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
    for stored in (bone_annotations, body_choice, style_path, profile):
        stored.register()
        _undoing.append(stored.unregister)
    style.pictures.append(bpy.utils.previews.new())
    _undoing.append(lambda: bpy.utils.previews.remove(style.pictures.pop()))
    for event, handler in _HANDLERS:
        getattr(bpy.app.handlers, event).append(handler)
        _undoing.append(partial(getattr(bpy.app.handlers, event).remove, handler))
    worker_lifetime.start()
    _draw_in(_TYPES.SpaceDopeSheetEditor, corrections.draw_contact_bars, "POST_PIXEL")
    _draw_in(_TYPES.SpaceView3D, overlay.draw_chains, "POST_VIEW")
    _draw_in(_TYPES.SpaceView3D, blend.draw_ghosts, "POST_VIEW")


def _draw_in(space: Any, draw: Callable[[], None], stage: str) -> None:
    handle = space.draw_handler_add(draw, (), "WINDOW", stage)
    _undoing.append(partial(space.draw_handler_remove, handle, "WINDOW"))


def unregister() -> None:
    stop_for_another_state()
    preview_handlers.stop_preview()
    worker_lifetime.stop()
    while _undoing:
        _undoing.pop()()

"""Previewing a blend of two actions, and baking it."""

from typing import Any

from bpy.types import Context

from ..errors import SataError
from ..scene.tasks import Task, staged
from . import lazy
from .base import LongOperator, QuickOperator, status
from .joints import active_armature
from .preview_handlers import previews, stop_preview
from .retarget import MakesResults
from .settings import backend, scene_settings, target_for


def check_blend(context: Context) -> None:
    settings = scene_settings(context).blend
    if not (settings.source_a and settings.source_b):
        raise SataError("Choose an armature for A and one for B. It may be the same one.")
    lazy.check_readable(settings.source_a, settings.action_a, settings.id_data)
    lazy.check_readable(settings.source_b, settings.action_b, settings.id_data)
    lazy.check_writable(_target(context))


def _target(context: Context) -> Any:
    return previews[0].target.find() if previews else active_armature(context)


def _parts(context: Context) -> "tuple[lazy.BlendReader, lazy.Target]":
    settings, armature = scene_settings(context), _target(context)
    blend, scene = settings.blend, settings.id_data
    stop_preview()
    ends = (
        lazy.SourceReader(scene, blend.source_a, blend.action_a),
        lazy.SourceReader(scene, blend.source_b, blend.action_b),
    )
    reading = lazy.BlendReader(ends, lazy.mix_curve(blend, scene.frame_end), scene.frame_start)
    return reading, target_for(settings, armature, "blend")


class SATA_OT_blend_preview(LongOperator):
    bl_idname = "sata.blend_preview"
    bl_label = "Preview"
    bl_description = (
        "Show the blend on the active armature as you drag Mix or scrub. It sets no keys"
    )
    bl_options = set()  # noqa: RUF012
    check_context = staticmethod(check_blend)

    def begin(self, context: Context) -> "Task[lazy.Preview]":
        settings = scene_settings(context)
        steps = lazy.prepare(settings.id_data, *_parts(context), backend(context))
        return staged(steps, 0, 1, "Decoding the blend")

    def end(self, _context: Context, result: "lazy.Preview") -> None:
        result.show()
        previews.append(result)


class SATA_OT_blend_stop(QuickOperator):
    bl_idname = "sata.blend_stop"
    bl_label = "End preview"
    bl_description = "Give the armature back the pose that it had"
    bl_options = set()  # noqa: RUF012

    def run(self, _context: Context) -> None:
        stop_preview()


class SATA_OT_blend_bake(MakesResults):
    bl_idname = "sata.blend_bake"
    bl_label = "Bake"
    bl_description = "Give the armature the blend as a new action, with its feet planted"
    check_context = staticmethod(check_blend)

    def begin(self, context: Context) -> "Task[lazy.Job]":
        status.clear_results()
        reading, target = _parts(context)
        return lazy.Job([reading], [target]).run(backend(context))

"""Previewing a blend of two actions, and baking it."""

from typing import Any

from bpy.types import Context

from ..errors import SataError
from ..scene.stored.profile import chain_named
from ..scene.tasks import Task
from . import lazy
from .base import QuickOperator, status
from .joints import active_armature
from .preview import Asker, EndsPreview, StartsPreview, playing_of, wanted_of
from .preview_handlers import previews, stop_preview
from .retarget import MakesResults
from .settings import backend, scene_settings, target_for


def check_blend(context: Context) -> None:
    _reader(scene_settings(context).blend)
    lazy.check_writable(_target(context))


def _target(context: Context) -> Any:
    return previews[0].armature() if previews else active_armature(context)


def _reader(blend: Any, *, as_dragged: bool = False) -> "lazy.BlendReader":
    scene, ends = (
        blend.id_data,
        ((blend.source_a, blend.action_a), (blend.source_b, blend.action_b)),
    )
    if not (blend.source_a and blend.source_b):
        raise SataError("Choose an armature for A and one for B. It may be the same one.")
    a, b = (lazy.SourceReader(scene, lazy.check_readable(*end, scene), end[1]) for end in ends)
    parts = {part.name: part.share for part in blend.parts} if blend.use_parts else {}
    return lazy.BlendReader(
        (a, b), lazy.mix_curve(blend, as_dragged=as_dragged), scene.frame_start, parts
    )


def _blend_wanted(settings: Any, armature: Any) -> "lazy.Wanted":
    reader = _reader(blend := settings.blend, as_dragged=True)
    source = playing_of(blend.source_a, blend.action_a) + playing_of(blend.source_b, blend.action_b)
    mixing = {"mix": tuple(reader.mix.tolist()), "parts": reader.parts, "by_source": {}}
    return wanted_of(settings, armature, "blend", source=source, reader=lambda: reader, **mixing)


class SATA_OT_blend_preview(StartsPreview):
    bl_idname = "sata.blend_preview"
    bl_label = "Preview"
    bl_description = (
        "Show the blend on the active armature as you drag Mix or scrub. It sets no keys"
    )
    check_context = staticmethod(check_blend)

    def subject(self, context: Context) -> tuple[Any, Asker]:
        return _target(context), _blend_wanted


class SATA_OT_blend_stop(EndsPreview):
    bl_idname = "sata.blend_stop"


class SATA_OT_blend_parts(QuickOperator):
    bl_idname = "sata.blend_parts"
    bl_label = "Mix by body part"
    bl_description = (
        "List the armature's chains, each with its own share of the mix. At first, its arms "
        "follow the mix and the rest follows A"
    )
    check_context = staticmethod(_target)

    def run(self, context: Context) -> None:
        blend, armature = scene_settings(context).blend, _target(context)
        stays = previews and previews[0].blend
        body = (stays.rig if stays else lazy.analysis_of(blend.id_data, armature).rig).body
        shares = {part.name: part.share for part in blend.parts}
        free = [limb.label for limb in body.limbs if not limb.bears_weight]
        blend.parts.clear()
        for label in body.labels:
            is_upper = label in (free or ["neck", "head", "jaw"])
            chain_named(blend.parts, label).share = shares.get(label, is_upper)
        blend.use_parts = True


class SATA_OT_blend_bake(MakesResults):
    bl_idname = "sata.blend_bake"
    bl_label = "Bake"
    bl_description = "Give the armature the blend as a new action, with its feet planted"
    check_context = staticmethod(check_blend)

    def begin(self, context: Context) -> "Task[lazy.Job]":
        settings, armature = scene_settings(context), _target(context)
        status.clear_results()
        stop_preview()
        target = target_for(settings, armature, "blend")
        return lazy.Job([_reader(settings.blend)], [target]).run(backend(context))

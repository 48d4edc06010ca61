"""The Blend panel, and the ghosts of both ends."""

from typing import Any

import bpy
from bpy.types import Context

from ..operators.blend import check_blend
from ..operators.preview_handlers import previews
from ..operators.settings import scene_settings
from .layouts import SubPanel, draw_lines, draw_refusal
from .result_list import draw_preview_state

_GHOSTS = ((0.3, 0.6, 1.0, 0.7), (1.0, 0.55, 0.15, 0.7))


class SATA_PT_blend(SubPanel):
    bl_label = "Blend"

    def draw(self, context: Context) -> None:
        fields, blend = self.fields(), scene_settings(context).blend
        for end in "ab":
            fields.prop(blend, f"source_{end}")
            fields.prop(blend, f"action_{end}")
            fields.separator()
        slider = fields.column()
        slider.use_property_decorate = True
        slider.prop(blend, "mix")
        _draw_parts(fields, blend)
        fields.prop(blend, "ghosts")
        buttons, is_on = fields.row(align=True), previews and previews[0].wanted.mix
        if is_on:
            buttons.operator("sata.blend_stop", icon="HIDE_OFF", depress=True)
        else:
            buttons.operator("sata.blend_preview", icon="HIDE_OFF")
        buttons.operator("sata.blend_bake", icon="ACTION")
        if is_on:
            draw_preview_state(fields, context)
        else:
            draw_refusal(fields, context, check_blend)


def _draw_parts(fields: Any, blend: Any) -> None:
    if not blend.parts:
        fields.operator("sata.blend_parts", icon="BONE_DATA")
        return
    row = fields.row(align=True)
    row.prop(blend, "use_parts")
    row.operator("sata.blend_parts", text="", icon="FILE_REFRESH")
    shares = fields.column(align=True)
    for part in blend.parts if blend.use_parts else ():
        shares.prop(part, "share", text=part.name.capitalize())


def draw_ghosts() -> None:
    context: Any = bpy.context
    if previews and scene_settings(context).blend.ghosts:
        for points, colour in zip(previews[0].ghosts(), _GHOSTS, strict=False):
            draw_lines(context, points.tolist(), colour, 3)

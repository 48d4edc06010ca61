"""The Blend panel, and the ghosts of both ends."""

from typing import Any

import bpy
from bpy.types import Context

from ..operators.blend import check_blend
from ..operators.preview_handlers import previews
from ..operators.settings import scene_settings
from .layouts import SubPanel, draw_lines, draw_refusal, paragraph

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
        fields.prop(blend, "ghosts")
        buttons = fields.row(align=True)
        if previews:
            buttons.operator("sata.blend_stop", icon="HIDE_OFF", depress=True)
        else:
            buttons.operator("sata.blend_preview", icon="HIDE_OFF")
        buttons.operator("sata.blend_bake", icon="ACTION")
        if previews:
            text = f"On {previews[0].target.name}, aligned {previews[0].blend.alignment.method}"
            paragraph(fields, context, text)
        draw_refusal(fields, context, check_blend)


def draw_ghosts() -> None:
    context: Any = bpy.context
    if previews and scene_settings(context).blend.ghosts:
        for points, colour in zip(previews[0].ghosts, _GHOSTS, strict=False):
            draw_lines(context, points.tolist(), colour, 3)

"""The Blend and Style panels, the ghosts of a blend, and the loss curve."""

from typing import Any

import bpy
import numpy as np
from bpy.types import Context

from ..errors import SataError
from ..motion.arrays import smooth
from ..operators.blend import check_blend
from ..operators.joints import active_armature
from ..operators.learn import check_learn, shown
from ..operators.previewing import previews
from ..operators.running import status
from ..operators.settings import scene_settings
from .layouts import SubPanel, draw_lines, paragraph, why_not

_GHOSTS = ((0.3, 0.6, 1.0, 0.7), (1.0, 0.55, 0.15, 0.7))
_PIXELS = 160
pictures: list[Any] = []  # one collection of previews, while the add-on is enabled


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
        why_not(fields, context, check_blend)


def draw_ghosts() -> None:
    context: Any = bpy.context
    if previews and scene_settings(context).blend.ghosts:
        for points, colour in zip(previews[0].ghosts, _GHOSTS, strict=False):
            draw_lines(context, points.tolist(), colour, 3)


class SATA_PT_style(SubPanel):
    bl_label = "Style"

    def draw(self, context: Context) -> None:
        layout: Any = self.layout
        if shown.is_running and status.progress:
            layout.progress(factor=status.progress[0], text=status.progress[1])
            _draw_curve(layout)
            layout.operator("sata.learn_stop", icon="PAUSE")
            return
        fields, learn = self.fields(), scene_settings(context).learn
        fields.use_property_split = False
        try:
            fields.prop(active_armature(context), "sata_style", text="", placeholder="No style")
        except SataError as error:
            paragraph(fields, context, str(error), "INFO")
            return
        fields.separator()
        fields.operator("sata.learn_list", icon="FILE_REFRESH")
        fields.template_list("SATA_UL_ticked", "learn", learn, "clips", learn, "active", rows=3)
        fields.prop(learn, "minutes")
        fields.operator("sata.learn", icon="OUTLINER_OB_ARMATURE")
        why_not(fields, context, check_learn)
        if shown.verdict:
            paragraph(fields.box(), context, shown.verdict)


def _draw_curve(layout: Any) -> None:
    """A panel has no graph, so the curve is drawn into an icon."""
    losses = np.array(shown.run.losses if shown.run else [])
    if len(losses) < 2:
        return
    curve = np.log(smooth(np.pad(losses, 1, "edge"), max(len(losses) / 60, 1)).clip(min=1e-6))
    heights = np.interp(np.linspace(0, len(curve) - 1, _PIXELS + 1), np.arange(len(curve)), curve)
    heights = 8 + (_PIXELS - 16) * (heights - heights.min()) / max(np.ptp(heights), 1e-9)
    low, high = np.minimum(heights[1:], heights[:-1]), np.maximum(heights[1:], heights[:-1])
    rows = np.arange(_PIXELS)[:, None]
    ink = np.clip(1.6 - np.maximum(low - rows, rows - high), 0, 1)[..., None]
    picture = pictures[0].get("loss") or pictures[0].new("loss")
    picture.image_size = _PIXELS, _PIXELS
    pixels = (1 - ink) * (0.1, 0.1, 0.1, 1) + ink * (1, 0.6, 0.2, 1)
    picture.image_pixels_float.foreach_set(pixels.astype(np.float32).ravel())
    layout.template_icon(picture.icon_id, scale=7)
    layout.label(text=f"Loss {np.exp(curve[-1]):.3f} after {len(losses)} steps")

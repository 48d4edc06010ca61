"""The Style panel, with its loss curve."""

from typing import Any

from bpy.types import Context

from ..errors import SataError
from ..operators import lazy
from ..operators.base import status
from ..operators.joints import active_armature
from ..operators.learn import check_learn, shown
from ..operators.settings import scene_settings
from .layouts import SubPanel, draw_refusal, paragraph

_PIXELS = 160
pictures: list[Any] = []  # one collection of previews, while the add-on is enabled


class SATA_PT_style(SubPanel):
    bl_label = "Style"
    bl_parent_id = "SATA_PT_character"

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
        draw_refusal(fields, context, check_learn)
        if shown.summary:
            paragraph(fields.box(), context, shown.summary)


def _draw_curve(layout: Any) -> None:
    losses = shown.run.losses if shown.run else []
    if len(losses) < 2:
        return
    pixels, loss = lazy.loss_pixels(losses, _PIXELS)
    picture = pictures[0].get("loss") or pictures[0].new("loss")
    picture.image_size = _PIXELS, _PIXELS
    picture.image_pixels_float.foreach_set(pixels)
    layout.template_icon(picture.icon_id, scale=7)
    layout.label(text=f"Loss {loss:.3f} after {len(losses)} steps")

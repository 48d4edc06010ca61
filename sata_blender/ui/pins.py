"""The Pins panel."""

from typing import Any

from bpy.types import Context

from ..operators.corrections import corrected_rig, on_show
from .corrections import is_listed
from .layouts import Rows, SubPanel


class SATA_UL_pins(Rows):
    def draw_row(self, layout: Any, item: Any) -> None:
        text = f"{item.chain.capitalize()}, {item.start} to {item.end}"
        layout.prop(item, "use", text=text, translate=False)


class SATA_PT_pins(SubPanel):
    bl_label = "Pins"
    bl_parent_id = "SATA_PT_corrections"

    def draw(self, context: Context) -> None:
        if not is_listed(fields := self.fields(), context):
            return
        clip, row = on_show(context)[1], fields.row()
        row.use_property_split = False
        row.template_list("SATA_UL_pins", "", clip, "pins", clip, "active_pin", rows=2)
        buttons = row.column(align=True)
        buttons.operator("sata.pin_add", text="", icon="ADD")
        buttons.operator("sata.pin_remove", text="", icon="REMOVE")
        if clip.active_pin < len(clip.pins):
            pin = clip.pins[clip.active_pin]
            fields.prop(pin, "chain")
            fields.prop(pin, "holder")
            if not pin.holder:
                fields.prop_search(pin, "bone", corrected_rig(context).pose, "bones")
            frames = fields.column(align=True)
            for name in ("start", "end", "ease"):
                frames.prop(pin, name)

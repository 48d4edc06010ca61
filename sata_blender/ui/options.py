"""The panels of the options and of the batch."""

from typing import Any

from bpy.types import Context

from ..operators.settings import scene_settings
from ..operators.system import device
from .layouts import Rows, SubPanel


class SATA_PT_options(SubPanel):
    bl_label = "Options"

    def draw(self, context: Context) -> None:
        settings, fields = scene_settings(context), self.fields()
        fields.prop(settings, "avoid_skin")
        for name in ("mirror", "loop", "mark_feet"):
            fields.prop(settings, name)
        fields.prop(settings, "selected_only")
        fields.prop(settings, "use_range")
        if settings.use_range:
            ends = fields.column(align=True)
            ends.prop(settings, "frame_start")
            ends.prop(settings, "frame_end")
        fields.prop(settings, "use_reduction")
        if settings.use_reduction:
            fields.prop(settings, "tolerance")
        fields.prop(settings, "raw")
        fields.prop(settings, "model")
        fields.label(text=f"Device: {device()}", icon="SYSTEM")


class SATA_PT_root(SubPanel):
    bl_label = "Root Motion"
    bl_parent_id = "SATA_PT_options"

    def draw(self, context: Context) -> None:
        settings, fields = scene_settings(context), self.fields()
        fields.prop(settings, "root_motion", text="Carried By")
        channels = fields.column()
        channels.active = settings.root_motion != "HIPS"
        for name in ("root_translation", "root_turn", "root_height"):
            channels.prop(settings, name)


class SATA_PT_creature(SubPanel):
    bl_label = "Creature"
    bl_parent_id = "SATA_PT_options"

    def draw(self, context: Context) -> None:
        settings, fields = scene_settings(context), self.fields()
        fields.prop(settings, "native")
        acting = fields.column()
        acting.active = settings.native > 0
        for name in ("strike", "gait", "seed"):
            acting.prop(settings, name)


class SATA_UL_ticked(Rows):
    def draw_row(self, layout: Any, item: Any) -> None:
        name = item.action.name if item.action else ""
        layout.prop(item, "use", text=name + f" ({item.doubt})" * bool(item.doubt), translate=False)


class SATA_PT_batch(SubPanel):
    bl_label = "Batch"

    def draw_header(self, context: Context) -> None:
        self.layout.prop(scene_settings(context), "use_batch", text="")

    def draw(self, context: Context) -> None:
        settings, fields = scene_settings(context), self.fields()
        fields.use_property_split = False
        fields.operator("sata.batch_list", icon="FILE_REFRESH")
        fields.template_list("SATA_UL_ticked", "batch", settings, "batch", settings, "batch_active")
        row = fields.row(align=True)
        row.operator("sata.batch_tick", text="All").use = True
        row.operator("sata.batch_tick", text="None").use = False
        fields.prop(settings, "stack")

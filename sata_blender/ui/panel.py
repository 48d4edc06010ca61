"""The sidebar's main panel, with its options and its batch."""

from typing import Any

from bpy.types import Context, UILayout

from ..errors import SataError
from ..operators.base import status
from ..operators.retarget import targets
from ..operators.settings import batch_actions, scene_settings, source_files
from ..operators.system import device
from ..operators.worker_lifetime import panel_is_used
from .layouts import Rows, Sidebar, SubPanel, draw_progress, paragraph
from .result_list import draw_results


class SATA_PT_retarget(Sidebar):
    bl_label = "Retarget"

    def draw(self, context: Context) -> None:
        layout: Any = self.layout
        panel_is_used()
        settings, fields = scene_settings(context), self.fields()
        (_draw_files if settings.files else _draw_source)(fields, settings)
        if status.progress:
            draw_progress(layout)
        else:
            _draw_button(layout, context)
        if status.results or status.exported:
            draw_results(layout.box(), context)


def _draw_source(fields: Any, settings: Any) -> None:
    row = fields.row(align=True)
    row.prop(settings, "source")
    row.operator("sata.choose_files", text="", icon="FILEBROWSER")
    if settings.use_batch:
        fields.label(text=f"Actions in the batch: {len(batch_actions(settings))}", icon="DOCUMENTS")
    else:
        animation = settings.source and settings.source.animation_data
        playing = animation.action.name if animation and animation.action else ""
        fields.prop(settings, "action", placeholder=playing)


def _draw_files(fields: Any, settings: Any) -> None:
    names, row = [path.name for path in source_files(settings)], fields.row(align=True)
    text = ", ".join(names[:1]) + f" and {len(names) - 1} more" * (len(names) > 1)
    row.operator("sata.choose_files", text=text, icon="FILEBROWSER", translate=False)
    row.operator("sata.clear_files", text="", icon="X")


def _draw_button(layout: UILayout, context: Context) -> None:
    button = layout.row()
    button.scale_y = 1.5
    button.operator("sata.retarget", icon="ARMATURE_DATA")
    try:
        names = ", ".join(target.name for target in targets(context))
    except SataError as error:
        button.enabled = False
        paragraph(layout, context, str(error), "INFO")
    else:
        paragraph(layout, context, f"Target: {names}", "RESTRICT_SELECT_OFF")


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

    def draw(self, context: Context) -> None:
        settings, fields = scene_settings(context), self.fields()
        fields.prop(settings, "root_motion", text="Carried By")
        channels = fields.column()
        channels.active = settings.root_motion != "HIPS"
        for name in ("root_translation", "root_turn", "root_height"):
            channels.prop(settings, name)


class SATA_PT_creature(SubPanel):
    bl_label = "Creature"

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

"""The sidebar's main panel, with its options and its batch."""

from typing import Any

import bpy
from bpy.types import Context, UILayout

from ..errors import SataError
from ..operators import lazy
from ..operators.base import status
from ..operators.retarget import targets
from ..operators.settings import active_rig, batch_actions, scene_settings
from ..operators.system import device
from ..operators.worker_lifetime import panel_is_used
from .layouts import Rows, Sidebar, SubPanel, draw_progress, paragraph

_MOST_RESULTS = 8


class SATA_PT_retarget(Sidebar):
    bl_label = "Retarget"

    def draw(self, context: Context) -> None:
        layout: Any = self.layout
        panel_is_used()
        settings, fields = scene_settings(context), self.fields()
        fields.prop(settings, "source")
        if settings.use_batch:
            fields.label(
                text=f"Actions in the batch: {len(batch_actions(settings))}", icon="DOCUMENTS"
            )
        else:
            animation = settings.source and settings.source.animation_data
            playing = animation.action.name if animation and animation.action else ""
            fields.prop(settings, "action", placeholder=playing)
        if status.progress:
            draw_progress(layout)
        else:
            _draw_button(layout, context)
        if status.results:
            _draw_results(layout.box(), context)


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


def _draw_results(box: Any, context: Context) -> None:
    """All of them by name, and the report of the one that plays."""
    results, active = status.results, active_rig(context)
    for skipped in status.skipped[:_MOST_RESULTS]:
        paragraph(box, context, f"{skipped.title}: {skipped.reason}", "CANCEL")
    if len(results) > 1:
        order = "results, the worst first" if status.is_ranked else "takes: click one to play it"
        box.label(text=f"{len(results)} {order}")
    playing = next((each for each in results if _plays(each, active)), results[0])
    for result in dict.fromkeys([*results[:_MOST_RESULTS], playing]):
        if len(results) == 1:
            box.label(text=result.action, icon="ACTION", translate=False)
        else:
            show = box.operator(
                "sata.show_result", text=result.action, translate=False, depress=result is playing
            )
            show.target, show.action = result.target, result.action
        for line in result.report if result is playing else []:
            paragraph(box, context, line, "ERROR" if line.startswith("Check") else "NONE")
    if max(len(results), len(status.skipped)) > _MOST_RESULTS:
        paragraph(box, context, "The Info editor lists them all.", "INFO")


def _plays(result: "lazy.Result", active: Any) -> bool:
    animation = active and active.name == result.target and active.animation_data
    return bool(animation and animation.action == bpy.data.actions.get(result.action))


class SATA_PT_options(SubPanel):
    bl_label = "Options"

    def draw(self, context: Context) -> None:
        settings, fields = scene_settings(context), self.fields()
        fields.prop(settings, "root_motion")
        fields.prop(settings, "avoid_skin")
        fields.prop(settings, "mirror")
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

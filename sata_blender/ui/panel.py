"""The sidebar's main panel: the source, the target and the button."""

from typing import Any

from bpy.types import Context, UILayout

from ..errors import SataError
from ..operators.base import status
from ..operators.preview_handlers import previews
from ..operators.retarget import targets
from ..operators.settings import batch_actions, scene_settings, source_files
from ..operators.worker_lifetime import panel_is_used
from .layouts import Sidebar, draw_progress, paragraph
from .result_list import draw_preview_state, draw_results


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
    is_live = previews and not previews[0].wanted.mix
    try:
        rigs, problem = [previews[0].armature.get()] if is_live else targets(context), ""
    except SataError as error:
        rigs, problem = [], str(error)
    row = layout.split(factor=0.4)
    (title := row.row()).alignment = "RIGHT"
    title.label(text="Target")
    row.label(text=", ".join(rig.name for rig in rigs if rig) or "None", translate=False)
    buttons = layout.row(align=True)
    buttons.scale_y, buttons.enabled = 1.5, not problem
    if is_live:
        buttons.operator("sata.preview_apply", icon="CHECKMARK")
        buttons.operator("sata.preview_stop", text="", icon="HIDE_OFF", depress=True)
        draw_preview_state(layout, context)
    else:
        buttons.operator("sata.retarget")
        buttons.operator("sata.preview", text="", icon="HIDE_OFF")
    if problem:
        paragraph(layout, context, problem, "INFO")

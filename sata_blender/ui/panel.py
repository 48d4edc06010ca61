"""The sidebar panel."""

import textwrap
from typing import Any, cast

from bpy.types import Context, Panel, UILayout

from ..errors import SataError
from ..operators.retarget import SATA_OT_retarget, status, targets
from ..operators.settings import scene_settings
from ..scene.client import running_worker

_LETTER_PIXELS = 6.2


class SATA_PT_retarget(Panel):
    bl_label = "Retarget"
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "SATA"

    def draw(self, context: Context) -> None:
        layout, settings = cast("UILayout", self.layout), scene_settings(context)
        fields = layout.column()
        fields.enabled = status.progress is None
        fields.use_property_split, fields.use_property_decorate = True, False
        fields.prop(settings, "source")
        animation = settings.source and settings.source.animation_data
        playing = animation.action.name if animation and animation.action else ""
        fields.prop(settings, "action", placeholder=playing)
        if status.progress:
            layout.progress(factor=status.progress[0], text=status.progress[1])
            layout.label(text="Press Esc to cancel", icon="CANCEL")
        else:
            _draw_button(layout, context)
        for outcome in status.outcomes:
            box = layout.box()
            box.label(text=outcome.action, icon="ACTION", translate=False)
            for line in outcome.report:
                _paragraph(box, context, line, "ERROR" if line.startswith("Check") else "NONE")
        worker = running_worker()
        device = (worker.device or "starting") if worker else "chosen on first use"
        layout.label(text=f"Device: {device}", icon="SYSTEM")


def _draw_button(layout: UILayout, context: Context) -> None:
    button = layout.row()
    button.scale_y = 1.5
    button.operator(SATA_OT_retarget.bl_idname, icon="ARMATURE_DATA")
    try:
        names = ", ".join(target.name for target in targets(context))
    except SataError as error:
        button.enabled = False
        _paragraph(layout, context, str(error), "INFO")
    else:
        _paragraph(layout, context, f"Target: {names}", "RESTRICT_SELECT_OFF")


def _paragraph(layout: UILayout, context: Context, text: str, icon: Any) -> None:
    """Labels do not wrap by themselves."""
    room = context.region.width / context.preferences.system.ui_scale - (
        55 if icon == "NONE" else 75
    )
    column = layout.column(align=True)
    column.scale_y = 0.8
    for index, line in enumerate(textwrap.wrap(text, max(int(room / _LETTER_PIXELS), 12))):
        column.label(
            text=line, icon="BLANK1" if index and icon != "NONE" else icon, translate=False
        )

"""The list of the last click's results, and the state of a preview."""

from typing import Any

import bpy
from bpy.types import Context

from ..operators import lazy
from ..operators.base import status
from ..operators.preview_handlers import previews, settling
from ..operators.settings import active_rig
from .layouts import paragraph

_PAGE = 6


def draw_results(box: Any, context: Context) -> None:
    """A page of them by name, and the report of the one that plays."""
    results, active = status.results, active_rig(context)
    _draw_lines(box, context, status.exported)
    for skipped in status.skipped[:_PAGE]:
        paragraph(box, context, f"{skipped.title}: {skipped.reason}", "CANCEL")
    if len(status.skipped) > _PAGE:
        paragraph(box, context, "The Info editor lists all that were skipped.", "INFO")
    if not results:
        return
    playing = next((each for each in results if _plays(each, active)), results[0])
    if len(results) == 1:
        box.label(text=playing.action, icon="ACTION", translate=False)
    else:
        _draw_page(box, context, playing)
    _draw_lines(box, context, playing.report)


def draw_preview_state(layout: Any, context: Context) -> None:
    preview = previews[0]
    if settling.problem:
        paragraph(layout, context, settling.problem, "ERROR")
        return
    how = f", aligned {preview.blend.blend.alignment.method}" if preview.blend else ""
    text = f"Live on {preview.armature.name}{how}"
    paragraph(layout, context, text, "CHECKMARK" if preview.is_settled else "SORTTIME")
    lines = preview.result.report if preview.result and preview.is_settled else []
    _draw_lines(layout, context, [line for line in lines if line.startswith("Check")])


def _draw_page(box: Any, context: Context, playing: "lazy.Result") -> None:
    results, first, row = status.results, status.page * _PAGE, box.row(align=True)
    row.label(text=f"{len(results)} {'results, worst first' if status.is_ranked else 'takes'}")
    for step, icon in ((-1, "TRIA_LEFT"), (1, "TRIA_RIGHT")) * (len(results) > _PAGE):
        button = row.row(align=True)
        button.enabled = 0 <= first + step * _PAGE < len(results)
        button.operator("sata.results_page", text="", icon=icon).page = max(status.page + step, 0)
    for result in results[first : first + _PAGE]:
        column, icon = box.column(align=True), "ERROR" if result.failures else "NONE"
        show = column.operator(
            "sata.show_result",
            text=result.action,
            icon=icon,
            translate=False,
            depress=result is playing,
        )
        show.target, show.action = result.target, result.action
        if status.is_ranked and result.worst:
            show.bone, show.frame = result.worst.bone, result.frame_at(result.worst.time)
            paragraph(column, context, result.described(result.worst))
    box.separator()
    box.label(text=playing.action, icon="ACTION", translate=False)


def _draw_lines(box: Any, context: Context, lines: list[str]) -> None:
    for line in lines:
        paragraph(box, context, line, "ERROR" if line.startswith("Check") else "NONE")


def _plays(result: "lazy.Result", active: Any) -> bool:
    animation = active and active.name == result.target and active.animation_data
    return bool(animation and animation.action == bpy.data.actions.get(result.action))

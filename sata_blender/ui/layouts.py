"""What all of the sidebar's panels share."""

import textwrap
from collections.abc import Callable
from typing import Any

import gpu
from bpy.types import Context, Panel, UILayout, UIList
from gpu_extras.batch import batch_for_shader

from ..errors import SataError
from ..operators import lazy
from ..operators.base import status
from ..operators.learn import shown

_LETTER_PIXELS = 6.2


class Sidebar(Panel):
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "SATA"

    def fields(self) -> Any:
        """A column for settings, which hold still while a job runs."""
        column = self.layout.column()
        column.enabled = status.progress is None
        column.use_property_split, column.use_property_decorate = True, False
        return column


class SubPanel(Sidebar):
    bl_parent_id = "SATA_PT_retarget"
    bl_options = {"DEFAULT_CLOSED"}  # noqa: RUF012


def paragraph(layout: UILayout, context: Context, text: str, icon: Any = "NONE") -> None:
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


def draw_progress(layout: Any) -> None:
    done, label = status.progress or (0, "")
    worker = lazy.running_worker()
    layout.progress(factor=done, text=(worker and worker.doing) or label)
    if shown.is_running:
        layout.operator("sata.learn_stop", text="Stop learning", icon="PAUSE")
    else:
        layout.operator("sata.cancel", icon="CANCEL")


def builtin_shader(name: str) -> Any:
    shaders: Any = gpu.shader
    return shaders.from_builtin(name)


def draw_refusal(layout: UILayout, context: Context, check: Callable[[Context], object]) -> bool:
    """Say why a button is disabled. Returns whether it is."""
    try:
        check(context)
    except SataError as error:
        paragraph(layout, context, str(error), "INFO")
        return True
    return False


def draw_lines(context: Context, points: Any, colour: tuple[float, ...], pixels: float) -> None:
    """In the viewport, in front of all else, from each point to the next."""
    shader = builtin_shader("POLYLINE_UNIFORM_COLOR")
    shader.uniform_float("viewportSize", (context.region.width, context.region.height))
    shader.uniform_float("lineWidth", pixels * context.preferences.system.ui_scale)
    shader.uniform_float("color", colour)
    gpu.state.depth_test_set("NONE")
    gpu.state.blend_set("ALPHA")
    batch_for_shader(shader, "LINES", {"pos": points}).draw(shader)
    gpu.state.blend_set("NONE")


class Rows(UIList):
    def draw_item(  # type: ignore[override]
        self,
        _context: Any,
        layout: Any,
        _data: Any,
        item: Any,
        _icon: int,
        _holder: Any,
        _name: str,
    ) -> None:
        self.draw_row(layout, item)

    def draw_row(self, layout: Any, item: Any) -> None:
        raise NotImplementedError

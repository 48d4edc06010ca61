"""What all of the sidebar's panels share."""

import textwrap
from typing import Any

import gpu
from bpy.types import Context, Panel, UILayout, UIList

from ..operators.running import status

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


def builtin_shader(name: str) -> Any:
    shaders: Any = gpu.shader
    return shaders.from_builtin(name)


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

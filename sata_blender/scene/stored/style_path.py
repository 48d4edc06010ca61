"""The style that an armature has chosen, as a path in the .blend."""

from itertools import count
from pathlib import Path
from typing import Any

import bpy

from ...errors import SataError
from .. import compat

_OBJECT: Any = bpy.types.Object


def register() -> None:
    _OBJECT.sata_style = bpy.props.StringProperty(  # type: ignore[func-returns-value]
        name="Style",
        description="A style that every result on this armature takes on. Leave it empty for none",
        subtype="FILE_PATH",
        options=compat.RELATIVE_PATH,
        override={"LIBRARY_OVERRIDABLE"},
    )


def unregister() -> None:
    del _OBJECT.sata_style


def style_of(armature: Any) -> str:
    """Its whole path, or "". One that came with a linked rig lies beside that rig's file."""
    own, override = armature.sata_style, armature.override_library
    is_inherited = override and override.reference.sata_style == own
    library = override.reference.library if is_inherited else None
    return bpy.path.abspath(own, library=library) if own else ""


def check_style(armature: Any) -> None:
    if (path := style_of(armature)) and not Path(path).is_file():
        raise SataError(
            f"The style {Path(path).name} is missing from {Path(path).parent}: "
            f"under Style, choose it again for {armature.name}, or clear it."
        )


def free_path(armature: Any) -> Path:
    """Beside the .blend, and never over an earlier style."""
    if not bpy.data.filepath:
        raise SataError("Save the file first: the style is kept beside it.")
    folder, name = Path(bpy.data.filepath).parent, bpy.path.clean_name(armature.name)
    paths = (folder / f"{name}-style-{number}.safetensors" for number in count(1))
    return next(path for path in paths if not path.exists())

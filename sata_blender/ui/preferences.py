"""The add-on's preferences."""

# mypy: disable-error-code="valid-type"
from typing import Any

from bpy.props import FloatProperty, StringProperty
from bpy.types import AddonPreferences, Context

from ..errors import SataError
from ..operators import lazy
from ..operators.base import status
from ..operators.settings import ADDON
from ..operators.system import check_gpu, device, has_cuda
from .layouts import draw_progress


class SataPreferences(AddonPreferences):
    bl_idname = ADDON

    backend_python: StringProperty(
        name="Backend Python",
        description="The Python of an environment that has the backend's packages, such as one "
        "with CUDA. Leave it empty for SATA_PYTHON, or else the bundled PyTorch",
        subtype="FILE_PATH",
    )
    weights: StringProperty(
        name="Weights",
        description="A folder that `sata train` wrote, or a Hugging Face repository with the same "
        "files, as owner/name. Leave it empty for the bundled weights",
        subtype="DIR_PATH",
    )
    t5_folder: StringProperty(
        name="T5 Folder",
        description="A copy of google-t5/t5-base, which reads your own words and prompts. Leave "
        "it empty for SATA_T5, or else to download it once from Hugging Face",
        subtype="DIR_PATH",
    )
    gemini_model: StringProperty(
        name="Gemini Model",
        description="The model that describes joints. Google retires models from time to time",
        default="gemini-4-hydrogen",
    )
    gemini_key_file: StringProperty(
        name="Gemini Key File",
        description="A text file that holds your API key. Leave it empty for GEMINI_API_KEY",
        subtype="FILE_PATH",
    )
    gemini_seconds: FloatProperty(
        name="Gemini Timeout",
        description="How many seconds to wait for an answer",
        default=120.0,
        min=10.0,  # the service refuses less
        max=900.0,
        precision=0,
    )

    def draw(self, context: Context) -> None:
        _draw_device(self.layout.box(), context)
        for name in SataPreferences.__annotations__:
            self.layout.prop(self, name)


def _draw_device(box: Any, context: Context) -> None:
    row = box.row()
    row.label(text=f"Device: {device()}", icon="SYSTEM")
    row.operator("sata.copy_diagnostics", icon="COPYDOWN")
    if status.progress:
        draw_progress(box)
        return
    if has_cuda(context):
        box.operator("sata.gpu_remove", icon="TRASH")
        return
    try:
        check_gpu(context)
    except SataError as error:
        box.operator("sata.gpu_enable")
        box.label(text=str(error), icon="INFO")
        return
    sizes = [pin.get("size", 0) for pin in lazy.cuda_pins()]
    size = f"{sum(sizes) / 1e9:.1f}" if all(sizes) else "about 3"
    box.operator("sata.gpu_enable", text=f"Enable GPU ({size} GB)")
    box.label(text=f"Found {lazy.nvidia_card()}", icon="CHECKMARK", translate=False)

"""The "Generate from text" panel."""

from bpy.types import Context

from ..motion.core.prompts import EXAMPLES
from ..operators.generate import prompts
from ..operators.settings import scene_settings
from .layouts import SubPanel, draw_refusal, paragraph


class SATA_PT_generate(SubPanel):
    bl_label = "Generate from text"

    def draw(self, context: Context) -> None:
        fields, settings = self.fields(), scene_settings(context).generate
        row = fields.row(align=True)
        row.use_property_split = False
        row.prop(settings, "prompt", text="", placeholder=EXAMPLES[0])
        row.operator_menu_enum("sata.generate_example", "example", text="", icon="PRESET")
        for name in ("seconds", "seed", "takes"):
            fields.prop(settings, name)
        fields.operator("sata.generate", icon="SHADERFX")
        draw_refusal(fields, context, prompts)
        frank = (
            "It has learned some fifty simple actions from a few hours of motion. Other words "
            "than the examples' need T5, a download of 0.9 GB."
        )
        paragraph(fields, context, frank)

"""The Export panel."""

from bpy.types import Context

from ..operators.export import SATA_OT_export
from ..operators.settings import active_rig, scene_settings
from .layouts import SubPanel, draw_refusal


class SATA_PT_export(SubPanel):
    bl_label = "Export"

    def draw_header(self, context: Context) -> None:
        self.layout.prop(scene_settings(context).export, "use", text="")

    def draw(self, context: Context) -> None:
        settings, fields = scene_settings(context).export, self.fields()
        fields.prop(settings, "folder")
        fields.prop(settings, "overwrite")
        if armature := active_rig(context):
            box = fields.box().column()
            box.label(text=armature.name, icon="OUTLINER_OB_ARMATURE", translate=False)
            for name in ("engine", "files", "mesh"):
                box.prop(armature.sata_profile, name)
            box.prop(armature.sata_profile, "file_name", placeholder=armature.name)
            box.prop(armature.sata_profile, "prefix")
            box.prop(armature.sata_profile, "suffix")
        fields.operator("sata.export", icon="EXPORT")
        draw_refusal(fields, context, SATA_OT_export.check_context)

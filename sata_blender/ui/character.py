"""The Character panel, which holds all that is said of the active armature itself."""

from bpy.types import Context

from .layouts import SubPanel


class SATA_PT_character(SubPanel):
    bl_label = "Character"

    def draw(self, _context: Context) -> None:
        row = self.fields().row(align=True)
        row.operator("sata.annotations_import", icon="IMPORT", text="Load")
        row.operator("sata.annotations_export", icon="EXPORT", text="Save profile")

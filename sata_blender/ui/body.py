"""The Body panel: what the active armature is taken to be, and the quick ways to mend that."""

from typing import Any

from bpy.types import Context

from ..errors import SataError
from ..operators import lazy
from ..operators.joints import active_armature
from .analysis import analyse_soon
from .layouts import SubPanel, paragraph

_MOST_DOUBTS, _MOST_READINGS = 3, 3


class SATA_PT_body(SubPanel):
    bl_label = "Body"
    bl_parent_id = "SATA_PT_character"

    def draw(self, context: Context) -> None:
        layout = self.fields()
        layout.use_property_split = False
        try:
            armature = active_armature(context)
        except SataError as error:
            paragraph(layout, context, str(error), "INFO")
            return
        found = None if armature.mode == "EDIT" else lazy.cached_analysis(armature)
        if found is None:
            analyse_soon()
        elif isinstance(found, SataError):
            paragraph(layout, context, str(found), "ERROR")
        else:
            _draw_readings(layout, context, armature, found)
        row = layout.row(align=True)
        row.operator_menu_enum("sata.set_plan", "plan", text="This is a")
        row.operator_menu_enum("sata.set_front", "way", text="Front is")
        row = layout.row(align=True)
        row.operator("sata.reference_pose", icon="ARMATURE_DATA")
        row.operator("sata.reference_file", text="", icon="FILEBROWSER")
        if armature.sata_body:
            layout.operator("sata.reset_body", icon="LOOP_BACK")


def _draw_readings(layout: Any, context: Context, armature: Any, found: "lazy.RigAnalysis") -> None:
    rig, box = found.rig, layout.box()
    title = f"{armature.name}: {lazy.describe_reading(rig)}"
    paragraph(box, context, title, "USER" if armature.sata_body else "OUTLINER_OB_ARMATURE")
    paragraph(box, context, f"With {lazy.describe_limbs(rig)}.")
    if name := rig.original.choice.reference_name:
        paragraph(box, context, f"It stands as in {name}.")
    doubts = {doubt: joint for joint, doubt in reversed(rig.anatomy.doubts.items())}
    for doubt, joint in list(doubts.items())[::-1][:_MOST_DOUBTS]:
        paragraph(box, context, f"{rig.skeleton.names[joint]}: {doubt}.", "ERROR")
    if doubts:
        box.operator("sata.pick_reading", text="It is right", icon="CHECKMARK").index = 0
    others = layout.column(align=True)
    if found.alternatives:
        others.label(text="Or else:")
    for index, other in enumerate(found.alternatives[:_MOST_READINGS], start=1):
        text = lazy.describe_reading(other)
        others.operator("sata.pick_reading", text=text[0].upper() + text[1:]).index = index

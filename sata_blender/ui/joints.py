"""The Joints panel."""

from typing import Any

from bpy.types import Context

from ..errors import SataError
from ..operators import lazy
from ..operators.base import status
from ..operators.gemini import check_gemini, proposal
from ..operators.joints import active_armature
from ..operators.settings import scene_settings
from ..scene.stored.bone_annotations import check_editable
from .analysis import analyse_soon
from .joint_fields import active_row
from .layouts import Rows, SubPanel, draw_refusal, paragraph
from .overlay import colour_set

_ORIGINS = {"automatic": "Automatic", "gemini": "From Gemini", "user": "Yours"}
_ICONS = {"automatic": "BLANK1", "gemini": "INTERNET", "user": "USER"}


def _rows(armature: Any) -> "dict[str, lazy.Description]":
    """As they are or, while there is a proposal, as they would be."""
    found = lazy.cached_analysis(armature)
    rows = found.joints if isinstance(found, lazy.RigAnalysis) else {}
    return (
        {n: proposal.rows.get(n, r) for n, r in rows.items()} if proposal.is_for(armature) else rows
    )


class SATA_UL_joints(Rows):
    def filter_items(self, context: Context, pose: Any, _name: Any) -> Any:
        fields, rows = scene_settings(context).joints, _rows(pose.id_data)

        def is_shown(row: "lazy.Description | None") -> bool:
            if not row or (fields.doubtful_only and not row.doubt):
                return False
            words = f"{row.bone} {row.label} {row.sentence} {row.origin}".casefold()
            return all(word in words for word in fields.search.casefold().split())

        return [self.bitflag_filter_item * is_shown(rows.get(b.name)) for b in pose.bones], []

    def draw_filter(self, _context: Context, _layout: Any) -> None:
        """The search field is always in view, above the list."""

    def draw_row(self, layout: Any, bone: Any) -> None:
        row = _rows(bone.id_data).get(bone.name)
        if not row:
            return
        colour, split = colour_set(row.role), layout.split(factor=0.5)
        icon = f"COLORSET_{colour:02}_VEC" if colour else "BLANK1"
        split.label(text=row.bone, icon=icon, translate=False)
        right = split.row(align=True)
        right.alert = bool(row.doubt)
        right.label(text=row.label.replace(f"{row.role.side} ", f"{row.role.side[0].upper()} "))
        right.label(icon="ERROR" if row.doubt else _ICONS[row.origin])


class SATA_PT_joints(SubPanel):
    bl_label = "Joints"
    bl_parent_id = "SATA_PT_character"

    def draw(self, context: Context) -> None:
        layout, fields = self.fields(), scene_settings(context).joints
        layout.use_property_split = False
        try:
            armature = active_armature(context)
            if armature.mode == "EDIT":
                check_editable(armature)
        except SataError as error:
            paragraph(layout, context, str(error), "INFO")
            return
        found = lazy.cached_analysis(armature)
        if found is None:
            analyse_soon()
        elif isinstance(found, SataError):
            paragraph(layout, context, str(found), "ERROR")
            layout.operator("sata.joints_reset", text="Reset all").everything = True
            return
        title = f"{armature.name}: {found.rig.body.plan if found else 'reading'}"
        layout.label(text=title, icon="ARMATURE_DATA", translate=False)
        top = layout.row(align=True)
        top.prop(fields, "search", text="", icon="VIEWZOOM")
        top.prop(fields, "doubtful_only", text="", icon="ERROR")
        top.prop(fields, "overlay", text="", icon="OVERLAY")
        layout.template_list("SATA_UL_joints", "", armature.pose, "bones", fields, "index", rows=7)
        if found and proposal.is_for(armature):
            _draw_proposal(layout.box(), context, found)
            return
        if row := active_row(context):
            _draw_joint(layout.box(), context, row)
        _draw_tools(layout, context)


def _draw_joint(box: Any, context: Context, row: "lazy.Description") -> None:
    fields = scene_settings(context).joints
    box.label(text=f"{_ORIGINS[row.origin]}: {row.label}", icon=_ICONS[row.origin])
    paragraph(box, context, row.sentence)
    if row.doubt:
        paragraph(box, context, f"Check: {row.doubt}.", "ERROR")
    try:
        check_editable(active_armature(context))
    except SataError as error:
        paragraph(box, context, str(error), "INFO")
        return
    box.row().prop(fields, "scope", expand=True)
    box.prop(fields, "sentence", text="", icon="GREASEPENCIL")
    if refusal := status.standing_refusal(context):
        paragraph(box, context, refusal, "CANCEL")
    marks = box.column()
    marks.use_property_split = True
    marks.prop(fields, "foot")
    marks.prop(fields, "left_out")
    marks.prop(fields, "use_limit")
    if fields.use_limit:
        marks.prop(fields, "limit")
    buttons = box.row(align=True)
    buttons.operator("sata.joints_mirror", icon="MOD_MIRROR")
    buttons.operator("sata.joints_reset", icon="LOOP_BACK").everything = False


def _draw_proposal(box: Any, context: Context, found: "lazy.RigAnalysis") -> None:
    changed = [n for n, row in found.joints.items() if proposal.rows.get(n, row).role != row.role]
    text = f"The list shows Gemini's proposal, which changes the role of {len(changed)} bones."
    paragraph(box, context, text, "INTERNET")
    if (row := active_row(context)) and row.bone in proposal.rows:
        paragraph(box, context, f"{row.bone}, now {row.label}: {proposal.rows[row.bone].sentence}")
    buttons = box.row(align=True)
    buttons.operator("sata.gemini_apply", icon="CHECKMARK")
    buttons.operator("sata.gemini_discard", icon="X")


def _draw_tools(layout: Any, context: Context) -> None:
    layout.operator("sata.joints_reset", text="Reset all").everything = True
    layout.operator("sata.gemini_confirm", icon="INTERNET")
    draw_refusal(layout, context, check_gemini)

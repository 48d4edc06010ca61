"""The panel that corrects a result, and its contacts in the timeline."""

from typing import Any

import blf
import bpy
import gpu
from bpy.types import Context
from gpu_extras.batch import batch_for_shader

from ..operators.corrections import (
    check_correctable,
    check_listed,
    corrected_rig,
    on_show,
    result_in_view,
)
from ..operators.preview_handlers import previews
from ..operators.settings import scene_settings
from ..scene.stored.profile import corrections_of
from .layouts import Rows, SubPanel, builtin_shader, draw_refusal

_LEFT, _RIGHT = (0.25, 0.55, 1.0, 0.8), (1.0, 0.4, 0.3, 0.8)


class SATA_UL_chains(Rows):
    def draw_row(self, layout: Any, item: Any) -> None:
        chain = _chains_on_show(bpy.context).get(item.name)
        is_set = chain and corrections_of([chain])
        layout.label(text=item.name.capitalize(), icon="MODIFIER" if is_set else "BLANK1")


class SATA_UL_contacts(Rows):
    def draw_row(self, layout: Any, item: Any) -> None:
        row = layout.split(factor=0.5, align=True)
        row.prop(item, "leg", text="", emboss=False)
        ends = row.row(align=True)
        ends.prop(item, "start", text="")
        ends.prop(item, "end", text="")


class SATA_PT_corrections(SubPanel):
    bl_label = "Corrections"

    def draw(self, context: Context) -> None:
        fields, (pair, clip), target = self.fields(), on_show(context), corrected_rig(context)
        if draw_refusal(fields, context, check_correctable):
            return
        record, own = result_in_view(context, target)[0], target.sata_profile
        if record and record.clip and not previews:
            row = fields.row(align=True)
            row.operator("sata.update_result", icon="FILE_REFRESH")
            row.operator("sata.update_result", text="", icon="LOOP_BACK").keep_fixes = False
        if not own.chains or (record and record.clip and not clip):
            fields.operator("sata.correct", icon="MODIFIER")
        if not own.chains:
            return
        if clip:
            tabs = fields.row()
            tabs.use_property_split = False
            tabs.prop(scene_settings(context), "scope", expand=True)
        fields.template_list("SATA_UL_chains", "", own, "chains", own, "active", rows=4)
        label = own.chains[min(own.active, len(own.chains) - 1)].name
        if chain := _chains_on_show(context).get(label):
            _draw_chain(fields, chain)
        if clip and scene_settings(context).scope == "SOURCE":
            fields.separator()
            fields.prop(pair, "floor")
            if pair.floor == "HEIGHT":
                fields.prop(pair, "floor_height")
        fields.operator("sata.corrections_clear", icon="TRASH")


def _chains_on_show(context: Context) -> Any:
    pair, clip = on_show(context)
    owners = {"SOURCE": pair, "CLIP": clip} if clip else {}
    return owners.get(scene_settings(context).scope, corrected_rig(context).sata_profile).chains


def _draw_chain(fields: Any, chain: Any) -> None:
    fields = fields.column()
    if hasattr(chain, "driver"):
        fields.prop(chain, "driver", placeholder="automatic")
    else:
        fields.use_property_decorate = True
    fields.prop(chain, "strength")
    offset = fields.column(align=True)
    for name in ("out", "forward", "twist"):
        offset.prop(chain, name)


class SATA_PT_contacts(SubPanel):
    bl_label = "Foot Contacts"
    bl_parent_id = "SATA_PT_corrections"

    def draw(self, context: Context) -> None:
        if is_listed(fields := self.fields(), context):
            _draw_contacts(fields, *on_show(context))


def is_listed(fields: Any, context: Context) -> bool:
    """Whether the clip on show has its corrections listed. If not, it draws the way to that."""
    record = result_in_view(context, corrected_rig(context))[0]
    if record and record.clip and not on_show(context)[1]:
        fields.operator("sata.correct", icon="MODIFIER")
        return False
    return not draw_refusal(fields, context, check_listed)


def _draw_contacts(column: Any, pair: Any, clip: Any) -> None:
    column.use_property_split = False
    column.label(text="As you edited them" if clip.is_edited else "As they were detected")
    row = column.row()
    row.template_list("SATA_UL_contacts", "", clip, "contacts", clip, "active", rows=3)
    buttons = row.column(align=True)
    buttons.operator("sata.contact_add", text="", icon="ADD")
    buttons.operator("sata.contact_remove", text="", icon="REMOVE")
    buttons.operator("sata.contacts_reset", text="", icon="LOOP_BACK")
    column.prop(pair, "show_contacts")


def draw_contact_bars() -> None:
    """One row for each of the source's legs, along the bottom of the editor."""
    context: Any = bpy.context
    pair, clip = on_show(context)
    if not (clip and pair.show_contacts):
        return
    shader, height = builtin_shader("UNIFORM_COLOR"), 11 * context.preferences.system.ui_scale
    gpu.state.blend_set("ALPHA")
    blf.size(0, height)
    blf.color(0, 1, 1, 1, 1)
    for row, leg in enumerate(reversed(clip.legs.splitlines())):
        low, corners = (row + 1.3) * (height + 2), []
        for contact in (contact for contact in clip.contacts if contact.leg == leg):
            left, right = (
                context.region.view2d.view_to_region(frame, 0, clip=False)[0]
                for frame in (contact.start - 0.4, contact.end + 0.4)
            )
            high = low + height
            corners += [
                (left, low),
                (right, low),
                (right, high),
                (left, low),
                (right, high),
                (left, high),
            ]
        shader.uniform_float("color", _LEFT if leg.startswith("left") else _RIGHT)
        batch_for_shader(shader, "TRIS", {"pos": corners}).draw(shader)
        blf.position(0, 4, low + 2, 0)
        blf.draw(0, leg)
        gpu.state.blend_set("ALPHA")
    gpu.state.blend_set("NONE")

"""The fields of the Joints panel. They show and edit the active bone, and store nothing of it."""

# mypy: disable-error-code="valid-type"
import math
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty, StringProperty
from bpy.types import Context, PropertyGroup

from ..errors import SataError
from ..motion.core.annotations import MOST_LETTERS, phrases
from ..operators import lazy
from ..operators.base import redraw, status
from ..operators.joints import active_armature, active_joint, change, chosen_joints
from ..scene import compat

_FOOT = (None, True, False)
_USUAL_LIMIT = 45.0


def active_row(context: Context) -> "lazy.Description | None":
    with suppress(SataError):
        armature = active_armature(context)
        if isinstance(found := lazy.cached_analysis(armature), lazy.RigAnalysis):
            return found.joints.get(active_joint(armature, found) or "")
    return None


def _field(name: str, shown: Callable[[Any], Any], stored: Callable[[Any], Any]) -> dict[str, Any]:
    """Accessors for one field of an annotation. Only leaving out takes the whole chain."""

    def get(_fields: Any) -> Any:
        row = active_row(bpy.context)
        return shown(getattr(row.annotation, name) if row else None)

    def put(fields: Any, value: Any) -> None:
        whole = name == "left_out" and fields.scope == "CHAIN"
        with suppress(SataError):  # the panel says why it cannot be edited
            change(
                bpy.context, chosen_joints(bpy.context, whole_chain=whole), **{name: stored(value)}
            )

    return {"get": get, "set": put, "options": set()}


def _get_sentence(_fields: Any) -> str:
    row = active_row(bpy.context)
    return row.sentence if row else ""


def _set_sentence(fields: Any, text: str) -> None:
    operators: Any = bpy.ops
    if text != _get_sentence(fields):
        with suppress(RuntimeError):  # it is in `status.refusal`, which the panel shows
            operators.sata.annotate("INVOKE_DEFAULT", True, text=text)


def _get_index(_fields: Any) -> int:
    row = active_row(bpy.context)
    return active_armature(bpy.context).pose.bones.find(row.bone) if row else -1


def _set_index(_fields: Any, index: int) -> None:
    armature = active_armature(bpy.context)
    bone = armature.pose.bones[index].bone
    compat.select_bones(armature, {bone.name})
    armature.data.bones.active, status.refusal = bone, ""
    redraw(bpy.context, "UI", "WINDOW")


class SataJoints(PropertyGroup):
    index: IntProperty(
        name="Joint", description="The active bone", get=_get_index, set=_set_index, options=set()
    )
    search: StringProperty(
        name="Search",
        description="Show the joints with these words in their name, role, sentence or origin",
        options={"TEXTEDIT_UPDATE"},
    )
    doubtful_only: BoolProperty(
        name="Doubtful Only", description="Show only the joints that are flagged", options=set()
    )
    overlay: BoolProperty(
        name="Colour by Role",
        description="Draw the chains of the source and of the selected armatures in the viewport. "
        "A chain follows the one of its own colour",
        options=set(),
        update=lambda _, context: redraw(context, "WINDOW"),
    )
    scope: EnumProperty(
        name="Edit",
        description="What a sentence, Leave Out, Mirror and Reset apply to",
        items=[
            ("CHAIN", "Whole Chain", "The chains of the selected bones"),
            ("BONE", "Bone", "The selected bones alone"),
        ],
        options=set(),
    )
    sentence: StringProperty(
        name="Sentence",
        description="What the joint does. Choose a name from the list, or use your own words",
        maxlen=MOST_LETTERS,
        get=_get_sentence,
        set=_set_sentence,
        search=lambda _fields, _context, _text: list(phrases()),
        search_options={"SUGGESTION"},
        options=set(),
    )
    left_out: BoolProperty(
        name="Leave Out",
        description="Give it no keys, and keep it from the network",
        **_field("left_out", bool, bool),
    )
    foot: EnumProperty(
        name="Foot",
        description="Whether the body stands on this bone",
        items=[
            ("AUTO", "Automatic", "The shape of the rig decides", 0),
            ("YES", "Yes", "The foot starts at this bone, and its pair of limbs steps", 1),
            ("NO", "No", "Its pair of limbs never bears weight", 2),
        ],
        **_field("foot", _FOOT.index, _FOOT.__getitem__),
    )
    use_limit: BoolProperty(
        name="Limit",
        description="Keep the joint near its rest pose",
        **_field("limit", lambda limit: limit is not None, lambda on: _USUAL_LIMIT if on else None),
    )
    limit: FloatProperty(
        name="Most Turn",
        description="The most that the joint turns on its parent, from its rest pose",
        subtype="ANGLE",
        min=0.0,
        max=math.pi,
        step=100,
        **_field("limit", lambda d: math.radians(d or 0), lambda r: round(math.degrees(r), 2)),
    )

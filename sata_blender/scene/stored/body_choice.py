"""What has been said of a body as a whole, in the .blend and in the armature's own space.

A reference pose lies on the pose bones, which keep it through a renaming.
"""

import json
from dataclasses import replace
from typing import Any

import bpy

from ...errors import SataError
from ...motion.core.body_choice import AUTOMATIC, BodyChoice
from ...versions import VERSIONS, upgraded
from .bone_annotations import check_editable

_TYPES: Any = bpy.types
_PROPS: Any = bpy.props
_HIDDEN = {"options": {"HIDDEN"}, "override": {"LIBRARY_OVERRIDABLE"}}


def register() -> None:
    _TYPES.Object.sata_body = _PROPS.StringProperty(
        description="What has been said about this body, as JSON", **_HIDDEN
    )
    _TYPES.PoseBone.sata_reference = _PROPS.FloatVectorProperty(
        description="Its rotation in the reference pose, or zeros", size=4, **_HIDDEN
    )


def unregister() -> None:
    del _TYPES.Object.sata_body, _TYPES.PoseBone.sata_reference


def choice_of(armature: Any) -> BodyChoice:
    if not armature.sata_body:
        return AUTOMATIC
    name = f"What was said of the body of {armature.name}"
    try:
        fields = json.loads(armature.sata_body)
        choice = BodyChoice.from_json(upgraded("body choice", fields.pop("version"), fields, name))
    except (ValueError, KeyError, TypeError, AttributeError):
        raise SataError(f"{name} is damaged.") from None
    pose = {b.name: tuple(b.sata_reference) for b in armature.pose.bones if any(b.sata_reference)}
    return replace(choice, reference=pose)


def store(armature: Any, choice: BodyChoice) -> None:
    check_editable(armature)
    fields = {"version": VERSIONS["body choice"], **replace(choice, reference={}).to_json()}
    if choice or armature.sata_body:
        armature.sata_body = json.dumps(fields, ensure_ascii=False) if choice else ""
    for bone in armature.pose.bones:
        if bone.name in choice.reference or any(bone.sata_reference):
            bone.sata_reference = choice.reference.get(bone.name, (0, 0, 0, 0))
    armature.update_tag()

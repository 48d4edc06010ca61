"""Annotations in the .blend. They lie on the pose bones, which keep them through a renaming and
which a library override may change."""

import json
from typing import Any

import bpy
from bpy.types import Object

from ...errors import SataError
from ...motion.core.annotations import Annotation, Annotations
from ...versions import VERSIONS, upgraded

_POSE_BONE: Any = bpy.types.PoseBone


def register() -> None:
    _POSE_BONE.sata_annotation = bpy.props.StringProperty(  # type: ignore[func-returns-value]
        description="What has been said about this joint, as JSON",
        options={"HIDDEN"},
        override={"LIBRARY_OVERRIDABLE"},
    )


def unregister() -> None:
    del _POSE_BONE.sata_annotation


def annotations_of(armature: Any) -> dict[str, Annotation]:
    return {b.name: _parsed(b) for b in armature.pose.bones if b.sata_annotation}


def _parsed(bone: Any) -> Annotation:
    name = f"The annotation of {bone.name}"
    try:
        fields = json.loads(bone.sata_annotation)
        return Annotation.from_json(upgraded("annotation", fields.pop("version"), fields, name))
    except (ValueError, KeyError, TypeError, AttributeError):
        raise SataError(f"{name} is damaged.") from None


def check_editable(armature: Object) -> None:
    if armature.library or (
        armature.override_library and armature.override_library.is_system_override
    ):
        raise SataError(f"{armature.name} is linked: use Object > Library Override > Make first.")
    if armature.mode == "EDIT":
        raise SataError(f"{armature.name} is in Edit Mode: leave that first.")


def store(armature: Any, annotations: Annotations) -> None:
    """An empty annotation resets its bone. Bones that the armature lacks are passed over."""
    check_editable(armature)
    for name, note in annotations.items():
        bone = armature.pose.bones.get(name)
        if bone and (note or bone.sata_annotation):
            stored = json.dumps(
                {"version": VERSIONS["annotation"], **note.to_json()}, ensure_ascii=False
            )
            bone.sata_annotation = stored if note else ""
    armature.update_tag()

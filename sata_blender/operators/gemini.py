"""Describing a rig with Gemini: asking, and then taking or leaving its proposal."""

import os
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Context, Event, Operator

from ..errors import SataError
from ..motion.core.annotations import Annotation, Annotations
from ..scene.stored import bone_annotations
from ..scene.tasks import Handle, Task, staged
from . import lazy
from .base import LongOperator, QuickOperator, can_run
from .joints import active_armature, analysed
from .settings import backend, check_online, preferences

WHAT_IS_SENT = (
    "The bones' names, parents and places, and a line drawing of the skeleton, go to Google. "
    "No mesh, animation or file name does."
)


@dataclass
class Proposal:
    """It waits here, outside the file, to be applied or discarded."""

    armature: int = 0  # its `session_uid`
    annotations: Annotations = field(default_factory=dict)
    rows: "dict[str, lazy.Description]" = field(default_factory=dict)  # the rig as it would be

    def is_for(self, armature: Any) -> bool:
        return bool(armature) and self.armature == armature.session_uid


proposal = Proposal()


def _key(context: Context) -> str:
    """Never a property: Blender would save it in a .blend, and show it in its log."""
    path = preferences(context).gemini_key_file
    try:
        key = Path(bpy.path.abspath(path)).read_text("utf-8-sig") if path else ""
    except (OSError, ValueError):
        raise SataError(
            "The Gemini Key File in SATA's preferences is no UTF-8 text file."
        ) from None
    key = (key or os.environ.get("GEMINI_API_KEY") or os.environ.get("GOOGLE_API_KEY", "")).strip()
    if not key:
        raise SataError("Set GEMINI_API_KEY, or choose a Gemini Key File in SATA's preferences.")
    if not (key.isascii() and key.isprintable()) or " " in key:
        raise SataError("The Gemini key must be one word, with nothing before or after it.")
    return key


def check_gemini(context: Context) -> None:
    bone_annotations.check_editable(active_armature(context))
    check_online()
    _key(context)


def _yielding_to_user(armature: Any, proposed: Annotations) -> Annotations:
    """The user's own words stay, and so do their marks and limits."""
    notes = bone_annotations.annotations_of(armature)
    return {
        name: replace(own, text=note.text, role=note.role, origin=note.origin)
        for name, note in proposed.items()
        if not ((own := notes.get(name, Annotation())).text and own.origin == "user")
    }


class SATA_OT_gemini_describe(LongOperator):
    bl_idname = "sata.gemini_describe"
    bl_label = "Ask Gemini"
    bl_description = f"Get a proposal for every joint. {WHAT_IS_SENT}"
    bl_options = set()  # noqa: RUF012
    check_context = staticmethod(check_gemini)

    def begin(self, context: Context) -> Task[Annotations]:
        armature, found = analysed(context)
        self._armature, self._sample, own = (
            Handle(armature, "objects"),
            found.sample,
            preferences(context),
        )
        settings = {"model": own.gemini_model, "key": _key(context), "seconds": own.gemini_seconds}
        return staged(
            lazy.ask_gemini(found.sample, backend(context), settings), 0, 1, "Asking Gemini"
        )

    def end(self, _context: Context, result: Annotations) -> None:
        armature, skeleton = self._armature(), self._sample.skeleton
        notes = {**skeleton.annotations, **_yielding_to_user(armature, result)}
        rig = lazy.Rig.of(replace(self._sample, skeleton=replace(skeleton, annotations=notes)))
        proposal.armature, proposal.annotations = armature.session_uid, result
        proposal.rows = {row.bone: row for row in lazy.describe(rig.anatomy)}


class SATA_OT_gemini_confirm(Operator):
    bl_idname = "sata.gemini_confirm"
    bl_label = "Describe with Gemini"
    bl_description = SATA_OT_gemini_describe.bl_description
    bl_options = {"INTERNAL"}  # noqa: RUF012

    @classmethod
    def poll(cls, context: Context) -> bool:
        return can_run(cls, context, check_gemini)

    def invoke(self, context: Context, _event: Event) -> set[Any]:
        return context.window_manager.invoke_props_dialog(self, width=420, confirm_text="Send")

    def draw(self, context: Context) -> None:
        for line in WHAT_IS_SENT.replace(", go", ",\ngo").splitlines():
            self.layout.label(text=line)
        self.layout.label(text=f"Model: {preferences(context).gemini_model}", translate=False)

    def execute(self, _context: Context) -> set[Any]:
        operators: Any = bpy.ops
        operators.sata.gemini_describe("INVOKE_DEFAULT")
        return {"FINISHED"}


def _check_proposal(context: Context) -> None:
    if not proposal.is_for(active_armature(context)):
        raise SataError("Gemini has made no proposal for this armature.")


class SATA_OT_gemini_apply(QuickOperator):
    bl_idname = "sata.gemini_apply"
    bl_label = "Apply"
    bl_description = "Take Gemini's proposal for every bone that you have not described yourself"
    check_context = staticmethod(_check_proposal)

    def run(self, context: Context) -> None:
        armature = active_armature(context)
        bone_annotations.store(armature, _yielding_to_user(armature, proposal.annotations))
        proposal.armature = 0


class SATA_OT_gemini_discard(QuickOperator):
    bl_idname = "sata.gemini_discard"
    bl_label = "Discard"
    bl_description = "Leave the annotations as they are"
    bl_options = set()  # noqa: RUF012
    check_context = staticmethod(_check_proposal)

    def run(self, _context: Context) -> None:
        proposal.armature = 0

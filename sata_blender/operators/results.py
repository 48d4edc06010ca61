"""Going through the list of results."""

# mypy: disable-error-code="valid-type"
from typing import Any

import bpy
from bpy.props import IntProperty, StringProperty
from bpy.types import Context

from ..errors import SataError
from ..scene import compat
from . import lazy
from .base import QuickOperator, status
from .preview_handlers import stop_preview


class SATA_OT_show_result(QuickOperator):
    bl_idname = "sata.show_result"
    bl_label = "Show result"
    bl_description = "Play this result on its armature"
    bl_options = {"UNDO", "INTERNAL"}  # noqa: RUF012

    target: StringProperty(description="The armature's name")
    action: StringProperty(description="The result's name")
    bone: StringProperty(description="The bone to look at, if any", options={"SKIP_SAVE"})
    frame: IntProperty(description="The frame at which to look at it", options={"SKIP_SAVE"})

    @classmethod
    def description(cls, _context: Context, properties: Any) -> str:
        return cls.bl_description + ", and go to this bone and frame" * bool(properties.bone)

    def run(self, context: Context) -> None:
        target, action = bpy.data.objects.get(self.target), bpy.data.actions.get(self.action)
        if not (target and action):
            raise SataError(f"{self.action} or {self.target} has been renamed or removed.")
        lazy.check_writable(target)
        stop_preview()
        lazy.play(target, action)
        if self.bone:
            context.scene.frame_set(self.frame)
            _go_to(context, target, self.bone)


def _go_to(context: Context, armature: Any, name: str) -> None:
    """On a control rig, to the control that moves the bone."""
    objects = context.view_layer.objects
    if not (armature.name in objects and armature.visible_get()):
        return
    links = lazy.analysis_of(context.scene, armature).layout.links  # type: ignore[arg-type]
    names = [control for control, link in links.items() if link.leader == name] or [name]
    if context.mode != "OBJECT" and objects.active != armature:
        bpy.ops.object.mode_set(mode="OBJECT")
    for each in list(objects.selected):
        each.select_set(False)
    armature.select_set(True)
    objects.active = armature
    bpy.ops.object.mode_set(mode="POSE")
    compat.select_bones(armature, names)
    armature.data.bones.active = armature.data.bones.get(names[0])


class SATA_OT_results_page(QuickOperator):
    bl_idname = "sata.results_page"
    bl_label = "Page"
    bl_description = "Show the results before or after these"
    bl_options = {"INTERNAL"}  # noqa: RUF012

    page: IntProperty(description="Counted from 0", min=0)

    def run(self, _context: Context) -> None:
        status.page = self.page

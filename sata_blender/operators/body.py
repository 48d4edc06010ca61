"""Saying what the active armature is as a whole, and in which pose it stands."""

# mypy: disable-error-code="valid-type"
from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy
from bpy.props import EnumProperty, IntProperty, StringProperty
from bpy.types import Context, Event
from bpy_extras.io_utils import ImportHelper
from mathutils import Vector

from ..errors import SataError
from ..motion.core.body_choice import AUTOMATIC, PLANS
from ..scene.stored import body_choice
from ..scene.stored.bone_annotations import check_editable
from ..scene.tasks import finish
from . import lazy
from .base import QuickOperator
from .joints import active_armature, analysed
from .settings import scene_settings

_AXES = {
    f"{sign}{axis}": (place, float(f"{sign}1")) for place, axis in enumerate("XYZ") for sign in "-+"
}


class _SaysOfBody(QuickOperator):
    check_context = staticmethod(lambda context: check_editable(active_armature(context)))

    def say(self, context: Context, **fields: Any) -> None:
        armature = active_armature(context)
        lazy.store_from_world(armature, replace(lazy.choice_in_world(armature), **fields))


class SATA_OT_pick_reading(_SaysOfBody):
    bl_idname = "sata.pick_reading"
    bl_label = "Read it this way"
    bl_description = "Take the body to be this, from now on"

    index: IntProperty(min=0, description="0 is the reading in use, and the others follow it")

    def run(self, context: Context) -> None:
        armature, found = analysed(context)
        if self.index >= len(rigs := [found.rig, *found.alternatives]):
            raise SataError(f"{armature.name} has only {len(rigs)} readings.")
        rig = rigs[self.index]
        picked = found.turned_since(armature, rig.anatomy.reading.choice)
        # A plan would add or drop limbs, so it is named only where nothing else tells them apart.
        is_twin = self.index and rig.anatomy.reading.choice == found.rig.anatomy.reading.choice
        plan = rig.body.plan if is_twin and rig.body.plan in PLANS else picked.plan
        ways = {"front": picked.front, "up": picked.up}
        self.say(context, plan=plan, flesh=picked.flesh, confirmed=True, **ways)


class SATA_OT_set_plan(_SaysOfBody):
    bl_idname = "sata.set_plan"
    bl_label = "This is a"
    bl_description = "Say what kind of body it is, and the limbs are found to suit"

    plan: EnumProperty(
        name="Body",
        description="The kind of body",
        items=[(plan.upper(), plan.capitalize(), f"Read it as a {plan}") for plan in PLANS],
    )

    def run(self, context: Context) -> None:
        self.say(context, plan=self.plan.lower(), confirmed=False)


class SATA_OT_set_front(_SaysOfBody):
    bl_idname = "sata.set_front"
    bl_label = "Front is"
    bl_description = "Say which way the body faces in its rest pose"

    way: EnumProperty(
        name="Front",
        description="A direction in the world",
        items=[
            ("VIEW", "Toward Me", "It looks at you in this viewport"),
            *((name, name, f"It looks along the world's {name}") for name in _AXES),
        ],
    )

    def run(self, context: Context) -> None:
        if self.way == "VIEW":
            if not (view := getattr(context.space_data, "region_3d", None)):
                raise SataError("Toward Me needs a 3D viewport: choose an axis.")
            front = view.view_rotation @ Vector((0, 0, 1))
            place = max(range(3), key=lambda axis: abs(front[axis]))
            front = Vector((0, 0, front.z) if place == 2 else (front.x, front.y, 0)).normalized()
        else:
            front, (place, sign) = Vector((0, 0, 0)), _AXES[self.way]
            front[place] = sign
        self.say(context, front=tuple(front[:]), up=None, confirmed=False)


class SATA_OT_reset_body(_SaysOfBody):
    bl_idname = "sata.reset_body"
    bl_label = "Automatic"
    bl_description = "Forget the chosen reading and the reference pose"

    def run(self, context: Context) -> None:
        body_choice.store(active_armature(context), AUTOMATIC)


class SATA_OT_reference_pose(_SaysOfBody):
    bl_idname = "sata.reference_pose"
    bl_label = "Reference pose"
    bl_description = "Name a pose in which the body stands, for a rig whose rest pose is none"

    source: EnumProperty(
        name="From",
        description="Where the pose is taken from",
        items=[
            ("FRAME", "Frame", "As the viewport shows it at a frame"),
            ("ACTION", "Action", "The first frame of an action, such as a T-pose"),
            ("ARMATURE", "Armature", "The rest pose of another armature with the same bones"),
        ],
    )
    frame: IntProperty(name="Frame", description="A frame in which it stands", default=1)
    action: StringProperty(name="Action", description="The action's name")
    armature: StringProperty(name="Armature", description="The other armature's name")

    def invoke(self, context: Context, _event: Event) -> set[Any]:
        self.frame = context.scene.frame_current
        return context.window_manager.invoke_props_dialog(self)

    def draw(self, context: Context) -> None:
        layout: Any = self.layout
        layout.prop(self, "source", expand=True)
        if self.source == "FRAME":
            layout.prop(self, "frame")
        elif self.source == "ACTION":
            layout.prop_search(self, "action", bpy.data, "actions")
        else:
            layout.prop_search(self, "armature", context.scene, "objects")

    def run(self, context: Context) -> None:
        armature, scene = active_armature(context), scene_settings(context).id_data
        action, other = bpy.data.actions.get(self.action), bpy.data.objects.get(self.armature)
        if self.source == "FRAME":
            choice = finish(lazy.reference.from_frame(armature, None, self.frame, scene))
        elif self.source == "ACTION" and action:
            lazy.check_readable(armature, action, scene)
            choice = finish(
                lazy.reference.from_frame(armature, action, action.frame_range[0], scene)
            )
        elif self.source == "ARMATURE" and other and other.pose:
            choice = lazy.reference.from_armature(armature, other, scene)
        else:
            raise SataError(f"Choose the {self.source.lower()} that has the pose.")
        lazy.store_from_world(armature, choice)


class SATA_OT_reference_file(ImportHelper, _SaysOfBody):  # type: ignore[misc]
    bl_idname = "sata.reference_file"
    bl_label = "Reference pose from file"
    bl_description = "Take the rest pose of the same character in another file"

    filter_glob: StringProperty(
        default="*.fbx;*.glb;*.gltf;*.vrm;*.bvh;*.blend",
        description="Characters",
        options={"HIDDEN"},
    )

    def run(self, context: Context) -> None:
        armature, path = active_armature(context), Path(self.filepath)  # type: ignore[attr-defined]
        scene = scene_settings(context).id_data
        lazy.store_from_world(armature, lazy.reference.from_file(armature, path, scene))

"""Every difference between Blender's versions: actions have had slots and layers since 4.4."""

from typing import Any

import bpy
from bpy.types import Action, FCurve, Object

HAS_SLOTS = bpy.app.version >= (4, 4)


class CurveWriter:
    """Adds curves to a new action."""

    def __init__(self, action: Action, owner: Object) -> None:
        layered: Any = action
        self._holder = layered
        if HAS_SLOTS:
            slot = layered.slots.new("OBJECT", owner.name)
            strip = layered.layers.new("Layer").strips.new(type="KEYFRAME")
            self._holder = strip.channelbag(slot, ensure=True)

    def add(self, data_path: str, index: int, group: str) -> FCurve:
        curve: FCurve = self._holder.fcurves.new(data_path, index=index)
        curve.group = self._holder.groups.get(group) or self._holder.groups.new(group)
        return curve


def assign(owner: Object, action: Action) -> None:
    """Make the action the one that the object plays, through the slot that moves bones."""
    animation: Any = owner.animation_data or owner.animation_data_create()
    animation.action = action
    if HAS_SLOTS and not any(c.data_path.startswith("pose.") for c in playing_curves(owner)):
        for slot in animation.action_suitable_slots:
            if any(curve.data_path.startswith("pose.") for curve in _slot_curves(action, slot)):
                animation.action_slot = slot
                break


def moves_bones_of(action: Any, armature: Object) -> bool:
    if HAS_SLOTS:
        curves = [curve for slot in action.slots for curve in _slot_curves(action, slot)]
    else:
        curves = action.fcurves
    bones = {bone.path_from_id() for bone in armature.pose.bones}
    return any(curve.data_path.rpartition(".")[0] in bones for curve in curves)


def playing_curves(owner: Object) -> list[FCurve]:
    """The curves of the object's own action."""
    animation: Any = owner.animation_data
    if not (animation and animation.action):
        return []
    if HAS_SLOTS:
        return _slot_curves(animation.action, animation.action_slot)
    return list(animation.action.fcurves)


def _slot_curves(action: Any, slot: object) -> list[FCurve]:
    strips = [strip for layer in action.layers for strip in layer.strips] if slot else []
    return [curve for strip in strips if (bag := strip.channelbag(slot)) for curve in bag.fcurves]

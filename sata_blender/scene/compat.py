"""Every difference between Blender's versions. Most are of actions, which got slots in 4.4."""

from collections.abc import Container
from typing import Any

import bpy
from bpy.types import Action, FCurve, Object

HAS_SLOTS = bpy.app.version >= (4, 4)
RELATIVE_PATH: Any = {"PATH_SUPPORTS_BLEND_RELATIVE"} if bpy.app.version >= (4, 5) else set()
GLTF_CLIPS_BY_TRACK = {"export_merge_animation": "NLA_TRACK"} if HAS_SLOTS else {}


class Curves:
    """The curves that an action holds for an object."""

    def __init__(self, action: Action, owner: Object) -> None:
        layered: Any = action
        self._holder = layered
        if HAS_SLOTS:
            playing = getattr(owner.animation_data, "last_slot_identifier", "")
            slots = [slot for slot in layered.slots if slot.target_id_type == "OBJECT"]
            slots.sort(key=lambda slot: slot.identifier != playing)
            slot = slots[0] if slots else layered.slots.new("OBJECT", owner.name)
            layer = layered.layers[0] if layered.layers else layered.layers.new("Layer")
            strip = layer.strips[0] if layer.strips else layer.strips.new(type="KEYFRAME")
            self._holder = strip.channelbag(slot, ensure=True)

    def add(self, data_path: str, index: int, group: str) -> FCurve:
        curve: FCurve = self._holder.fcurves.new(data_path, index=index)
        curve.group = self._holder.groups.get(group) or self._holder.groups.new(group)
        return curve

    def remove(self, data_paths: Container[str]) -> None:
        for curve in list(self._holder.fcurves):
            if curve.data_path in data_paths:
                self._holder.fcurves.remove(curve)


def assign(owner: Object, action: Action) -> None:
    """Make the action the one that the object plays, through the slot that moves bones."""
    animation: Any = owner.animation_data or owner.animation_data_create()
    animation.action = action
    if HAS_SLOTS and not _bones_moved(playing_curves(owner), owner):
        for slot in animation.action_suitable_slots:
            if _bones_moved(_slot_curves(action, slot), owner):
                animation.action_slot = slot
                break


def add_strip(track: Any, name: str, action: Any) -> None:
    strip = track.strips.new(name, int(action.frame_range[0]), action)
    strip.name = name
    if HAS_SLOTS and not strip.action_slot:
        strip.action_slot = strip.action_suitable_slots[0]


def moves_bones_of(action: Any, armature: Object) -> bool:
    return bool(_bones_moved(all_curves(action), armature))


def has_slot_for(action: Any, owner: Object) -> bool:
    return HAS_SLOTS and any(slot.name_display == owner.name for slot in action.slots)


def live_strips(owner: Object) -> list[Any]:
    animation = owner.animation_data
    tracks = list(animation.nla_tracks) if animation and animation.use_nla else []
    tracks = [t for t in tracks if t.is_solo] or [t for t in tracks if not t.mute]
    return [strip for track in tracks for strip in track.strips if not strip.mute]


def bones_in_strip(strip: Any, armature: Object) -> set[str]:
    curves = _slot_curves(strip.action, strip.action_slot) if HAS_SLOTS else strip.action.fcurves
    return _bones_moved(curves, armature)


def all_curves(action: Any) -> list[FCurve]:
    if HAS_SLOTS:
        return [curve for slot in action.slots for curve in _slot_curves(action, slot)]
    return list(action.fcurves)


def curves_for(action: Any, armature: Object) -> list[FCurve]:
    """The curves that the armature would play, if it were given the action."""
    if not HAS_SLOTS:
        return list(action.fcurves)
    animation: Any = armature.animation_data
    last = animation.last_slot_identifier if animation else ""
    slots = sorted(action.slots, key=lambda slot: slot.identifier != last)
    every = (_slot_curves(action, slot) for slot in slots)
    return next((curves for curves in every if _bones_moved(curves, armature)), [])


def playing_curves(owner: Object) -> list[FCurve]:
    """The curves of the object's own action."""
    animation: Any = owner.animation_data
    if not (animation and animation.action):
        return []
    if HAS_SLOTS:
        return _slot_curves(animation.action, animation.action_slot)
    return list(animation.action.fcurves)


def remove_playing_curve(owner: Any, curve: FCurve) -> None:
    holder = (animation := owner.animation_data).action
    if HAS_SLOTS:
        holder = holder.layers[0].strips[0].channelbag(animation.action_slot)
    holder.fcurves.remove(curve)


def selected_bones(armature: Any) -> set[str]:
    """Selection moved from the bone to the pose bone in 5.0."""
    bones = armature.pose.bones if bpy.app.version >= (5, 0) else armature.data.bones
    return {bone.name for bone in bones if bone.select}


def select_bones(armature: Any, names: Container[str]) -> None:
    for bone in armature.pose.bones if bpy.app.version >= (5, 0) else armature.data.bones:
        bone.select = bone.name in names


def _bones_moved(curves: list[FCurve], armature: Object) -> set[str]:
    paths = {curve.data_path.rpartition(".")[0] for curve in curves}
    return {bone.name for bone in armature.pose.bones if bone.path_from_id() in paths}


def _slot_curves(action: Any, slot: object) -> list[FCurve]:
    strips = [strip for layer in action.layers for strip in layer.strips] if slot else []
    return [curve for strip in strips if (bag := strip.channelbag(slot)) for curve in bag.fcurves]

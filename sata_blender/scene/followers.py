"""Armatures and objects that constraints tie to another armature's bones."""

from typing import Any

from bpy.types import Object

_CARRIERS = ("COPY_TRANSFORMS", "COPY_ROTATION", "CHILD_OF", "ARMATURE")
_MOST_BONES = 0.5  # of a follower's deforming bones


def _readers(owner: Any) -> list[Any]:
    carriers = (c for c in owner.constraints if c.type in _CARRIERS and c.enabled and c.influence)
    return [reader for carrier in carriers for reader in getattr(carrier, "targets", [carrier])]


def carrying_bone(owner: Any, armature: Object) -> str:
    """For an object or a pose bone."""
    return next((reader.subtarget for reader in _readers(owner) if reader.target == armature), "")


def leading_bones(follower: Any, armature: Object) -> dict[str, str]:
    """Which of the armature's bones each of the follower's copies; empty unless most of them do."""
    bones = [bone for bone in follower.pose.bones if bone.bone.use_deform]
    found = {bone.name: name for bone in bones if (name := carrying_bone(bone, armature))}
    return found if len(found) > _MOST_BONES * len(bones) else {}


def controlling_armature(follower: Any) -> Any:
    """The control rig that works a deforming armature, or None."""
    read = {reader.target for bone in follower.pose.bones for reader in _readers(bone)}
    others = (each for each in read if each and each.pose and each != follower)
    return next((each for each in others if leading_bones(follower, each)), None)

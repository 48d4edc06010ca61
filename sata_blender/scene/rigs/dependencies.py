"""Which bones' poses depend on which, through parents, constraints and drivers."""

import re
from collections.abc import Iterable
from typing import Any

from bpy.utils import unescape_identifier

from .layout import ik_chain

_BONE_PATH = re.compile(r'pose\.bones\["((?:[^"\\]|\\.)*)"\]')
_TRANSFORMS = ("location", "rotation", "scale", "matrix")


def bone_in(data_path: str) -> str:
    return unescape_identifier(found[1]) if (found := _BONE_PATH.match(data_path)) else ""


def reads(armature: Any) -> dict[str, set[str]]:
    """For each bone with constraints or drivers, the armature's bones that those read."""
    found: dict[str, set[str]] = {}
    for bone in armature.pose.bones:
        for constraint in bone.constraints:
            names = {
                getattr(reader, f"{kind}subtarget")
                for reader in getattr(constraint, "targets", [constraint])
                for kind in ("", "pole_")
                if getattr(reader, f"{kind}target", None) == armature
                if hasattr(reader, f"{kind}subtarget")
            }
            solved = ik_chain(bone, constraint) if constraint.type == "IK" else []
            if constraint.type == "SPLINE_IK":
                solved, names = (
                    bone.parent_recursive[: constraint.chain_count - 1],
                    _hooks(constraint),
                )
            for each in (bone, *solved):
                found.setdefault(each.name, set()).update(names)
    for curve in armature.animation_data.drivers if armature.animation_data else ():
        variables = [target for variable in curve.driver.variables for target in variable.targets]
        names = {
            target.bone_target or bone_in(target.data_path)
            for target in variables
            if target.id == armature
            if target.bone_target or any(word in target.data_path for word in _TRANSFORMS)
        }
        found.setdefault(bone_in(curve.data_path), set()).update(names)
    bones = set(armature.pose.bones.keys())
    return {name: own & bones for name, own in found.items() if name in bones and own & bones}


def _hooks(constraint: Any) -> set[str]:
    modifiers = constraint.target.modifiers if constraint.target else ()
    return {modifier.subtarget for modifier in modifiers if modifier.type == "HOOK"}


def upstream(armature: Any) -> dict[str, set[str]]:
    """For each bone, those that its pose depends on directly."""
    read = reads(armature)
    return {
        bone.name: read.get(bone.name, set()) | ({bone.parent.name} if bone.parent else set())
        for bone in armature.pose.bones
    }


def reversed_edges(edges: dict[str, set[str]]) -> dict[str, set[str]]:
    back: dict[str, set[str]] = {name: set() for name in edges}
    for name, others in edges.items():
        for other in others:
            back[other].add(name)
    return back


def reached(edges: dict[str, set[str]], names: Iterable[str]) -> set[str]:
    """These bones, and all that the edges lead to from them. Loops do no harm."""
    found = set(todo := list(names))
    for name in todo:
        todo += (new := edges[name] - found)
        found |= new
    return found

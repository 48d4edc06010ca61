"""Which of a file's actions are an armature's own. Blender does not say."""

import re
from typing import Any

import bpy
from bpy.types import Action, Object

from . import compat

_ENOUGH = 0.5  # of an action's bones or of the rig's, for the one to suit the other


def actions_for(armature: Object) -> dict[Action, str]:
    """Each action that may move the armature, with any reason to think that it is not its own."""
    rigs = [each for each in bpy.data.objects if each.pose]
    bones = {rig: {bone.path_from_id() for bone in rig.pose.bones} for rig in rigs}
    used = {rig: _used_by(rig) for rig in rigs}
    found = {}
    for action in bpy.data.actions:
        named = _bone_paths(compat.curves_for(action, armature))
        if not (shared := len(named & bones[armature])):
            continue
        claims = {
            rig: (action in used[rig], _is_named_for(action, rig), len(named & bones[rig]))
            for rig in rigs
            if named & bones[rig]
        }
        owner = max(claims, key=claims.__getitem__)
        suits = shared >= _ENOUGH * min(len(named), len(bones[armature]))
        if action in used[armature] or (claims[owner] == claims[armature] and suits):
            found[action] = ""
        elif claims[owner] == claims[armature]:
            found[action] = f"only {shared} of its {len(named)} bones are in {armature.name}"
        elif suits:
            found[action] = f"it belongs to {owner.name}"
    return found


def own_actions(armature: Object) -> list[Action]:
    return [action for action, doubt in actions_for(armature).items() if not doubt]


def missing_bones(action: Action, armature: Object) -> list[str]:
    """The bones that the action animates and the armature lacks."""
    own = {bone.path_from_id() for bone in armature.pose.bones}
    paths = _bone_paths(compat.curves_for(action, armature)) - own
    return sorted(bpy.utils.unescape_identifier(path[len('pose.bones["') : -2]) for path in paths)


def _bone_paths(curves: list[Any]) -> set[str]:
    paths = {curve.data_path for curve in curves}
    return {path.partition('"]')[0] + '"]' for path in paths if path.startswith("pose.bones")}


def _used_by(rig: Any) -> set[Action]:
    animation = rig.animation_data
    strips = (
        [strip for track in animation.nla_tracks for strip in track.strips] if animation else []
    )
    return {holder.action for holder in (animation, *strips) if holder}


def _is_named_for(action: Action, rig: Object) -> bool:
    """As the FBX and glTF importers, Blender's first key and SATA name them."""
    ending = re.search(rf"(_| on ){re.escape(rig.name)}(\.\d{{3}})?$", action.name)
    is_named = action.name.startswith((f"{rig.name}|", f"{rig.name}Action"))
    return is_named or bool(ending) or compat.has_slot_for(action, rig)

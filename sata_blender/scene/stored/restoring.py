"""Gives a rig its own settings back when it stops playing a result.

Blender leaves a property at the last value that was keyed. For a pose that is expected. But a
result also keys constraints off, scales controls and moves the object, and no other action
undoes that.
"""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import bpy
from bpy.types import Action, Object

from .. import compat
from ..posing import values_of
from .record import record_of

TEMPORARY = "sata_temporary"  # marks a scene whose objects are not the user's
Values = dict[str, list[float]]  # by data path
_USUAL = {"influence": [1.0], "scale": [1.0, 1.0, 1.0]}


@dataclass(frozen=True)
class _State:
    actions: tuple[int, ...]  # the `session_uid` of each that it plays
    own: Values  # what the results among them have displaced


_states: dict[int, _State] = {}  # by the armature's `session_uid`


def follow(armature: Any, *, force: bool = False) -> None:
    """Call it before Blender evaluates the armature, so that its own values can still be read."""
    animation, state = armature.animation_data, _states.get(armature.session_uid)
    holders = [animation, *compat.live_strips(armature)] if animation else []
    actions = [holder.action for holder in holders if holder.action]
    uids = tuple(action.session_uid for action in actions)
    if state and state.actions == uids and not force:
        return
    own: Values = {}
    for action in actions:
        own |= _displaced_by(action, armature)
    if state:
        own |= values_of(armature, own.keys() - state.own.keys())
        own |= {path: state.own[path] for path in own.keys() & state.own.keys()}
        for left in (a for a in bpy.data.actions if a.session_uid in state.actions):
            _put(armature, _displaced_by(left, armature), but={*own, *state.own})  # renamed since
        _put(armature, state.own, but=own)
    _states[armature.session_uid] = _State(uids, own)


def follow_scene(scene: Any) -> None:
    if TEMPORARY not in scene:
        for each in scene.objects:
            if each.type == "ARMATURE":
                follow(each)


def forget() -> None:
    """After an undo, or in another file."""
    _states.clear()


def own_values(armature: Object, paths: Iterable[str]) -> Values:
    """For a record: those of the paths that will have to be restored, unless they are as usual."""
    follow(armature)
    paths = list(filter(_is_setting, paths))
    values = values_of(armature, paths) | _states[armature.session_uid].own
    return {p: values[p] for p in paths if values[p] != _USUAL.get(p.rpartition(".")[2])}


def restore_on(copy: Object, armature: Object) -> None:
    """For a copy of the armature that is to play something else."""
    follow(armature)
    _put(copy, _states[armature.session_uid].own)


def _is_setting(path: str) -> bool:
    return path == "location" or (path.startswith("pose.") and path.rpartition(".")[2] in _USUAL)


def _displaced_by(action: Action, armature: Object) -> Values:
    """The values from before the click. Curves follow a renaming, which a record does not."""
    if not (record := record_of(action)):
        return {}
    found = {"location": record.origin} if record.origin else {}
    for path in {curve.data_path for curve in compat.curves_for(action, armature)} - {"location"}:
        with suppress(ValueError):  # its bone or its constraint has been removed
            if _is_setting(path) and values_of(armature, [path]):
                found[path] = record.before.get(path, _USUAL[path.rpartition(".")[2]])
    return found


def _put(armature: Any, values: Values, but: Iterable[str] = ()) -> None:
    for path in values.keys() - but:
        owner, _, name = path.rpartition(".")
        with suppress(ValueError):
            if values_of(armature, [path])[path] != values[path]:
                value = values[path] if len(values[path]) > 1 else values[path][0]
                setattr(armature.path_resolve(owner) if owner else armature, name, value)

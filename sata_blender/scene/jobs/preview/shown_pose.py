"""Puts a pose on an armature's own bones, with no keys, and takes it off again without a trace."""

import json
from typing import Any

import bpy

from ... import compat
from ...posing import AT_REST, values_of
from ...tasks import Handle
from ...write.live_pose import set_values
from ...write.target import Target


class ShownPose:
    def __init__(self, scene: Handle, armature: Handle) -> None:
        self._scene, self._armature, self._frame = scene, armature, 0
        self._before: dict[str, Any] = {}
        self._shown: dict[str, Any] = {}

    def put(self, values: dict[str, Any], target: Target) -> None:
        """What the armature's action moves, and `values` do not, holds still as it would under a
        new action.
        """
        scene, armature = self._scene(), target.check()
        keyed = {curve.data_path for curve in compat.playing_curves(armature)} - values.keys()
        held = {path: name for path in keyed if (name := path.rpartition('"].')[2]) in AT_REST}
        held = (
            {}
            if target.options.bones
            else {p: n for p, n in held.items() if p != n and _exists(armature, p)}
        )
        self._frame = self._frame if self._before else scene.frame_current
        if (new := {*values, *held} - self._before.keys()) or not scene.sata.blend.pose_before:
            self._before |= values_of(armature, new)
            scene.sata.blend.pose_before = json.dumps([armature.name, self._before])
        resting = {path: AT_REST[name] for path, name in held.items() if path in target.old_paths}
        gone = {p: self._before[p] for p in {*self._shown, *held} - values.keys()}
        set_values(armature, gone | resting | values)
        self._shown = values_of(armature, [*values, *held])

    def is_displaced(self) -> bool:
        """Whether the armature's own action has been played over it, as after an undo."""
        return values_of(self._armature(), self._shown) != self._shown

    def hide(self) -> None:
        """Put back the pose that the armature had."""
        scene, before, self._before, self._shown = self._scene(), self._before, {}, {}
        scene.sata.blend.property_unset("pose_before")
        set_values(self._armature(), before)
        if before and scene.frame_current != self._frame:
            scene.frame_set(scene.frame_current)  # what is animated takes this frame's pose


def _exists(armature: Any, path: str) -> bool:
    return (
        bpy.utils.unescape_identifier(path[len('pose.bones["') :].rpartition('"].')[0])
        in armature.pose.bones
    )


def recover(scene: Any) -> None:
    """An autosave or an undo step may hold a preview's pose. It then holds the one before, too."""
    if note := scene.sata.blend.pose_before:
        name, before = json.loads(note)
        scene.sata.blend.property_unset("pose_before")
        if armature := bpy.data.objects.get(name):
            set_values(armature, before)
            if armature.animation_data and armature.animation_data.action:
                armature.update_tag(refresh={"TIME"})

"""Evaluates an armature apart from the user's scene."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy
from bpy.types import Action, Object, Scene

from . import compat
from .posing import clear_pose, put_at_rest
from .stored import restoring
from .stored.record import playing_record


@contextmanager
def scene_with(owner: Object, like: Scene) -> Iterator[Any]:
    """A scene of its own, where nothing is evaluated but it and what it depends on."""
    scene: Any = bpy.data.scenes.new("SATA")
    try:
        scene[restoring.TEMPORARY] = True
        scene.render.fps, scene.render.fps_base = like.render.fps, like.render.fps_base
        scene.collection.objects.link(owner)
        yield scene
    finally:
        bpy.data.batch_remove([scene])


@contextmanager
def evaluation_copy(
    armature: Object, action: Action | None, like: Scene, *, as_assigned: bool = False
) -> Iterator[tuple[Any, Any]]:
    """A copy of the armature, which no mesh or other rig follows."""
    copy: Any = armature.copy()
    made = [copy]
    try:
        copy.hide_viewport = False
        if copy.data.pose_position == "REST":
            made.append(data := copy.data.copy())
            copy.data, data.pose_position = data, "POSE"
        if action:
            restoring.restore_on(copy, armature)
            (_assign if as_assigned else _play_alone)(copy, action)
        with scene_with(copy, like) as scene:
            yield scene, copy
    finally:
        bpy.data.batch_remove(made)


def _assign(copy: Object, action: Action) -> None:
    record = playing_record(copy)
    compat.assign(copy, action)
    put_at_rest(
        copy,
        set(record.paths if record else []) - {c.data_path for c in compat.playing_curves(copy)},
    )


def _play_alone(copy: Object, action: Action) -> None:
    animation = copy.animation_data or copy.animation_data_create()
    clear_pose(copy)  # what another action left behind is no part of this one
    animation.use_tweak_mode = animation.use_nla = False
    animation.action_blend_type, animation.action_influence = "REPLACE", 1.0
    compat.assign(copy, action)

"""Samples an armature's motion as the viewport would show it, without touching the scene."""

import math
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from typing import Any, cast

import bpy
import numpy as np
from bpy.types import Action, Depsgraph, Object, Scene

from ..motion.arrays import Floats
from . import compat

_SLICE_SECONDS = 0.06
_OVERSAMPLED_FRAMES = 600


def frame_range(
    armature: Object, action: Action | None, scene: Scene
) -> tuple[float, float] | None:
    """The frames over which the armature moves; None if nothing animates it."""
    if action:
        return action.frame_range[0], action.frame_range[1]
    spans, parent = _keyed_spans(armature), armature.parent
    while parent and not spans:
        spans, parent = _keyed_spans(parent), parent.parent
    if spans:
        return min(start for start, _ in spans), max(end for _, end in spans)
    constraints = [c for owner in (armature, *armature.pose.bones) for c in owner.constraints]
    leaders = {getattr(constraint, "target", None) for constraint in constraints} - {None, armature}
    return (scene.frame_start, scene.frame_end) if leaders else None


def _keyed_spans(owner: Object) -> list[tuple[float, float]]:
    animation, spans = owner.animation_data, []
    if curves := [curve for curve in compat.playing_curves(owner) if not curve.is_empty]:
        if animation.action.use_frame_range:
            spans.append((animation.action.frame_start, animation.action.frame_end))
        else:
            spans += [(curve.range()[0], curve.range()[1]) for curve in curves]
    if animation and animation.use_nla:
        tracks = [t for t in animation.nla_tracks if t.is_solo] or [
            t for t in animation.nla_tracks if not t.mute
        ]
        spans += [(s.frame_start, s.frame_end) for t in tracks for s in t.strips if not s.mute]
    return spans


def sample_frames(start: float, end: float) -> Floats:
    """Evenly spaced, with both ends: a loop that ends between two frames must still close."""
    is_whole = max(abs(start - round(start)), abs(end - round(end))) < 1e-3
    density = 1 if is_whole or end - start > _OVERSAMPLED_FRAMES else 2
    return np.linspace(start, end, math.ceil((end - start - 1e-3) * density) + 1)


def key_frames(start: float, end: float) -> Floats:
    """Every whole frame, and both ends."""
    inner = np.arange(math.ceil(start + 0.02), math.floor(end - 0.02) + 1)
    return np.unique(np.round([start, *inner, end], 4))


def read_poses(
    find: Callable[[], tuple[Object, Action | None, Scene]], frames: Floats
) -> Generator[float, None, tuple[Floats, Floats]]:
    """Yields the share done. Returns the object's first matrix, and the bones' [F, B, 4, 4].

    Between yields the file is as the user left it, and may change, so `find` is asked anew.
    """
    objects: list[Floats] = []
    poses: list[Floats] = []
    while len(poses) < len(frames):
        with _stand_in(*find()) as (scene, copy):
            deadline = math.inf
            while len(poses) < len(frames) and time.perf_counter() < deadline:
                whole, part = divmod(float(frames[len(poses)]), 1)
                scene.frame_set(int(whole), subframe=part)
                posed = copy.evaluated_get(cast("Depsgraph", scene.view_layers[0].depsgraph))
                flat: Any = np.empty(16 * len(posed.pose.bones), dtype=np.float32)
                posed.pose.bones.foreach_get("matrix", flat)
                objects.append(np.array(posed.matrix_world))
                poses.append(objects[-1] @ flat.reshape(-1, 4, 4).transpose(0, 2, 1))
                deadline = min(deadline, time.perf_counter() + _SLICE_SECONDS)
        yield len(poses) / len(frames)
    return objects[0], np.array(poses)


@contextmanager
def _stand_in(
    armature: Object, action: Action | None, like: Scene
) -> Iterator[tuple[Scene, Object]]:
    """A copy of the armature in a scene of its own, where no mesh or other rig is evaluated."""
    scene, copy = bpy.data.scenes.new("SATA"), armature.copy()
    try:
        scene.render.fps, scene.render.fps_base = like.render.fps, like.render.fps_base
        scene.collection.objects.link(copy)
        copy.hide_viewport = False
        if action:
            _play_alone(copy, action)
        yield scene, copy
    finally:
        bpy.data.batch_remove([copy, scene])


def _play_alone(copy: Object, action: Action) -> None:
    animation = copy.animation_data or copy.animation_data_create()
    if animation.action != action:  # what another action left behind is no part of this one
        for bone in copy.pose.bones:
            bone.matrix_basis.identity()
    animation.use_tweak_mode = animation.use_nla = False
    animation.action_blend_type, animation.action_influence = "REPLACE", 1.0
    compat.assign(copy, action)

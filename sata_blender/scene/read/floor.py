"""A rig's floor is where its rest pose stands, unless its own clips plainly stand elsewhere."""

from collections.abc import Callable, Generator
from dataclasses import replace
from typing import Any

import numpy as np
from bpy.types import Action, Object, Scene

from ...motion.core.arrays import Floats
from ...motion.core.clip import Clip
from ..actions import own_actions
from ..stored.record import record_of
from ..tasks import Handle
from . import sampling
from .armature import Bones

_NEAR, _STEADY = 0.06, 0.03  # in body sizes
_STANDING_SHARE = 0.6  # of a clip's frames, and of the clips that stand
_ENOUGH_CLIPS = 3  # fewer may well be on a platform
_MOST_CLIPS, _FRAMES = 8, 10


def with_own_floor(
    bones: Bones, clip: Clip | None, find: Callable[[], tuple[Object, Scene]]
) -> Generator[float, None, Bones]:
    """`clip` is one of its own that has been read. Others are read only where that one, or else
    the rest pose, leaves a doubt.
    """
    skeleton = bones.skeleton
    if skeleton.skinned is None or skeleton.floor is not None:
        return bones
    size, planes = np.ptp(skeleton.rest, axis=0).max(), np.array([bones.to_world[2, 3], 0.0])
    at_rest = bones.lowest(skeleton.rest)
    if np.abs((bones.lowest(clip.positions) if clip else planes) - at_rest).min() < _NEAR * size:
        return bones
    heights = yield from _heights_of_actions(bones, find)
    levels = [
        _standing_level(each, size)
        for each in heights or ([bones.lowest(clip.positions)] if clip else [])
    ]
    standing = np.array([level for level in levels if level is not None])
    if not len(standing) or np.abs(standing - at_rest).min() < _NEAR * size:
        return bones
    level = float(np.median(standing))
    agree = np.abs(standing - level) < _NEAR * size
    is_plain = agree.sum() >= _ENOUGH_CLIPS or np.abs(planes - level).min() < _NEAR * size
    if not (is_plain and agree.mean() > _STANDING_SHARE):
        return bones
    return replace(bones, skeleton=replace(skeleton, floor=level))


def _heights_of_actions(
    bones: Bones, find: Callable[[], tuple[Object, Scene]]
) -> Generator[float, None, list[Floats]]:
    actions: list[Any] = [action for action in own_actions(find()[0]) if not record_of(action)]
    heights = []
    for action in [Handle(a, "actions") for a in actions[:: len(actions) // _MOST_CLIPS + 1]]:

        def playing(action: Handle = action) -> tuple[Object, Action, Scene]:
            return find()[0], action(), find()[1]

        frames = np.linspace(action().frame_range[0], action().frame_range[1], _FRAMES)
        places, poses = yield from sampling.read_poses(playing, frames, bones.names)
        heights.append(bones.lowest(bones.clip(np.matmul(places[:, None], poses), 1).positions))
    return heights


def _standing_level(heights: Floats, size: float) -> float | None:
    level = float(np.median(heights))
    return level if np.mean(np.abs(heights - level) < _STEADY * size) > _STANDING_SHARE else None

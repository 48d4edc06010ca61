"""Puts keys into actions, in bulk, and actions onto armatures."""

from collections.abc import Callable, Generator, Iterable
from typing import Any

import bpy
import numpy as np
from bpy.types import Action, Object

from ...errors import SataError
from ...motion.core.arrays import Floats
from ...motion.core.key_reduction import keys_needed
from .. import compat
from ..stored import restoring
from ..tasks import in_time_slices
from .channels import Channel
from .fixes import Made

_LINEAR = 1


def check_writable(target: Object) -> None:
    if target.library:
        raise SataError(f"{target.name} is linked: use Object > Library Override > Make first.")
    if target.override_library and target.override_library.is_system_override:
        raise SataError(f"{target.name} is locked: use Object > Library Override > Make first.")
    if target.mode == "EDIT":
        raise SataError(f"{target.name} is in Edit Mode: leave that first.")
    if target.animation_data and target.animation_data.use_tweak_mode:
        raise SataError(f"{target.name} has an NLA strip in tweak mode: leave that first.")


def write_curves(
    find: Callable[[], tuple[Action, Object]],
    keys: list[Channel],
    frames: Floats,
    tolerance: float = 0.0,
) -> Generator[float, None, Made]:
    """They replace any curves on the same paths. `tolerance` is in radians; 0 keeps every key."""
    made: Made = {}
    compat.Curves(*find()).remove({channel.data_path for channel in keys})
    for time_slice in in_time_slices(keys):
        curves = compat.Curves(*find())
        for channel in time_slice:
            # What never changes gets one key, but the action must still span its frames.
            ends = np.unique(frames[[0, -1]]) if channel is keys[0] else frames[:1]
            times = frames if len(channel.values) > 1 else ends
            made[channel.data_path] = _write_channel(curves, channel, times, tolerance)
        yield 0.0
    return made


def _write_channel(
    curves: compat.Curves, channel: Channel, times: Floats, tolerance: float
) -> Floats:
    values = np.broadcast_to(channel.values, (len(times), channel.values.shape[1]))
    if tolerance:
        kept = keys_needed(times, values, tolerance * channel.lever)
        times, values = times[kept], values[kept]
    points: Any = np.empty((len(times), 2), dtype=np.float32)
    linear: Any = np.full(len(times), _LINEAR, dtype=np.int32)
    for index, column in enumerate(values.T):
        curve = curves.add(channel.data_path, index, channel.group)
        points[:, 0], points[:, 1] = times, column
        curve.keyframe_points.add(len(times))
        curve.keyframe_points.foreach_set("co", points.ravel())
        curve.keyframe_points.foreach_set("interpolation", linear)
        curve.update()
    return np.column_stack([times, values]).astype("f4")


def write_markers(action: Action, markers: Iterable[tuple[str, int]]) -> None:
    present = {(marker.name, marker.frame) for marker in action.pose_markers}
    for name, frame in markers:
        if (name, frame) not in present:
            action.pose_markers.new(name).frame = frame


def remove_markers(action: Action, markers: Iterable[tuple[str, int]]) -> None:
    unwanted = {(name, frame) for name, frame in markers}
    for marker in [m for m in action.pose_markers if (m.name, m.frame) in unwanted]:
        action.pose_markers.remove(marker)


def play(target: Object, action: Action) -> None:
    """Assign the action. Blender would drop an earlier one with no other user on saving."""
    earlier = target.animation_data.action if target.animation_data else None
    restoring.follow(target)
    compat.assign(target, action)
    restoring.follow(target, force=True)
    if earlier and not earlier.library and earlier.users <= _times_in_the_panel(earlier):
        earlier.use_fake_user = True


def _times_in_the_panel(action: Action) -> int:
    """These count as users, and will not last."""
    chosen = []
    for settings in filter(None, (getattr(scene, "sata", None) for scene in bpy.data.scenes)):
        chosen += [settings.action, settings.blend.action_a, settings.blend.action_b]
        chosen += [item.action for item in (*settings.batch, *settings.learn.clips)]
    return chosen.count(action)


def stack(target: Object, action: Action, name: str) -> None:
    """On a muted track of its own, as Blender stashes actions, so that other tracks still play."""
    animation: Any = target.animation_data or target.animation_data_create()
    track = animation.nla_tracks.new()
    track.name, track.mute = name, True
    compat.add_strip(track, name, action)

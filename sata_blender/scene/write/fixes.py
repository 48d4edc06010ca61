"""An animator's own edits to a result's curves, as a layer above whatever result comes next.

The action keeps a copy of the keys as they were made. A fix is how its curves differ from that.
"""

import json
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from bpy.types import Action, Object

from ...motion.core import quat
from ...motion.core.arrays import Floats, unit
from .. import compat
from .channels import Channel

_PATHS, _KEYS = "sata_made_paths", "sata_made_keys"
Made = dict[str, Floats]  # by data path: [K, 1 + n] each key's frame and values


def store_made(action: Any, made: Made) -> None:
    action[_PATHS] = json.dumps({path: keys.shape for path, keys in made.items()})
    action.pop(_KEYS, None)  # Blender copies a buffer into the old array, whatever its length
    action[_KEYS] = np.concatenate([keys.ravel() for keys in made.values()], dtype="f4")


def made_keys(action: Any) -> Made:
    shapes, flat = json.loads(action.get(_PATHS, "{}")), np.array(action.get(_KEYS, ()), "f4")
    parts = np.split(flat, np.cumsum([rows * columns for rows, columns in shapes.values()]))
    return {
        path: part.reshape(shape)
        for (path, shape), part in zip(shapes.items(), parts, strict=False)
    }


def with_fixes(
    action: Action, armature: Object, channels: list[Channel], frames: Floats
) -> list[Channel]:
    """Those of the new channels that the animator has edited in the action, with those edits."""
    found = []
    for channel, keys, edited in edits(action, armature, channels):
        before = np.stack([np.interp(frames, keys[:, 0], c) for c in keys.T[1:]], axis=1)
        after = before.copy()
        after[:, list(edited)] = [[c.evaluate(frame) for c in edited.values()] for frame in frames]
        found.append(replace(channel, values=_layered(channel, before, after)))
    return found


def edits(
    action: Action, armature: Object, channels: list[Channel]
) -> Iterator[tuple[Channel, Floats, dict[int, Any]]]:
    """Each edited channel, its keys as they were made, and its edited curves by their index."""
    made = made_keys(action)
    curves = {(c.data_path, c.array_index): c for c in compat.curves_for(action, armature)}
    for channel in (each for each in channels if each.data_path in made):
        keys = made[channel.data_path]
        own = {index: curves.get((channel.data_path, index)) for index in range(keys.shape[1] - 1)}
        if edited := {i: c for i, c in own.items() if c and _is_edited(c, keys[:, [0, i + 1]])}:
            yield channel, keys, edited


def _is_edited(curve: Any, keys: Floats) -> bool:
    points = np.empty((len(curve.keyframe_points), 2), "f4")
    curve.keyframe_points.foreach_get("co", points.ravel())
    return bool(len(points)) and not np.array_equal(points, keys)


def _layered(channel: Channel, before: Floats, after: Floats) -> Floats:
    if channel.data_path.endswith("rotation_quaternion"):
        return quat.unroll(quat.mul(channel.values, quat.relative(unit(before), unit(after))))
    return channel.values + after - before

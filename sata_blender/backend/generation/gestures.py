"""The second action of "walk while waving" is laid over the first, as a blend by parts."""

import numpy as np

from ...motion.body.body import Body, Motion
from ...motion.core import quat
from ...motion.core.arrays import Floats, length, ramp, runs

# These give way to any other action, which then has the legs.
GESTURES = (
    *("wave", "bow", "nod", "refuse", "cheer", "laugh", "talk", "look", "stretch", "eat", "drink"),
    *("attack", "punch", "bite", "slash", "shoot", "throw", "push", "clean", "dribble", "dance"),
)
_FADE_SECONDS = 0.3
_TAKES_PART = 0.45  # of the liveliest chain's movement
_HEAD = ("neck", "head", "jaw")


def gesture_mix(ends: Floats, is_doubled: list[bool], times: Floats) -> Floats:
    """[F] 1 in the steps that have a second action. `ends` are all steps' last seconds."""
    bounds, mix = np.r_[-np.inf, ends[:-1], np.inf].clip(-1e3, 1e3), 0 * times
    for first, stop in runs(np.array(is_doubled)):
        start, end = bounds[first], bounds[stop]
        mix += ramp(times, start, start + _FADE_SECONDS) * ramp(times, end, end - _FADE_SECONDS)
    return mix


def gesture_parts(gesture: Motion, mix: Floats, target: Body) -> dict[str, float]:
    """The target's chains for those that the human's gesture moves. What stands on its arms
    gestures with its head.
    """
    body, shown, moves = gesture.body, gesture.frames(np.flatnonzero(mix > 0.5)), {}
    for chain in (each for each in body.chains if not (each.limb and each.limb.bears_weight)):
        way = shown.ends[:, chain.main[-1]] - shown.starts[:, chain.main[0]]
        seen = quat.rotate(quat.inverse(shown.rotations[:, chain.carrier]), way)
        moves[chain.label] = float(length(seen.std(axis=0)) / body.lengths[chain.main].sum())
    lively = {label for label, move in moves.items() if move >= _TAKES_PART * max(moves.values())}
    free = [c.label for c in target.chains if not (c.limb and c.limb.bears_weight)]
    wanted = lively | {*_HEAD} if lively & {*_HEAD} else lively
    parts = [
        label for label in free if label.replace("wing", "arm").rstrip(" 0123456789") in wanted
    ]
    return dict.fromkeys(parts or [label for label in free if label in _HEAD] or free, 1.0)

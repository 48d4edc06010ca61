"""Nothing goes through the floor. `riders` are the points that each bone carries."""

from dataclasses import replace

import numpy as np

from ...body import ik
from ...body.body import Motion
from ...core import quat
from ...core.arrays import LEVEL, UP, Floats, envelope, length, ramp, unit

_SECONDS = 0.05
_FLIP = np.radians(600)  # in a second
_TRUNK_RADIUS = 0.035


def _depth(motion: Motion, riders: list[Floats], bone: int, start: Floats, turn: Floats) -> Floats:
    """[F] how far the bone is under the floor, or under where it stands if that is lower."""
    allowed = min(0.0, float(motion.body.starts[bone, 2] + riders[bone][:, 2].min()))
    up = quat.rotate(quat.inverse(turn), UP)
    return np.maximum(allowed - start[:, 2] - (up @ riders[bone].T).min(axis=1), 0)


def _deepest(motion: Motion, riders: list[Floats], bones: list[int]) -> Floats:
    depths = [_depth(motion, riders, b, motion.starts[:, b], motion.turns[:, b]) for b in bones]
    return np.max(depths, axis=0)


def lift_clear(motion: Motion, riders: list[Floats], *, bends_legs: bool) -> Motion:
    """What swims or flies is raised as a whole, so that it does not bump along the floor.

    With `bends_legs`, feet that dig in are left for planting to lift.
    """
    bones = np.flatnonzero(~(motion.body.bears & bends_legs)).tolist()
    return motion.shifted(UP * _deepest(motion, riders, bones).max())


def lift_trunk(motion: Motion, riders: list[Floats]) -> Motion:
    body = motion.body
    bones = [0, *body.chain("spine"), *(bone for limb in body.limbs for bone in limb.girdle)]
    if body.upright:
        bones += body.chain("neck") + body.chain("head")
    tops = body.chain("spine") + [limb.segments[0] for limb in body.limbs] + body.chain("tail")[:1]
    flesh = np.minimum(0.7 * body.starts[tops, 2], _TRUNK_RADIUS)
    depth = np.max(
        [_deepest(motion, riders, bones), *(flesh - motion.starts[:, tops, 2]).T], axis=0
    )
    return motion.shifted(np.outer(envelope(depth, _SECONDS * motion.fps), UP))


def keep_limbs_above_floor(motion: Motion, riders: list[Floats], yaw: Floats) -> Motion:
    """Arms fold, and all else that hangs bends up along the floor, bone by bone."""
    body, turns = motion.body, motion.turns.copy()
    for limb in body.limbs:
        if limb.role.chain == "arm" and not limb.bears and limb.foot and len(limb.segments) > 1:
            depth = _deepest(motion, riders, limb.sole)
            if depth.any():
                wanted = motion.ends[:, limb.segments[-1]] - motion.starts[:, limb.segments[0]]
                wanted[:, 2] += envelope(depth, 0.02 * motion.fps)
                turns[:, limb.segments] = ik.reach(body, limb, turns, wanted)
    starts, _ = body.place(turns, motion.hub)
    for bone, role in enumerate(body.roles):
        if bone:
            parent = body.parents[bone]
            starts[:, bone] = starts[:, parent] + quat.rotate(turns[:, parent], body.offsets[bone])
        if bone and role.chain != "spine" and not body.bears[bone] and body.lengths[bone] > 1e-4:
            for _ in range(2):  # what rides on the bone does not rise exactly as its end does
                depth = _depth(motion, riders, bone, starts[:, bone], turns[:, bone])
                if depth.any():
                    turns[:, bone] = _raised(motion, bone, turns[:, bone], depth, yaw, riders[bone])
            if role.chain == "tail":
                turns[:, bone] = _without_flips(turns[:, bone], motion.turns[:, bone], motion.fps)
    return replace(motion, turns=turns, hub=body.hub_weights @ starts)


def lift_whole(motion: Motion, riders: list[Floats]) -> Motion:
    """Whatever is still under, such as a leg in one piece, lifts the whole body."""
    body = motion.body
    # A tail's tip does not, for the few frames of a flip, since that would take the feet along.
    bones = [b for b, role in enumerate(body.roles) if role.chain != "tail" or not body.legs]
    depth = np.maximum(_deepest(motion, riders, bones) - 0.005 * body.stride, 0)
    return motion.shifted(np.outer(envelope(depth, _SECONDS * motion.fps), UP))


def _without_flips(raised: Floats, before: Floats, fps: float) -> Floats:
    """A bone that swings through straight down gives way to one side, and at once to the other."""
    added = (quat.speed(raised) - quat.speed(before)) * fps
    return quat.smooth_where(raised, ramp(added, _FLIP, 1.5 * _FLIP), 0.125 * fps)


def _raised(
    motion: Motion, bone: int, turn: Floats, depth: Floats, yaw: Floats, riders: Floats
) -> Floats:
    body = motion.body
    reach = length(riders).max()
    vector = quat.rotate(turn, unit(body.vectors[bone]) * reach)
    # A bone that points straight down gives way in the direction in which it leaves the body.
    outward = quat.rotate(quat.yaw(yaw), unit((body.ends[bone] - body.hub) * LEVEL))
    is_steep = np.maximum(0.5 * reach - length(vector * LEVEL), 0)
    along = unit(
        vector * LEVEL + outward * (2 * is_steep * np.minimum(depth / (0.1 * reach), 1))[:, None]
    )
    height = np.minimum(vector[:, 2] + depth, np.maximum(vector[:, 2], 0.7 * reach))
    wanted = along * np.sqrt(np.maximum(reach**2 - height**2, 0))[:, None] + np.outer(height, UP)
    return quat.mul(quat.between(vector, wanted), turn)

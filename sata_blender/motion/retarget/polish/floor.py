"""Nothing goes through the floor. `attached_points` are the points that each bone carries."""

from dataclasses import replace

import numpy as np

from ...body import ik
from ...body.body import Motion
from ...core import quat
from ...core.arrays import LEVEL, UP, Floats, envelope, length, ramp, unit

_SECONDS = 0.05
_FLIP = np.radians(600)  # in a second
_TRUNK_RADIUS = 0.035


def _depth(
    motion: Motion, attached_points: list[Floats], bone: int, start: Floats, rotation: Floats
) -> Floats:
    """[F] how far the bone is under the floor, or under where it stands if that is lower."""
    allowed = min(0.0, float(motion.body.starts[bone, 2] + attached_points[bone][:, 2].min()))
    up = quat.rotate(quat.inverse(rotation), UP)
    return np.maximum(allowed - start[:, 2] - (up @ attached_points[bone].T).min(axis=1), 0)


def _deepest(motion: Motion, attached_points: list[Floats], bones: list[int]) -> Floats:
    depths = [
        _depth(motion, attached_points, b, motion.starts[:, b], motion.rotations[:, b])
        for b in bones
    ]
    return np.max(depths, axis=0)


def lift_clear(motion: Motion, attached_points: list[Floats], *, bends_legs: bool) -> Motion:
    """What swims or flies is raised as a whole, so that it does not bump along the floor.

    With `bends_legs`, feet that dig in are left for planting to lift.
    """
    bones = np.flatnonzero(~(motion.body.bears_weight & bends_legs)).tolist()
    return motion.shifted(UP * _deepest(motion, attached_points, bones).max())


def lift_trunk(motion: Motion, attached_points: list[Floats]) -> Motion:
    body = motion.body
    bones = [0, *body.chain("spine"), *(bone for limb in body.limbs for bone in limb.girdle)]
    if body.upright:
        bones += body.chain("neck") + body.chain("head")
    tops = body.chain("spine") + [limb.segments[0] for limb in body.limbs] + body.chain("tail")[:1]
    flesh = np.minimum(0.7 * body.starts[tops, 2], _TRUNK_RADIUS)
    depth = np.max(
        [_deepest(motion, attached_points, bones), *(flesh - motion.starts[:, tops, 2]).T], axis=0
    )
    return motion.shifted(np.outer(envelope(depth, _SECONDS * motion.fps), UP))


def keep_limbs_above_floor(motion: Motion, attached_points: list[Floats], yaw: Floats) -> Motion:
    """Arms fold, and all else that hangs bends up along the floor, bone by bone."""
    body, rotations = motion.body, motion.rotations.copy()
    for limb in body.limbs:
        if (
            limb.role.chain == "arm"
            and not limb.bears_weight
            and limb.foot
            and len(limb.segments) > 1
        ):
            depth = _deepest(motion, attached_points, limb.sole)
            if depth.any():
                wanted = motion.ends[:, limb.segments[-1]] - motion.starts[:, limb.segments[0]]
                wanted[:, 2] += envelope(depth, 0.02 * motion.fps)
                rotations[:, limb.segments] = ik.reach(body, limb, rotations, wanted)
    starts, _ = body.place(rotations, motion.root_position)
    for bone, role in enumerate(body.roles):
        if bone:
            parent = body.parents[bone]
            starts[:, bone] = starts[:, parent] + quat.rotate(
                rotations[:, parent], body.offsets[bone]
            )
        if (
            bone
            and role.chain != "spine"
            and not body.bears_weight[bone]
            and body.lengths[bone] > 1e-4
        ):
            for _ in range(2):  # what rides on the bone does not rise exactly as its end does
                depth = _depth(motion, attached_points, bone, starts[:, bone], rotations[:, bone])
                if depth.any():
                    rotations[:, bone] = _raised(
                        motion, bone, rotations[:, bone], depth, yaw, attached_points[bone]
                    )
            if role.chain == "tail":
                rotations[:, bone] = _without_flips(
                    rotations[:, bone], motion.rotations[:, bone], motion.fps
                )
    return replace(motion, rotations=rotations, root_position=body.root_weights @ starts)


def lift_whole(motion: Motion, attached_points: list[Floats]) -> Motion:
    """Whatever is still under, such as a leg in one piece, lifts the whole body."""
    body = motion.body
    # A tail's tip does not, for the few frames of a flip, since that would take the feet along.
    bones = [b for b, role in enumerate(body.roles) if role.chain != "tail" or not body.legs]
    depth = np.maximum(_deepest(motion, attached_points, bones) - 0.005 * body.leg_length, 0)
    return motion.shifted(np.outer(envelope(depth, _SECONDS * motion.fps), UP))


def _without_flips(raised: Floats, before: Floats, fps: float) -> Floats:
    """A bone that swings through straight down gives way to one side, and at once to the other."""
    added = (quat.speed(raised) - quat.speed(before)) * fps
    return quat.smooth_where(raised, ramp(added, _FLIP, 1.5 * _FLIP), 0.125 * fps)


def _raised(
    motion: Motion, bone: int, rotation: Floats, depth: Floats, yaw: Floats, attached_points: Floats
) -> Floats:
    body = motion.body
    reach = length(attached_points).max()
    vector = quat.rotate(rotation, unit(body.vectors[bone]) * reach)
    # A bone that points straight down gives way in the direction in which it leaves the body.
    outward = quat.rotate(quat.yaw(yaw), unit((body.ends[bone] - body.root_position) * LEVEL))
    is_steep = np.maximum(0.5 * reach - length(vector * LEVEL), 0)
    along = unit(
        vector * LEVEL + outward * (2 * is_steep * np.minimum(depth / (0.1 * reach), 1))[:, None]
    )
    height = np.minimum(vector[:, 2] + depth, np.maximum(vector[:, 2], 0.7 * reach))
    wanted = along * np.sqrt(np.maximum(reach**2 - height**2, 0))[:, None] + np.outer(height, UP)
    return quat.mul(quat.between(vector, wanted), rotation)

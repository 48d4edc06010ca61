"""Which part of the target carries its travel, and the way that its root takes."""

from dataclasses import dataclass

import numpy as np

from ..body.body import Motion
from ..body.rig import Rig
from ..body.root_path import RootPath
from ..core import quat
from ..core.arrays import FORWARD, LEVEL, UP, Floats, length, smooth
from ..core.clip import Clip
from ..core.options import Options, RootMotion
from ..gait.ground_path import body_heading, smooth_heading, smooth_path

_UPRIGHT, _TURNS = np.radians([10, 10])
_MOVES, _LEAVES_THE_BODY = 0.1, 1.5  # in leg lengths
_AND_BACK = 3  # times as far, for a move that ends where it began
_LOW = 0.2  # of the hips' height
_SOLE, _LIFT_SECONDS = 0.02, 0.05  # the first in body sizes


@dataclass(frozen=True, eq=False)
class Carried:
    clip: Clip
    root: RootPath | None  # in the world, unless a root bone has it
    travel: Floats | None  # [F, 3] in the world, that is left for the object to make
    dropped: Floats  # [F, 3] in the body's units: the travel that a result in place leaves out


def own_root(rig: Rig, clip: Clip, object_motion: Clip | None = None) -> RootPath | None:
    """A source's real root motion, in its body's units: that of a root bone, or of its object,
    which stays low and upright, and goes with the body.
    """
    # The lowest has the motion of those above it, too.
    roots = [
        (
            rig.skeleton.rest[joint],
            clip.positions[:, joint],
            quat.mul(clip.rotations[:, joint], quat.inverse(rig.rest_correction[joint])),
        )
        for joint in reversed(rig.roots)
    ]
    if own := object_motion:
        roots.append((own.skeleton.rest[0], own.positions[:, 0], own.rotations[:, 0]))
    leg = rig.body.leg_length
    hips = (rig.body.root_weights @ clip.positions[:, rig.joints] - rig.floor_point) / rig.scale
    for rest, places, rotations in roots:
        ahead, shifts = quat.rotate(rotations, FORWARD), places - rest
        path = RootPath(shifts / rig.scale, np.unwrap(np.arctan2(ahead[:, 0], -ahead[:, 1])))
        if (
            (rest[2] - rig.floor_point[2]) / rig.scale < _LOW * rig.body.root_height
            and quat.rotate(rotations, UP)[:, 2].min() > np.cos(_UPRIGHT)
            and (_reach(path.shifts) > _MOVES * leg or _reach(path.yaw[:, None]) > _TURNS)
            and np.ptp(length((hips - path.shifts) * LEVEL)) < _LEAVES_THE_BODY * leg
        ):
            return path
    return None


def _reach(curve: Floats) -> float:
    return float(max(length(curve[-1] - curve[0]), length(np.ptp(curve, axis=0)) / _AND_BACK))


def on_target(path: RootPath, source: Rig, target: Rig, scale: float, *, mirror: bool) -> RootPath:
    """In the source's directions. `scale` is the target's travel for one of the source's."""
    facing, sign = quat.yaw(source.anatomy.facing), -1 if mirror else 1
    scales = [sign * scale, scale, target.body.leg_length / source.body.leg_length]
    shifts = quat.rotate(facing, quat.rotate(quat.inverse(facing), path.shifts) * scales)
    return RootPath(shifts, sign * path.yaw + source.anatomy.facing - target.anatomy.facing)


def carried(
    rig: Rig, motion: Motion, rotations: Floats, options: Options, usual: RootPath
) -> Carried:
    """The motion on the rig's joints. `usual` is the root's way, unless the options choose one."""
    carrier, frames = options.root_motion, len(motion)
    dropped = dropped_travel(usual, carrier)
    path = RootPath.still(frames) if carrier == "hips" else _as_chosen(rig, motion, usual, options)
    shifts = path.shifts * (UP if carrier == "in-place" else 1)
    root = RootPath(shifts * rig.scale, path.yaw)
    if carrier == "object":
        clip = rig.write(motion.shifted(-shifts), rotations, RootPath.still(frames))
        return Carried(clip, root, root.shifts, dropped)
    clip = rig.write(motion.shifted(-dropped), rotations, root)
    return Carried(clip, None if rig.free_roots else root, None, dropped)


def dropped_travel(usual: RootPath, carrier: RootMotion) -> Floats:
    return usual.shifts * LEVEL * (carrier == "in-place")


def derived_root(rig: Rig, motion: Motion) -> RootPath:
    facing = rig.anatomy.facing
    yaw = smooth_heading(motion, facing)
    root = (rig.root_point - rig.floor_point) / rig.scale
    return RootPath(smooth_path(motion, facing, yaw, root), yaw)


def _as_chosen(rig: Rig, motion: Motion, usual: RootPath, options: Options) -> RootPath:
    shifts, yaw = usual.shifts.copy(), usual.yaw * (options.root_turn != "none")
    if options.root_turn == "body":
        yaw = body_heading(motion, rig.anatomy.facing)
    if options.root_translation != "auto":
        shifts[:, :2] = motion.root_position[:, :2] * (options.root_translation == "body")
    if options.root_height != "auto":
        lowest = smooth(motion.ends[..., 2].min(axis=1), _LIFT_SECONDS * motion.fps)
        shifts[:, 2] = (lowest - lowest.clip(-_SOLE, _SOLE)) * (options.root_height == "body")
    return RootPath(shifts, yaw)


def travel_note(rig: Rig, carrier: RootMotion) -> list[str]:
    """A line for the report, if the rig cannot do as it was asked."""
    if carrier == "root" and not rig.roots:
        return [f"Check {rig.skeleton.name}: it has no root bone, so the hips travel"]
    if carrier == "hips" and not rig.skeleton.can_move(rig.top_joint):
        return [f"Check {rig.skeleton.name}: its hips are connected to the root, which travels"]
    return []

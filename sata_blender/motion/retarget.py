"""The way of one retarget, from clip to clip. The network is passed in."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from . import loops, quat
from .arrays import LEVEL, Bools, Floats, length
from .body import Body, Motion
from .clip import Clip
from .contacts import Grounded, ground
from .polish import Polished, polish
from .polish.fingers import pose_fingers
from .polish.namesakes import follow_namesakes
from .polish.steps import Steps
from .polish.twist import spread_twist
from .poses import Poses, from_network_rate, heading, to_motion, to_network_rate, to_poses
from .report import Report, report
from .rig import Rig
from .treadmill import stays_in_place

Network = Callable[[Poses, Body], Poses]
_LOOP_MARGIN_SECONDS = 1.0


@dataclass(frozen=True, eq=False)
class Result:
    clip: Clip
    driven: Bools  # [J] the joints to key; the others keep whatever pose they have
    report: Report


@dataclass(frozen=True, eq=False)
class Transfer:
    """One stretch of motion on both bodies, frame for frame."""

    source: Grounded
    motion: Motion  # still with the travel that an in-place clip was given
    treadmill: Floats  # [3] that travel, in each frame
    yaw: Floats  # [F] the heading of both
    polished: Polished | None
    kept: slice  # the frames that were asked for; a loop has more on either side

    @property
    def steps(self) -> list[Steps]:
        return self.polished.steps if self.polished else []

    def result(self) -> Motion:
        frames = np.arange(len(self.motion))[:, None] - self.kept.start
        return self.motion.shifted(-frames * self.treadmill).frames(self.kept)


def retarget(clip: Clip, target: Rig, network: Network, *, raw: bool = False) -> Result:
    """`raw` gives the network's own poses, height and steps, under the source's heading."""
    source = Rig.of(clip)
    theirs = source.read(clip)
    lead_in = int(_starts_with_reference_pose(theirs))
    move = partial(transfer, body=target.body, network=network, riders=target.riders, raw=raw)
    main = move(theirs.frames(slice(lead_in, None)))
    ours = main.result()
    if lead_in:
        first = move(theirs.frames(slice(1))).result()
        ours = replace(
            ours, turns=np.vstack([first.turns, ours.turns]), hub=np.vstack([first.hub, ours.hub])
        )
    if _is_made_in_place(theirs, source):
        facing = quat.yaw(target.anatomy.facing - source.anatomy.facing)
        ours = replace(ours, turns=quat.mul(facing, ours.turns), hub=quat.rotate(facing, ours.hub))
    else:
        facing = quat.IDENTITY
    rotations, driven = target.rotations(ours), target.leading_joints()
    if main.polished:
        posed = quat.mul(facing, source.settled(clip))
        theirs = replace(theirs, turns=quat.mul(facing, theirs.turns))
        driven |= pose_fingers(source, posed, theirs, target, ours, rotations)
        driven |= spread_twist(source, target, rotations)
        if main.polished.exact.any():
            driven |= follow_namesakes(source, posed, target, rotations, driven)
    return Result(
        target.write(ours, rotations),
        np.isin(np.arange(len(target.skeleton)), list(driven)),
        report(source, target, main.source, main.motion, main.polished, driven),
    )


def transfer(
    motion: Motion,
    body: Body,
    network: Network,
    riders: list[Floats] | None = None,
    *,
    raw: bool = False,
) -> Transfer:
    """`riders` are as `Rig.riders`; without them, only the bones themselves keep off the floor."""
    riders = riders or list(body.vectors[:, None])
    frames, fps, cycle = len(motion), motion.fps, loops.cycle_length(motion)
    margin = round(_LOOP_MARGIN_SECONDS * fps) if cycle else 0
    if cycle:
        motion = loops.repeat(motion, cycle, -margin, cycle + margin + 1)
    source = ground(motion, origin=margin, cycle=cycle)
    yaw = heading(source.motion)
    poses = to_poses(source.motion, source.contacts, yaw)
    decoded = from_network_rate(network(to_network_rate(poses, fps), body), fps, len(motion))
    polished = None if raw else polish(source, poses, yaw, decoded, riders)
    scale = polished.travel_scale if polished else body.stride / motion.body.stride
    path = source.motion.hub * LEVEL * scale
    result = polished.motion if polished else to_motion(decoded, yaw, fps)
    if raw:
        result = result.shifted(path[margin] - result.hub[margin] * LEVEL)
    if cycle:
        result = loops.close(result, margin, cycle, path[margin + cycle] - path[margin])
    return Transfer(
        source, result, source.treadmill * scale, yaw, polished, slice(margin, margin + frames)
    )


def _starts_with_reference_pose(motion: Motion) -> bool:
    """Motion capture often opens with one frame of T-pose, which is no part of the motion."""
    if len(motion) < 4:
        return False
    steps = length(np.diff(motion.frames(slice(4)).ends, axis=0)).mean(axis=1)
    return bool(steps[0] > max(0.04, 8 * steps[1:].max()))


def _is_made_in_place(motion: Motion, rig: Rig) -> bool:
    """Such a clip plays in the target's own facing. Any other keeps its way through the world."""
    return stays_in_place(motion) and np.cos(heading(motion) - rig.anatomy.facing).mean() > 0.5

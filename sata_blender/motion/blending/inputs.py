"""One of a blend's two inputs: a finished retarget, in a form that can be read at any time."""

from dataclasses import dataclass

import numpy as np

from ..body.poses import NETWORK_FPS, Poses, from_network_rate
from ..body.rig import Rig
from ..core import quat
from ..core.arrays import (
    FORWARD,
    LEVEL,
    TINY,
    UP,
    Bools,
    Floats,
    Ints,
    dot,
    length,
    runs,
    sample,
    velocity,
)
from ..gait.strides import Strides, strides, strides_of_swing
from ..gait.treadmill import travels
from ..retarget.joints import PosedRig
from ..retarget.polish.props import prop_holders


def _rows(done: PosedRig) -> Ints:
    """The frames of the transfer that make the clip. A loop ends on its first pose."""
    kept, cycle = done.placed.main.kept, done.placed.main.source.cycle
    return np.arange(kept.start, kept.start + cycle + 1 if cycle else kept.stop)


@dataclass(frozen=True, eq=False)
class BlendInput:
    fps: float
    is_loop: bool
    rotations: Floats  # [F, B, 4] in the heading frame
    yaw: Floats  # [F]
    root_position: Floats  # [F, 3], with the travel that a clip made in place was given
    treadmill: Floats  # [3] that travel, in a second
    details: Floats  # [F, J, 4] what fingers, twist bones and the like add to each joint's rotation
    depths: Floats  # [F, legs] seconds inside a stand; below zero, seconds away from one
    levels: Floats  # [F, legs] as `Steps.level`
    swing: Floats  # [F] how far the first foot is behind the hips, in leg lengths
    elevation: Floats  # [F] which `root_position` includes
    prop_rotations: Floats  # [F, P, 4] as `prop_motion` gives them
    prop_shifts: Floats  # [F, P, 3]
    driven: Ints
    joint_bones: Ints  # [J] the bone that each joint turns with
    prop_bones: Ints  # [P] and that holds each prop
    travels: bool

    @classmethod
    def of(cls, done: PosedRig, target: Rig) -> "BlendInput":
        main, rows, facing = done.placed.main, _rows(done), quat.yaw(done.placed.facing)
        motion, cycle = main.motion.frames(rows), main.source.cycle
        details = quat.relative(target.rotations(done.motion), done.rotations)[
            done.placed.lead_in :
        ]
        depths = [_depths(plan.planted) / motion.fps for plan in main.steps]
        levels = [plan.level for plan in main.steps]
        legs, behind = motion.body.legs, quat.rotate(quat.yaw(main.yaw[rows]), -FORWARD)
        foot = motion.ends[:, legs[0].sole[-1]] if legs else motion.root_position
        own_frames = np.arange(len(rows)) % len(details)
        prop_rotations, prop_shifts = (
            curve[done.placed.lead_in :][own_frames] for curve in done.props
        )
        return cls(
            motion.fps,
            bool(cycle),
            quat.relative(quat.yaw(main.yaw[rows])[:, None], motion.rotations),
            main.yaw[rows] + done.placed.facing,
            quat.rotate(facing, motion.root_position) + np.outer(main.elevation[rows], UP),
            quat.rotate(facing, main.treadmill) * motion.fps,
            details[own_frames],
            np.reshape(depths, (-1, len(main.motion))).T[rows],
            np.reshape(levels, (-1, len(main.motion))).T[rows],
            dot(foot - motion.root_position, behind) / motion.body.leg_length,
            main.elevation[rows],
            prop_rotations,
            prop_shifts,
            np.array(sorted(done.driven)),
            target.drivers,
            prop_holders(target),
            travels(motion) or bool(main.treadmill.any()),
        )

    @property
    def seconds(self) -> float:
        return (len(self.yaw) - 1) / self.fps

    def gait(self) -> Strides | None:
        by_stands = strides(self.depths > 0, is_loop=self.is_loop)
        return by_stands or strides_of_swing(self.swing, is_loop=self.is_loop)

    def way(self) -> Floats:
        """[3] where its gait takes it, as it faces: of length 1 if steadily, and 0 if nowhere."""
        if not (self.travels and (gait := self.gait())) or np.ptp(gait.frames) < len(self.yaw) / 2:
            return np.zeros(3)
        steps = quat.rotate(quat.yaw(-self.yaw), velocity(self.root_position) * LEVEL)
        return steps.mean(axis=0) / max(length(steps).mean(), TINY)

    def frames_at(self, seconds: Floats) -> tuple[Floats, Floats]:
        """The laps of a loop, and the frame. Any other clip holds its first and last pose."""
        last = len(self.yaw) - 1
        laps = (seconds * self.fps) // max(last, 1) * self.is_loop
        return laps, np.clip(seconds * self.fps - laps * last, 0, last)

    def path(self, seconds: Floats) -> tuple[Floats, Floats]:
        """The heading [F] and the root [F, 3]."""
        laps, frames = self.frames_at(seconds)
        lap = (self.root_position[-1] - self.root_position[0]) * LEVEL
        turned = 2 * np.pi * np.round((self.yaw[-1] - self.yaw[0]) / (2 * np.pi))
        return sample(self.yaw, frames) + laps * turned, sample(
            self.root_position, frames
        ) + np.outer(laps, lap)


def _depths(planted: Bools) -> Floats:
    depths = np.empty(len(planted))
    for sign, flags in ((1, planted), (-1, ~planted)):
        for start, stop in runs(flags):
            steps = np.arange(stop - start) + 0.5
            # A stretch that the clip's edge cuts off goes on beyond it.
            since, until = steps + 8 * (start == 0), steps[::-1] + 8 * (stop == len(flags))
            depths[start:stop] = sign * np.minimum(since, until)
    return depths


@dataclass(frozen=True, eq=False)
class NetworkPass:
    """What went through the network, for each frame of the end."""

    latents: Floats  # [F, n]
    rotations: Floats  # [F, B, 4] as they were decoded
    heights: Floats  # [F, 1]
    down: Floats  # [F, 1] how far it lies or sits in its own way instead

    @classmethod
    def of(cls, done: PosedRig, latents: Floats, decoded: Poses) -> "NetworkPass":
        motion, polished, rows = done.placed.main.motion, done.placed.main.polished, _rows(done)
        down = polished.acted.down[rows, None] if polished else np.zeros((len(rows), 1))
        decoded = from_network_rate(decoded, motion.fps, len(motion))
        latents = sample(latents, rows * NETWORK_FPS / motion.fps)
        return cls(latents, decoded.rotations[rows], decoded.root_position[rows, 2:], down)

    def at(self, frames: Floats) -> "NetworkPass":
        latents, heights, down = (
            sample(x, frames) for x in (self.latents, self.heights, self.down)
        )
        return NetworkPass(latents, quat.sample(self.rotations, frames), heights, down)

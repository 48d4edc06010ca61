"""Motion as the network sees it: at one rate, and in a frame that turns with the body."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..core import arrays, quat
from ..core.arrays import FORWARD, LEFT, LEVEL, UP, Bools, Floats
from .body import Body, Motion

NETWORK_FPS = 30.0
_HEADING_SECONDS = 0.18
_OVERTURNED, _SOMERSAULTS = (0.1, -0.3), 0.5  # the cosine of a tilt, and the sine of a pitch
_UPSAMPLED, _ROUNDING = 1.2, 0.35  # a ratio of rates; in the network's frames


@dataclass(frozen=True, eq=False)
class Poses:
    body: Body
    rotations: Floats  # [..., B, 4] away from the stance, in the heading frame
    # [..., 4]: turn in radians a second, sideways and backward step in leg lengths a second, and
    # the root's height, which is 1 in the stance.
    root: Floats
    contacts: Floats  # [..., B] 1 on the sole of a planted foot

    @classmethod
    def joined(cls, groups: Sequence["Poses"]) -> "Poses":
        """Of one body, along the first axis."""
        parts = zip(*((each.rotations, each.root, each.contacts) for each in groups), strict=True)
        return cls(groups[0].body, *map(np.concatenate, parts))

    @cached_property
    def root_position(self) -> Floats:
        return UP * (self.body.root_position[2] + (self.root[..., 3:] - 1) * self.body.root_height)

    @cached_property
    def ends(self) -> Floats:
        return self.body.place(self.rotations, self.root_position)[1]

    def frames(self, which: Any) -> "Poses":
        """`which` indexes the leading axes."""
        return Poses(self.body, self.rotations[which], self.root[which], self.contacts[which])

    def without_lead_in(self) -> "Poses":
        """Of windows [W, T + 1], whose first frame is only there to give the second a velocity."""
        return self.frames(np.s_[:, 1:])

    def at(self, times: Floats) -> "Poses":
        """The poses at fractional frames."""
        curves = arrays.sample(self.root, times), arrays.sample(self.contacts, times)
        return Poses(self.body, quat.sample(self.rotations, times), *curves)

    def mirrored(self) -> "Poses":
        root = self.root * [-1, -1, 1, 1]
        return Poses(self.body.mirrored(), quat.mirror(self.rotations), root, self.contacts)


def heading(motion: Motion) -> Floats:
    """[F] the smoothed yaw of the body, unwrapped."""
    body = motion.body
    bones = [body.pelvis] if body.limbs else list(range(len(body)))
    rotations = motion.rotations[:, bones]
    yaw = facing_yaw(rotations, 0.0 if body.upright else _rolled_over(rotations))
    return arrays.smooth(yaw, _HEADING_SECONDS * motion.fps)


def _rolled_over(rotations: Floats) -> Floats:
    """[F] from 0 to 1: on its back by a roll, and not by a somersault."""
    up, *level = (quat.rotate(rotations, axis).mean(axis=1)[:, 2] for axis in (UP, FORWARD, LEFT))
    shares = arrays.ramp(up, *_OVERTURNED)
    if shares.all():  # a held pose: the death before it began facing the front
        return shares * (quat.rotate(rotations, FORWARD).mean(axis=(0, 1)) @ FORWARD > 0)
    for start, stop in arrays.runs(shares > 0):
        pitch, roll = np.abs(level)[:, max(start - 1, 0) : stop + 1].max(axis=1)
        shares[start:stop] *= pitch < max(roll, _SOMERSAULTS)
    return shares


def facing_yaw(rotations: Floats, rolled_over: Floats | float = 0.0) -> Floats:
    """[F] the way that bones with rotations [F, n, 4] face together, unwrapped."""
    left, ahead = (quat.rotate(rotations, axis).mean(axis=1) for axis in (LEFT, FORWARD))
    # The lateral axis holds through a flip or a fall; the forward axis through a roll.
    facing = 2 * (1 - np.reshape(rolled_over, (-1, 1))) * arrays.cross(left, UP) + ahead * LEVEL
    return np.unwrap(np.arctan2(facing[:, 0], -facing[:, 1]))


def to_poses(motion: Motion, contacts: Bools, yaw: Floats) -> Poses:
    """One pose for each frame of the motion, whatever its rate."""
    body, back = motion.body, quat.yaw(-yaw)
    steps = quat.rotate(back, _changes(motion.root_position)) * motion.fps / body.leg_length
    height = 1 + (motion.root_position[:, 2] - body.root_position[2]) / body.root_height
    root = np.stack([_changes(yaw) * motion.fps, steps[:, 0], steps[:, 1], height], axis=1)
    planted = np.zeros((len(motion), len(body)))
    for limb, flags in zip(body.legs, contacts.T, strict=True):
        planted[:, limb.sole] = flags[:, None]
    return Poses(body, quat.mul(back[:, None], motion.rotations), root, planted)


def to_motion(poses: Poses, yaw: Floats, fps: float) -> Motion:
    """Walk the poses' own steps from the origin, under the given heading."""
    steps = np.zeros((len(yaw), 3))
    steps[1:, :2] = poses.root[1:, 1:3] * poses.body.leg_length / fps
    path = np.cumsum(quat.rotate(quat.yaw(yaw), steps), axis=0)
    return Motion(
        poses.body,
        quat.mul(quat.yaw(yaw)[:, None], poses.rotations),
        path + poses.root_position,
        fps,
    )


def to_network_rate(poses: Poses, fps: float) -> Poses:
    count = int(np.ceil((len(poses.root) - 1) * NETWORK_FPS / fps - 1e-6)) + 1
    return poses.at(np.arange(count) * fps / NETWORK_FPS)


def from_network_rate(poses: Poses, fps: float, frames: int) -> Poses:
    times = np.arange(frames) * NETWORK_FPS / fps
    if fps > _UPSAMPLED * NETWORK_FPS:  # round the corners that straight interpolation would leave
        poses = poses.at(times)
        sigma = _ROUNDING * fps / NETWORK_FPS
        rotations, root = quat.smooth(poses.rotations, sigma), arrays.smooth(poses.root, sigma)
        return replace(poses, rotations=rotations, root=root)
    return poses.at(times)


def _changes(curve: Floats) -> Floats:
    """Each frame's change from the one before; the first frame repeats the second's."""
    changes = np.diff(curve, axis=0)
    return np.concatenate([changes[:1], changes]) if len(changes) else np.zeros_like(curve)

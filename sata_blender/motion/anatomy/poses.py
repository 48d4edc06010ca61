"""What a rig's own frames show of its body: which way is up, where it goes, and its usual pose."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..core import quat
from ..core.arrays import LEVEL, TINY, UP, Floats, angle_between, length, ramp, unit
from ..core.clip import Clip, Skeleton
from .movement import Movement
from .tokens import Tokens

_FRAMES = 100
_TRAVEL, _FOOT_HEIGHT, _SHORTEST_STEP = 0.7, 0.08, 0.04  # in body sizes
_IN_STEP = 0.5, 0.75  # the share of the feet's movement that agrees on a direction
_LIMB_SIZED = 0.2  # in body sizes
_BUNDLE_WIDTH, _ALIGNED_SHARE, _ALIGNED = 0.3, 0.85, np.radians(10)
_FAR_FROM_REST, _ENOUGH_BONES, _ENOUGH_FORKS = np.radians(65), 4, 3
_STANDING_SHARE, _HIGH = 0.9, 90  # a share of this percentile of the hips' height
_RISEN, _MOST_FEET = 0.6, 0.7  # shares of that height, and of the most feet that are ever down
_LOW, _DOWN = 30, 0.04  # a percentile of the lowest joint's height, and body sizes over that
_STILL = np.radians(1)


@dataclass(frozen=True, eq=False)
class OwnFrames:
    clip: Clip
    hips: int

    @classmethod
    def of(cls, clip: Clip) -> "OwnFrames":
        return cls(clip.thinned(_FRAMES), _first_fork(clip.skeleton))

    @cached_property
    def leave_the_rest_pose(self) -> bool:
        return bool(np.abs(self.clip.rotations[..., 0]).min() < np.cos(_STILL / 2))

    def movement(self, tokens: Tokens, correction: Floats) -> Movement | None:
        """`correction` [J, 4] takes the rest pose to the one that the tokens are in."""
        return Movement.of(tokens, self.clip, correction) if self.leave_the_rest_pose else None

    @cached_property
    def up(self) -> Floats:
        """The direction in the rest pose that they hold upright. It is short if that varies."""
        back = quat.inverse(self.clip.rotations[:, self.hips])
        return quat.rotate(back, UP).mean(axis=0) * self.leave_the_rest_pose

    @cached_property
    def ahead(self) -> Floats:
        """The direction in the rest pose in which they go. It is short if that varies."""
        steps = np.diff(self.clip.positions[:, self.hips], axis=0) * LEVEL
        own = quat.rotate(quat.inverse(self.clip.rotations[1:, self.hips]), steps).sum(axis=0)
        size = np.ptp(self.clip.skeleton.rest, axis=0).max()
        return own / length(steps).sum() if length(own) > _TRAVEL * size else self._stride(size)

    def _stride(self, size: float) -> Floats:
        """In a gait on the spot, a foot is higher on its way forward than on its way back."""
        positions, hips = self.clip.positions, self.clip.rotations[:, [self.hips]]
        is_foot = positions[..., 2].min(axis=0) < positions[..., 2].min() + _FOOT_HEIGHT * size
        feet = positions[:, is_foot & [not below for below in self.clip.skeleton.children]]
        paths = quat.rotate(quat.inverse(hips), (feet - positions[:, [self.hips]]) * LEVEL)
        if np.ptp(paths, axis=0).max(initial=0) < _SHORTEST_STEP * size:
            return np.zeros(3)
        lifts, steps = feet[..., 2:] - feet[..., 2:].mean(axis=0), np.diff(paths, axis=0)
        lifted = steps * (lifts[1:] + lifts[:-1])
        way = lifted.sum(axis=(0, 1)) / (length(lifted).sum() + TINY)
        return way * ramp(length(way), *_IN_STEP)

    @cached_property
    def replace_the_rest_pose(self) -> bool:
        """Many BVH files lay every bone along one axis, and only their frames make a body."""
        clip, skeleton = self.clip, self.clip.skeleton
        if not _lies_along_one_axis(skeleton):
            return False
        bones = np.flatnonzero(skeleton.parents >= self.hips)
        moving = clip.positions[:, bones] - clip.positions[:, skeleton.parents[bones]]
        moving = quat.rotate(quat.inverse(clip.rotations[:, [self.hips]]), moving)
        away = np.median(angle_between(moving, skeleton.offsets[bones]), axis=0) > _FAR_FROM_REST
        return bool(away.sum() >= _ENOUGH_BONES or not np.ptp(skeleton.rest, axis=0).any())

    @cached_property
    def _standing(self) -> Clip:
        """The frames with high hips. For a rest pose they need most feet down, as no leap has."""
        clip, heights = self.clip, self.clip.positions[..., 2]
        lowest = heights[:, self.hips :].min(axis=1)
        hips, size = heights[:, self.hips] - lowest, np.ptp(clip.positions[0], axis=0).max()
        tips = [j for j, below in enumerate(clip.skeleton.children) if j > self.hips and not below]
        feet = (heights[:, tips] < np.percentile(lowest, _LOW) + _DOWN * size).sum(axis=1)
        feet = np.where(hips >= _RISEN * np.percentile(hips, _HIGH), feet, -1)
        frames = np.flatnonzero(
            (feet >= _MOST_FEET * feet.max()) | (not self.replace_the_rest_pose)
        )
        high = _STANDING_SHARE * np.percentile(hips[frames], _HIGH)
        return clip.frames(frames[hips[frames] >= high])

    @cached_property
    def on_resting_hips(self) -> tuple[Floats, Floats]:
        """Their usual pose, as rotations [J, 4] and positions [J, 3], on the hips at rest."""
        clip, skeleton = self._standing, self.clip.skeleton
        rotations = quat.mean(quat.relative(clip.rotations[:, [self.hips]], clip.rotations))
        rotations[: self.hips] = quat.IDENTITY
        points = posed_points(skeleton, rotations, np.median(clip.to_local()[1], axis=0))
        return rotations, points + skeleton.rest[self.hips] - points[self.hips]

    @cached_property
    def usual_pose(self) -> tuple[Floats, Floats]:
        """The same, standing on the floor and facing as they do."""
        clip, (rotations, points) = self._standing, self.on_resting_hips
        hips, home = clip.rotations[:, self.hips], self.clip.skeleton.rest[self.hips]
        up = quat.rotate(quat.inverse(hips), UP).mean(axis=0)
        level = quat.mul(quat.between(quat.rotate(hips[0], up), UP), hips[0])
        rotations = quat.mul(level, rotations)
        rotations[: self.hips] = clip.rotations[0, : self.hips]
        points = posed_points(clip.skeleton, rotations, np.median(clip.to_local()[1], axis=0))
        lowest = np.median(clip.positions[..., 2].min(axis=1))
        points += (home - points[self.hips]) * LEVEL + UP * (lowest - points[:, 2].min())
        return rotations, points

    def setting_upright(self, up: Floats) -> Floats:
        """The rotation that takes `up` to Z, facing squarely the way that the frames do."""
        shortest = quat.between(up, UP)
        if self.up @ up < _STANDING_SHARE / 2:
            return shortest
        usual = quat.mean(self.clip.rotations[:, self.hips])
        yaw = quat.twist(quat.mul(usual, quat.inverse(shortest)), UP)
        return quat.mul(quat.yaw(np.round(yaw / (np.pi / 2)) * np.pi / 2), shortest)


def posed_points(skeleton: Skeleton, rotations: Floats, offsets: Floats) -> Floats:
    """[J, 3] from each joint's rotation in the world, and its offset on its parent."""
    parents = skeleton.parents
    points = np.where(parents[:, None] < 0, offsets, quat.rotate(rotations[parents], offsets))
    for joint, parent in enumerate(parents.tolist()):
        if parent >= 0:
            points[joint] += points[parent]
    return points


def is_no_body(skeleton: Skeleton) -> bool:
    """Whether limbs, trunk and all lie in one bundle, so that nothing can be told from them."""
    extents = np.sort(np.ptp(skeleton.rest, axis=0))
    return bool(extents[1] < _BUNDLE_WIDTH * extents[2]) and _lies_along_one_axis(skeleton)


def _first_fork(skeleton: Skeleton) -> int:
    """The first joint on the way to most bones where two real branches part: mostly the hips."""
    counts, children = [1] * len(skeleton), skeleton.children
    skinned = [True] * len(skeleton) if skeleton.skinned is None else skeleton.skinned.tolist()
    for joint in reversed(range(len(skeleton))):
        counts[joint] = skinned[joint] + sum(counts[child] for child in children[joint])
    joint = top = max(np.flatnonzero(skeleton.parents < 0).tolist(), key=counts.__getitem__)
    while below := sorted(children[joint], key=counts.__getitem__):
        beside = sum(counts[child] for child in below[:-1] if counts[child] > 2)
        if beside > _LIMB_SIZED * counts[below[-1]] / 2:
            return joint
        joint = below[-1]
    return top


def _lies_along_one_axis(skeleton: Skeleton) -> bool:
    size, children = np.ptp(skeleton.rest, axis=0).max(), skeleton.children
    bones = skeleton.offsets[[below[0] for below in children if len(below) == 1]]
    # By length, since tips and toes point anywhere.
    aligned = length(bones) @ (np.abs(unit(bones)) > np.cos(_ALIGNED))
    if aligned.max() < _ALIGNED_SHARE * length(bones).sum():
        return False
    reach = length(skeleton.offsets)
    for joint in reversed(range(len(skeleton))):
        reach[joint] += reach[children[joint]].max(initial=0)
    is_jointed = [any(children[child] for child in below) for below in children]
    is_limb = (reach >= _LIMB_SIZED * size) & is_jointed
    # A snake lies along one axis too, and so does a whale with its fins laid back.
    return sum(max(np.sum(is_limb[below]) - 1, 0) for below in children) >= _ENOUGH_FORKS

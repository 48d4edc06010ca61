"""Whether a result is a body that moves as its source does. It is judged on joints as they play."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..anatomy.labels import kinds_that_fit
from ..body.body import Motion
from ..body.rig import Rig
from ..core import quat
from ..core.arrays import LEVEL, UP, Bools, Floats, Ints, angle_between, length, sample
from ..core.clip import Clip
from .measurement import Playback
from .tears import skin_seams, worst_tear

APART = 0.12  # in body sizes, as are the next two lines
TORN = 0.2  # a loose bone on the next bone of the spine stretches its skin by up to 0.09
_SUNK, _SOURCE_SUNK, _FLOATING, _OFF_FLOOR, _LEFT_BEHIND = 0.15, 0.04, 0.2, 0.1, 0.75
_TRAVELS, _LEAST_SWING, _SOURCE_SWING = 1.0, 0.05, 0.25  # in leg lengths
_LYING, _UPRIGHT = np.radians([65, 30])
_LASTING = 0.1  # of the frames


class Spot(NamedTuple):
    """A bone and a moment to look at."""

    bone: str
    what: str  # such as "sinks under the floor"
    time: float  # in the result's own frames


@dataclass(frozen=True, eq=False)
class Expected:
    """What must hold of the target, given what the source does."""

    seams: Ints  # [S, 2] a joint, and the bone that it is to stay on
    slack: Floats  # [S] how far it may go from there, in the world
    skin_joints: Ints  # these two as `skin_seams` gives them
    skin_pieces: Ints
    bones: Ints  # [B] the pelvis, and then the body's joints but its first, which may lie anywhere
    upright: Floats  # [3] the direction in the pelvis's rest pose that is up when it stands
    legs: Ints  # [L, 2] the first and last joints of each limb that must step
    leg_ends: Floats  # [L, 3] from the last joint to the limb's end, at rest
    lengths: Floats  # [2] the body's size and the length of its legs, in the world
    floor: float
    source_upright: Bools  # [F]
    source_above: Bools  # [F] no part of it is under the floor
    source_stands: Bools  # [F]

    @classmethod
    def of(
        cls,
        target: Rig,
        source: Motion,
        stands: Bools,
        floor: float | None,
        may_lie: Bools | bool = False,
    ) -> "Expected":
        """`source` has the result's frames. `stands` [F] is where a foot of each is planted."""
        body, tree, pelvis = target.body, target.anatomy.tree, target.body.pelvis
        seams = [(joint, tree.parent[joint]) for joint in tree.bones(tree.joints[1:])]
        loose = [(joint, tree.root) for joint in _loose_flesh(target)]
        slack = [APART] * len(seams) + [_LEFT_BEHIND] * len(loose)
        legs, ends = _stepping(target) if _steps(source) else ([], [])
        to_stance = quat.mul(target.stance[pelvis], target.rest_correction[target.joints[pelvis]])
        tilts = angle_between(quat.rotate(source.rotations[:, source.body.pelvis], UP), UP)
        has_floor, lowest = floor is not None, source.ends[..., 2].min(axis=1)
        return cls(
            np.array(seams + loose, int).reshape(-1, 2),
            np.array(slack) * target.scale,
            *skin_seams(target),
            np.array([target.joints[pelvis], *target.joints[len(target.joints) > 1 :]]),
            quat.rotate(quat.inverse(to_stance), UP),
            np.array(legs, int).reshape(-1, 2),
            np.reshape(ends, (-1, 3)),
            target.scale * np.array([1, body.leg_length]),
            floor or 0.0,
            (tilts < _UPRIGHT) & np.logical_not(may_lie),
            (lowest > -_SOURCE_SUNK) & has_floor,
            stands & (lowest < _OFF_FLOOR) & has_floor,  # and not on a stair
        )

    def failures(self, played: Playback, treadmill: Floats) -> list[Spot]:
        """`treadmill` [F, 3] is the travel that the result leaves out."""
        times, names = played.times[played.frames], played.clip.skeleton.names
        rows = times.round().astype(int).clip(0, len(self.source_upright) - 1)
        found = list(self._apart(played.clip, played.keyed)) or list(self._torn(played.clip))
        if len(self.bones) and played.keyed[self.bones[0]]:
            found += self._posture(played.clip, rows)
            found += self._gliding(played, sample(treadmill, times))
        return [Spot(names[joint], what, float(times[row])) for joint, what, row in found]

    def _apart(self, clip: Clip, keyed: Bools) -> Iterator[tuple[int, str, int]]:
        joints, carriers = self.seams.T
        rest = clip.skeleton.rest[joints] - clip.skeleton.rest[carriers]
        now = clip.positions[:, joints] - clip.positions[:, carriers]
        gaps = (length(now) - length(rest)) / np.maximum(self.slack, 1e-12)
        # A bone without keys may have been posed away from its parent, but must then stay there.
        rides = ~keyed[joints] & (clip.skeleton.parents[joints] == carriers)
        gaps -= rides * gaps.min(axis=0).clip(min=0)
        if gaps.size and gaps.max() > 1:
            row, seam = np.unravel_index(gaps.argmax(), gaps.shape)
            yield joints[seam], f"comes away from {clip.skeleton.names[carriers[seam]]}", int(row)

    def _torn(self, clip: Clip) -> Iterator[tuple[int, str, int]]:
        gap, row, seam = worst_tear(clip, self.skin_joints, self.skin_pieces)
        if gap > TORN * self.lengths[0]:
            one, other = self.skin_joints[seam]
            yield one, f"tears the skin that it shares with {clip.skeleton.names[other]}", row

    def _posture(self, clip: Clip, rows: Ints) -> Iterator[tuple[int, str, int]]:
        heights = (clip.positions[:, self.bones[1:], 2] - self.floor) / self.lengths[0]
        # With their tips, but not a root bone or a pole that stays on the floor.
        flesh = np.r_[self.bones, np.flatnonzero(np.isin(clip.skeleton.parents, self.bones[1:]))]
        standing = max(self.floor, clip.skeleton.rest[flesh, 2].min())  # on stilts, it is higher
        ends = clip.positions[:, flesh, 2].min(axis=1) - standing
        tilts = angle_between(quat.rotate(clip.rotations[:, self.bones[0]], self.upright), UP)
        lowest, pelvis = self.bones[1 + heights.argmin(axis=1)], np.full(len(rows), self.bones[0])
        for what, joints, amounts, applies in (
            ("lies down, though the source stands", pelvis, tilts / _LYING, self.source_upright),
            ("sinks under the floor", lowest, -heights.min(axis=1) / _SUNK, self.source_above),
            (
                "floats, though the source stands",
                lowest,
                ends / self.lengths[0] / _FLOATING,
                self.source_stands,
            ),
        ):
            if np.mean((amounts := amounts * applies[rows]) > 1) > _LASTING:
                yield joints[row := int(amounts.argmax())], what, row

    def _gliding(self, played: Playback, treadmill: Floats) -> Iterator[tuple[int, str, int]]:
        clip, (tops, lasts), leg = played.clip, self.legs.T, self.lengths[1]
        path = (clip.positions[:, self.bones[0]] + treadmill) * LEVEL
        if not len(tops) or length(np.ptp(path, axis=0)) < _TRAVELS * leg:
            return
        ends = clip.positions[:, lasts] + quat.rotate(clip.rotations[:, lasts], self.leg_ends)
        seen = quat.rotate(
            quat.inverse(clip.rotations[:, self.bones[:1]]), ends - clip.positions[:, tops]
        )
        reach = length(seen).mean(axis=0)
        for top in tops[length(np.ptp(seen, axis=0)) < _LEAST_SWING * reach][:1]:
            yield (
                top,
                "does not step, though the body travels",
                int(length(path - path[0]).argmax()),
            )


def no_expectations(frames: int = 1) -> Expected:
    none, never = np.zeros((0, 2), int), np.zeros(frames, bool)
    return Expected(
        none,
        np.zeros(0),
        none,
        none,
        none[:, 0],
        UP,
        none,
        np.zeros((0, 3)),
        np.ones(2),
        0.0,
        never,
        never,
        never,
    )


def _steps(source: Motion) -> bool:
    body = source.body
    back = quat.inverse(source.rotations[:, body.pelvis])
    feet = [source.ends[:, leg.segments[-1]] - source.root_position for leg in body.legs]
    swings = [np.ptp(quat.rotate(back, foot)[:, 1]) for foot in feet]
    is_low = source.ends[..., 2].min(axis=1) < _OFF_FLOOR
    return bool(swings and min(swings) > _SOURCE_SWING * body.leg_length and is_low.mean() > 1 / 2)


def _stepping(rig: Rig) -> tuple[list[tuple[int, int]], list[Floats]]:
    """The legs of the reading or, if it found none, whatever the rig's names call legs."""
    body, tree, rest = rig.body, rig.anatomy.tree, rig.original.rest
    if body.legs:
        legs = [leg for leg in body.legs if not body.is_overridden(leg)]
        joints = [(int(rig.joints[leg.bones[0]]), int(rig.joints[leg.bones[-1]])) for leg in legs]
        return joints, [rig.rest_vectors[leg.bones[-1]] for leg in legs]
    said = rig.skeleton.annotations
    named = [
        joint
        for joint in tree.bones(tree.joints)
        if kinds_that_fit(tree.hints[joint]) == ("leg",) and tree.hints[joint].side
    ]
    paths = [tree.longest_path(top) for top in named[:1] if not (said or rig.skeleton.choice.plan)]
    return [(p[0], p[-2]) for p in paths], [rest[p[-1]] - rest[p[-2]] for p in paths]


def _loose_flesh(rig: Rig) -> list[int]:
    """Bones with skin that the reading leaves out of the body, but for what lies on the floor."""
    skinned, roles = rig.skeleton.skinned, rig.anatomy.roles
    heights = (rig.skeleton.rest[:, 2] - rig.floor_point[2]) / rig.scale
    joints = np.flatnonzero((False if skinned is None else skinned) & (heights > _OFF_FLOOR))
    return [int(joint) for joint in joints if roles[joint].chain == "helper"]

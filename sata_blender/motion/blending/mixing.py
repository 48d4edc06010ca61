"""The arithmetic of a blend. It needs no network, so a preview can do it in Blender's process."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ..body.body import Body, Motion
from ..core import quat
from ..core.arrays import LEVEL, UP, Floats, Ints, ramp, sample
from ..retarget.footsteps import Steps
from .alignment import IN_STEP, Alignment, Timing
from .inputs import BlendInput
from .parts import Parts, bone_shares, carrying, legs_share, mixed_on_parents
from .way_round import WayRound

_LAGS_TRIED, _OUT_OF_STEP = 33, 0.12  # the latter in cycles
_LEAST_GAIT = 0.1  # with a smaller share of a gait, the feet stand
_STAIR = 0.1  # in leg lengths


@dataclass(frozen=True, eq=False)
class Mixed:
    motion: Motion  # travelling, even if both ends were made in place
    yaw: Floats  # [F]
    treadmill: Floats  # [F, 3] the travel to take out again
    details: Floats  # [F, J, 4]
    elevation: Floats  # [F]
    props: tuple[Floats, Floats]  # as `prop_motion` gives them


@dataclass(frozen=True, eq=False)
class Blend:
    body: Body
    a: BlendInput
    b: BlendInput
    alignment: Alignment
    parts: Parts = field(default_factory=dict)

    @property
    def driven(self) -> set[int]:
        return {*self.a.driven.tolist(), *self.b.driven.tolist()}

    def timing(self, mix: Floats, fps: float, frames: Floats | None = None) -> Timing:
        return self.alignment.timing(mix, fps, frames, legs_share(self.parts, self.body))

    def bone_mixes(self, timing: Timing) -> Floats:
        """[F, B]"""
        mixes = np.outer(timing.mix, bone_shares(self.parts, self.body))
        slowing = timing.legs - timing.mix * legs_share(self.parts, self.body)
        return (mixes + np.outer(slowing, carrying(self.body))).clip(0, 1)

    def mixed(
        self,
        timing: Timing,
        residual: Floats | None,
        fps: float,
        first: int = 0,
        which: slice | Ints = slice(None),
    ) -> Mixed:
        """The frames `which`, with their `residual`. The path starts at the frame `first`."""
        yaw, root_position, treadmill = (curve[which] for curve in self._path(timing, first))
        timing, ends = timing.frames(which), (self.a, self.b)
        mixes, frames = self.bone_mixes(timing), self._frames(timing.seconds)

        def of_both(name: str) -> list[Floats]:
            read = sample if name == "prop_shifts" else quat.sample
            return [read(getattr(end, name), own) for end, own in zip(ends, frames, strict=True)]

        (a, b), (near, far), held = (
            of_both("rotations"),
            of_both("prop_shifts"),
            mixes[:, self.a.prop_bones],
        )
        rotations = self.bones_way.blend(a, b, mixes)
        for leg, (own_a, own_b) in self._in_step(timing).items():
            bones = self.body.legs[leg].girdle + self.body.legs[leg].bones
            steps = (
                quat.sample(self.a.rotations[:, bones], own_a),
                quat.sample(self.b.rotations[:, bones], own_b),
            )
            rotations[:, bones] = self.bones_way.blend(*steps, mixes[:, bones], bones)
        if self.parts:
            local = self._parts_way.blend(self.body.on_parents(a), self.body.on_parents(b), mixes)
            rotations = mixed_on_parents(self.body, local, rotations)
        if residual is not None:
            rotations = quat.mul(residual[:, :-1], rotations)
            root_position = root_position + UP * residual[:, -1, :1]
        motion = Motion(self.body, quat.mul(quat.yaw(yaw)[:, None], rotations), root_position, fps)
        (a, b), (one, other) = of_both("details"), of_both("prop_rotations")
        details = self._details_way.blend(a, b, mixes[:, self.a.joint_bones])
        props = self._props_way.blend(one, other, held), near + held[..., None] * (far - near)
        elevations = [sample(end.elevation, own) for end, own in zip(ends, frames, strict=True)]
        elevation = elevations[0] + timing.legs * (elevations[1] - elevations[0])
        return Mixed(motion, yaw, treadmill, details, elevation, props)

    def steps(self, timing: Timing) -> list[Steps]:
        in_step, gait, found = self._in_step(timing), self.alignment.gait, []
        mixes, still = self.bone_mixes(timing), np.zeros((len(timing.mix), 3))
        for leg in range(self.a.depths.shape[1]):
            mix = stands = mixes[:, self.body.legs[leg].segments[0]]
            if gait >= 0:  # or the other end's long stand would never let a foot go
                stands = ramp(mix, *((0, _LEAST_GAIT) if gait else (1 - _LEAST_GAIT, 1)))
            frames = in_step.get(leg) or self._frames(timing.seconds)
            ends = list(zip((self.a, self.b), frames, strict=True))
            depths, levels = (
                [sample(getattr(end, name)[:, leg], own) for end, own in ends]
                for name in ("depths", "levels")
            )
            is_down = depths[0] + stands * (depths[1] - depths[0]) > 0
            level = levels[0] + mix * (levels[1] - levels[0])
            level[is_down & (level < _STAIR * self.body.leg_length)] = 0
            found.append(Steps(is_down, level, still, True))
        return found

    def ghosts(self, timing: Timing, yaw: Floats, mixed: Motion) -> list[Motion]:
        """Either end at the same moments, standing where the mix does."""
        heading, ground = quat.yaw(yaw)[:, None], mixed.root_position * LEVEL
        return [
            Motion(
                self.body,
                quat.mul(heading, quat.sample(end.rotations, frames)),
                ground + UP * sample(end.root_position, frames),
                mixed.fps,
            )
            for end, frames in zip((self.a, self.b), self._frames(timing.seconds), strict=True)
        ]

    @cached_property
    def bones_way(self) -> WayRound:
        return WayRound.of(self.a.rotations, self.b.rotations)

    @cached_property
    def _parts_way(self) -> WayRound:
        return WayRound.of(*(self.body.on_parents(end.rotations) for end in (self.a, self.b)))

    @cached_property
    def _details_way(self) -> WayRound:
        return WayRound.of(self.a.details, self.b.details)

    @cached_property
    def _props_way(self) -> WayRound:
        return WayRound.of(self.a.prop_rotations, self.b.prop_rotations)

    @cached_property
    def _lags(self) -> dict[int, float]:
        """By how many places each leg steps later in B, where the gaits differ in their order."""
        if not (self.a.depths.size and self.alignment.method == IN_STEP):  # raw has no steps
            return {}
        places = np.arange(len(self.alignment.knots), dtype=float)

        def stands(end: int, lag: float) -> Floats:
            frames = self._frames_at(places + lag)[end]
            down = 1.0 * (sample((self.a, self.b)[end].depths, frames) > 0)
            return down - down.mean(axis=0)

        first = stands(0, 0)
        cycle = len(places) / max(int(np.sum(np.diff(first[:, 0]) > 0)), 1)
        lags = np.linspace(-cycle / 2, cycle / 2, _LAGS_TRIED)
        best = lags[np.argmax([(first * stands(1, lag)).sum(axis=0) for lag in lags], axis=0)]
        is_late = (np.abs(best - best[0]) > _OUT_OF_STEP * cycle) & first.any(axis=0)
        return {int(leg): float(best[leg]) for leg in np.flatnonzero(is_late)}

    def _in_step(self, timing: Timing) -> dict[int, list[Floats]]:
        """For those legs, the frames of either end that meet in between, and do not cancel."""
        return {
            leg: [self._frames_at(timing.places + (end - timing.legs) * lag)[end] for end in (0, 1)]
            for leg, lag in self._lags.items()
        }

    def _frames(self, seconds: Floats) -> list[Floats]:
        return [end.frames_at(own)[1] for end, own in zip((self.a, self.b), seconds.T, strict=True)]

    def _frames_at(self, places: Floats) -> list[Floats]:
        return self._frames(self.alignment.seconds(places).T)

    def _path(self, timing: Timing, first: int) -> tuple[Floats, Floats, Floats]:
        """The heading, the root and the treadmill. Turns and steps are mixed, and then summed."""
        ends, seconds = (self.a, self.b), timing.seconds.T
        # Where only one end travels, so must the other, or no mix could plant its feet.
        stays = not any(
            np.ptp(e.root_position * LEVEL, axis=0).max() > self.body.leg_length
            and not e.treadmill.any()
            for e in ends
        )
        shares = np.array([1 - timing.legs, timing.legs])
        paths = [end.path(own) for end, own in zip(ends, seconds, strict=True)]
        yaws, root_positions = (np.array(curves) for curves in zip(*paths, strict=True))
        belts = np.array([end.treadmill * stays for end in ends])[:, None] * seconds[..., None]
        yaws[1] -= 2 * np.pi * np.round((yaws[1, first] - yaws[0, first]) / (2 * np.pi))

        def summed(curves: Floats, rotations: Floats | None = None) -> Floats:
            """[2, F, n] to [F, n], with each end's steps turned by `rotations` [2, F, 4]."""
            steps = np.diff(curves, axis=1, prepend=curves[:, :1])
            steps = steps if rotations is None else quat.rotate(rotations, steps)
            total = np.cumsum((shares[..., None] * steps).sum(axis=0), axis=0)
            return total - total[first] + shares[:, first] @ curves[:, first]

        yaw = summed(yaws[..., None])[:, 0]
        rotations = quat.yaw(yaw - yaws)
        ground = summed(root_positions * LEVEL, rotations)
        # A clip that is joined late in its way starts where the target stands all the same.
        late = (
            shares[:, first]
            @ (root_positions[:, first] - belts[:, first] - [e.root_position[0] for e in ends])
            * LEVEL
        )
        height = (shares * root_positions[..., 2]).sum(axis=0)
        return yaw, ground - late + np.outer(height, UP), summed(belts, rotations)

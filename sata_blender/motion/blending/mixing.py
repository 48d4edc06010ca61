"""The arithmetic of a blend. It needs no network, so a preview can do it in Blender's process."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..body.body import Body, Motion
from ..core import quat
from ..core.arrays import LEVEL, UP, Floats, sample, unit
from ..retarget.footsteps import Steps
from .alignment import Alignment, Timing
from .inputs import BlendInput

_LAGS_TRIED, _OUT_OF_STEP = 33, 0.12  # the latter in cycles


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

    @property
    def driven(self) -> set[int]:
        return {*self.a.driven.tolist(), *self.b.driven.tolist()}

    def mixed(
        self,
        timing: Timing,
        residual: Floats,
        fps: float,
        first: int = 0,
        which: slice = slice(None),
    ) -> Mixed:
        """The frames `which`, with their `residual`. The path starts at the frame `first`."""
        yaw, root_position, treadmill = (curve[which] for curve in self._path(timing, first))
        timing = timing.frames(which)
        mix, (at_a, at_b) = timing.mix[:, None], self._frames(timing)
        rotations, details, prop_rotations = (
            quat.blend(
                quat.sample(getattr(self.a, name), at_a),
                quat.sample(getattr(self.b, name), at_b),
                mix,
            )
            for name in ("rotations", "details", "prop_rotations")
        )
        for leg, (own_a, own_b) in self._in_step(timing).items():
            bones = self.body.legs[leg].girdle + self.body.legs[leg].bones
            ends = (
                quat.sample(self.a.rotations[:, bones], own_a),
                quat.sample(self.b.rotations[:, bones], own_b),
            )
            rotations[:, bones] = quat.blend(*ends, mix)
        elevation, prop_shifts = (self._mix(name, timing) for name in ("elevation", "prop_shifts"))
        rotations = quat.mul(quat.yaw(yaw)[:, None], quat.mul(residual[:, :-1], rotations))
        motion = Motion(self.body, rotations, root_position + UP * residual[:, -1, :1], fps)
        return Mixed(motion, yaw, treadmill, details, elevation, (prop_rotations, prop_shifts))

    def steps(self, timing: Timing) -> list[Steps]:
        depths, levels = self._mix("depths", timing), self._mix("levels", timing)
        for leg, frames in self._in_step(timing).items():
            for mixed, name in ((depths, "depths"), (levels, "levels")):
                ends = zip((self.a, self.b), frames, strict=True)
                one, other = (sample(getattr(end, name)[:, leg], own) for end, own in ends)
                mixed[:, leg] = one + timing.mix * (other - one)
        stairs = np.where((depths > 0) & (levels < 0.1 * self.body.leg_length), 0, levels)
        still = np.zeros((len(timing.mix), 3))
        return [
            Steps(d > 0, level, still, True) for d, level in zip(depths.T, stairs.T, strict=True)
        ]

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
            for end, frames in zip((self.a, self.b), self._frames(timing), strict=True)
        ]

    @cached_property
    def _lags(self) -> dict[int, float]:
        """By how many places each leg steps later in B, where the gaits differ in their order."""
        if not (self.a.depths.size and self.a.gait() and self.b.gait()):  # raw has no steps
            return {}
        places = np.arange(len(self.alignment.knots), dtype=float)

        def stands(end: int, lag: float) -> Floats:
            frames = self._frames(Timing(places + lag, 0 * places))[end]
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
            leg: [
                self._frames(Timing(timing.places + (end - timing.mix) * lag, timing.mix))[end]
                for end in (0, 1)
            ]
            for leg, lag in self._lags.items()
        }

    def _mix(self, name: str, timing: Timing) -> Floats:
        """One of the ends' curves."""
        ends = zip((self.a, self.b), self._frames(timing), strict=True)
        one, other = (sample(getattr(end, name), frames) for end, frames in ends)
        return (one.T + timing.mix * (other - one).T).T

    def _frames(self, timing: Timing) -> list[Floats]:
        seconds = self.alignment.seconds(timing.places)
        return [end.frames_at(own)[1] for end, own in zip((self.a, self.b), seconds, strict=True)]

    def _path(self, timing: Timing, first: int) -> tuple[Floats, Floats, Floats]:
        """The heading, the root and the treadmill. Turns and steps are mixed, and then summed."""
        ends, seconds = (self.a, self.b), self.alignment.seconds(timing.places)
        # Where only one end travels, so must the other, or no mix could plant its feet.
        stays = not any(
            np.ptp(e.root_position * LEVEL, axis=0).max() > self.body.leg_length
            and not e.treadmill.any()
            for e in ends
        )
        shares = np.array([1 - timing.mix, timing.mix])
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


def looked_up(table: Floats, timing: Timing, *, is_loop: bool) -> Floats:
    """The residual [F, B + 1, 4], between the mixes and places of `LatentBlend.table`."""
    last = table.shape[1] - 1
    places = timing.places % max(last, 1) if is_loop else timing.places
    rows = sample(table.swapaxes(0, 1), places)  # [F, mixes, B + 1, 4]
    nearness = 1 - np.abs(timing.mix[:, None] * (len(table) - 1) - np.arange(len(table)))
    residual = np.einsum("fm,fmbi->fbi", nearness.clip(min=0), rows)
    return np.hstack([unit(residual[:, :-1]), residual[:, -1:]])

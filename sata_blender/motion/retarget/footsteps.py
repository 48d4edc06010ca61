"""When each of the target's feet is down, and how high it lifts in between."""

from dataclasses import dataclass, replace

import numpy as np

from ..body.body import Limb, Motion
from ..body.loops import in_whole_cycles
from ..body.skin_proxy import SkinProxy
from ..core import quat
from ..core.arrays import LEVEL, Bools, Floats, Ints, length, ramp, runs, smooth
from ..gait.contacts import GroundedMotion, pivot_steps
from ..gait.footfalls import Footfall, leading_leg

# In leg lengths.
_LONGEST_STAND = 1.25
_CYCLE, _DUTY, _LIFT = 1.2, 0.6, 0.12
_LEAST_LIFT, _A_STEP = 0.7 * _LIFT, (0.05, 0.4)
_STAIR = 0.1
_NOISE, _WANDER = 0.05, 0.065  # of a sole under the floor, and of a planted foot along it
_CLEARS, _OF_ITS_LIFT = 0.06, 0.6  # a big boot clears the floor by that, or this share if less
_QUICKEST, _SKIMS = 6.0, 0.15  # steps a second; past that a foot stays this far into its swing


@dataclass(frozen=True, eq=False)
class Steps:
    planted: Bools  # [F]
    level: Floats  # [F] the height that the sole stands at, or clears
    slip: Floats  # [F, 3] how far the planted foot is meant to slide in each frame
    is_exact: bool
    dig: Floats | float = 0.0  # [F] how far the leading foot is through the source's floor

    def frames(self, which: Ints) -> "Steps":
        planted, level, slip = self.planted[which], self.level[which], self.slip[which]
        dig = np.broadcast_to(self.dig, len(self.planted))[which]
        return replace(self, planted=planted, level=level, slip=slip, dig=dig)


def planted_feet(steps: list[Steps], motion: Motion) -> Bools:
    """[F, legs]. Without any steps, as in a raw result, none is planted."""
    planted = np.zeros((len(motion), len(motion.body.legs)), bool)
    for leg, plan in enumerate(steps):
        planted[:, leg] = plan.planted
    return planted


def steps_as_they_are(motion: Motion, planted: Bools, skin: SkinProxy) -> list[Steps]:
    """Of a finished motion, so that another solve leaves its feet alone."""
    clear = skin.patch_clearances(motion.matrices)
    return [
        Steps(down, skin.lowest_of(clear, leg.sole), pivot_steps(motion, leg), True)
        for leg, down in zip(motion.body.legs, planted.T, strict=True)
    ]


def plan_steps(
    source: GroundedMotion, falls: list[Footfall], motion: Motion, yaw: Floats, exact: Bools
) -> list[Steps]:
    body, theirs, plans = motion.body, source.motion.body, []
    for index, (limb, fall) in enumerate(zip(body.legs, falls, strict=True)):
        planted, level = fall.planted > 0.5, _levels(fall, source.elevation / theirs.leg_length)
        lead = leading_leg(theirs, body, limb)
        slip, dig = np.zeros((len(motion), 3)), np.zeros(len(motion))
        if not lead and body.is_overridden(limb):
            planted = np.zeros_like(planted)
        elif exact[limb.segments[0]] and lead:
            if not source.skates:
                may_slip = planted & ~source.pinned[:, theirs.legs.index(lead)]
                slip = (
                    _meant_slip(source.motion, lead, planted) * body.leg_length * may_slip[:, None]
                )
            clears = np.minimum(_OF_ITS_LIFT * level, _CLEARS * _swing_arcs(motion, planted))
            level = np.where(planted, level, clears)
            depth = -source.motion.sole_clearance(lead).min(axis=1) / theirs.leg_length
            dig = (depth - _NOISE).clip(min=0) * body.leg_length
        else:
            planted |= _glides(fall, motion.fps) & (not source.pinned.any())
            level = np.where(planted, level, np.minimum(0.8 * level, _LIFT))
            level = np.maximum(level, _LEAST_LIFT * _swing_arcs(motion, planted))
            lag = 0.5 * ((limb.sign < 0) + index // 2)
            _add_steps(motion, limb, yaw, (lag, source.cycle), planted, level)
        plans.append(
            Steps(planted, level * body.leg_length, slip, bool(exact[limb.segments[0]]), dig)
        )
    return plans


def _levels(fall: Footfall, elevation: Floats) -> Floats:
    """The leading foot's height, made the floor's or a stair's while it is down."""
    level = np.maximum(fall.shift[:, 2], 0)
    for start, stop in runs(fall.planted > 0.5):
        own, sunk = level[start:stop], elevation[start:stop]
        if np.ptp(own + sunk) < np.ptp(own):  # it keeps its stair while the body goes down
            own[:] = (np.median(own + sunk) - sunk).clip(min=0)
        else:
            own[:] = stair if (stair := np.median(own)) > _STAIR else 0
    return level


def _glides(fall: Footfall, fps: float) -> Bools:
    """Where the leading foot slides or spins along under the body without stepping."""
    glides = fall.shift[:, 2] < 0.03
    for start, stop in runs(glides):
        glides[start:stop] = (
            stop - start > fps and np.ptp(fall.shift[start:stop], axis=0).max() < 0.2
        )
    return glides


def _swing_arcs(motion: Motion, planted: Bools) -> Floats:
    """[F] from 0 to 1: a foot that steps clears the floor, even if the one that leads it drags."""
    lift = np.zeros(len(motion))
    swings, last = runs(~planted), len(motion) - 1
    whole = [stop - start for start, stop in swings if start and stop <= last]
    for start, stop in swings if planted.any() else []:
        way = motion.root_position[min(stop, last)] - motion.root_position[max(start - 1, 0)]
        # One that the clip cuts short is taken to be as long as the others.
        frames = stop - start if start and stop <= last else max(stop - start, *whole, 0)
        covered = length(way * LEVEL) / motion.body.leg_length * frames / (stop - start)
        arc = np.sin(np.linspace(0, np.pi, frames + 2)[1:-1])[: stop - start][:: 1 if start else -1]
        lift[start:stop] = arc * ramp(covered, *_A_STEP)
    return lift


def _meant_slip(source: Motion, limb: Limb, planted: Bools) -> Floats:
    """A small wander of a planted foot is noise, and is removed. A shuffle is kept, less that."""
    slip = pivot_steps(source, limb) / source.body.leg_length
    for start, stop in runs(planted):
        wander = length(np.ptp(np.cumsum(slip[start:stop], axis=0), axis=0))
        slip[start:stop] *= max(0.0, 1 - _WANDER / max(float(wander), 1e-9))
    return slip


def _add_steps(
    motion: Motion,
    limb: Limb,
    yaw: Floats,
    timing: tuple[float, int],
    planted: Bools,
    level: Floats,
) -> None:
    """Where the body travels or turns too far for a foot to stay down, lift it now and then."""
    body, (lag, cycle) = motion.body, timing
    home = motion.root_position + quat.rotate(quat.yaw(yaw), body.ends[limb.sole[-1]])
    home = smooth(home * LEVEL, 0.1 * motion.fps) / body.leg_length
    covered = np.concatenate([[0], np.cumsum(length(np.diff(home, axis=0)))])
    for start, stop in runs(planted):
        never_lifts = bool(cycle) and stop - start == len(motion)
        if length(np.ptp(home[start:stop], axis=0)) > _LONGEST_STAND or (
            never_lifts and length(home[cycle] - home[0]) > 0.1
        ):
            phase = (in_whole_cycles(covered / _CYCLE, cycle)[start:stop] + lag) % 1
            swing = np.clip((phase - _DUTY) / (1 - _DUTY), 0, 1)
            pace = np.gradient(covered)[start:stop] * motion.fps
            swing[pace > _QUICKEST * _CYCLE] = _SKIMS
            level[start:stop] += _LIFT * np.sin(np.pi * swing) * ramp(pace, 0.0, 0.2)
            planted[start:stop] = swing == 0

"""Hands meet when the source's meet, and keep a two-handed grip, whatever the shoulders' width."""

from dataclasses import replace

import numpy as np

from ...body import ik
from ...body.body import Limb, Motion
from ...core import quat
from ...core.arrays import FORWARD, Bools, Floats, dot, envelope, length, ramp, smooth
from ..matching import counterpart

# In arm lengths.
_TOUCHING, _APART = 0.2, 0.38
_LONGEST_GRIP, _GRIP_WANDER = 1.0, 0.025


def keep_hand_contact(source: Motion, motion: Motion, exact: Bools) -> Motion:
    body = motion.body
    arms = [limb for limb in body.limbs if limb.role.chain == "arm" and not limb.bears_weight]
    arms = [arm for arm in arms if exact[arm.segments[0]] and len(arm.segments) > 1]
    arms = [arm for arm in arms if arm.sign * body.starts[arm.segments[0], 0] > 0]
    theirs = [other for arm in arms if (other := counterpart(source.body, arm))]
    if len(arms) != 2 or len(theirs) != 2 or arms[0].sign == arms[1].sign:
        return motion
    their_gap = _gap(source, theirs) / _span(source, theirs)
    closeness = np.maximum(ramp(length(their_gap), _APART, _TOUCHING), _grips(source, theirs))
    closeness = smooth(closeness, 0.02 * motion.fps).clip(0, 1)[:, None]
    if not closeness.any():
        return motion
    gap = _gap(motion, arms)
    gap = gap + (their_gap * _span(motion, arms) - gap) * closeness
    # The hands share the way. Then each makes up for what the other could not reach.
    for index, share in ((0, 0.5), (1, -1), (0, 1)):
        arm, rotations = arms[index], motion.rotations.copy()
        wanted = motion.ends[:, arm.segments[-1]] - motion.starts[:, arm.segments[0]]
        wanted += share * (gap - _gap(motion, arms))
        rotations[:, arm.segments] = ik.reach(body, arm, rotations, wanted)
        motion = replace(motion, rotations=rotations)
    return motion


def _grips(motion: Motion, arms: list[Limb]) -> Floats:
    """[F] 1 where both hands are before the body, and one keeps its place as seen by the other."""
    span, chest = _span(motion, arms), motion.body.chest
    gap = _gap(motion, arms) / span
    seen = quat.rotate(quat.inverse(motion.rotations[:, arms[1].bones[-1]]), gap)
    wander = envelope(length(seen - smooth(seen, 0.3 * motion.fps)), 0.1 * motion.fps)
    ahead = quat.rotate(motion.rotations[:, chest], FORWARD)
    reaches = [dot(_palm(motion, arm) - motion.starts[:, arm.segments[0]], ahead) for arm in arms]
    holds = ramp(wander, 2 * _GRIP_WANDER, _GRIP_WANDER) * ramp(
        np.min(reaches, 0) / span, 0.1, 0.25
    )
    return smooth(holds * ramp(length(gap), 1.2 * _LONGEST_GRIP, _LONGEST_GRIP), 0.08 * motion.fps)


def _palm(motion: Motion, arm: Limb) -> Floats:
    return motion.ends[:, arm.sole[:2]].mean(axis=1)


def _gap(motion: Motion, arms: list[Limb]) -> Floats:
    """[F, 3] from the second palm to the first."""
    return _palm(motion, arms[0]) - _palm(motion, arms[1])


def _span(motion: Motion, arms: list[Limb]) -> float:
    return float(motion.body.lengths[arms[0].segments].sum())

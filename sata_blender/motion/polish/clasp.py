"""Hands meet when the source's meet, whatever the width of the shoulders."""

from dataclasses import replace

from .. import ik
from ..arrays import Bools, Floats, length, ramp, smooth
from ..body import Limb, Motion
from ..matching import counterpart

_TOUCHING, _APART = 0.2, 0.38  # in arm lengths


def bring_hands_together(source: Motion, motion: Motion, exact: Bools) -> Motion:
    body = motion.body
    arms = [limb for limb in body.limbs if limb.role.chain == "arm" and not limb.bears]
    arms = [arm for arm in arms if exact[arm.segments[0]] and len(arm.segments) > 1]
    theirs = [other for arm in arms if (other := counterpart(source.body, arm))]
    if len(arms) != 2 or len(theirs) != 2 or arms[0].sign == arms[1].sign:
        return motion
    their_gap, their_span = _gap(source, theirs)
    gap, span = _gap(motion, arms)
    closeness = smooth(ramp(length(their_gap) / their_span, _APART, _TOUCHING), 0.02 * motion.fps)
    if not closeness.any():
        return motion
    shift = (their_gap * span / their_span - gap) * closeness.clip(0, 1)[:, None] / 2
    turns = motion.turns.copy()
    for arm, way in zip(arms, (1, -1), strict=True):
        wanted = motion.ends[:, arm.segments[-1]] - motion.starts[:, arm.segments[0]] + way * shift
        turns[:, arm.segments] = ik.reach(body, arm, motion.turns, wanted)
    return replace(motion, turns=turns)


def _gap(motion: Motion, arms: list[Limb]) -> tuple[Floats, float]:
    """From the second palm to the first [F, 3], and the length of an arm."""
    palms = [motion.ends[:, arm.sole[:2]].mean(axis=1) for arm in arms]
    return palms[0] - palms[1], float(motion.body.lengths[arms[0].segments].sum())

"""Holds each planted foot still on the floor, and moves the body so that the legs can reach."""

from dataclasses import replace

import numpy as np

from .. import ik, quat
from ..arrays import FORWARD, LEFT, LEVEL, UP, Bools, Floats, cross, envelope, length, ramp, runs, smooth, unit
from ..body import Limb, Motion
from ..contacts import pivot_steps
from .steps import Steps

_EASE_SECONDS = 0.25
_BODY_SECONDS = 0.05


def plant_feet(motion: Motion, steps: list[Steps]) -> Motion:
    legs = motion.body.legs
    if not legs:
        return motion
    motion = _settle_on_feet(_lay_feet(motion, steps), steps)
    ankles = [_ankle_path(motion, limb, plan) for limb, plan in zip(legs, steps, strict=True)]
    drops = [_drop(motion, *each) for each in zip(legs, steps, ankles, strict=True)]
    motion = _raise_ends(motion, [-envelope(drop, _BODY_SECONDS * motion.fps) for drop in drops])
    solved = _reach(motion, ankles)
    knees = [bone for limb in legs for bone in limb.segments[:-1]]
    if knees and (sunk := np.maximum(-solved.ends[:, knees, 2].min(axis=1), 0)).any():
        lift = envelope(1.3 * sunk, _BODY_SECONDS * motion.fps)
        solved = _reach(motion.shifted(np.outer(lift, UP)), ankles)
    return solved


def _nearness(planted: Bools, fps: float) -> Floats:
    """[F]: 1 while the foot is down, fading out around that."""
    return envelope(planted.astype(float), 0.04 * fps)


def _lay_feet(motion: Motion, steps: list[Steps]) -> Motion:
    """A foot that the network leads lies flat while it is down, and no toe digs into the floor."""
    turns = motion.turns.copy()
    for limb, plan in zip(motion.body.legs, steps, strict=True):
        if not limb.foot:
            continue
        near = _nearness(plan.planted, motion.fps)
        ahead = quat.rotate(turns[:, limb.foot[0]], FORWARD) * LEVEL
        ahead += 2 * cross(quat.rotate(turns[:, limb.foot[0]], LEFT), UP)
        yaw = np.unwrap(np.arctan2(ahead[:, 0], -ahead[:, 1]))
        if not plan.is_exact:
            held = np.zeros(len(motion))
            for start, stop in runs(plan.planted):
                held[start:stop] = yaw[start:stop].mean() - yaw[start:stop]
            flat = quat.yaw(yaw + _bridge(held[:, None], plan.planted, motion.fps)[:, 0])
            turns[:, limb.foot] = quat.blend(turns[:, limb.foot], flat[:, None], near[:, None])
        for toe in limb.foot[1:]:
            now, flat = (quat.rotate(q, motion.body.vectors[toe]) for q in (turns[:, toe], quat.yaw(yaw)))
            digs = ramp((flat - now)[:, 2] / max(motion.body.lengths[toe], 1e-6), 0, 0.1)
            is_upright = ramp(quat.rotate(turns[:, limb.foot[0]], UP)[:, 2], 0.1, 0.4)
            share = digs * near * is_upright
            turns[:, toe] = quat.mul(quat.scale(quat.between(now, flat), share), turns[:, toe])
    return replace(motion, turns=turns)


def _settle_on_feet(motion: Motion, steps: list[Steps]) -> Motion:
    """Move the body by what its planted feet agree on. A straight knee pops for a centimetre."""
    legs = motion.body.legs
    misses = np.stack(
        [s.level - motion.sole_clearance(limb).min(axis=1) for limb, s in zip(legs, steps, strict=True)]
    )
    planted = np.stack([plan.planted for plan in steps])
    groups = np.arange(len(legs)) // 2 if len(legs) == 4 else np.zeros(len(legs), dtype=int)
    lifts = []
    for group in groups:
        down = planted[groups == group]
        # The foot that hovers most decides, since a leg folds more gracefully than it stretches.
        lowest = np.where(down, misses[groups == group], np.inf).min(axis=0)
        is_down = down.any(axis=0)
        lift = _bridge(np.where(is_down, lowest, 0)[:, None], is_down, motion.fps, carry_on=False)[:, 0]
        is_exact = all(plan.is_exact for plan in steps)
        lifts.append(smooth(lift, (0.03 if is_exact else 0.15) * motion.fps))
    return _raise_ends(motion, lifts)


def _raise_ends(motion: Motion, lifts: list[Floats]) -> Motion:
    """Raise the body by the least of each leg's `lifts`; a quadruped's two ends each by their own."""
    body = motion.body
    if len(lifts) != 4:
        return motion.shifted(np.outer(np.min(lifts, axis=0), UP))
    rear, front = np.minimum(*lifts[:2]), np.minimum(*lifts[2:])
    trunk = motion.starts[:, [limb.segments[0] for limb in body.legs[2:]]].mean(axis=1) - motion.hub
    span = np.maximum(length(trunk * LEVEL), 0.5 * body.stride)
    tilt = quat.about(unit(cross(trunk, UP)), np.clip((front - rear) / span, -0.3, 0.3))
    return replace(motion, turns=quat.mul(tilt[:, None], motion.turns), hub=motion.hub + np.outer(rear, UP))


def _ankle_path(motion: Motion, limb: Limb, plan: Steps) -> Floats:
    """[F, 3] where the ankle must be for the sole to stay put."""
    slides = pivot_steps(motion, limb) - plan.slip
    clearance = motion.sole_clearance(limb).min(axis=1)
    offsets = np.outer(plan.level - clearance, UP)
    for start, stop in runs(plan.planted):
        drift = np.cumsum(slides[start:stop], axis=0)
        offsets[start:stop] += (drift.min(axis=0) + drift.max(axis=0)) / 2 - drift
    offsets = _bridge(offsets, plan.planted, motion.fps)
    offsets[:, 2] = np.maximum(offsets[:, 2], plan.level - clearance)
    return motion.ends[:, limb.segments[-1]] + offsets


def _bridge(values: Floats, known: Bools, fps: float, *, carry_on: bool = True) -> Floats:
    """Fill the gaps of [F, n]: ease across a short one, and fade out into a long one."""
    values = values * known[:, None]
    for start, stop in runs(~known):
        span = stop - start + 1
        for edge, way in ((start - 1, 1), (stop, -1)):
            if not 0 <= edge < len(values):
                continue
            away = np.abs(np.arange(start, stop) - edge)
            is_between = start > 0 and stop < len(values)
            fade = ramp(away, span if is_between and span < 2 * fps else _EASE_SECONDS * fps, 0)
            values[start:stop] += np.outer(fade, values[edge])
            if carry_on and 0 <= edge - way < len(values) and known[edge - way]:
                coast = away * np.exp(-away / (0.05 * fps)) * fade  # leave at the speed it had
                values[start:stop] += np.outer(coast, values[edge] - values[edge - way])
    return values


def _longest_span(motion: Motion, limb: Limb) -> Floats:
    """[F] how far the leg may stretch: most of the way to straight, but never locked."""
    now = length(motion.ends[:, limb.segments[-1]] - motion.starts[:, limb.segments[0]])
    return np.maximum(now, now + 0.75 * (0.998 * motion.body.lengths[limb.segments].sum() - now))


def _drop(motion: Motion, limb: Limb, plan: Steps, ankle: Floats) -> Floats:
    """[F] how far the hip must sink for the planted foot to be in reach."""
    to_hip = motion.starts[:, limb.segments[0]] - ankle
    span = _longest_span(motion, limb)
    allowed = np.sqrt(np.maximum(span**2 - length(to_hip * LEVEL) ** 2, 0.25 * span**2))
    return np.maximum(to_hip[:, 2] - allowed, 0) * plan.planted * (len(limb.segments) > 1)


def _reach(motion: Motion, ankles: list[Floats]) -> Motion:
    turns = motion.turns.copy()
    for limb, ankle in zip(motion.body.legs, ankles, strict=True):
        wanted = ankle - motion.starts[:, limb.segments[0]]
        span = _longest_span(motion, limb)
        if len(limb.segments) == 1:  # a leg that cannot fold swings out rather than sink
            height = np.maximum(wanted[:, 2], -np.sqrt(np.maximum(span**2 - length(wanted * LEVEL) ** 2, 0)))
            wanted = wanted * LEVEL + np.outer(np.minimum(height, wanted[:, 2] * 0.5), UP)
        wanted = wanted * np.minimum(1, span / np.maximum(length(wanted), 1e-9))[:, None]
        turns[:, limb.segments] = ik.reach(motion.body, limb, motion.turns, wanted)
    return replace(motion, turns=turns)

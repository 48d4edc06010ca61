"""Holds each planted foot still on the floor, and moves the body so that the legs can reach."""

from dataclasses import replace

import numpy as np

from ...body import ik
from ...body.body import Limb, Motion
from ...body.poses import NETWORK_FPS
from ...core import quat
from ...core.arrays import (
    LEVEL,
    UP,
    Floats,
    bridge,
    cross,
    dot,
    envelope,
    length,
    ramp,
    runs,
    smooth,
    unit,
)
from ...gait.contacts import pivot_steps
from .floor import lift_trunk
from .foot_angles import clear_toes
from .footsteps import Steps

_BODY_SECONDS = 0.05


def plant_feet(
    motion: Motion, steps: list[Steps], attached_points: list[Floats], *, moves_body: bool = True
) -> Motion:
    """Without `moves_body`, the trunk keeps its height."""
    legs = motion.body.legs
    if not legs:
        return lift_trunk(motion, attached_points) if moves_body else motion
    motion = _without_jitter(motion)
    if moves_body:
        motion = _settle_on_feet(motion, steps)
    if all(plan.is_exact for plan in steps):
        motion = _sway_with_feet(motion, steps)
    ankles, rotations = [], motion.rotations.copy()
    for limb, plan in zip(legs, steps, strict=True):
        ankle = _ankle_path(motion, limb, plan)
        room = ankle[:, 2] - plan.level
        rise = (-room).clip(min=0)
        if limb.foot:
            rotations[:, limb.foot], rise = clear_toes(
                motion.body, limb, rotations[:, limb.foot], room + 1e-9
            )
        ankles.append(ankle + np.outer(rise, UP))
    motion = replace(motion, rotations=rotations)
    if not moves_body:
        return _reach(motion, ankles)
    drops = [_drop(motion, *each) for each in zip(legs, steps, ankles, strict=True)]
    motion = _raise_ends(motion, [-envelope(drop, _BODY_SECONDS * motion.fps) for drop in drops])
    motion = lift_trunk(motion, attached_points)
    solved = _reach(motion, ankles)
    knees = [bone for limb in legs for bone in limb.segments[:-1]]
    for _ in range(3 if knees else 0):
        sunk = np.maximum(-solved.ends[:, knees, 2].min(axis=1), 0)
        if sunk.any():
            motion = motion.shifted(np.outer(envelope(1.3 * sunk, _BODY_SECONDS * motion.fps), UP))
            solved = _reach(motion, ankles)
    return solved


def _without_jitter(motion: Motion) -> Motion:
    """At motion capture's rates, a locked foot would pass its noise on to the knee."""
    sigma = min(0.5 * (motion.fps / NETWORK_FPS - 1), 0.015 * motion.fps)
    rotations = np.where(
        motion.body.bears_weight[:, None], quat.smooth(motion.rotations, sigma), motion.rotations
    )
    return replace(motion, rotations=rotations, root_position=smooth(motion.root_position, sigma))


def _settle_on_feet(motion: Motion, steps: list[Steps]) -> Motion:
    """Move the body by what its planted feet agree on. A straight knee pops for a centimetre."""
    legs = motion.body.legs
    clearances = [motion.sole_clearance(limb).min(axis=1) for limb in legs]
    hips = motion.starts[:, [limb.segments[0] for limb in legs], 2].T
    stands = ramp(
        (hips - clearances) / motion.body.root_height, 0.25, 0.5
    )  # lying down, feet carry nothing
    misses = np.stack([plan.level for plan in steps]) - clearances
    # Where the source's own foot digs in, the leg lifts it out, and the hips keep their height.
    misses = (
        np.stack([miss - miss.clip(0, plan.dig) for miss, plan in zip(misses, steps, strict=True)])
        * stands
    )
    planted = np.stack([plan.planted for plan in steps])
    groups = np.arange(len(legs)) // 2 if len(legs) == 4 else np.zeros(len(legs), dtype=int)
    seconds = 0.02 if all(plan.is_exact for plan in steps) else 0.15
    lifts = []
    for group in groups:
        down = planted[groups == group]
        lift = (misses[groups == group] * down).sum(axis=0) / np.maximum(down.sum(axis=0), 1)
        lift = bridge(lift[:, None], down.any(axis=0), motion.fps)[:, 0]
        lifts.append(smooth(lift, seconds * motion.fps))
    return _raise_ends(motion, lifts)


def _sway_with_feet(motion: Motion, steps: list[Steps]) -> Motion:
    """Let the hips take up what the planted feet would slide, without changing the path."""
    legs = motion.body.legs
    slides = [
        (pivot_steps(motion, leg) - s.slip) * _stays(s) for leg, s in zip(legs, steps, strict=True)
    ]
    drift = np.cumsum(
        np.sum(slides, axis=0) / np.maximum(np.sum([_stays(s) for s in steps], axis=0), 1), axis=0
    )
    return motion.shifted(smooth(drift, 0.4 * motion.fps) - smooth(drift, 0.04 * motion.fps))


def _stays(plan: Steps) -> Floats:
    """[F, 1]: 1 where the foot is down and was so in the frame before."""
    return (plan.planted & np.roll(plan.planted, 1))[:, None].astype(float)


def _raise_ends(motion: Motion, lifts: list[Floats]) -> Motion:
    """Raise the body by the least of the legs' `lifts`; a quadruped's two ends apart."""
    body = motion.body
    if len(lifts) != 4:
        return motion.shifted(np.outer(np.min(lifts, axis=0), UP))
    rear, front = np.minimum(*lifts[:2]), np.minimum(*lifts[2:])
    trunk = (
        motion.starts[:, [limb.segments[0] for limb in body.legs[2:]]].mean(axis=1)
        - motion.root_position
    )
    span = np.maximum(length(trunk * LEVEL), 0.5 * body.leg_length)
    tilt = quat.about(unit(cross(trunk, UP)), np.clip((front - rear) / span, -0.3, 0.3))
    return replace(
        motion,
        rotations=quat.mul(tilt[:, None], motion.rotations),
        root_position=motion.root_position + np.outer(rear, UP),
    )


def _ankle_path(motion: Motion, limb: Limb, plan: Steps) -> Floats:
    """[F, 3] where the ankle must be for the sole to stay put."""
    slides = (pivot_steps(motion, limb) - plan.slip) * _stays(plan)
    needed = plan.level - motion.sole_clearance(limb).min(axis=1)
    ankle, offsets = motion.ends[:, limb.segments[-1]], np.outer(needed, UP)
    to_hip, span = motion.starts[:, limb.segments[0]] - ankle, _longest_span(motion, limb)
    for start, stop in runs(plan.planted):
        run = slice(start, stop)
        drift = np.cumsum(slides[run], axis=0)
        offsets[run] += drift.mean(axis=0) - drift
        if not plan.is_exact:
            offsets[run] += _under_body(motion, limb, run)
            offsets[run] += _into_reach(
                to_hip[run] - offsets[run], span[run], 0.06 * motion.body.leg_length
            )
    return ankle + bridge(offsets, plan.planted, motion.fps, coast=True)


def _under_body(motion: Motion, limb: Limb, run: slice) -> Floats:
    """[3] a shift that centres a step on where the foot stands, whatever the source's habit."""
    body, tip = motion.body, limb.sole[-1]
    way = (motion.root_position[run][-1] - motion.root_position[run][0]) * LEVEL
    rotation = motion.rotations[run, limb.carrier]
    home = motion.root_position[run] + quat.rotate(
        rotation, (body.ends[tip] - body.root_position) * LEVEL
    )
    is_whole = run.start > 0 and run.stop < len(motion)
    miss = dot((home - motion.ends[run, tip]).mean(axis=0), unit(way))
    return unit(way) * miss * 0.7 * is_whole * ramp(length(way) / body.leg_length, 0.2, 0.4)


def _into_reach(to_hip: Floats, span: Floats, most: float) -> Floats:
    """[3] a shift of the footprint that leaves the leg less short at both ends of the step."""
    shift = np.zeros(3)
    for _ in range(5):
        gap = to_hip - shift
        excess = np.maximum(length(gap) - span, 0)
        if excess.any():
            pull = excess @ unit(gap * LEVEL) / excess.sum()
            shift += pull * min(excess.max(), most)
    return shift


def _longest_span(motion: Motion, limb: Limb) -> Floats:
    """[F] how far the leg may stretch: most of the way to straight, but never locked."""
    now = length(motion.ends[:, limb.segments[-1]] - motion.starts[:, limb.segments[0]])
    return np.maximum(now, now + 0.75 * (0.998 * motion.body.lengths[limb.segments].sum() - now))


def _drop(motion: Motion, limb: Limb, plan: Steps, ankle: Floats) -> Floats:
    """[F] how far the hip must sink for the planted foot to be in reach."""
    to_hip = motion.starts[:, limb.segments[0]] - ankle
    span = _longest_span(motion, limb)
    allowed = np.sqrt(np.maximum(span**2 - length(to_hip * LEVEL) ** 2, 0.25 * to_hip[:, 2] ** 2))
    return np.maximum(to_hip[:, 2] - allowed, 0) * plan.planted * (len(limb.segments) > 1)


def _reach(motion: Motion, ankles: list[Floats]) -> Motion:
    rotations = motion.rotations.copy()
    for limb, ankle in zip(motion.body.legs, ankles, strict=True):
        wanted = ankle - motion.starts[:, limb.segments[0]]
        span = _longest_span(motion, limb)
        if len(limb.segments) == 1:  # a leg that cannot fold keeps its foot's place, not its height
            height = np.sqrt(
                np.maximum(span**2 - length(wanted * LEVEL) ** 2, 0.25 * wanted[:, 2] ** 2)
            )
            wanted = wanted * LEVEL + np.outer(height * np.tanh(8 * wanted[:, 2] / span), UP)
        wanted = wanted * np.minimum(1, span / np.maximum(length(wanted), 1e-9))[:, None]
        rotations[:, limb.segments] = ik.reach(motion.body, limb, motion.rotations, wanted)
    return replace(motion, rotations=rotations)

"""What a network cannot do to an animator's tolerance."""

import time
from dataclasses import dataclass, replace

import numpy as np

from ...acting.cues import Cues, is_humanoid
from ...acting.performance import Performance, perform
from ...acting.repertoire import Repertoire, Teachers
from ...body import loops
from ...body.body import Motion
from ...body.poses import NETWORK_FPS, Poses, to_poses
from ...body.skin_proxy import Skins
from ...core import quat
from ...core.arrays import LEVEL, UP, Bools, Floats, smooth
from ...core.options import Options
from ...gait.contacts import GroundedMotion
from ...gait.footfalls import footfalls
from ..footsteps import Steps, plan_steps
from ..solve import Problem, solve
from ..solve.placement import clear_of_floor
from .corrections import correct_chains
from .exact_angles import exact_bones, take_exact_rotations
from .foot_angles import lay_feet
from .jaw import with_jaw_out_of_the_skull
from .network_pose import calmed, speed_limit, with_joints_in_range
from .path_following import follow_path
from .tail import carry_tail, lay_tail_aside, with_tail_slope_of
from .travel import travel_scale
from .wings_as_arms import wings_as_arms

_SWAY = np.radians(15)


@dataclass(frozen=True, eq=False)
class Polished:
    motion: Motion
    exact: Bools  # [B] bones that took the source's own rotations
    matched: Floats  # [F, B, 4] those rotations, before anything else had changed them
    steps: list[Steps]  # one for each leg
    travel_scale: float  # the target's units of travel for one of the source's
    solve_seconds: float
    acted: Performance


def polish(
    source: GroundedMotion,
    poses: Poses,
    yaw: Floats,
    decoded: Poses,
    skins: Skins,
    options: Options,
    *,
    is_own_rig: bool,
    actor: tuple[Cues, Teachers] | None = None,
) -> Polished:
    """Finish the network's `decoded` poses. `poses` and `yaw` are the source's, frame for frame."""
    body, fps = decoded.body, source.motion.fps
    exact = exact_bones(source.motion.body, body) & (not options.style)
    is_exact = bool(exact[body.pelvis])
    is_kin = is_exact or (body.plan == "biped" and is_humanoid(source.motion.body))
    actor = actor if options.native and not is_kin else None
    if actor:
        yaw = yaw + options.native * (actor[0].facing - yaw)
    if not is_exact:  # a long or wide body would waddle with every swing of the source's hips
        yaw = yaw + _SWAY * np.tanh((smooth(yaw, 0.35 * fps) - yaw) / _SWAY)
    limit = speed_limit(poses.rotations, fps)
    rotations = quat.mul(quat.yaw(yaw)[:, None], calmed(decoded.rotations, limit, fps))
    height = smooth(decoded.root_position[:, 2], 0.5 * fps / NETWORK_FPS)
    if is_exact:
        height = body.root_position[2] + (poses.root[:, 3] - 1) * body.root_height
    elif source.contacts.any() and not source.motion.body.upright:
        # An animal walks lower than it stands, which on other legs would be a sneak.
        height = height + np.clip(
            body.root_position[2] - np.percentile(height, 90), 0, 0.15 * body.root_height
        )
    motion = Motion(body, rotations, np.outer(height, UP), fps)
    matched = take_exact_rotations(source.motion, motion, exact)
    motion = with_joints_in_range(replace(motion, rotations=matched), exact, limit)
    if not (is_own_rig or options.style):
        motion = with_jaw_out_of_the_skull(
            with_tail_slope_of(source.motion.body, motion), skins.target
        )
    if not (is_exact or options.style):
        motion = carry_tail(motion)
    if is_exact and body.upright and options.has_floor and not exact[body.chain("tail")].all():
        motion = lay_tail_aside(motion)
    motion = wings_as_arms(source, motion, yaw)
    motion = motion if actor else correct_chains(source.motion, motion, options.corrections)
    for chain in body.chains:
        exact[chain.bones] &= chain.label not in body.leads
    scale = travel_scale(
        source, motion, is_exact=is_exact and all(exact[leg.segments[0]] for leg in body.legs)
    )
    motion = motion.shifted(source.motion.root_position * LEVEL * scale)
    if not is_exact:
        motion = follow_path(source, motion, yaw)
    if actor:
        cues, teachers = actor
        faced, repertoire = (
            to_poses(source.motion, source.contacts, yaw),
            Repertoire(teachers, body, options.seed, None if options.style else skins.target),
        )
        acted = perform(cues, faced, motion, yaw, repertoire, skins.target, options)
        motion = replace(acted.motion, rotations=calmed(acted.motion.rotations, limit, fps))
        motion = correct_chains(source.motion, motion, options.corrections)  # so that they show
    else:
        acted = Performance(motion, footfalls(poses, body), np.zeros(len(motion)), [])
    steps = plan_steps(source, acted.footfalls, motion, yaw, exact)
    motion, steps = _alike_in_every_lap(source, scale, motion, steps)
    stands = any(plan.planted.any() for plan in steps) or acted.down.any() or acted.jumps
    if options.has_floor and not (is_own_rig or stands) and body.plan != "serpent":
        motion = clear_of_floor(motion, skins.target, bends_legs=is_exact and not body.has_wings)
    motion = _without_jitter(lay_feet(source.motion.body, motion, steps))
    problem = Problem(
        motion,
        exact,
        steps,
        skins.target,
        None if is_own_rig else (source.motion, skins.source),
        options.avoid_skin * (not is_own_rig),
        has_floor=options.has_floor,
        moves_body=not is_own_rig,
        own_posture=acted.down,
        cycle=source.cycle,
    )
    began, solved = time.perf_counter(), solve(problem)
    return Polished(solved, exact, matched, steps, scale, time.perf_counter() - began, acted)


def _alike_in_every_lap(
    source: GroundedMotion, scale: float, motion: Motion, steps: list[Steps]
) -> tuple[Motion, list[Steps]]:
    """Acting differs a little between the laps of a loop, and footprints must not."""
    if not (cycle := source.cycle):
        return motion, steps
    margin, same = loops.margin_frames(motion.fps), loops.same_frames(motion.fps, cycle)
    path = source.motion.root_position * LEVEL * scale
    closed = loops.close(motion, margin, cycle, path[margin + cycle] - path[margin])
    return closed, [plan.frames(same) for plan in steps]


def _without_jitter(motion: Motion) -> Motion:
    """At motion capture's rates, a locked foot would pass its noise on to the knee."""
    if (sigma := min(0.5 * (motion.fps / NETWORK_FPS - 1), 0.015 * motion.fps)) <= 0:
        return motion
    rotations = np.where(
        motion.body.bears_weight[:, None], quat.smooth(motion.rotations, sigma), motion.rotations
    )
    return replace(motion, rotations=rotations, root_position=smooth(motion.root_position, sigma))

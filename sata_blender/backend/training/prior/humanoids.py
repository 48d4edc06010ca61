"""Finds in humanoids' clips what a humanoid answers a creature with."""

from collections.abc import Iterator

import numpy as np

from ....motion.acting.cues import forelimbs
from ....motion.acting.cycles import gait_cycle
from ....motion.acting.events.blows import blows
from ....motion.acting.events.postures import falls, sits
from ....motion.acting.primitive import Example
from ....motion.acting.prior import UPRIGHT
from ....motion.core import quat
from ....motion.core.arrays import FORWARD, LEVEL, UP, length, unit, velocity
from .clips import RealClip
from .examples import Found, held, on_both_sides, on_the_spot, strongest_blow

_SUPINE = 0.8  # the sine of its chest's front over the horizon
_STRAIGHT_ON = 0.95  # the cosine between its way and its front
_SPEEDS = {"walk": (0.9, 1.9), "run": (2.7, 7.0)}  # in leg lengths a second
_LEAST_BLOW = 0.25  # in statures
_SPINS, _TURNS = np.radians([70, 30])
_SEATED = 0.7  # the most height of its hips, which is 1 in the stance


def humanoid_movements_in(clip: RealClip) -> Iterator[Found]:
    cues, action, body = clip.cues, clip.entry.action, clip.motion.body
    if not (body.plan == "biped" and body.has_knees and len(forelimbs(body)) == 2):
        return
    if (stroke := strongest_blow(clip)) and stroke.part.kind == "forelimb":
        event, way = blows(cues, [stroke])[0], unit(stroke.wishes[3:6])
        is_plain = stroke.length > _LEAST_BLOW and np.ptp(cues.facing[event.span]) < _SPINS
        # A sideways swing would cancel a chop, and a backhand both.
        if is_plain and (not stroke.is_swing or way @ -UP > abs(way[0])):
            example = on_the_spot(Example.of(cues, event))
            name = "slam" if stroke.is_swing else "lunge"
            yield Found(UPRIGHT + name, example if stroke.sign > 0 else example.mirrored())
    for event in falls(cues) if action == "death" else []:
        if event.phase[0] == 0 and quat.rotate(cues.trunk[-1], FORWARD)[2] > _SUPINE:
            yield Found(UPRIGHT + "fall", Example.of(cues, event))
    for event in sits(cues) if action in ("sit", "idle") else []:
        if cues.hips[event.span].min() < _SEATED:
            yield from on_both_sides(UPRIGHT + "sit", held(cues, event))
    if action in _SPEEDS and _goes_straight(clip) and (cycle := gait_cycle(cues)):
        # It starts on the left foot, and its mirror image half a cycle on.
        cycle = cycle if body.legs[0].sign > 0 else cycle.mirrored()
        yield Found(UPRIGHT + action, cycle)
        yield Found(UPRIGHT + action, cycle.later_by(0.5).mirrored())


def _goes_straight(clip: RealClip) -> bool:
    cues, (slowest, fastest) = clip.cues, _SPEEDS[clip.entry.action]
    way = quat.rotate(quat.yaw(-cues.facing), velocity(cues.path)).mean(axis=0) * LEVEL
    is_ahead = way @ FORWARD > _STRAIGHT_ON * length(way) and np.ptp(cues.facing) < _TURNS
    return bool(is_ahead and slowest < np.median(cues.speed) < fastest)

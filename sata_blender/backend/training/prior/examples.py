"""Finds each movement in real creature clips, and lines the examples up by phase and by side."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from ....motion.acting.cues import Cues
from ....motion.acting.cycles import footfall_order, gait_cycle, wingbeat
from ....motion.acting.events import Event
from ....motion.acting.events.blows import blows
from ....motion.acting.events.jumps import jumps
from ....motion.acting.events.postures import falls, sits
from ....motion.acting.primitive import Example, bends_between, bent, rests_spread
from ....motion.acting.strokes import Stroke, strokes
from ....motion.body.stature import stature
from ....motion.core import quat
from ....motion.core.arrays import FORWARD, UP, Floats, angle_between, ramp, unit
from .clips import RealClip

_LEAST_BLOW, _FULL_BLOW = 0.1, 0.6  # in statures
_LUNGE, _RISES = 0.3, np.array([-0.4, 0.12])  # in statures, and in heights of the root
_ROLLED, _UPENDED = np.radians([60, 80])
_ALIKE = 0.55, 0.9  # the cosine between a stroke and the way of its kind
_GALLOP_LAG = 0.3  # between the hind feet at most, in cycles
_GALLOP_FORE = 0.25, 0.75  # when the forefeet push, in cycles after the hind ones


@dataclass(frozen=True, eq=False)
class Found:
    movement: str
    example: Example  # on the left side, if the movement has one
    wishes: Floats = field(default_factory=lambda: np.zeros(0))
    weight: float = 1.0  # how plainly it shows the movement


def strongest_blow(clip: RealClip, *kinds: list[str]) -> Stroke | None:
    cues, is_hit = clip.cues, clip.entry.action == "hit"
    if clip.entry.action not in ("attack", "hit"):
        return None
    found = [s for s in strokes(cues, *kinds) if s.is_recoil == is_hit and cues.is_own(s.fastest)]
    return max(found, key=lambda s: s.force(is_upright=cues.motion.body.upright), default=None)


def movements_in(clip: RealClip) -> Iterator[Found]:
    cues, action, body = clip.cues, clip.entry.action, clip.motion.body
    # Whichever limb strikes, what the rest of the body does shows in the way of its head.
    stroke = strongest_blow(clip, ["jaws"])
    if stroke and stroke.length > _LEAST_BLOW:
        example = on_the_spot(_from_stance(Example.of(cues, blows(cues, [stroke])[0])))
        tilts = angle_between(quat.rotate(example.poses.rotations[:, 0], UP), UP)
        example = example if stroke.sign > 0 else example.mirrored()
        for name, weight in _kinds_of_blow(stroke).items() if tilts.max() < _UPENDED else ():
            yield Found(name, example, stroke.wishes, weight * min(stroke.length / _FULL_BLOW, 1))
    for event in falls(cues) if action == "death" else []:
        example = _from_stance(Example.of(cues, event))
        if event.phase[0] == 0 and abs(roll := example.tilt[-1, 1]) > _ROLLED:
            yield Found("fall", example if roll > 0 else example.mirrored())
    for event in sits(cues):
        if action in ("sit", "idle", "lie") and cues.tilt[event.span].max() < _ROLLED:
            yield from on_both_sides("sit", held(cues, event))
    for event in jumps(cues) if action == "jump" and len(body.legs) <= 4 else []:
        if event.kind == "jump" and cues.is_own(event.moment) and np.ptp(event.phase) > 3:
            yield from on_both_sides("jump", Example.of(cues, event))
    if action == "run" and len(body.legs) == 4 and (cycle := gait_cycle(cues)):
        yield from _gallops(cycle)
    if action == "fly" and rests_spread(body) and (beat := wingbeat(cues)):
        yield from on_both_sides("flight", beat)


def on_both_sides(movement: str, example: Example) -> Iterator[Found]:
    yield from (Found(movement, each) for each in (example, example.mirrored()))


def _from_stance(example: Example) -> Example:
    """The same change of pose, from the stance and not from the clip's own first pose."""
    poses, body = example.poses, example.poses.body
    bends = bends_between(body, poses.rotations[0], poses.rotations)
    root = poses.root + np.array([0, 0, 0, 1 - poses.root[0, 3]])
    poses = replace(poses, rotations=bent(body, quat.identity(len(body)), bends), root=root)
    return Example(poses, example.tilt - example.tilt[0], example.shift - example.shift[0])


def on_the_spot(example: Example) -> Example:
    """Without the way that it has made by the end, and without leaving the floor."""
    body, shift = example.poses.body, example.shift
    shift = shift - np.outer(np.linspace(0, 1, len(shift)), shift[-1])
    reach = _LUNGE * stature(body)
    lunge = reach * np.tanh(shift[:, :2] / reach)
    return replace(example, shift=np.c_[lunge, shift[:, 2].clip(*_RISES * body.root_height)])


def _kinds_of_blow(stroke: Stroke) -> dict[str, float]:
    """How far it is each. In one model, a toss of the horns would cancel a bite."""
    if stroke.is_recoil:
        return {"hit": 1.0}
    start, way = stroke.wishes[:3], unit(stroke.wishes[3:6])
    rears = ramp(start[2] / stroke.length, 0.1, 0.5)
    kinds = {
        "lunge": float(ramp(way @ unit(FORWARD - 0.15 * UP), *_ALIKE)),
        "slam": float(ramp(way @ unit(0.6 * FORWARD - UP), *_ALIKE) * rears),
    }
    return {name: weight for name, weight in kinds.items() if weight}


def held(cues: Cues, event: Event) -> Example:
    """Only the posture, since most clips do not show the way into it."""
    frame = event.first + int(np.median(np.flatnonzero(event.phase == event.phase.max())))
    return Example.at(cues, np.full(2, float(frame)), is_gait=False)


def _gallops(cycle: Example) -> Iterator[Found]:
    """With the left hind foot first."""
    body = cycle.poses.body
    order = footfall_order(body, cycle.poses.ends)
    lag = (order[1] - order[0] + 0.5) % 1 - 0.5
    fore = np.angle(np.exp(2j * np.pi * (order[2:] - order[0] - lag / 2)).sum()) / (2 * np.pi) % 1
    if abs(lag) < _GALLOP_LAG and _GALLOP_FORE[0] < fore < _GALLOP_FORE[1]:
        rolled = cycle.later_by(min(lag, 0))
        is_left_first = (lag >= 0) == (body.legs[0].sign > 0)
        yield Found("gallop", rolled if is_left_first else rolled.mirrored())

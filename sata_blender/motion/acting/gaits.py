"""Gaits that suit the body and the speed.

Each leg keeps the step that it has from the source, and takes it earlier or later in the cycle. A
gait that is more than an order of footfalls, such as a gallop, also has a primitive.
"""

from dataclasses import dataclass, replace

import numpy as np

from ..body.body import Motion
from ..core import quat
from ..core.arrays import TINY, UP, Floats, ramp, sample, smooth, velocity
from ..core.options import Gait
from ..gait.footfalls import Footfall
from ..gait.strides import stand_middles
from .cues import Cues, slowly
from .cycles import footfall_order
from .own_clips import on_body
from .primitive import Primitive
from .repertoire import Repertoire

_TROTS, _GALLOPS = 1.9, 2.7  # in leg lengths a second
_QUICKEST_CYCLE, _SLOWEST_CYCLE, _CHANGE_SECONDS = 0.1, 2.2, 0.35  # in seconds
_FORWARD = 0.5, 0.85  # the cosine of the angle between its way and its front
_TOGETHER = -0.6  # the cosine of the lag between two feet
_WALKING_DUTY = 0.4  # the least share of its time for which a walker's foot is down
_HOP = 0.45  # in leg lengths
_ARMS_OF = {"arm swing": "walk", "arm pump": "run"}  # the gaits whose arms alone are taken
_LEARNED = ("gallop", 4), ("walk", 2), ("run", 2)  # with their numbers of legs
_OWN_PACE = 1.8  # an own gait serves up to so many times its speed, and down to as many less


@dataclass(frozen=True, eq=False)
class Pattern:
    name: str
    weight: Floats  # [F]
    order: Floats  # [legs] as `footfall_order`, with the first leg at 0
    primitive: Primitive | None = None  # of a cycle that starts there

    @property
    def is_whole(self) -> bool:
        """Or else only the arms take the primitive, and the legs keep the source's manner."""
        return self.name not in _ARMS_OF


@dataclass(frozen=True, eq=False)
class Gaits:
    cycles: Floats  # [F] a whole number in the middle of each stand of the first leg
    patterns: list[Pattern]

    @classmethod
    def of(
        cls, cues: Cues, feet: list[Footfall], repertoire: Repertoire, gait: Gait, free: Floats
    ) -> "Gaits":
        """`free` [F] is how far a gait may take the legs over."""
        body, marks = repertoire.body, stand_middles(feet[0].planted) if feet else np.zeros(0)
        if len(marks) == 1 and len(cues.motion.body.legs) > 2:  # whose feet need not take turns
            marks = np.r_[marks, marks + len(cues)]
        elif len(marks) == 1 < len(feet) and len(others := stand_middles(feet[1].planted)):
            marks = np.sort([marks[0], 2 * others[np.abs(others - marks[0]).argmin()] - marks[0]])
        if (
            len(marks) < 2
            or marks[1] - marks[0] < _QUICKEST_CYCLE * cues.motion.fps
            or any(map(body.is_overridden, body.legs))
        ):
            return cls(np.zeros(len(cues)), [])
        cycles = _cycles(marks, len(cues))
        is_steady = velocity(cycles) * cues.motion.fps > 1 / _SLOWEST_CYCLE
        way = quat.rotate(quat.yaw(-cues.facing), velocity(cues.path))
        ahead = ramp(-way[:, 1] / np.maximum(np.hypot(way[:, 0], way[:, 1]), 1e-9), *_FORWARD)
        sigma = _CHANGE_SECONDS * cues.motion.fps
        steps = _bounds(cycles, feet), _duty(cues)
        names = np.array([_choose(x, cues, repertoire, gait, *steps) for x in _paces(cues, sigma)])
        patterns = []
        for name in np.unique(names[names != ""]).tolist():
            weight = free * slowly((names == name) * is_steady * cues.travels * ahead, sigma / 2)
            if weight.max() > 0.25 * free.max() and (found := _pattern(name, weight, repertoire)):
                patterns.append(found)
        return cls(cycles, patterns)

    def retimed(
        self, motion: Motion, yaw: Floats, feet: list[Footfall]
    ) -> tuple[Motion, list[Footfall]]:
        """With its legs and their footfalls in the order of the patterns."""
        if not (patterns := [each for each in self.patterns if each.is_whole]):
            return motion, feet
        body, feet, frames = motion.body, list(feet), np.arange(len(motion))
        rotations = quat.mul(quat.yaw(-yaw)[:, None], motion.rotations)
        for index, (leg, foot) in enumerate(zip(body.legs, feet, strict=True)):
            marks, lag = stand_middles(foot.planted), np.zeros(len(frames))
            marks = marks if len(marks) else np.flatnonzero(foot.planted > 0.5).astype(float)
            for pattern in patterns:
                now = sample(pattern.weight, marks) @ np.exp(
                    2j * np.pi * sample(self.cycles, marks)
                )
                late = pattern.order[index] - np.angle(now) / (2 * np.pi)
                lag += pattern.weight * ((late + 0.5) % 1 - 0.5)
            wanted = self.cycles - lag
            # Before the clip or after it, the next cycle inward will do.
            wanted += (wanted < self.cycles[0]) * 1.0 - (wanted > self.cycles[-1])
            times, bones = np.interp(wanted, self.cycles, frames), leg.girdle + leg.bones
            rotations[:, bones] = quat.sample(rotations[:, bones], times)
            feet[index] = replace(
                foot, shift=sample(foot.shift, times), planted=sample(foot.planted, times)
            )
        motion = replace(motion, rotations=quat.mul(quat.yaw(yaw)[:, None], rotations))
        hops = sum(each.weight for each in self.patterns if each.name == "hop")
        height, arcs = motion.root_position[:, 2], np.sin(np.pi * self.cycles) ** 2
        bounce = slowly(height, _CHANGE_SECONDS * motion.fps) + _HOP * body.leg_length * arcs
        return motion.shifted(np.outer(hops * (bounce - height), UP)), feet


def _cycles(marks: Floats, frames: int) -> Floats:
    before, after = (
        marks[end] + frames * (marks[end] - marks[inner]) for end, inner in ((0, 1), (-1, -2))
    )
    counts = np.r_[-frames, np.arange(len(marks)), len(marks) - 1 + frames]
    cycles = np.interp(np.arange(frames), np.r_[before, marks, after], counts)
    return smooth(cycles, float(np.diff(marks).min()) / 8)


def _paces(cues: Cues, sigma: float) -> Floats:
    """A loop has one speed, however it surges."""
    return np.full(len(cues), np.median(cues.speed)) if cues.cycle else slowly(cues.speed, sigma)


def _bounds(cycles: Floats, feet: list[Footfall]) -> bool:
    """Whether the hind feet land together, and not in turns."""
    marks = stand_middles(feet[1].planted) if feet[1:] else np.zeros(0)
    return bool(len(marks) and np.median(np.cos(2 * np.pi * sample(cycles, marks))) > _TOGETHER)


def _duty(cues: Cues) -> float:
    """The share of its time under way for which each of the source's feet is down."""
    return float(np.average(cues.contacts.mean(axis=1), weights=cues.travels + TINY))


def _choose(
    speed: float, cues: Cues, repertoire: Repertoire, gait: Gait, bounds: bool, duty: float
) -> str:
    """A gait's name, the number of one of its own, or "" for the source's footfalls."""
    body, paces = repertoire.body, [pace for pace, _ in repertoire.teachers.own.gaits]
    if gait != "auto":
        return gait
    if paces:
        misses = np.abs(np.log(np.divide(paces, max(speed, 1e-3))))
        if misses.min() < np.log(_OWN_PACE):
            return str(misses.argmin())
    source = cues.motion.body
    # A small bird's walk is as quick, for its legs, as a gallop.
    runs = speed > _GALLOPS and (source.upright or bounds or duty < _WALKING_DUTY)
    if len(body.legs) == 4 != len(source.legs):
        return "gallop" if runs else "walk" if speed < _TROTS else "trot"
    if body.plan == "bird" and runs:
        return "hop"
    if len(body.legs) == 2 < len(source.legs) and (bounds or runs):
        return "run" if speed > _GALLOPS else "walk"
    leads_no_arms = len(source.legs) != 4 and not (source.has_wings or bounds)
    if body.plan == "biped" and body.limbs_of("arm") and leads_no_arms:
        return "arm pump" if runs else "arm swing"
    return "trot" if len(body.legs) > 4 == len(source.legs) and bounds else ""


def _pattern(name: str, weight: Floats, repertoire: Repertoire) -> Pattern | None:
    body = repertoire.body
    is_other_side = np.array([leg.sign != body.legs[0].sign for leg in body.legs])
    pairs = np.arange(len(body.legs)) // 2
    if name.isdigit():
        example = on_body(repertoire.teachers.own.gaits[int(name)][1], body)
        name, primitive = "gait from its style", example.primitive(repertoire.rest)
    elif (cycle := _ARMS_OF.get(name, name), len(body.legs)) in _LEARNED:
        if not (drawn := repertoire.drawn(cycle, None, 0)):
            return None
        primitive = drawn
    else:
        side, pair = {"walk": (0.5, 0.25), "trot": (0.5, 0.5), "gallop": (0.2, 0.5)}.get(
            name, (0, 0)
        )
        pair = 0.5 if len(body.legs) > 4 and name == "walk" else pair  # an insect's tripod
        return Pattern(name, weight, (side * is_other_side + pair * pairs) % 1)
    order = footfall_order(body, primitive.ends(body, repertoire.rest))
    started = primitive.in_cycles(order[0] + np.linspace(0, 1, len(primitive.tilt)))
    return Pattern(name, weight, (order - order[0]) % 1, started)

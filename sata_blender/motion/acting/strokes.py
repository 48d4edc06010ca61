"""Strokes, the quick movements of one part one way, and the classifier that tells blows from them.

A blow is a strike that the body deals, or a hit that it takes. Lengths are in statures.
"""

from collections.abc import Container, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from ..body.stature import stature
from ..core import quat
from ..core.arrays import Floats, dot, length, ramp, smooth, unit, velocity
from .cues import Cues, Part, parts

_JITTER_SECONDS = 0.02
_SLOWEST, _SHORTEST = 0.25, 0.035  # in statures a second, and in statures
_ENDED, _DIPPED = 0.2, 0.6  # of a stroke's top speed
_RIVAL_SECONDS = 0.22
_WINDOWS = (0.01, 0.6), (-0.6, -0.01), (0.6, 2.0), (-2.0, -0.6)  # in seconds after a stroke
_KINDS = "jaws", "forelimb", "foot", "tail", "wing"
# Limbs and tails move further than a head does, also when they only follow.
_EMPHASIS = {"jaws": 1.0, "forelimb": 0.55, "foot": 0.4, "tail": 0.25, "wing": 0.17}
_HUMAN_EMPHASIS = {"jaws": 0.15, "forelimb": 1.0, "foot": 0.9}
_THRUST = 1.3  # how far a thrust may go aside for its way forward
_RAISED_FOOT, _A_SWEEP = (0.08, 0.25), (0.25, 0.35)
_IN_FRONT, _OUT, _NOT_BEHIND = (0.1, 0.22), (0.12, 0.22), (0.25, 0.12)  # a backhand's two ends


@dataclass(frozen=True, eq=False)
class Stroke:
    part: Part
    first: int
    fastest: int
    last: int
    places: Floats  # [frames, 3] as `Cues.places`, from the first to the last
    speed: float  # at its fastest
    is_recoil: bool  # of the head, as from a hit

    @property
    def sign(self) -> int:
        """Its part's side or, on the midline, the side that it goes to."""
        return self.part.sign or (1 if self.places[-1, 0] >= self.places[0, 0] else -1)

    @cached_property
    def length(self) -> float:
        return float(length(np.diff(self.places, axis=0)).sum())

    @property
    def wishes(self) -> Floats:
        """[6] as if it were on the left: where it starts from, and its way."""
        first, last = self.places[[0, -1]] * [self.sign, 1, 1]
        return np.r_[first, last - first]

    @property
    def is_swing(self) -> bool:
        """Or else it is a thrust."""
        across, back, up = self.places[-1] - self.places[0]
        return bool(np.hypot(across, up) > -_THRUST * back)

    @property
    def _backhand(self) -> float:
        """From 0 to 1. It goes back as a return does, but ends out at the side."""
        out, back, _ = self.places[-1] * [self.sign, 1, 1]
        shares = ramp(-self.places[0, 1], *_IN_FRONT) * ramp(out, *_OUT) * ramp(back, *_NOT_BEHIND)
        return float(shares * ramp(self.length, *_A_SWEEP)) * (self.part.kind == "forelimb")

    def force(self, *, is_upright: bool) -> float:
        """How far and fast it goes the way of a blow: out and down, or for a recoil back."""
        way, ahead = self.places - self.places[0], -self.places[:, 1]
        if self.is_recoil:
            returns = length(self.places[-1]) < length(self.places[0]) / 2
            back = way[-1, 1] + 0.5 * abs(way[-1, 0])
            return max(back, 0.0) * self.speed**0.5 * (0.3 if returns else 1)
        gain = (ahead - ahead[0]).max() + 0.5 * max(-way[-1, 2], 0) + 0.4 * abs(way[-1, 0])
        retreat = 0.3 - 0.7 * self._backhand if is_upright else 0.7
        gain -= retreat * max(way[-1, 1], 0)
        emphasis = (_HUMAN_EMPHASIS if is_upright else _EMPHASIS).get(self.part.kind, 0.1)
        if self.part.kind == "foot":  # or it is a step
            emphasis *= float(ramp(self.places[:, 2].max(), *_RAISED_FOOT))
        return float(max(gain, 0) ** 0.5 * self.speed * emphasis)


def strokes(cues: Cues, kinds: Container[str] = _KINDS) -> list[Stroke]:
    """In order of time, those outward and those in recoil that no stronger one is near."""
    body, found = cues.motion.body, list[Stroke]()
    every = [
        stroke for part in parts(body) if part.kind in kinds for stroke in _of_part(cues, part)
    ]
    forces = {stroke: stroke.force(is_upright=body.upright) for stroke in every}
    taken = np.zeros((2, len(cues)), bool)
    for stroke in sorted(every, key=lambda each: -forces[each]):
        row, near = taken[int(stroke.is_recoil)], cues.frames(_RIVAL_SECONDS)
        if forces[stroke] and not row[stroke.fastest]:
            first = min(stroke.first, stroke.fastest - near)
            row[max(first, 0) : max(stroke.last, stroke.fastest + near) + 1] = True
            found.append(stroke)
    return sorted(found, key=lambda stroke: stroke.fastest)


def _of_part(cues: Cues, part: Part) -> Iterator[Stroke]:
    places = smooth(cues.places(part), _JITTER_SECONDS * cues.motion.fps)
    steps = velocity(places) * cues.motion.fps
    speeds, ways = length(steps), unit(steps)
    around, turns_back = np.pad(speeds, 1), dot(ways[:-1], ways[1:]) < 0
    listed = speeds.tolist(), turns_back.tolist()  # a loop reads lists far faster
    for peak in np.flatnonzero(
        (speeds > around[:-2]) & (speeds >= around[2:]) & (speeds > _SLOWEST)
    ):
        first, last = (_edge(*listed, int(peak), step) for step in (-1, 1))
        span = slice(first, last + 1)
        if (
            speeds[span].argmax() + first == peak
            and length(places[last] - places[first]) > _SHORTEST
        ):
            for is_recoil in (False, True)[: 1 + (part.kind == "jaws")]:
                yield Stroke(part, first, int(peak), last, places[span], speeds[peak], is_recoil)


def _edge(speeds: list[float], turns_back: list[bool], peak: int, step: int) -> int:
    """The frame at which the part has stopped, turned back, or begun another stroke."""
    frame = peak
    while 0 <= frame + step < len(speeds) and speeds[frame] > _ENDED * speeds[peak]:
        speeds_up = speeds[frame] < min(speeds[frame + step], _DIPPED * speeds[peak])
        if speeds_up or turns_back[min(frame, frame + step)]:
            break
        frame += step
    return frame


def features(cues: Cues, found: list[Stroke]) -> Floats:
    """[strokes, n]: each one's shape, and what the rest of the body does around it."""
    body = cues.motion.body
    places = {(part.kind, part.sign): cues.places(part) for part in parts(body)}
    turns = quat.to_vector(cues.trunk)
    times, speeds = np.reshape([(each.fastest, each.speed) for each in found], (-1, 2)).T
    forces = np.array([each.force(is_upright=body.upright) for each in found])
    is_outward, rows = np.array([not each.is_recoil for each in found]), []
    for stroke, force in zip(found, forces, strict=True):
        # A wind-up has a stronger stroke after it, and a return has one before.
        later = (times - stroke.fastest) / cues.motion.fps
        windows = [is_outward & (a < later) & (later < b) for a, b in _WINDOWS]
        rivals = [forces[each].max(initial=0) / force for each in windows]
        rivals += [speeds[each].max(initial=0) / stroke.speed for each in windows]
        rows.append(np.r_[_features(cues, stroke, places, turns), np.tanh(rivals)])
    return np.array(rows)


def _features(
    cues: Cues, stroke: Stroke, places: dict[tuple[str, int], Floats], turns: Floats
) -> Floats:
    body, part, side = cues.motion.body, stroke.part, np.array([stroke.sign, 1, 1])
    first, last, fps = stroke.first, stroke.last, cues.motion.fps
    during = slice(first, last + 1)
    before = slice(max(first - cues.frames(0.4), 0), first + 1)
    after = slice(last, last + cues.frames(0.5))
    around = slice(max(first - cues.frames(0.8), 0), last + cues.frames(0.8))
    own, head = places[part.kind, part.sign], places["jaws", 0]
    partner = places.get((part.kind, -part.sign), own)
    chain = cues.motion.ends[:, part.bones[-1]][[first, last]]
    spans = length(chain - cues.motion.starts[[first, last], part.bones[0]])
    spans /= max(body.lengths[part.bones].sum(), 0.05 * stature(body))
    efforts = [cues.effort[span].mean() for span in (before, during, after, around)]
    amounts = [stroke.speed, stroke.length, stroke.force(is_upright=body.upright), *efforts]
    way = stroke.places[-1] - stroke.places[0]
    down = cues.contacts[around].mean(axis=1) if body.legs else np.ones(1)
    groups: list[ArrayLike] = [
        [stroke.is_recoil, body.upright, *(part.kind == kind for kind in _KINDS)],
        np.log(np.add(amounts, 0.01)),
        [np.log((last - first + 1) / fps), (stroke.fastest - first) / max(last - first, 1)],
        [length(way) / stroke.length, *spans, *(unit(way) * side)],
        (own[[before.start, first, stroke.fastest, last]] * side).ravel(),
        (own[after][-1] - own[last]) * side,
        ((partner[last] - partner[first]) * side, (head[last] - head[first]) * side),
        (turns[last] - turns[first]) * [1, stroke.sign, stroke.sign],
        [cues.hips[around].min(), cues.hips[around].max(), cues.hips[during].mean()],
        [cues.tilt[around].max(), np.tanh(cues.speed[around].mean()), down.mean(), down.min()],
        [np.tanh(cues.clearance[around].max())],
    ]
    return np.concatenate([np.ravel(group) for group in groups])


@dataclass(frozen=True, eq=False)
class BlowClassifier:
    """The mean of M small networks over `features`."""

    hidden: Floats  # [M, n + 1, width], with the bias last
    output: Floats  # [M, width + 1]
    centre: Floats  # [n]
    spread: Floats  # [n]

    def beliefs(self, rows: Floats) -> Floats:
        """[strokes] from 0 to 1."""
        inputs = np.c_[np.tanh((rows - self.centre) / self.spread), np.ones(len(rows))]
        active = np.maximum(inputs @ self.hidden, 0)
        logits = np.einsum("msw,mw->sm", active, self.output[:, :-1]) + self.output[:, -1]
        return np.asarray(0.5 + 0.5 * np.tanh(logits.mean(axis=1) / 2))

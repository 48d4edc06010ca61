"""Which moment of one clip goes with which of the other, and how fast a mix passes through them."""

import math
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from ..body.poses import NETWORK_FPS
from ..core.arrays import Floats, Ints, sample, smooth
from ..gait.strides import Strides
from .inputs import BlendInput

IN_STEP = "step for step"
_MOST_STRIDES = 6  # in a loop that both loops fit into
_MOST_STRETCH = 2.0
_SAME_WAY = 0.75  # a cosine
_WARP_FRAMES = 240


@dataclass(frozen=True, eq=False)
class Timing:
    places: Floats  # [F] among an alignment's knots
    seconds: Floats  # [F, 2] in either clip
    mix: Floats  # [F]
    legs: Floats  # [F] the mix of the hips, the legs and the travel

    def frames(self, which: slice | Ints) -> "Timing":
        return Timing(*(curve[which] for curve in vars(self).values()))


@dataclass(frozen=True, eq=False)
class Alignment:
    knots: Floats  # [U, 2] rising seconds in either clip
    is_loop: bool  # the last knot is the first again, a lap later
    method: str
    gait: int = -1  # the end that walks, where the other stays put
    laps: int = 0  # that it makes in the knots, if it is a loop
    gait_seconds: float = math.inf  # after which it ends, if it is none

    def seconds(self, places: Floats) -> Floats:
        """[2, F]."""
        last = len(self.knots) - 1
        laps = places // max(last, 1) * self.is_loop
        lap = self.knots[-1] - self.knots[0]
        return (sample(self.knots, places - laps * last) + np.outer(laps, lap)).T

    def timing(
        self, mix: Floats, fps: float, frames: Floats | None = None, legs_share: float = 1.0
    ) -> Timing:
        """Time passes at the mix of the clips' own rates, so half a walk and half a run is a jog.

        With one `mix`, it gives these `frames`, or else the whole. With one for each frame, it ends
        where they or the clips do.
        """
        places = self._places(mix * legs_share, fps, frames)
        is_steady, mix = len(mix) == 1, np.resize(mix, len(places))
        timing = Timing(places, self.seconds(places).T, mix, mix * legs_share)
        if self.gait < 0:
            return timing
        timing = self._slowed(timing, is_steady=is_steady)
        over = np.searchsorted(timing.seconds[:, self.gait], self.gait_seconds + 1e-6)
        return timing.frames(slice(over if frames is None or not is_steady else None))

    def _slowed(self, timing: Timing, *, is_steady: bool) -> Timing:
        """Mixed with standing, a gait takes both shorter and slower steps, as a real one does."""
        share = timing.legs if self.gait else 1 - timing.legs
        pace, seconds, first = np.sqrt(share), timing.seconds.copy(), self.knots[0, self.gait]
        if is_steady and self.is_loop:
            # The nearest whole laps by ratio, so that shortened steps can always make the speed.
            pace = np.floor(0.5 + np.sqrt(0.25 + share * self.laps**2)) / self.laps
        own = seconds[:, self.gait] - first
        steps = np.diff(own, prepend=0)
        seconds[:, self.gait] = first + (own * pace if is_steady else np.cumsum(steps * pace))
        reach = np.minimum(share / np.maximum(pace, 1e-9), 1)
        return replace(timing, seconds=seconds, legs=reach if self.gait else 1 - reach)

    def _places(self, mix: Floats, fps: float, frames: Floats | None) -> Floats:
        if len(mix) == 1:
            clock = self._clock(mix[0], fps)
            frames = np.arange(int(clock[-1] + 1e-4) + 1) if frames is None else frames
            return self._advance(clock, 0, frames)
        places, changes = [np.zeros(1)], np.flatnonzero(np.diff(mix[1:])) + 2
        for start, stop in pairwise([1, *changes, len(mix)]):
            steps = np.arange(1.0, stop - start + 1)
            places.append(self._advance(self._clock(mix[start], fps), places[-1][-1], steps))
        every = np.concatenate(places)
        count = len(every) if self.is_loop else np.searchsorted(every, len(self.knots) - 1) + 1
        return every[:count]

    def _clock(self, mix: float, fps: float) -> Floats:
        """[U] the frame of each knot. A loop takes whole frames, so that it closes."""
        clock = (self.knots - self.knots[0]) @ [1 - mix, mix] * fps
        return clock * max(round(clock[-1]), 1) / clock[-1] if self.is_loop else clock

    def _advance(self, clock: Floats, place: float, frames: Floats) -> Floats:
        last, knots = len(clock) - 1, np.arange(len(clock))
        lap = place // max(last, 1) * self.is_loop
        now = np.interp(place - lap * last, knots, clock) + frames
        laps = now // clock[-1] if self.is_loop else 0 * now
        return (lap + laps) * last + np.interp(now - laps * clock[-1], clock, knots)


def align(
    a: BlendInput, b: BlendInput, latents: tuple[Floats, Floats], *, by_parts: bool = False
) -> Alignment:
    """Both start on a frame of their own, so that a mix of 0 or 1 resamples nothing.

    Between parts, only gaits that go the same way are brought into step: a dance keeps its time.
    """
    walkers = [index for index, end in enumerate((a, b)) if end.travels and end.gait()]
    if by_parts and a.way() @ b.way() < _SAME_WAY:
        found = _at_their_own_speeds(max(a.seconds, b.seconds * a.is_loop))
    elif len(walkers) == 1 and not (a.travels and b.travels):
        found = (
            _align_loops(a, b, *latents)
            if a.is_loop and b.is_loop
            else _at_their_own_speeds(max(a.seconds, b.seconds))
        )
    else:
        found = _align(a, b, *latents)
    if len(walkers) == 1 and not (a.travels and b.travels):
        gait, span = (a, b)[walkers[0]], np.ptp(found.knots[:, walkers[0]])
        end = math.inf if gait.is_loop or (by_parts and walkers[0]) else gait.seconds
        found = replace(found, gait=walkers[0], laps=round(span / gait.seconds), gait_seconds=end)
    first, rates = found.knots[0], np.array([a.fps, b.fps])
    return replace(found, knots=found.knots - first + np.round(first * rates) / rates)


def _at_their_own_speeds(seconds: float) -> Alignment:
    return Alignment(np.outer(_even(seconds), [seconds, seconds]), False, "at their own speeds")


def _align(a: BlendInput, b: BlendInput, latents_a: Floats, latents_b: Floats) -> Alignment:
    gait_a, gait_b = a.gait(), b.gait()
    if gait_a and gait_b and (phases := _shared_phases(gait_a, gait_b)):
        is_loop, seconds = a.is_loop and b.is_loop, np.diff(gait_a.frames_at(phases[0]))[0] / a.fps
        share = _even(seconds)
        knots = [
            gait.frames_at(first + share * (last - first)) / end.fps
            for gait, end, (first, last) in zip((gait_a, gait_b), (a, b), phases, strict=True)
        ]
        return Alignment(np.transpose(knots), is_loop, IN_STEP)
    if a.is_loop and b.is_loop:
        return _align_loops(a, b, latents_a, latents_b)
    longer, shorter = max(a.seconds, b.seconds), min(a.seconds, b.seconds)
    if not (a.is_loop or b.is_loop) and 0.2 < longer < _MOST_STRETCH * shorter:
        shares = sample(path := _warp(latents_a, latents_b), _even(longer) * (len(path) - 1))
        return Alignment(shares * [a.seconds, b.seconds], False, "by their likeness")
    return _at_their_own_speeds(longer)


def _even(seconds: float) -> Floats:
    """From 0 to 1, at about the network's rate."""
    return np.linspace(0, 1, math.ceil(seconds * NETWORK_FPS - 1e-6) + 1)


def _shared_phases(a: Strides, b: Strides) -> tuple[Floats, Floats] | None:
    """The first and last phase of each, a whole number of strides apart."""
    if a.is_loop and not b.is_loop:
        return (found := _shared_phases(b, a)) and found[::-1]
    own = a.phases[[0, -1]]
    if b.is_loop:
        if a.is_loop:
            count = math.lcm(round(a.count), round(b.count))
            own = own[0] + np.array([0, count if count <= _MOST_STRIDES else max(a.count, b.count)])
        return own, own + np.ceil(b.phases[0] - own[0] - 1e-9)
    shifts = np.arange(np.floor(b.phases[0] - own[1]), np.ceil(b.phases[-1] - own[0]) + 1)
    spans = np.clip(b.phases[[0, -1]] - shifts[:, None], *own)
    best = np.argmax(np.diff(spans)[:, 0] - 1e-6 * np.abs(shifts))
    return (spans[best], spans[best] + shifts[best]) if np.ptp(spans[best]) > 0.5 else None


def _features(latents: Floats, count: int) -> Floats:
    """How a clip departs from its own mean pose, at `count` even times."""
    centred = sample(latents, np.linspace(0, len(latents) - 1, count)) - latents.mean(axis=0)
    return centred / max(float(np.sqrt(np.square(centred).sum(axis=1).mean())), 1e-6)


def _align_loops(a: BlendInput, b: BlendInput, latents_a: Floats, latents_b: Floats) -> Alignment:
    """The shorter one repeats to about the other's length, from where they are most alike."""
    laps = [max(round(other.seconds / own.seconds), 1) for own, other in ((a, b), (b, a))]
    count, spans = 48 * max(laps), np.multiply(laps, [a.seconds, b.seconds])
    one, other = (
        np.tile(_features(latents, count // n + 1)[:-1], (n, 1))
        for latents, n in zip((latents_a, latents_b), laps, strict=True)
    )
    shift = np.argmax([np.vdot(one, np.roll(other, -s, axis=0)) for s in range(count // laps[1])])
    knots = np.outer(_even(spans.max()), spans) + [0, spans[1] * shift / count]
    return Alignment(knots, True, "loop for loop")


def _warp(latents_a: Floats, latents_b: Floats) -> Floats:
    """[n, 2] shares of either clip: dynamic time warping, at no more than twice the speed."""
    count = min(max(len(latents_a), len(latents_b)), _WARP_FRAMES)
    one, other = _features(latents_a, count), _features(latents_b, count)
    costs = np.square(one).sum(axis=1)[:, None] + np.square(other).sum(axis=1) - 2 * one @ other.T
    moves, weights, tolls = np.array([(1, 1), (1, 2), (2, 1)]), (2, 3, 3), (0, 0.3, 0.3)
    totals, choices = np.full((count + 2, count + 2), np.inf), np.zeros((count, count), dtype=int)
    totals[2, 2] = 0
    for row in range(1, count):
        options = [
            totals[row + 2 - down, 2 - across : count + 2 - across] + weight * costs[row] + toll
            for (down, across), weight, toll in zip(moves, weights, tolls, strict=True)
        ]
        totals[row + 2, 2:], choices[row] = np.min(options, axis=0), np.argmin(options, axis=0)
    path = [np.array([count - 1, count - 1])]
    while path[-1].any():
        path.append(path[-1] - moves[choices[tuple(path[-1])]])
    return smooth(np.array(path[::-1]) / (count - 1), 3.0)

"""Jumps, and flight where the body stays up for longer."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np

from ...core.arrays import Bools, length, ramp, runs
from ..cues import UNDER_WAY, Cues
from .event import STAGES, Event, phase_between

APEX = STAGES["jump"] / 2
_CROUCH, _SHORTEST_JUMP, _FLIES, _WINGBEAT = 0.45, 0.15, 1.2, 0.75  # in seconds
_STRIDE = 0.3  # in seconds
_IN_THE_AIR, _JUMPED, _LEAPT = 0.04, 0.1, 0.19  # in leg lengths; the last is for one under way
_STRETCHED = 1.13  # of the hips' standing height
_FREE_FALL = 0.5  # in leg lengths a second: the least mean speed of a jumper's slowest foot
_HAND_OVER = 0.07  # in seconds, before a landing and after the next take-off
_LIKE_STRIDES = 1.5  # the most that one's time in the air is of the next one's

_Aloft = tuple[int, int]  # the start and stop of some frames in the air


def jumps(cues: Cues) -> list[Event]:
    is_up = (cues.clearance > _IN_THE_AIR) & ~cues.contacts.any(axis=1) | _on_tiptoe(cues)
    times = runs(is_up) if cues.motion.body.legs else []
    strides = set(_running_strides(cues, times))
    others = (each for each in times if each not in strides)
    found = {each: event for each in others if (event := _jump_or_flight(cues, *each))}
    # Where one lands while the next crouches, their poses would add up.
    for last, following in pairwise(found):
        a, b, margin = found[last], found[following], cues.frames(_HAND_OVER)
        if a.span.stop > b.first:
            during = max(b.first, last[1] - margin), min(a.span.stop, following[0] + margin)
            shares = ramp(np.arange(len(cues)), during[0] - 1, during[1])
            found[last] = replace(a, weight=a.weight * (1 - shares[a.span]))
            found[following] = replace(b, weight=b.weight * shares[b.span])
    return list(found.values())


def _jump_or_flight(cues: Cues, start: int, stop: int) -> Event | None:
    """What it does in these frames in the air."""
    seconds, is_whole = (stop - start) / cues.motion.fps, start > 0 and stop < len(cues)
    if stop - start == len(cues) and _on_tiptoe(cues).all():
        return Event("jump", 0, np.full(len(cues), APEX), np.ones(len(cues)), cues.origin)
    if seconds > _FLIES or stop - start == len(cues):
        return _flight(cues, start, stop)
    if (seconds > _SHORTEST_JUMP or not is_whole) and _leaps(cues, start, stop):
        return _jump(cues, start, stop)
    return None


def _running_strides(cues: Cues, times: list[_Aloft]) -> Iterator[_Aloft]:
    """A cartoon's run bounces as high as a leap, but evenly, and from one foot to the other."""
    if len(cues.motion.body.legs) != 2:
        return
    edges = np.r_[0, np.ravel(times), len(cues)].astype(int).reshape(-1, 2)
    feet = [cues.contacts[start:stop].any(axis=0) for start, stop in edges]  # before each, and last
    for index, (a, b) in enumerate(pairwise(times)):
        before, between, after = feet[index : index + 3]
        takes_turns = between.sum() == 1 and not (between & before & after).any()
        if takes_turns and b[0] - a[1] < cues.frames(_STRIDE) and cues.travels[a[1]] > UNDER_WAY:
            longest = min(_LIKE_STRIDES * min(a[1] - a[0], b[1] - b[0]), cues.frames(_FLIES))
            yield from (each for each in (a, b) if each[1] - each[0] <= longest)


def _jump(cues: Cues, start: int, stop: int) -> Event:
    end = len(cues) - 1
    apex, crouch = start + int(cues.hips[start:stop].argmax()), cues.frames(_CROUCH)
    keys = [start - 1 - crouch, start - 1, apex, stop, stop + crouch]
    frames = np.arange(keys[0], keys[-1] + 1)
    edges = np.minimum(frames - max(keys[0], 0 if start else keys[0]), keys[-1] - frames)
    if stop <= end:
        edges = np.minimum(edges, end - frames + (end - stop < crouch / 3) * crouch)
    inside = (frames >= 0) & (frames <= end)
    weight = ramp(edges, 0, crouch / 2)
    phase, frames = phase_between(cues, keys)[inside], frames[inside]
    # A game joins a take-off, a loop in the air and a landing at the top of the jump.
    drop = (cues.hips[apex] - cues.hips[frames]) / max(cues.hips[apex] - 1, _JUMPED)
    is_cut = np.where(frames < apex, not start, stop > end)
    phase[is_cut] = (APEX + np.sign(frames - apex) * drop.clip(0, 1))[is_cut]
    return Event("jump", max(keys[0], 0), phase, weight[inside], apex)


def is_long_leap(cues: Cues, event: Event) -> bool:
    """Longer in the air than any stride of a gallop."""
    aloft = int(np.sum(np.abs(event.phase - APEX) < 1))
    return event.kind == "jump" and aloft > cues.frames(_STRIDE)


def _leaps(cues: Cues, start: int, stop: int) -> bool:
    """A run leaves the floor too, but its hips stay low."""
    rise = cues.hips[start:stop].max() - 1
    least = np.interp(cues.travels[start], [0, 1], [_JUMPED, _LEAPT])
    is_high = min(rise, cues.clearance[start:stop].max()) > least
    return bool((is_high and not _climbs(cues, start, stop)) or _on_tiptoe(cues)[start:stop].any())


def _climbs(cues: Cues, start: int, stop: int) -> bool:
    """On stairs or a ladder it is off the floor too, but one foot or another always holds still."""
    body = cues.motion.body
    soles = [bone for leg in body.legs for bone in leg.sole]
    steps = length(np.diff(cues.motion.ends[max(start - 1, 0) : stop + 1, soles], axis=0))
    speeds = steps.min(axis=1) * cues.motion.fps / body.leg_length
    # A game's take-off may end on a held pose. A free fall's top speed is twice its mean.
    is_piece = start == 0 or stop == len(cues)
    return bool(max(speeds.mean(), is_piece * speeds.max() / 2) < _FREE_FALL)


def _on_tiptoe(cues: Cues) -> Bools:
    """Higher than it could stand: a game keys a jump so, and leaves the rest to its engine."""
    body = cues.motion.body
    if not (body.upright and body.legs):
        return np.zeros(len(cues), bool)
    ankles = [leg.segments[-1] for leg in body.legs]
    lifts = (cues.motion.ends[:, ankles, 2] - body.ends[ankles, 2]) / body.leg_length
    is_light = (lifts.min(axis=1) > _JUMPED) & (cues.clearance < _IN_THE_AIR)
    is_stretched = is_light & (cues.travels < UNDER_WAY) & (cues.hips > _STRETCHED)
    # A loop in the air bobs, and never comes down.
    return is_stretched | (is_stretched.any() and bool(cues.cycle) and cues.hips.min() > 1)


def _flight(cues: Cues, start: int, stop: int) -> Event:
    margin = cues.frames(_CROUCH)
    frames = np.arange(max(start - margin, 0), min(stop + margin, len(cues)))
    is_cut = np.array([start == 0, stop == len(cues)]) * margin
    edges = np.minimum(frames - start + is_cut[0], stop - 1 - frames + is_cut[1]) + margin
    beats = (frames - start) / (_WINGBEAT * cues.motion.fps)
    return Event("flight", frames[0], 2 * beats, ramp(edges, 0, 1.5 * margin), start)

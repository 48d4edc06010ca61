"""Jumps, and flight where the body stays up for longer."""

from collections.abc import Iterator

import numpy as np

from ...core.arrays import Bools, ramp, runs
from ..cues import Cues
from .event import STAGES, Event, phase_between

APEX = STAGES["jump"] / 2
_CROUCH, _SHORTEST_JUMP, _FLIES, _WINGBEAT = 0.45, 0.15, 1.2, 0.75  # in seconds
_STRIDE = 0.3  # in seconds
_IN_THE_AIR, _JUMPED, _LEAPT = 0.04, 0.1, 0.19  # in leg lengths; the last is for one under way
_STRETCHED = 1.13  # of the hips' standing height


def jumps(cues: Cues) -> Iterator[Event]:
    body, end = cues.motion.body, len(cues) - 1
    is_up = (cues.clearance > _IN_THE_AIR) & ~cues.contacts.any(axis=1) | _on_tiptoe(cues)
    for start, stop in runs(is_up) if body.legs else []:
        seconds, is_whole = (stop - start) / cues.motion.fps, start > 0 and stop <= end
        if stop - start == len(cues) and _on_tiptoe(cues).all():
            yield Event("jump", 0, np.full(len(cues), APEX), np.ones(len(cues)), cues.origin)
        elif seconds > _FLIES or stop - start == len(cues):
            yield _flight(cues, start, stop)
        elif (seconds > _SHORTEST_JUMP or not is_whole) and _leaps(cues, start, stop):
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
            yield Event("jump", max(keys[0], 0), phase, weight[inside], apex)


def is_long_leap(cues: Cues, event: Event) -> bool:
    """Longer in the air than any stride of a gallop."""
    aloft = int(np.sum(np.abs(event.phase - APEX) < 1))
    return event.kind == "jump" and aloft > cues.frames(_STRIDE)


def _leaps(cues: Cues, start: int, stop: int) -> bool:
    """A run leaves the floor too, but its hips stay low."""
    rise = cues.hips[start:stop].max() - 1
    least = np.interp(cues.travels[start], [0, 1], [_JUMPED, _LEAPT])
    return bool(
        min(rise, cues.clearance[start:stop].max()) > least or _on_tiptoe(cues)[start:stop].any()
    )


def _on_tiptoe(cues: Cues) -> Bools:
    """Higher than it could stand: a game keys a jump so, and leaves the rest to its engine."""
    body = cues.motion.body
    if not (body.upright and body.legs):
        return np.zeros(len(cues), bool)
    ankles = [leg.segments[-1] for leg in body.legs]
    lifts = (cues.motion.ends[:, ankles, 2] - body.ends[ankles, 2]) / body.leg_length
    is_light = (lifts.min(axis=1) > _JUMPED) & (cues.clearance < _IN_THE_AIR) & (cues.travels < 0.5)
    is_stretched = is_light & (cues.hips > _STRETCHED)
    # A loop in the air bobs, and never comes down.
    return is_stretched | (is_stretched.any() and bool(cues.cycle) and cues.hips.min() > 1)


def _flight(cues: Cues, start: int, stop: int) -> Event:
    margin = cues.frames(_CROUCH)
    frames = np.arange(max(start - margin, 0), min(stop + margin, len(cues)))
    is_cut = np.array([start == 0, stop == len(cues)]) * margin
    edges = np.minimum(frames - start + is_cut[0], stop - 1 - frames + is_cut[1]) + margin
    beats = (frames - start) / (_WINGBEAT * cues.motion.fps)
    return Event("flight", frames[0], 2 * beats, ramp(edges, 0, 1.5 * margin), start)

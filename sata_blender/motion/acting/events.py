"""What happens in a motion, and when: strikes, hits, falls, sitting, jumps and flight.

An event has a *phase*, which is a whole number at each of its key moments. In between it runs as
the body's effort does, so whatever is played by it has this motion's timing.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal

import numpy as np

from ..core import quat
from ..core.arrays import (
    FORWARD,
    LEFT,
    LEVEL,
    UP,
    Bools,
    Floats,
    angle_between,
    length,
    ramp,
    runs,
    smooth,
    velocity,
)
from .cues import Cues, forelimbs
from .strokes import BlowClassifier, Stroke, features, strokes

Kind = Literal["strike", "hit", "fall", "sit", "jump", "flight"]
# A strike winds up, lands and recovers. A fall tips and settles. A jump crouches, rises, drops and
# lands. Flight is one wingbeat.
STAGES: dict[Kind, int] = {"strike": 3, "hit": 2, "fall": 2, "sit": 1, "jump": 4, "flight": 2}

_BELIEVED = 0.4
# In seconds.
_WIND_UP, _RECOVERY, _QUICKEST_STAGE, _EASE = 0.6, 0.8, 0.13, 0.15
_DESCENT, _SETTLING, _LIES, _SITS = 2.5, 1.0, 0.5, 0.7
_CROUCH, _SHORTEST_JUMP, _FLIES, _WINGBEAT = 0.45, 0.15, 1.2, 0.75
_AT_REST, _IDLE_EFFORT = 0.15, 0.02  # of an event's greatest effort; in statures a second
_TIPPED, _SEATED_THIGH = np.radians([58, 55])
_LOW_HIPS, _LOW_SHOULDERS, _ON_THE_FLOOR = 0.62, 0.5, 0.27  # of their heights in the stance
_STANDING, _STRETCHED = 0.85, 1.13  # of the same
_FEET_AHEAD, _HANGING = 0.12, 0.45  # in leg lengths
_IN_THE_AIR, _JUMPED, _LEAPT = 0.04, 0.1, 0.19  # in leg lengths; the last is for one under way
_CRAWLS, _RESTS = 0.25, 0.2  # in leg lengths a second, and in statures a second
_PROPPED = 0.6  # the shoulders over the hands, in arm lengths


@dataclass(frozen=True, eq=False)
class Event:
    kind: Kind
    first: int  # the frame that its curves start on
    phase: Floats
    weight: Floats  # from 0 to 1: how far it has taken the body over
    moment: int  # the frame that it is known by, such as a strike's impact
    sign: int = 1  # its side: 1 for the left, and -1 for the right
    stroke: Stroke | None = None

    @property
    def span(self) -> slice:
        return slice(self.first, self.first + len(self.phase))

    @property
    def movement(self) -> str:
        return (
            f"strike {self.stroke.part.kind}"
            if self.stroke and self.kind == "strike"
            else self.kind
        )


def find_events(cues: Cues, classifier: BlowClassifier) -> list[Event]:
    postures = list(falls(cues))
    lying = weights_of(postures, len(cues))
    postures += [replace(e, weight=e.weight * (1 - lying[e.span])) for e in sits(cues)]
    down = weights_of(postures, len(cues))
    leaps = [event for event in jumps(cues) if down[event.span].max() < 0.5]
    # The head jerks back in any take-off, and a hit may well lead to a fall.
    busy = down, np.maximum(down, weights_of([e for e in leaps if e.kind == "jump"], len(cues)))
    found = strokes(cues)
    beliefs = classifier.beliefs(features(cues, found)) if found else np.zeros(0)
    beliefs *= [
        cues.is_own(each.fastest) and busy[each.is_recoil][each.last] < 0.5 for each in found
    ]
    taken: list[Stroke] = []
    for index in np.argsort(-beliefs)[: int((beliefs > _BELIEVED).sum())]:
        if not any(_is_part_of(cues, found[index], other) for other in taken):
            taken.append(found[index])
    events = postures + leaps + blows(cues, _in_every_lap(cues, taken))
    return sorted((e for e in events if e.weight.max() > 0.5), key=lambda event: event.moment)


def _is_part_of(cues: Cues, stroke: Stroke, blow: Stroke) -> bool:
    """Its wind-up or its return. A head that pulls back for a bite has not been hit."""
    gap = max(stroke.first - blow.last, blow.first - stroke.last)
    if stroke.is_recoil != blow.is_recoil:
        return gap < cues.frames(_WIND_UP)
    is_reverse = stroke.part.kind == blow.part.kind and stroke.wishes[3:6] @ blow.wishes[3:6] < 0
    return bool(is_reverse and gap < cues.frames(2 * _EASE))


def _in_every_lap(cues: Cues, found: list[Stroke]) -> list[Stroke]:
    laps = len(cues) // cues.cycle + 1 if cues.cycle else 0
    copies = [
        replace(s, first=s.first + shift, fastest=s.fastest + shift, last=s.last + shift)
        for shift in (lap * cues.cycle for lap in range(-laps, laps + 1))
        for s in found
        if s.first + shift >= 0 and s.last + shift < len(cues)
    ]
    return sorted(copies, key=lambda stroke: stroke.fastest)


def weights_of(events: list[Event], frames: int) -> Floats:
    """[F] how far any of the events has taken over."""
    total = np.zeros(frames)
    for event in events:
        total[event.span] += event.weight
    return total.clip(max=1)


def blows(cues: Cues, found: list[Stroke]) -> list[Event]:
    """One blow's recovery is the next one's wind-up."""
    events, least = [], cues.frames(_QUICKEST_STAGE)
    for index, stroke in enumerate(found):
        # A clip that ends as it begins is seldom played in a loop, so each blow stays inside it.
        begin, end = cues.lap(stroke.fastest)
        begin, end = max(begin, 0), min(end + (stroke.last - end > 1) * len(cues), len(cues) - 1)
        earliest = found[index - 1].last if index else begin
        latest = found[index + 1].first if index + 1 < len(found) else end
        impact = min(max(stroke.last, begin + (2 - stroke.is_recoil) * least), end)
        # A jab sets out from the guard, so the slow start of its stroke serves as a wind-up.
        launch = stroke.first if stroke.is_recoil else (2 * stroke.first + stroke.fastest) // 3
        launch = max(
            min(max(launch, begin + least * (not stroke.is_recoil)), impact - least), begin
        )
        calm = _AT_REST * cues.effort[launch : impact + 1].max()
        start = max(_rest(cues, launch, -_WIND_UP, calm), min(earliest, launch - least), begin)
        stop = min(_rest(cues, impact, _RECOVERY, calm), max(latest, impact + 2 * least), end)
        keys = [launch, impact, stop] if stroke.is_recoil else [start, launch, impact, stop]
        frames, ease = np.arange(keys[0], stop + 1), _EASE * cues.motion.fps
        rises = min(ease, max(impact - keys[0], 1))
        # A clip that ends on the blow keeps it.
        recovers = stop - impact > least or bool(cues.cycle)
        falls = ramp(stop - frames, 0, min(ease, max(stop - impact, 1))) if recovers else 1
        phase = _phase(cues, keys if recovers else [*keys[:-1], stop + 2 * least])
        weight = ramp(frames - keys[0], 0, rises) * falls
        kind: Kind = "hit" if stroke.is_recoil else "strike"
        events.append(
            Event(kind, keys[0], phase[: len(frames)], weight, impact, stroke.sign, stroke)
        )
    return events


def _rest(cues: Cues, frame: int, seconds: float, calm: float) -> int:
    """From a frame onward or back: where the body has moved and then come to rest."""
    step = int(np.sign(seconds))
    frames = (frame + step * np.arange(cues.frames(abs(seconds)) + 1)).clip(0, len(cues) - 1)
    busy = np.flatnonzero(cues.effort[frames] > calm)
    least = 2 * cues.frames(_QUICKEST_STAGE)
    return int(frames[min(max(busy.max(initial=0) + 1, least), len(frames) - 1)])


def _phase(cues: Cues, keys: list[int]) -> Floats:
    """Over the frames from the first key to the last. Those outside the clip pass evenly."""
    frames = np.arange(keys[0], keys[-1] + 1)
    efforts = cues.effort[frames.clip(0, len(cues) - 1)] + _IDLE_EFFORT
    work = np.r_[0, np.cumsum(efforts[1:] + efforts[:-1])]
    phase = np.zeros(len(frames))
    for stage, (start, stop) in enumerate(pairwise(np.subtract(keys, keys[0]))):
        done = work[start : stop + 1] - work[start]
        phase[start : stop + 1] = stage + (done / done[-1] if stop > start else 1)
    return phase


def falls(cues: Cues) -> Iterator[Event]:
    """It goes down and lies there, and may get up again."""
    body = cues.motion.body
    is_low = (cues.hips < _LOW_HIPS) & (cues.shoulders < _LOW_SHOULDERS)
    if body.upright:
        is_down = _lies(cues)
    else:
        rolled = np.abs(quat.rotate(cues.trunk, FORWARD)[:, 2]) < np.sin(_TIPPED)
        is_down = (is_low & bool(body.legs)) | (rolled & (cues.tilt > _TIPPED))
    is_down &= cues.clearance * body.leg_length < _LOW_HIPS * body.root_height
    heights = (cues.hips + cues.shoulders) / 2 if body.upright else cues.hips - cues.tilt / 2
    for start, stop in _lasting(cues, is_down, _LIES):
        if _stays(cues, start, stop) and not _is_propped(cues, slice(start, stop)):
            leans = quat.rotate(cues.trunk[max(start - cues.frames(0.3), 0) : stop], LEFT)[:, 2]
            sign = -1 if leans.mean() > 0 else 1
            yield replace(_posture(cues, "fall", heights, start, stop), sign=sign)


def _lies(cues: Cues) -> Bools:
    """An upright body. One that stoops or squats is as low, but is face down over its feet."""
    is_prone = quat.rotate(cues.trunk, FORWARD)[:, 2] < -0.5
    is_off_its_feet = (cues.feet[:, 2] > -_HANGING) & (
        ~is_prone | (length(cues.feet * LEVEL) > _HANGING)
    )
    is_flat = (cues.hips < _LOW_HIPS) & (cues.shoulders < _ON_THE_FLOOR)
    return is_flat | (is_off_its_feet & (cues.tilt > _TIPPED) & (cues.hips < _STANDING))


def _stays(cues: Cues, start: int, stop: int) -> bool:
    """Whether it does not crawl or swim on. A fall carries the hips some way too."""
    steps = velocity(smooth(cues.motion.root_position * LEVEL, cues.frames(0.15)))[start:stop]
    pace = np.percentile(length(steps), 30) * cues.motion.fps / cues.motion.body.leg_length
    is_cut = (start == 0) != (stop == len(cues)) and stop - start < cues.frames(_SETTLING)
    return bool(is_cut or (pace < _CRAWLS and np.percentile(cues.effort[start:stop], 30) < _RESTS))


def _is_propped(cues: Cues, span: slice) -> bool:
    """Face down on its arms, as in a crawl or push-ups."""
    motion, body = cues.motion, cues.motion.body
    if not (body.upright and (arms := forelimbs(body))):
        return False
    rises = [
        (motion.starts[span, x.segments[0], 2] - motion.ends[span, x.segments[-1], 2])
        / body.lengths[x.segments].sum()
        for x in arms
    ]
    is_prone = quat.rotate(cues.trunk[span], FORWARD)[:, 2] < -0.5
    return bool(np.mean(is_prone & (np.max(rises, axis=0) > _PROPPED)) > 1 / 3)


def sits(cues: Cues) -> Iterator[Event]:
    """On a seat or on the floor. A squat has its feet under it, and is none."""
    motion, body = cues.motion, cues.motion.body
    if len(body.legs) < 2:
        return
    if body.upright:
        thighs = [leg.segments[0] for leg in body.legs]
        lifts = angle_between(motion.ends[:, thighs] - motion.starts[:, thighs], -UP).min(axis=1)
        leans = quat.rotate(cues.trunk, body.shoulders - body.root_position)[:, 1] / body.leg_length
        ahead = leans / 2 - cues.feet[:, 1]
        is_seated = (lifts > _SEATED_THIGH) & ((ahead > _FEET_AHEAD) | (cues.hips < _ON_THE_FLOOR))
        heights = -lifts
    else:
        is_seated = (cues.hips < _LOW_HIPS) & ((cues.shoulders > 0.8) | (len(body.legs) == 2))
        heights = cues.hips
    is_seated &= cues.tilt < _TIPPED
    for start, stop in _lasting(cues, is_seated, _SITS):
        if _stays(cues, start, stop):
            yield _posture(cues, "sit", heights, start, stop)


def _lasting(cues: Cues, flags: Bools, seconds: float) -> list[tuple[int, int]]:
    """The stretches that last so long, or that the clip begins or ends in."""
    steady = smooth(flags.astype(float), 0.1 * cues.motion.fps) > 0.5
    least = cues.frames(seconds)
    return [(a, b) for a, b in runs(steady) if b - a >= least or a == 0 or b == len(flags)]


def _posture(cues: Cues, kind: Kind, heights: Floats, start: int, stop: int) -> Event:
    """The way down into the frames from `start` to `stop`, and back up from them."""
    last, middle = STAGES[kind], (start + stop - 1) // 2
    down = _way_down(cues, heights, start, middle if stop < len(cues) else stop - 1)
    up = _way_down(cues, heights, stop - 1, middle if start else 0, -1)
    down, up = (keys[:: 3 - last] for keys in (down, up))
    first, end = down[0] if start else 0, up[0] if stop < len(cues) else stop - 1
    phase = np.full(end - first + 1, float(last))
    if start:
        phase[: down[-1] - first + 1] = _phase(cues, down)
    if stop < len(cues):
        phase[up[-1] - first :] = last - _phase(cues, up[::-1])
    weight = ramp(phase, 0, 1 if kind == "sit" else 0.6)
    return Event(kind, first, phase, weight, start)


def _way_down(cues: Cues, heights: Floats, arrival: int, limit: int, way: int = 1) -> list[int]:
    """The frames in which it leaves its height, is halfway, and rests. `way` -1 reverses time."""
    before = (arrival - way * np.arange(cues.frames(_DESCENT))).clip(0, len(cues) - 1)
    after = np.arange(arrival, limit + way, way)[: cues.frames(_SETTLING)]
    after = after if len(after) else before[:1]
    shares = heights[before] - heights[after].min()
    shares /= max(shares.max(), 1e-9)
    top, half = (int(np.argmax(shares >= share)) for share in (0.93, 0.5))
    calm = _AT_REST * cues.effort[np.r_[before[: top + 1], after]].max()
    # A stagger belongs to the fall.
    start = _rest(cues, int(before[top]), -way * _WIND_UP, calm)
    busy = np.flatnonzero(cues.effort[after] > calm).max(initial=0)
    return [start, int(before[half]), int(after[min(busy + 1, len(after) - 1)])]


def jumps(cues: Cues) -> Iterator[Event]:
    """Jumps, and flight where it stays up for longer."""
    body, end = cues.motion.body, len(cues) - 1
    is_up = (cues.clearance > _IN_THE_AIR) & ~cues.contacts.any(axis=1) | _on_tiptoe(cues)
    for start, stop in runs(is_up) if body.legs else []:
        seconds, is_whole = (stop - start) / cues.motion.fps, start > 0 and stop <= end
        if seconds > _FLIES or stop - start == len(cues):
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
            yield Event("jump", max(keys[0], 0), _phase(cues, keys)[inside], weight[inside], apex)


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
    return is_light & (cues.hips > _STRETCHED)


def _flight(cues: Cues, start: int, stop: int) -> Event:
    margin = cues.frames(_CROUCH)
    frames = np.arange(max(start - margin, 0), min(stop + margin, len(cues)))
    is_cut = np.array([start == 0, stop == len(cues)]) * margin
    edges = np.minimum(frames - start + is_cut[0], stop - 1 - frames + is_cut[1]) + margin
    beats = (frames - start) / (_WINGBEAT * cues.motion.fps)
    return Event("flight", frames[0], 2 * beats, ramp(edges, 0, 1.5 * margin), start)

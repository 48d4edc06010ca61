"""Strikes and hits: the strokes that the classifier takes for blows."""

from dataclasses import replace
from itertools import compress

import numpy as np

from ...core import quat
from ...core.arrays import Bools, ramp, sample
from ..cues import Cues
from ..strokes import BlowClassifier, Stroke, features, strokes
from .event import AT_REST, QUICKEST_STAGE, WIND_UP, Event, Kind, phase_between, rest_from

_BELIEVED, _BELIEVED_OF_A_BEAST = 0.4, 0.7  # which also grazes and looks round with its jaws
_FEEDS, _TOSSES = 0.45, 1.25  # of its muzzle's standing height
_FULL_STRIDE, _IN_UNISON = 0.9, 0.25  # in leg lengths; the share of the feet's variance
_RECOVERY, _EASE = 0.8, 0.15  # in seconds
_BLOW_FOLLOWS = 4  # in strokes after its wind-up, at most


def find_blows(
    cues: Cues, classifier: BlowClassifier, may_strike: Bools, may_recoil: Bools
) -> list[Event]:
    if _is_a_beasts_gait(cues) or not (found := strokes(cues)):
        return []
    beliefs = classifier.beliefs(features(cues, found)) * [
        cues.is_own(each.fastest)
        and (may_recoil if each.is_recoil else may_strike)[each.last]
        and not _is_harmless(cues, each)
        for each in found
    ]
    taken: list[Stroke] = []
    least = _BELIEVED if cues.motion.body.upright else _BELIEVED_OF_A_BEAST
    for index in np.argsort(-beliefs)[: int((beliefs > least).sum())]:
        # A brisk wind-up may be believed more than its blow, which is then taken in its place.
        soon = slice(index + 1, index + 1 + _BLOW_FOLLOWS)
        later = compress(found[soon], beliefs[soon])
        stroke = next((each for each in later if _winds_up(cues, found[index], each)), found[index])
        if stroke not in taken and not any(_is_part_of(cues, stroke, other) for other in taken):
            taken.append(stroke)
    return blows(cues, _in_every_lap(cues, taken))


def _is_a_beasts_gait(cues: Cues) -> bool:
    """A loop in which its feet take full strides in turn. In a lunge they all move one way."""
    motion, body = cues.motion, cues.motion.body
    if body.upright or not (cues.cycle and body.legs):
        return False
    feet = motion.ends_in_place[:, [leg.sole[-1] for leg in body.legs]]
    swings = quat.rotate(quat.yaw(-cues.facing)[:, None], feet)[..., 1] / body.leg_length
    in_turn = swings.mean(axis=1).var() < _IN_UNISON * swings.var(axis=0).mean()
    return bool(in_turn and np.ptp(swings, axis=0).min() > _FULL_STRIDE)


def _is_harmless(cues: Cues, stroke: Stroke) -> bool:
    """A wing beats in the air, an insect grooms with its hind legs, and a feeder looks up."""
    if stroke.part.kind == "jaws":
        tip = stroke.part.bones[-1]
        first, last = cues.motion.ends[[stroke.first, stroke.last], tip, 2]
        standing = cues.motion.body.ends[tip, 2]
        return bool(first < _FEEDS * standing < last < _TOSSES * standing)
    if stroke.part.kind == "wing":
        return not cues.contacts[stroke.fastest].any()
    return stroke.part.kind == "foot" and len(cues.motion.body.legs) > 4


def _winds_up(cues: Cues, stroke: Stroke, blow: Stroke) -> bool:
    """Whether a human's hand only makes room for the stronger stroke that follows."""
    return (
        cues.motion.body.upright
        and stroke.part.kind == blow.part.kind == "forelimb"
        and _is_part_of(cues, stroke, blow)
        and stroke.force(is_upright=True) < blow.force(is_upright=True)
    )


def _is_part_of(cues: Cues, stroke: Stroke, blow: Stroke) -> bool:
    """Its wind-up or its return. A head that pulls back for a bite has not been hit."""
    gap = max(stroke.first - blow.last, blow.first - stroke.last)
    if stroke.is_recoil != blow.is_recoil:
        return gap < cues.frames(WIND_UP)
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


def blows(cues: Cues, found: list[Stroke]) -> list[Event]:
    """One blow's recovery is the next one's wind-up."""
    events, least = [], cues.frames(QUICKEST_STAGE)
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
        calm = AT_REST * cues.effort[launch : impact + 1].max()
        start = max(rest_from(cues, launch, -WIND_UP, calm), min(earliest, launch - least), begin)
        stop = min(rest_from(cues, impact, _RECOVERY, calm), max(latest, impact + 2 * least))
        stop = min(stop, max(end, (impact + least) * bool(cues.cycle)))
        keys = [launch, impact, stop] if stroke.is_recoil else [start, launch, impact, stop]
        frames, ease = np.arange(keys[0], stop + 1), _EASE * cues.motion.fps
        rises = min(ease, max(impact - keys[0], 1))
        # A clip that ends on the blow keeps it.
        recovers = stop - impact > least or bool(cues.cycle)
        fades = ramp(stop - frames, 0, min(ease, max(stop - impact, 1))) if recovers else 1
        phase = phase_between(cues, keys if recovers else [*keys[:-1], stop + 2 * least])
        weight = ramp(frames - keys[0], 0, rises) * fades
        kind: Kind = "hit" if stroke.is_recoil else "strike"
        event = Event(kind, keys[0], phase[: len(frames)], weight, impact, stroke.sign, stroke)
        events.append(_over_by(end, event))
    return events


def _over_by(end: int, event: Event) -> Event:
    """Played faster, if need be. One that lands on a loop's seam would snap back there."""
    if (late := event.span.stop - 1 - end) <= 0:
        return event
    times = np.linspace(0, len(event.phase) - 1, len(event.phase) - late)
    moment = event.first + int(np.abs(event.first + times - event.moment).argmin())
    phase, weight = sample(event.phase, times), sample(event.weight, times)
    return replace(event, phase=phase, weight=weight, moment=moment)

"""What happens in a motion, and when: strikes, hits, falls, sitting, jumps and flight."""

from dataclasses import replace

from ..cues import Cues
from ..strokes import BlowClassifier
from .blows import find_blows
from .event import STAGES, Event, weights_of
from .jumps import jumps
from .postures import falls, sits

__all__ = ["STAGES", "Event", "find_events", "weights_of"]
_REARS = 1.4  # of its shoulders' height


def find_events(cues: Cues, classifier: BlowClassifier) -> list[Event]:
    events = list(falls(cues))
    lying = weights_of(events, len(cues))
    events += [replace(each, weight=each.weight * (1 - lying[each.span])) for each in sits(cues)]
    is_up = weights_of(events, len(cues)) < 0.5
    leaps = [event for event in jumps(cues) if is_up[event.span].all()]
    # The head jerks back in any take-off.
    may_recoil = is_up & (weights_of([e for e in leaps if e.kind == "jump"], len(cues)) < 0.5)
    may_recoil &= cues.shoulders < _REARS
    events += leaps + find_blows(cues, classifier, is_up, may_recoil)
    return sorted((e for e in events if e.weight.max() > 0.5), key=lambda event: event.moment)

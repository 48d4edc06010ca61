"""One thing that happens in a motion, with its timing.

An event has a *phase*, which is a whole number at each of its key moments. In between it runs as
the body's effort does, so whatever is played by it has this motion's timing.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np

from ...core.arrays import Floats
from ..cues import Cues
from ..strokes import Stroke

Kind = Literal["strike", "hit", "fall", "sit", "jump", "flight"]
# A strike winds up, lands and recovers. A fall tips and settles. A jump crouches, rises, drops and
# lands. Flight is one wingbeat.
STAGES: dict[Kind, int] = {"strike": 3, "hit": 2, "fall": 2, "sit": 1, "jump": 4, "flight": 2}

WIND_UP, QUICKEST_STAGE = 0.6, 0.13  # in seconds; the first is the longest
AT_REST = 0.15  # of an event's greatest effort
_IDLE_EFFORT = 0.02  # in statures a second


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


def weights_of(events: list[Event], frames: int) -> Floats:
    """[F] how far any of the events has taken over."""
    total = np.zeros(frames)
    for event in events:
        total[event.span] += event.weight
    return total.clip(max=1)


def rest_from(cues: Cues, frame: int, seconds: float, calm: float) -> int:
    """From a frame onward or back: where the body has moved and then come to rest."""
    step = int(np.sign(seconds))
    frames = (frame + step * np.arange(cues.frames(abs(seconds)) + 1)).clip(0, len(cues) - 1)
    busy = np.flatnonzero(cues.effort[frames] > calm)
    least = 2 * cues.frames(QUICKEST_STAGE)
    return int(frames[min(max(busy.max(initial=0) + 1, least), len(frames) - 1)])


def phase_between(cues: Cues, keys: list[int]) -> Floats:
    """Over the frames from the first key to the last. Those outside the clip pass evenly."""
    frames = np.arange(keys[0], keys[-1] + 1)
    efforts = cues.effort[frames.clip(0, len(cues) - 1)] + _IDLE_EFFORT
    work = np.r_[0, np.cumsum(efforts[1:] + efforts[:-1])]
    phase = np.zeros(len(frames))
    for stage, (start, stop) in enumerate(pairwise(np.subtract(keys, keys[0]))):
        done = work[start : stop + 1] - work[start]
        phase[start : stop + 1] = stage + (done / done[-1] if stop > start else 1)
    return phase

"""The movements that a rig's own clips show. They are told apart by their motion alone."""

from dataclasses import dataclass, field, replace

import numpy as np

from ..body.body import Body, Motion
from ..body.matching import copy_rotations
from .cues import Cues
from .cycles import gait_cycle, wingbeat
from .events import STAGES, Event, find_events
from .primitive import Example
from .prior import shift_units
from .strokes import BlowClassifier


@dataclass(frozen=True, eq=False)
class OwnClips:
    examples: dict[str, list[Example]] = field(default_factory=dict)  # by movement
    gaits: list[tuple[float, Example]] = field(default_factory=list)  # in leg lengths a second

    @classmethod
    def of(cls, motions: list[Motion], classifier: BlowClassifier) -> "OwnClips":
        own = cls()
        for cues in map(Cues.of, motions):
            if beat := wingbeat(cues):
                own.examples.setdefault("flight", []).append(beat)
            elif cycle := gait_cycle(cues):
                own.gaits.append((float(np.median(cues.speed)), cycle))
            else:
                for event in _shown(cues, find_events(cues, classifier)):
                    own.examples.setdefault(event.movement, []).append(Example.of(cues, event))
        return own

    def strikers(self) -> list[str]:
        return [name.split()[1] for name in self.examples if name.startswith("strike")]

    def choose(self, movement: str, take: int, body: Body) -> Example | None:
        """Its examples take turns."""
        examples = self.examples.get(movement)
        return on_body(examples[take % len(examples)], body) if examples else None


def _shown(cues: Cues, events: list[Event]) -> list[Event]:
    """Those that the clip holds whole. What it does on its way to the floor is part of the fall."""
    whole = [
        event
        for event in events
        if cues.is_own(event.moment)
        and event.kind != "flight"
        and (event.kind == "sit" or np.ptp(event.phase) > STAGES[event.kind] - 1)
    ]
    return [event for event in whole if event.kind == "fall"] or whole


def on_body(example: Example, body: Body) -> Example:
    """A style may be used on a relative of the rig that it is from."""
    shift = example.shift / shift_units(example.poses.body) * shift_units(body)
    return replace(example, poses=copy_rotations(example.poses, body), shift=shift)

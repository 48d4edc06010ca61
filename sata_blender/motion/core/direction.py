"""What an animator may ask of single moments of a result. Frames are the timeline's."""

import math
from dataclasses import dataclass
from typing import Any

from ...errors import SataError

MOST_STRENGTH = 2.0
Point = tuple[float, float, float]


@dataclass(frozen=True)
class CorrectionKey:
    """A chain's correction at one frame, on top of any steady one. Angles are in degrees."""

    chain: str
    frame: float
    strength: float = 1.0
    out: float = 0.0
    forward: float = 0.0
    twist: float = 0.0

    def __post_init__(self) -> None:
        check_correction(
            self.chain, self.strength, self.frame + self.out + self.forward + self.twist
        )


@dataclass(frozen=True)
class Pin:
    """Holds a chain's wrist, ankle or head from the first frame to the last.

    With neither `path` nor `bone`, it stays where it is at the first. A `bone` of the target
    carries it from there or, if `path` has a place, from that place of the rest pose.
    """

    chain: str
    first: int
    last: int
    ease: int = 8  # frames before and after, in which it arrives and leaves
    path: tuple[Point, ...] = ()  # in the world: one place, or one for each frame from first - ease
    bone: str = ""

    def __post_init__(self) -> None:
        path: Any = tuple(tuple(map(float, point)) for point in self.path)
        object.__setattr__(self, "path", path)
        if self.last < self.first or self.ease < 0:
            raise SataError(f"The pin of {self.chain} ends before it starts, or eases backward.")
        if not all(len(point) == 3 and math.isfinite(sum(point)) for point in path):
            raise SataError(f"The pin of {self.chain} needs places of three finite numbers.")

    def crosses_an_end(self, start: float, end: float) -> bool:
        """Of a clip, without holding all through it."""
        is_whole = self.first <= start and self.last >= end
        return not is_whole and (self.first - self.ease < start or self.last + self.ease > end)


def check_correction(chain: str, strength: float, angles: float) -> None:
    if not (0 <= strength <= MOST_STRENGTH and math.isfinite(angles)):
        raise SataError(
            f"The correction of {chain} needs a strength from 0 to 2, and finite angles."
        )

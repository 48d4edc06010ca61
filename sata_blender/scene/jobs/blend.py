"""Reads the two clips of a blend, and its mix through time."""

from collections.abc import Generator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...motion.core.arrays import Floats
from ...motion.core.take import Take
from .. import keyed_settings
from ..read.takes import SourceReader
from ..tasks import scaled
from ..write.recording import name_of


def mix_curve(settings: Any, *, as_dragged: bool = False) -> Floats:
    """One value or, if Mix is keyed, one for each of the scene's frames."""
    if not keyed_settings.curve_of(settings, "mix"):
        return np.array([settings.mix])
    scene = settings.id_data
    frames = range(scene.frame_start, max(scene.frame_end, scene.frame_start + 1) + 1)
    return np.clip(keyed_settings.values_over(settings, "mix", frames, as_dragged=as_dragged), 0, 1)


@dataclass
class BlendReader:
    ends: tuple[SourceReader, SourceReader]
    mix: Floats
    start: int
    parts: Mapping[str, float]

    @property
    def title(self) -> str:
        return " + ".join(end.title for end in self.ends)

    def read(self) -> Generator[Any, None, Take]:
        first = yield from scaled(self.ends[0].read(), 0, 0.5)
        second = yield from scaled(self.ends[1].read(), 0.5, 0.5)
        first, second = (replace(take, title=name_of(take)) for take in (first, second))
        end = self.start + first.end - first.start
        return replace(first.blended_with(second, self.mix, self.parts), start=self.start, end=end)

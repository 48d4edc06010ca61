"""Reads the two clips of a blend, and its mix through time."""

from collections.abc import Generator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...motion.core.arrays import Floats
from ...motion.core.take import Take
from .. import compat
from ..read.takes import SourceReader
from ..tasks import scaled


def mix_curve(settings: Any, last: float) -> Floats:
    """One value or, if Mix is keyed, one for each frame from the scene's first to `last`."""
    scene, path = settings.id_data, settings.path_from_id("mix")
    curve = next((c for c in compat.playing_curves(scene) if c.data_path == path), None)
    if not curve or curve.mute or curve.is_empty:
        return np.array([settings.mix])
    frames = range(scene.frame_start, max(int(last), scene.frame_start + 1) + 1)
    return np.clip([curve.evaluate(frame) for frame in frames], 0, 1)


@dataclass
class BlendReader:
    ends: tuple[SourceReader, SourceReader]
    mix: Floats
    start: int

    @property
    def title(self) -> str:
        return " + ".join(end.title for end in self.ends)

    def read(self) -> Generator[Any, None, Take]:
        first = yield from scaled(self.ends[0].read(), 0, 0.5)
        second = yield from scaled(self.ends[1].read(), 0.5, 0.5)
        end = self.start + first.end - first.start
        return replace(first.blended_with(second, self.mix), start=self.start, end=end)

"""The real clips that acting is learned from, and judged against."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ....motion.acting.cues import Cues
from ....motion.body.body import Motion
from ....motion.body.poses import NETWORK_FPS
from ....motion.files.corpus import Entry
from ..data.dataset import CRUDE_SOURCES, read_clips

FEWEST_CLIPS = 4  # nothing is learned from so few that it would be one of them
_LONGEST, _SHORTEST = 400, 5  # frames at the network's rate


@dataclass(frozen=True, eq=False)
class RealClip:
    entry: Entry
    motion: Motion
    weight: float  # crude clips count for less, and copies of one clip for one

    @cached_property
    def cues(self) -> Cues:
        return Cues.of(self.motion)


def distinct(clips: Iterable[RealClip]) -> int:
    """How many they are, less their copies on other rigs."""
    return len({clip.entry.group or id(clip) for clip in clips})


def real_clips(data: Path, split: str) -> list[RealClip]:
    found = [
        (entry, rig.read(clip.frames(slice(round(_LONGEST * clip.fps / NETWORK_FPS)))))
        for rig, clips in read_clips(data, split)
        for entry, clip in clips
        if len(clip) >= _SHORTEST
    ]
    copies = Counter(entry.group for entry, _ in found if entry.group)
    return [
        RealClip(entry, motion, CRUDE_SOURCES.get(entry.source, 1) / max(copies[entry.group], 1))
        for entry, motion in found
    ]

"""A clip with its place on a timeline."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from ...errors import SataError
from .arrays import Floats
from .clip import Clip
from .frame_rates import usual_rate


@dataclass(frozen=True, eq=False)
class Take:
    title: str
    clip: Clip
    start: float  # the timeline's frames for the clip's first and last
    end: float
    markers: list[tuple[str, int]] = field(default_factory=list)
    source: str = ""  # the armature and the action that it was read from
    action: str = ""
    blend: tuple[Clip, Floats] | None = None  # a second clip, and one mix or one for each frame
    notes: list[str] = field(default_factory=list)  # on how it was made, for the report
    played: str = ""  # the action that the source played, whether or not it was chosen
    source_digest: str = ""  # of the source's bones
    inputs: tuple[Path, ...] = ()  # the files that it came from, which no result may replace
    parts: Mapping[str, float] = field(default_factory=dict)  # of a blend: see `blending.parts`
    object_motion: Clip | None = None  # of one joint: its armature's origin, if that moves

    @property
    def _step(self) -> float:
        """The timeline's frames in one of the clip's."""
        return (self.end - self.start) / (len(self.clip) - 1) if len(self.clip) > 1 else 1.0

    def to_clip_frames(self, frames: Floats) -> Floats:
        return (np.asarray(frames) - self.start) / self._step

    def to_timeline(self, frames: Floats) -> Floats:
        return self.start + np.asarray(frames) * self._step

    @property
    def clips(self) -> list[Clip]:
        return [self.clip, self.blend[0]] if self.blend else [self.clip]

    def with_result(self, clip: Clip) -> "Take":
        """A blend has a length of its own, at the timeline's rate."""
        end = self.start + len(clip) - 1 if self.blend else self.end
        return replace(self, clip=clip, end=end, blend=None, object_motion=None)

    def coming_from(self, other: "Take") -> "Take":
        names = "source", "action", "played", "inputs"
        return replace(self, **{name: getattr(other, name) for name in names})

    def blended_with(self, other: "Take", mix: Floats, parts: Mapping[str, float]) -> "Take":
        notes, inputs = list(dict.fromkeys(self.notes + other.notes)), self.inputs + other.inputs
        title = f"{self.title} + {other.title}"
        return Take(
            title,
            self.clip,
            self.start,
            self.end,
            blend=(other.clip, mix),
            notes=notes,
            inputs=inputs,
            parts=parts,
        )

    def between(self, first: float, last: float) -> "Take":
        """Only these frames of the timeline."""
        if first <= self.start and self.end <= last:
            return self
        ends = self.to_clip_frames(np.array([max(first, self.start), min(last, self.end)]))
        rows = np.arange(np.ceil(ends[0] - 1e-3), ends[1] + 1e-3).astype(int)
        if not len(rows):
            raise SataError(f"{self.title} has no frames in the frame range.")
        start, end = self.to_timeline(rows[[0, -1]]).tolist()
        markers = [(name, frame) for name, frame in self.markers if start <= frame <= end]
        clip, own = self.clip.frames(rows), self.object_motion and self.object_motion.frames(rows)
        return replace(self, clip=clip, start=start, end=end, markers=markers, object_motion=own)

    def starting_at(self, frame: float) -> "Take":
        shift = frame - self.start
        markers = [(name, round(own + shift)) for name, own in self.markers]
        return replace(self, start=frame, end=self.end + shift, markers=markers)

    def on_whole_frames(self) -> "Take":
        """Stretched by under half a frame, so that a loop closes on a key."""
        start, frames = round(self.start), max(round(self.end - self.start), len(self.clip) > 1)
        fps = self.clip.fps * (self.end - self.start) / frames if frames else self.clip.fps
        return replace(
            self.starting_at(start), end=start + frames, clip=replace(self.clip, fps=fps)
        )

    def frame_by_frame(self) -> Clip:
        """With one pose for each frame of the timeline, at its usual rate."""
        whole = self.at_rate(fps := usual_rate(self.timeline_fps)).on_whole_frames()
        times = whole.to_clip_frames(np.arange(whole.start, whole.end + 1))
        return replace(self.clip.at(times), fps=fps)

    def named(self, title: str) -> "Take":
        return replace(self, title=title)

    def at_rate(self, fps: float) -> "Take":
        """On a timeline with another rate, from the same first frame."""
        scale = fps / self.timeline_fps
        markers = [(name, round(self.start + (f - self.start) * scale)) for name, f in self.markers]
        return replace(self, end=self.start + (self.end - self.start) * scale, markers=markers)

    @property
    def timeline_fps(self) -> float:
        return self.clip.fps * self._step

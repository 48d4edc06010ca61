"""Stretchy IK shortens a limb a little as it bends it, which leaves the knee a few degrees off.

Scaling the limb's first control makes up for that, as Rigify's own snapping does. The loss depends
on the bend alone, so a few frames show it for all.
"""

import numpy as np

from ...motion.core.arrays import Floats, Ints, angle_between, length
from ..rigs.layout import Link
from .bone_goals import chord
from .constraint_evaluation import Pose, Rest

_SAMPLES = 7


class StretchCompensation:
    def __init__(self, rest: Rest, goals: dict[str, Pose], limb: Link, end: str) -> None:
        """`limb` spans the two bones, and `end` is the bone that starts where they end."""
        self._joints = limb.leader, limb.until, end
        self._length = _length([rest.head[joint] for joint in self._joints])
        upper = goals[limb.until].head - goals[limb.leader].head
        self._bends = angle_between(upper, chord(rest, goals, limb) - upper)
        wanted = self._bends.min() + np.ptp(self._bends) * np.linspace(0, 1, _SAMPLES) ** 1.5
        self.frames = np.unique(np.abs(self._bends - wanted[:, None]).argmin(axis=1))
        self.frames = self.frames[self._bends[self.frames].argsort()]
        self._scales = np.ones(len(self.frames))
        self._last: tuple[Floats, Floats] | None = None

    @property
    def scales(self) -> Floats:
        """[F, 3] for the control."""
        scales = np.interp(self._bends, self._bends[self.frames], self._scales)
        return np.repeat(scales[:, None], 3, axis=1)

    def learn(self, seen: dict[str, Pose], frames: Ints) -> float:
        """From poses at these sorted frames, which include its own. Returns the worst loss."""
        rows = np.searchsorted(frames, self.frames)
        loss = 1 - _length([seen[joint].head[rows] for joint in self._joints]) / self._length
        # A nearly straight limb gives much of a new scale back, which the last step has shown.
        slope: Floats | float = 0.8
        if self._last is not None:
            step = self._scales - self._last[0]
            slope = (self._last[1] - loss) / np.where(np.abs(step) > 1e-6, step, np.inf)
        self._last = self._scales, loss
        self._scales = np.clip(self._scales + loss / np.clip(slope, 0.25, 1), 0.9, 1.2)
        return float(np.abs(loss).max())


def _length(points: list[Floats]) -> Floats:
    return length(points[1] - points[0]) + length(points[2] - points[1])

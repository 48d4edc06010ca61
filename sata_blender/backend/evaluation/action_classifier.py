"""Names the action of a motion, and finds its nearest training clip. It knows real clips only."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...motion.body.matching import copy_rotations
from ...motion.body.poses import Poses
from ...motion.core.arrays import Floats, length
from ...motion.retarget.metrics import BODY_CM
from ..generation.text_to_motion import default_human
from ..training.data.dataset import distinct_clips, prepare
from ..training.generator.captions import kinds_of
from .perceptron import Perceptron

_FRAMES, _COMPARED = 300, 30


@dataclass(frozen=True, eq=False)
class ClipFeatures:
    """A human's motion on one common body."""

    ends: Floats  # [F, 3 B]
    root: Floats  # [F, 4]
    kinds: tuple[str, ...] = ()

    @classmethod
    def of(cls, poses: Poses, kinds: tuple[str, ...] = ()) -> "ClipFeatures":
        ends = copy_rotations(poses, default_human().body).ends
        return cls(ends.reshape(len(ends), -1).astype(np.float32), poses.root, kinds)

    def features(self, frames: slice = slice(None)) -> Floats:
        curves = np.hstack([self.ends, self.root / 4])[frames]
        pace = np.abs(np.diff(curves, axis=0)).mean(axis=0) * 5
        return np.hstack([curves.mean(0), curves.std(0), curves.min(0), curves.max(0), pace])

    def busiest_second(self) -> Floats:
        work = np.convolve(length(np.diff(self.ends, axis=0)), np.ones(_COMPARED - 1), "valid")
        return self.ends[int(work.argmax()) :][:_COMPARED]


def real_humans(data: Path, split: str, *, mirrored: bool = False) -> list[ClipFeatures]:
    found = []
    for rig, entry, clip in distinct_clips(data, split):
        if rig.body.plan == "biped" and len(clip) > 8:
            poses = prepare(rig.read(clip.frames(slice(_FRAMES))))
            sides = [poses, poses.mirrored()] if mirrored else [poses]
            found += [ClipFeatures.of(side, tuple(kinds_of(entry.caption))) for side in sides]
    return found


def distance(motion: ClipFeatures, others: list[ClipFeatures]) -> float:
    """From its busiest second to the nearest second of the others: joints' RMS distance, in cm."""
    own = motion.busiest_second()
    theirs = np.concatenate([other.ends for other in others])
    squares = (own**2).sum(1)[:, None] + (theirs**2).sum(1) - 2 * own @ theirs.T
    count = len(theirs) - len(own) + 1
    total = np.sum([row[shift : shift + count] for shift, row in enumerate(squares)], axis=0)
    return BODY_CM * float(np.sqrt(max(total.min(), 0) / (own.size / 3)))


class ActionClassifier:
    def __init__(self, clips: list[ClipFeatures], kinds: list[str]) -> None:
        self.kinds, rng = kinds, np.random.default_rng(0)
        rows, answers = [], []
        for clip in clips:
            for _ in range(6 * ((answer := self.truth(clip)) is not None)):
                frames = rng.integers(max(len(clip.ends) // 2, 8), len(clip.ends) + 1)
                first = rng.integers(len(clip.ends) - frames + 1)
                rows.append(clip.features(slice(first, first + frames)))
                answers.append(str(answer))
        self.model = Perceptron(rows, answers, kinds)

    def truth(self, clip: ClipFeatures) -> str | None:
        own = [kind for kind in clip.kinds if kind in self.kinds]
        return own[0] if len(own) == 1 else None

    def name(self, motion: ClipFeatures) -> str:
        return self.model.name(motion.features())

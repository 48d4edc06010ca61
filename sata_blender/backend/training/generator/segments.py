"""Cuts clips into the segments that the generator learns, labelled by what really happens."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ....motion.body.poses import NETWORK_FPS
from ....motion.core.arrays import Floats, length, smooth
from ..data.latents import Encoded, clip_weights
from .captions import KINDS, Kind, Label, kinds_of

FRAMES = 88
_BEFORE_THE_CUE = 30
_STRAIGHT, _TURNED = 0.4, 0.8  # radians in a segment
_SLOW_AND_FAST = {"walk": (0.85, 1.7), "run": (2.4, 4.3)}  # of a human, in leg lengths a second
# How much more often some kinds are drawn: those that are asked for most, or are hard to learn.
_MAIN = {"walk": 2, "run": 2.5, "jump": 3, "idle": 0.8, "attack": 5, "turn": 2, "sneak": 2}
_MAIN |= dict.fromkeys(("punch", "kick", "bite", "die", "sit", "wave"), 2)


@dataclass(frozen=True, eq=False)
class Segment:
    clip: Encoded
    label: Label
    first: int
    frames: int  # that are worth learning, of FRAMES


def segments(clips: list[Encoded]) -> tuple[list[Segment], Floats]:
    """With how often to draw each: rare kinds and body plans get more than their share."""
    found, weights = list[Segment](), list[float]()
    for clip, trusted in zip(clips, clip_weights(clips), strict=True):
        own = [each for name in kinds_of(clip.entry.caption) for each in _cut(clip, name)]
        counts = Counter(each.label for each in own)
        found += own
        weights += [trusted * counts[each.label] ** -0.6 * each.frames / FRAMES for each in own]
    totals: defaultdict[tuple[Label, str], float] = defaultdict(float)
    for each, weight in zip(found, weights, strict=True):
        totals[each.label, each.clip.plan] += weight
    shares = np.array(
        [
            weight
            * totals[each.label, each.clip.plan] ** -0.6
            * (1 if each.clip.plan == "biped" else 1.5)
            * _MAIN.get(each.label.kind, 1) ** (0.3 if each.label.way else 1)
            for each, weight in zip(found, weights, strict=True)
        ]
    )
    return found, shares / shares.sum()


def _cut(clip: Encoded, name: str) -> Iterator[Segment]:
    kind = KINDS.get(name, Kind("", []))
    for first in _cued_starts(clip, kind.cue) if kind.cue else _starts(clip):
        frames = FRAMES if clip.is_loop else min(FRAMES, len(clip) - first)
        root = clip.root[clip.rows(first + np.arange(frames))].numpy()
        way = _way(name, root, is_human=clip.plan == "biped") if kind.pace or kind.cue else ""
        if (
            way is not None
            and frames > 10
            and not (kind.cue == "air" and clip.clearance.max() > 1.3)
        ):
            comes_to_rest = kind.cue and length(root[-3:, :3]).mean() < 0.8
            yield Segment(clip, Label(name, way), first, FRAMES if comes_to_rest else frames)


def _starts(clip: Encoded) -> range:
    return range(0, len(clip) if clip.is_loop else max(len(clip) - FRAMES, 0) + 1, 8)


def _cued_starts(clip: Encoded, cue: str) -> list[int]:
    """A little before each of the moments at which the cue is strongest."""
    root, latents = clip.root.numpy(), clip.latents.numpy()
    rise = np.gradient(smooth(root[:, 3], 4)) * NETWORK_FPS if len(clip) > 1 else np.zeros(1)
    curve, least = {
        "air": (clip.clearance.numpy() * (root[:, 3] > root[:, 3].min() + 0.1), 0.1),
        "down": (-rise, 0.1),
        "up": (rise, 0.2),
        "turn": (np.abs(smooth(root[:, 0], 8)), 0.7),
        "busy": (smooth(length(np.diff(latents, axis=0, prepend=latents[:1])), 4), 0),
    }[cue]
    if len(clip) < FRAMES:  # made for a game: it starts at once
        return [0] if curve.max() > least else []
    peaks = [
        frame
        for frame in np.flatnonzero(curve > max(least, 0.6 * curve.max())).tolist()
        if curve[frame] == curve[max(frame - 20, 0) : frame + 20].max()
    ]
    return [max(peak - _BEFORE_THE_CUE, 0) for peak in peaks]


def _way(name: str, root: Floats, *, is_human: bool) -> str | None:
    """Measured, since captions seldom say it. None for a segment that is no clear case."""
    turned, (left, back) = root[:, 0].sum() / NETWORK_FPS, root[:, 1:3].mean(axis=0)
    side, bounds = "left" if turned > 0 else "right", KINDS[name].pace
    if name == "turn":
        return side if abs(turned) > _TURNED else None
    if name == "jump":
        return side if abs(turned) > _TURNED else "forward" if back < -0.25 else ""
    if not bounds:
        return ""
    paces = length(smooth(root[:, 1:3], 5))
    if np.percentile(paces, 10) < 0.6 * bounds[0] or not bounds[0] <= paces.mean() <= bounds[1]:
        return None
    if name == "idle":
        return "" if abs(turned) < _STRAIGHT else None
    if abs(turned) > _STRAIGHT:
        return side if abs(turned) > _TURNED * len(root) / FRAMES and back < -abs(left) else None
    if np.hypot(left, back) < 0.8 * paces.mean():
        return None
    if abs(left) > abs(back):
        return "sideways-left" if left > 0 else "sideways-right"
    slow, fast = _SLOW_AND_FAST.get(name if is_human else "", (0, np.inf))
    return "backward" if back > 0 else "slow" if -back < slow else "fast" if -back > fast else ""

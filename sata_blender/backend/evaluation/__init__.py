"""Scores the raw network, the product and three baselines on a corpus."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from ...errors import SataError
from ...motion.body import Motion
from ...motion.corpus import Entry
from ..network import Network
from ..pictures import save_contact_sheet
from ..training.dataset import read_clips
from .scores import Scores
from .trials import Trials


def scored_clips(data: Path, split: str, frames: int) -> Iterator[tuple[Entry, str, Motion]]:
    """Each clip with its body plan, cut to its first `frames`. Copies on other rigs are skipped."""
    groups: set[str] = set()
    for rig, clips in read_clips(data, split):
        for entry, clip in clips:
            if len(clip) > 1 and not (entry.group and entry.group in groups):
                groups.add(entry.group)
                yield entry, entry.body_plan or rig.body.plan, rig.read(clip.frames(slice(frames)))


def evaluate(data: Path, splits: Sequence[str], network: Network, frames: int, sheet: Path) -> str:
    """The tables as Markdown."""
    scores, pictures = Scores(), dict[str, Motion]()
    for split in splits:
        for seed, (entry, plan, motion) in enumerate(scored_clips(data, split, frames)):
            trials = Trials(motion, network, np.random.default_rng(seed))
            kinds = ["humans"] if plan == "biped" else ["creatures", plan]
            for table, method, figures in trials.run(is_human=plan == "biped"):
                scores.add(table, split, kinds, method, figures)
            if entry.action in ("walk", "swim", "fly") and f"{plan}: truth" not in pictures:
                pictures |= {f"{plan}: truth": trials.truth, f"{plan}: raw": trials.rebuilt}
    if not scores.tables:
        raise SataError(f"{data} has no clips in {' or '.join(splits)}.")
    if pictures:
        save_contact_sheet(sheet, pictures)
    return scores.markdown()

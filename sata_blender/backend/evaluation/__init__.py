"""Scores the raw network, the product and three baselines on a corpus."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ...errors import SataError
from ...motion.body import Motion
from ..network import Network
from ..pictures import save_contact_sheet
from ..training.dataset import read_clips
from .scores import Scores
from .trials import Trials


def evaluate(data: Path, splits: Sequence[str], network: Network, frames: int, sheet: Path) -> str:
    """The tables as Markdown. Clips are cut to their first `frames`, and copies are skipped."""
    scores, pictures = Scores(), dict[str, Motion]()
    for split in splits:
        groups: set[str] = set()
        for rig, clips in read_clips(data, split):
            for entry, clip in clips:
                if len(clip) < 2 or (entry.group and entry.group in groups):
                    continue
                rng = np.random.default_rng(len(groups))
                groups.add(entry.group or entry.file)
                plan = entry.body_plan or rig.body.plan
                trials = Trials(rig.read(clip.frames(slice(frames))), network, rng)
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

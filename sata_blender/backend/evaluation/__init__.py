"""Scores the raw network, the product and three baselines on a corpus."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from ...errors import SataError
from ...motion.body.body import Motion
from ...motion.files.corpus import Entry
from ..network.inference import Network
from ..network.tokens import CODES, LEVELS, Tokenizer, tokens_file
from ..network.weights import fingerprint
from ..training.data.dataset import distinct_clips
from .clip_evaluation import ClipEvaluation
from .contact_sheet import save_contact_sheet
from .scores import Scores, table


def scored_clips(data: Path, split: str, frames: int) -> Iterator[tuple[Entry, str, Motion]]:
    """Each clip with its body plan, cut to its first `frames`."""
    for rig, entry, clip in distinct_clips(data, split):
        yield entry, entry.body_plan or rig.body.plan, rig.read(clip.frames(slice(frames)))


def evaluate(data: Path, splits: Sequence[str], network: Network, frames: int, sheet: Path) -> str:
    """The tables as Markdown."""
    scores, pictures = Scores(), dict[str, Motion]()
    tokenizer, tokens = _tokenizer(network), list[Tensor]()
    for split in splits:
        for seed, (entry, plan, motion) in enumerate(scored_clips(data, split, frames)):
            evaluation = ClipEvaluation(motion, network, np.random.default_rng(seed), tokenizer)
            kinds = ["humans"] if plan == "biped" else ["creatures", plan]
            for title, method, figures in evaluation.run(is_human=plan == "biped"):
                scores.add(title, split, kinds, method, figures)
            tokens += [] if evaluation.tokens is None else [evaluation.tokens[0]]
            if entry.action in ("walk", "swim", "fly") and f"{plan}: truth" not in pictures:
                pictures |= {f"{plan}: truth": evaluation.truth, f"{plan}: raw": evaluation.rebuilt}
    if not scores.tables:
        raise SataError(f"{data} has no clips in {' or '.join(splits)}.")
    if pictures:
        save_contact_sheet(sheet, pictures)
    return scores.markdown() + (_codebook_use(torch.cat(tokens)) if tokens else "")


def _tokenizer(network: Network) -> Tokenizer | None:
    if not tokens_file(network.folder, network.name).exists():
        return None
    return Tokenizer.load(network.folder, network.name, fingerprint(network.model))


def _codebook_use(tokens: Tensor) -> str:
    """Perplexity is the number of equally likely codes that would say as much."""
    shares = torch.stack([level.bincount(minlength=CODES) / len(level) for level in tokens.T])
    rows = [
        ["codes used, %", *(f"{100 * used:.1f}" for used in (shares > 0).float().mean(dim=1))],
        ["perplexity", *(f"{each:.0f}" for each in torch.special.entr(shares).sum(dim=1).exp())],
    ]
    header = ["level", *map(str, range(1, LEVELS + 1))]
    return "\n" + table(f"Codebook use, over {len(tokens)} steps", header, rows)

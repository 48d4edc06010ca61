"""Trains labellers on one pool of examples, each from its own seed."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional
from tqdm import tqdm

from ....motion.anatomy.labeller import TURNS
from ....motion.core.arrays import Floats
from ....motion.procedural.labelled_rig import LabelledRig
from ....saving import replacing
from ...network.devices import best_device, fast_precision
from ...network.graphs import to_device
from ..muon import muon_and_adam, set_rate
from .examples import UNLABELLED, Example, draw
from .model import Labeller

_BATCH, _SORTED_BATCHES, _SHOWN_EVERY = 64, 40, 50
_RATE, _ADAM_SHARE, _WEIGHT_DECAY, _WARM_UP = 0.012, 0.2, 0.03, 60  # the last in steps
_LATER_RATE = 0.004
_TURNED_WEIGHT = 0.25  # of the labels of a body that is the wrong way round
_SMOOTHING = 0.004


def draw_pool(families: list[list[LabelledRig]], count: int, seed: int = 0) -> list[Example]:
    rng = np.random.default_rng(seed)
    return [draw(rng, families) for _ in tqdm(range(count), "Drawing rigs", disable=None)]


def fit(
    pool: list[Example], steps: int, seed: int, start: dict[str, Floats] | None = None
) -> dict[str, Floats]:
    """One labeller's weights, from nothing or on from `start`."""
    torch.manual_seed(seed)
    device = best_device()
    model = Labeller(pool[0].features.shape[1]).to(device)
    if start:
        model.load_arrays(start)
    rate = _LATER_RATE if start else _RATE
    batches = _batches(pool, np.random.default_rng(seed))
    optimisers = muon_and_adam(list(model.parameters()), _WEIGHT_DECAY)
    for step in (bar := tqdm(range(steps), "Training", disable=None)):
        with fast_precision(device):
            loss = _loss(model, next(batches), device)
        model.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        for optimiser in optimisers:
            set_rate(optimiser, rate * min((step + 1) / _WARM_UP, 1 - step / steps), _ADAM_SHARE)
            optimiser.step()
        if step % _SHOWN_EVERY == 0:  # reading it waits for a GPU
            bar.set_postfix(loss=loss.item(), refresh=False)
    return model.cpu().arrays()


def save(members: Sequence[dict[str, Floats]], path: Path) -> None:
    arrays = {name: np.stack([each[name] for each in members]).astype("f2") for name in members[0]}
    with replacing(path) as partial, partial.open("wb") as file:
        np.savez_compressed(file, allow_pickle=False, **arrays)


def load(path: Path, member: int) -> dict[str, Floats]:
    with np.load(path, allow_pickle=False) as arrays:
        return {name: arrays[name][member] for name in arrays}


def _batches(pool: list[Example], rng: Generator) -> Iterator[list[Example]]:
    """Each of rigs with about as many bones, to waste little on padding."""
    while True:
        order = rng.permutation(len(pool))
        for rows in np.array_split(order, max(len(pool) // (_BATCH * _SORTED_BATCHES), 1)):
            like = sorted((pool[row] for row in rows), key=lambda example: len(example.kinds))
            for first in rng.permutation(np.arange(0, len(like), _BATCH)):
                yield like[first : first + _BATCH]


def _loss(model: Labeller, batch: list[Example], device: torch.device) -> Tensor:
    features, relations, mask, kinds, parts = padded(batch, device)
    turns = to_device(torch.tensor([example.turn for example in batch]), device)
    of_kinds, of_parts, of_turns = model(features, relations, mask)
    weights = torch.where(turns == 0, 1.0, _TURNED_WEIGHT * (turns < len(TURNS)))
    per_bone = functional.cross_entropy(
        of_kinds.mT, kinds, reduction="none", label_smoothing=_SMOOTHING
    ) + 0.3 * functional.cross_entropy(of_parts.mT, parts, reduction="none")
    per_rig = per_bone.sum(dim=1) / mask.sum(dim=1)
    return (weights * per_rig).mean() + 0.3 * functional.cross_entropy(of_turns, turns)


def padded(batch: list[Example], device: torch.device) -> tuple[Tensor, ...]:
    """Features, relations, which tokens are real, kinds and parts."""
    count, first = max(len(example.kinds) for example in batch), batch[0]
    features = np.zeros((len(batch), count, first.features.shape[1]), "f2")
    relations = np.zeros((len(batch), count, count, first.relations.shape[2]), "u1")
    mask, labels = np.zeros((len(batch), count), bool), np.full((2, len(batch), count), UNLABELLED)
    for row, example in enumerate(batch):
        own = len(example.kinds)
        features[row, :own], relations[row, :own, :own] = example.features, example.relations
        mask[row, :own], labels[:, row, :own] = True, (example.kinds, example.parts)
    moved = [to_device(torch.from_numpy(a), device) for a in (features, relations, mask, *labels)]
    return moved[0].float(), moved[1] / 255, *moved[2:]

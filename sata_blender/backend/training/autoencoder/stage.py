"""Trains the encoder and the decoder, with the Gaussian bottleneck or with the tokens."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim import Optimizer
from torch.utils.data import DataLoader, Dataset

from ....errors import SataError
from ....paths import WEIGHTS
from ...network.graphs import to_device, with_arrays
from ...network.lexicon import Lexicon
from ...network.model import Sata
from ...network.sizes import SIZES
from ...network.weights import fingerprint, has_model, load_model, save_model
from ..data.dataset import load_subjects, procedural_subjects
from ..distributed import Processes
from ..muon import muon_and_adam
from ..settings import Settings
from .batches import Batch, Sampler
from .losses import WEIGHTS as LOSS_WEIGHTS
from .losses import losses
from .validation import validate
from .widening import widen

_MOST_WORKERS = 16


def _first_model(settings: Settings) -> Sata:
    size, folder = SIZES[settings.model], settings.start_from
    if folder is None:
        return Sata(size, settings.without)
    if settings.without:
        raise SataError("An ablation starts from random weights: leave out --start-from.")
    if settings.model == "full" and not has_model(folder, "full"):
        return widen(load_model(folder, "compact"), size)
    return load_model(folder, settings.model)


@dataclass
class _Batches(Dataset[Batch]):
    sampler: Sampler
    settings: Settings
    rank: int

    def __getitem__(self, step: int) -> Batch:
        rng = np.random.default_rng([self.settings.seed, self.rank, step])
        # As arrays, since a process hands over each tensor by a slow exchange of its own.
        return with_arrays(self.sampler.draw(self.settings.shape(step), rng), Tensor.numpy)


class AutoencoderStage:
    weights = LOSS_WEIGHTS

    def __init__(self, settings: Settings, processes: Processes) -> None:
        self.settings, self.processes, self.lexicon = settings, processes, Lexicon.load(WEIGHTS)
        self.model, self.tokenizer = _first_model(settings), None
        self.trained: nn.Module = self.model
        if settings.stage == "end-to-end":
            from ...network.tokens import Tokenizer  # the quantizer takes a while to import

            self.tokenizer = Tokenizer(self.model.size.latent)
            self.trained = nn.ModuleList([self.model, self.tokenizer])
        parameters = list(self.trained.to(processes.device).train().parameters())
        self.optimisers: list[Optimizer] = (
            [torch.optim.Adam(parameters)]
            if settings.recipe == "paper"
            else muon_and_adam(parameters, weight_decay=0.03)
        )
        names = [type(optimiser).__name__ for optimiser in self.optimisers]
        self.title = f"{self.model.size} {names}{self.model.without or ''}"
        self.subjects = load_subjects(settings.data, "train", settings.bodies, settings.share)
        if not self.subjects:
            raise SataError(f"{settings.data} has no clips in its train split.")
        if settings.bodies == "all":
            self.subjects += procedural_subjects(settings.invented, settings.seed)
        self.held_out = load_subjects(settings.data, "valid") if processes.rank == 0 else []

    def batches(self, steps: range) -> Iterator[Any]:
        """On a GPU, spare cores prepare batches ahead. On a CPU there are none to spare."""
        source = _Batches(Sampler(self.subjects, self.lexicon), self.settings, self.processes.rank)
        spare = (os.cpu_count() or 1) // max(torch.cuda.device_count(), 1) - 1
        usual = min(spare, _MOST_WORKERS) if self.processes.device.type == "cuda" else 0
        workers = usual if self.settings.workers is None else self.settings.workers
        for batch in DataLoader(source, batch_size=None, sampler=steps, num_workers=workers):
            yield to_device(batch, self.processes.device)

    def losses(self, batch: Batch) -> dict[str, Tensor]:
        penalty = torch.square if self.settings.recipe == "paper" else torch.abs
        return losses(self.model, batch, penalty, self.tokenizer)

    def save(self, step: int) -> dict[str, float]:
        settings = self.settings
        save_model(self.model, settings.out, settings.model, {"steps": str(step)})
        self.lexicon.save(settings.out)
        if self.tokenizer:
            self.tokenizer.save(settings.out, settings.model, fingerprint(self.model))
        frames = 8 if step > settings.pose_share * settings.steps else 1
        return validate(self.model, self.held_out, self.lexicon, frames)

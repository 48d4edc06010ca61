"""The stages that learn from the latents of a trained network, and leave that network alone."""

import shutil
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.random import Generator as Random
from torch import Tensor, nn
from torch.optim import Optimizer

from ...paths import WEIGHTS
from ..generation.files import generator_file, save_generator
from ..generation.model import Generator
from ..network.inference import Network
from ..network.lexicon import LEXICON_FILE
from ..network.tokens import Tokenizer, tokens_file
from ..network.weights import fingerprint, has_model, model_files
from ..text.embeddings import console_embedder
from .data.latents import encoded_clips
from .distributed import Processes
from .generator.dataset import GeneratorDataset
from .muon import muon_and_adam
from .settings import Settings
from .tokens.codebooks import CodebookFitter


class LatentStage:
    def __init__(self, settings: Settings, processes: Processes) -> None:
        self.settings, self.processes, out = settings, processes, settings.out
        self.base = settings.start_from or (out if has_model(out, settings.model) else WEIGHTS)
        self.network = Network(self.base, settings.model)
        self.title = fingerprint(self.network.model)
        self.weights: dict[str, float] = {}
        out.mkdir(parents=True, exist_ok=True)
        self.clips = encoded_clips(settings.data, self.network, out / "latents.safetensors")

    def batches(self, steps: range) -> Iterator[Random]:
        return (
            np.random.default_rng([self.settings.seed, self.processes.rank, step]) for step in steps
        )

    def _bring(self, *files: Path) -> None:
        """So that the run's folder is a whole set of weights."""
        own = *model_files(self.base, self.settings.model), self.base / LEXICON_FILE
        for file in [] if self.base.samefile(self.settings.out) else [*own, *files]:
            shutil.copy(file, self.settings.out)


class TokenStage(LatentStage):
    def __init__(self, settings: Settings, processes: Processes) -> None:
        super().__init__(settings, processes)
        self.fitter = CodebookFitter(self.network, self.clips, np.random.default_rng(0))
        self.trained: nn.Module = self.fitter.tokenizer
        self.optimisers: list[Optimizer] = []

    def losses(self, batch: Random) -> dict[str, Tensor]:
        return self.fitter.step(batch)

    def save(self, step: int, /) -> dict[str, float]:
        if step == self.settings.steps:
            self.fitter.finish(np.random.default_rng(self.settings.seed))
        self._bring()
        self.fitter.tokenizer.save(self.settings.out, self.settings.model, self.title)
        return {}


class GeneratorStage(LatentStage):
    def __init__(self, settings: Settings, processes: Processes) -> None:
        super().__init__(settings, processes)
        self.tokenizer = Tokenizer.load(self.base, settings.model, self.title).to(processes.device)
        embed = console_embedder(settings.out / "embeddings")
        self.dataset = GeneratorDataset(self.clips, self.tokenizer, embed)
        self.generator = Generator(self.dataset.vocabulary, self.network.model.size.latent)
        self.trained: nn.Module = self.generator.to(processes.device).train()
        self.optimisers = muon_and_adam(list(self.generator.parameters()), weight_decay=0.05)
        self.title += self.tokenizer.fingerprint()

    def losses(self, batch: Random) -> dict[str, Tensor]:
        return self.dataset.losses(self.generator, self.settings.batch, batch)

    def save(self, _step: int, /) -> dict[str, float]:
        self._bring(tokens_file(self.base, self.settings.model))
        path = generator_file(self.settings.out, self.settings.model)
        save_generator(path, self.generator, self.tokenizer, self.dataset.examples)
        return {}

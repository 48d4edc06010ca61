"""Fits the tokens, with no gradients."""

import numpy as np
from numpy.random import Generator as Random
from torch import Tensor, nn
from torch.optim import Optimizer

from ..distributed import Processes
from ..latent_stage import LatentStage, copy_weights
from ..settings import Settings
from .codebooks import CodebookFitter
from .inheriting import inherited


class TokenStage(LatentStage):
    def __init__(self, settings: Settings, processes: Processes) -> None:
        super().__init__(settings, processes)
        earlier = inherited(settings, self.network) if settings.inherit else None
        self.fitter = CodebookFitter(
            self.network,
            self.clips,
            np.random.default_rng(0),
            earlier,
        )
        self.trained: nn.Module = self.fitter.tokenizer
        self.optimisers: list[Optimizer] = []

    def losses(self, batch: Random) -> dict[str, Tensor]:
        return self.fitter.step(batch)

    def save(self, step: int, /) -> dict[str, float]:
        if step == self.settings.steps:
            self.fitter.finish(np.random.default_rng(self.settings.seed))
        copy_weights(self.settings)
        self.fitter.tokenizer.save(self.settings.out, self.settings.model, self.title)
        return {}

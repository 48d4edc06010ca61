"""Trains the generator on the tokens of the train split."""

from numpy.random import Generator as Random
from torch import Tensor, nn

from ....errors import SataError
from ...generation.files import generator_file, load_generator, save_generator
from ...generation.model import Generator
from ...generation.vocabulary import Vocabulary
from ...network.tokens import Tokenizer, tokens_file
from ...text.embeddings import console_embedder
from ..distributed import Processes
from ..latent_stage import LatentStage, copy_weights
from ..muon import muon_and_adam
from ..settings import Settings
from .dataset import GeneratorDataset


class GeneratorStage(LatentStage):
    def __init__(self, settings: Settings, processes: Processes) -> None:
        super().__init__(settings, processes)
        self.tokenizer = Tokenizer.load(self.base, settings.model, self.title).to(processes.device)
        embed = console_embedder(settings.out / "embeddings")
        self.dataset = GeneratorDataset(self.clips, self.tokenizer, embed)
        self.generator = Generator(self.dataset.vocabulary, self.network.model.size.latent)
        if settings.inherit:
            earlier = load_generator(
                generator_file(settings.inherit, settings.model), self.tokenizer
            )[0]
            if _layout(earlier.vocabulary) != _layout(self.dataset.vocabulary):
                raise SataError(
                    f"The generator in {settings.inherit} knows other actions or bodies."
                )
            self.generator.load_state_dict(earlier.state_dict())
        self.trained: nn.Module = self.generator.to(processes.device).train()
        self.optimisers = muon_and_adam(list(self.generator.parameters()), weight_decay=0.05)
        self.title += self.tokenizer.fingerprint()

    def losses(self, batch: Random) -> dict[str, Tensor]:
        return self.dataset.losses(self.generator, self.settings.batch, batch)

    def save(self, _step: int, /) -> dict[str, float]:
        copy_weights(self.settings, tokens_file(self.base, self.settings.model))
        path = generator_file(self.settings.out, self.settings.model)
        save_generator(path, self.generator, self.tokenizer, self.dataset.examples)
        return {}


def _layout(vocabulary: Vocabulary) -> list[list[str]]:
    return [vocabulary.kinds, vocabulary.ways, vocabulary.plans]

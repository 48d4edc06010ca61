"""What the stages share that learn from the latents of a network, which stays frozen."""

import shutil
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.random import Generator as Random

from ...paths import WEIGHTS
from ..network.inference import Network
from ..network.lexicon import LEXICON_FILE
from ..network.weights import fingerprint, has_model, model_files
from .data.latents import encoded_clips
from .distributed import Processes
from .settings import Settings


def base_folder(settings: Settings) -> Path:
    return settings.start_from or (
        settings.out if has_model(settings.out, settings.model) else WEIGHTS
    )


def copy_weights(settings: Settings, *files: Path) -> None:
    """So that the run's folder is a whole set of weights."""
    base = base_folder(settings)
    own = *model_files(base, settings.model), base / LEXICON_FILE
    for file in [] if base.samefile(settings.out) else [*own, *files]:
        shutil.copy(file, settings.out)


class LatentStage:
    def __init__(self, settings: Settings, processes: Processes) -> None:
        self.settings, self.processes, out = settings, processes, settings.out
        self.base = base_folder(settings)
        self.network = Network(self.base, settings.model)
        self.title = fingerprint(self.network.model)
        self.weights: dict[str, float] = {}
        out.mkdir(parents=True, exist_ok=True)
        self.clips = encoded_clips(settings.data, self.network, out / "latents.safetensors")

    def batches(self, steps: range) -> Iterator[Random]:
        return (
            np.random.default_rng([self.settings.seed, self.processes.rank, step]) for step in steps
        )

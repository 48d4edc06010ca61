"""The training loop, for any stage."""

import json
import time
from collections import defaultdict
from functools import partial
from pathlib import Path
from typing import Any

import torch
from tqdm import tqdm

from ...saving import check_not_read
from ..network.devices import device_name, fast_precision
from ..network.weights import model_files
from . import checkpoint
from .autoencoder.stage import AutoencoderStage
from .curves import save_curves
from .distributed import Processes, in_processes
from .muon import set_rate
from .settings import Settings
from .stage import Stage


def train(settings: Settings) -> int:
    """Train until the schedule or the time ends. Returns the number of steps done in all."""
    deadline = time.monotonic() + 60 * settings.minutes
    return in_processes(partial(_train, settings, deadline))


def _train(settings: Settings, deadline: float, processes: Processes) -> int:
    run = _Run(settings, processes)
    label = f"Training on {device_name(processes.device)}"
    with tqdm(
        desc=label,
        initial=run.step,
        total=settings.steps,
        disable=processes.rank > 0,
        mininterval=2,
    ) as bar:
        for batch in run.stage.batches(range(run.step, settings.steps)):
            is_late = run.learn(batch, is_late=time.monotonic() > deadline)
            bar.update()
            if is_late or run.step % settings.save_every == 0 or run.step == settings.steps:
                bar.set_postfix(run.save() if processes.rank == 0 else {})
            if is_late:
                break
    return run.step


def _stage(settings: Settings, processes: Processes) -> Stage:
    if settings.trains_network:
        return AutoencoderStage(settings, processes)
    from .generator.stage import GeneratorStage  # the quantizer takes a while to import
    from .tokens.stage import TokenStage

    return (TokenStage if settings.stage == "tokens" else GeneratorStage)(settings, processes)


class _Losses(torch.nn.Module):
    """A stage as one module, which is what DistributedDataParallel wraps."""

    def __init__(self, stage: Stage) -> None:
        super().__init__()
        self.trained, self.forward = stage.trained, stage.losses


class _Run:
    def __init__(self, settings: Settings, processes: Processes) -> None:
        self.settings, self.processes = settings, processes
        torch.manual_seed(settings.seed)
        path, start = self._file("checkpoint.safetensors"), settings.start_from
        if settings.trains_network and start and not path.exists():
            check_not_read(
                model_files(settings.out, settings.model)[0], model_files(start, settings.model)
            )
        self.stage = _stage(settings, processes)
        self.step = checkpoint.restore(path, self.stage) if path.exists() else 0
        losses = _Losses(self.stage)
        self.losses = processes.parallel(losses) if self.stage.optimisers else losses
        self.recent: defaultdict[str, list[torch.Tensor]] = defaultdict(list)
        settings.out.mkdir(parents=True, exist_ok=True)

    def _file(self, name: str) -> Path:
        """Later stages may share the network's folder."""
        stage = self.settings.stage
        return self.settings.out / (name if stage == "network" else f"{stage}-{name}")

    def learn(self, batch: Any, *, is_late: bool) -> bool:
        """One step. Returns whether any process has run out of time."""
        stage, model = self.stage, self.stage.trained
        with fast_precision(self.processes.device):
            terms = self.losses(batch)
        model.zero_grad()
        if stage.optimisers:
            self._total(terms).backward()
        if torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0).isfinite():
            for optimiser in stage.optimisers:
                set_rate(optimiser, self.settings.learning_rate(self.step), beside_muon=0.3)
                optimiser.step()
            for name, term in terms.items():
                self.recent[name].append(term.detach())
        self.step += 1
        return self.processes.any(is_late)

    def _total(self, terms: dict[str, torch.Tensor]) -> torch.Tensor:
        weights = self.stage.weights
        return torch.stack([weights.get(name, 1) * term for name, term in terms.items()]).sum()

    def save(self) -> dict[str, float]:
        """Write the checkpoint, the weights and the log. Returns what is worth showing."""
        checkpoint.save(self._file("checkpoint.safetensors"), self.stage, self.step)
        means = {name: torch.stack(terms).mean() for name, terms in self.recent.items()}
        self.recent.clear()
        shown = {"loss": self._total(means).item() if means else 0.0} | self.stage.save(self.step)
        with self._file("log.jsonl").open("a", encoding="utf-8") as log:
            figures = {name: mean.item() for name, mean in means.items()}
            print(json.dumps({"step": self.step, **shown, **figures}), file=log)
        save_curves(self._file("curves.png"), self._file("log.jsonl"))
        return shown

"""The training loop, for any stage."""

import json
import time
from collections import defaultdict
from pathlib import Path
from typing import Any

import torch
from tqdm import tqdm

from ..evaluation.contact_sheet import save_curves
from ..files.outputs import check_not_read
from ..network.devices import device_name, fast_precision
from ..network.weights import model_files
from . import checkpoint
from .autoencoder.stage import AutoencoderCourse
from .distributed import Team, join_team
from .muon import set_rate
from .settings import Settings
from .stage import Course


def train(settings: Settings) -> int:
    """Train until the schedule or the time ends. Returns the number of steps done in all."""
    deadline = time.monotonic() + 60 * settings.minutes
    with join_team() as team:
        run = _Run(settings, team)
        label = f"Training on {device_name(team.device)}"
        with tqdm(
            desc=label, initial=run.step, total=settings.steps, disable=team.rank > 0, mininterval=2
        ) as bar:
            for batch in run.course.batches(range(run.step, settings.steps)):
                is_late = run.learn(batch, is_late=time.monotonic() > deadline)
                bar.update()
                if is_late or run.step % settings.save_every == 0 or run.step == settings.steps:
                    bar.set_postfix(run.save() if team.rank == 0 else {})
                if is_late:
                    break
        return run.step


def _course(settings: Settings, team: Team) -> Course:
    if settings.trains_network:
        return AutoencoderCourse(settings, team)
    from .latent_stage import GeneratorCourse, TokenCourse  # the quantizer takes a while to import

    return (TokenCourse if settings.stage == "tokens" else GeneratorCourse)(settings, team)


class _Run:
    def __init__(self, settings: Settings, team: Team) -> None:
        self.settings, self.team = settings, team
        torch.manual_seed(settings.seed)
        path, start = self._file("checkpoint.safetensors"), settings.start_from
        if settings.trains_network and start and not path.exists():
            check_not_read(
                model_files(settings.out, settings.model)[0], model_files(start, settings.model)
            )
        self.course = _course(settings, team)
        self.step = checkpoint.restore(path, self.course) if path.exists() else 0
        self.recent: defaultdict[str, list[torch.Tensor]] = defaultdict(list)
        settings.out.mkdir(parents=True, exist_ok=True)

    def _file(self, name: str) -> Path:
        """Later stages may share the network's folder."""
        stage = self.settings.stage
        return self.settings.out / (name if stage == "network" else f"{stage}-{name}")

    def learn(self, batch: Any, *, is_late: bool) -> bool:
        """One step. Returns whether any process of the team has run out of time."""
        course, model = self.course, self.course.trained
        with fast_precision(self.team.device):
            terms = course.losses(batch)
        model.zero_grad()
        if course.optimisers:
            self._total(terms).backward()
        late = torch.tensor([float(is_late)], device=self.team.device)
        self.team.average([late, *(p.grad for p in model.parameters() if p.grad is not None)])
        if torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0).isfinite():
            for optimiser in course.optimisers:
                set_rate(optimiser, self.settings.learning_rate(self.step), beside_muon=0.3)
                optimiser.step()
            for name, term in terms.items():
                self.recent[name].append(term.detach())
        self.step += 1
        return bool(late > 0)

    def _total(self, terms: dict[str, torch.Tensor]) -> torch.Tensor:
        weights = self.course.weights
        return torch.stack([weights.get(name, 1) * term for name, term in terms.items()]).sum()

    def save(self) -> dict[str, float]:
        """Write the checkpoint, the weights and the log. Returns what is worth showing."""
        checkpoint.save(self._file("checkpoint.safetensors"), self.course, self.step)
        means = {name: torch.stack(terms).mean() for name, terms in self.recent.items()}
        self.recent.clear()
        shown = {"loss": self._total(means).item() if means else 0.0} | self.course.save(self.step)
        with self._file("log.jsonl").open("a", encoding="utf-8") as log:
            figures = {name: mean.item() for name, mean in means.items()}
            print(json.dumps({"step": self.step, **shown, **figures}), file=log)
        save_curves(self._file("curves.png"), self._file("log.jsonl"))
        return shown

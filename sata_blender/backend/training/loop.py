"""The training loop."""

import json
import os
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch.optim import Optimizer
from torch.utils.data import DataLoader, Dataset
from tqdm import tqdm

from ...errors import SataError
from ...paths import WEIGHTS
from ..devices import device_name, training_precision
from ..graphs import to_device
from ..lexicon import Lexicon
from ..model import Sata
from ..pictures import save_curves
from ..sizes import SIZES
from ..weights import has_model, load_model, save_model
from . import checkpoint
from .batches import Batch, Sampler
from .dataset import invent_performers, load_performers
from .losses import WEIGHTS as LOSS_WEIGHTS
from .losses import losses
from .muon import Muon
from .schedule import Settings
from .team import Team, join_team
from .validation import validate
from .widening import widen

CHECKPOINT = "checkpoint.safetensors"
LOG = "log.jsonl"


def train(settings: Settings) -> int:
    """Train until the schedule or the time ends. Returns the number of steps done in all."""
    deadline = time.monotonic() + 60 * settings.minutes
    with join_team() as team:
        run = _Run(settings, team)
        label = f"Training on {device_name(team.device)}"
        with tqdm(
            desc=label, initial=run.step, total=settings.steps, disable=team.rank > 0, mininterval=2
        ) as bar:
            for batch in run.batches():
                is_late = run.learn(batch, is_late=time.monotonic() > deadline)
                bar.update()
                if is_late or run.step % settings.save_every == 0 or run.step == settings.steps:
                    bar.set_postfix(run.save() if team.rank == 0 else {})
                if is_late:
                    break
        return run.step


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
    """The batch of each step. It depends on the step alone, so a resumed run sees the same data."""

    sampler: Sampler
    settings: Settings
    rank: int

    def __getitem__(self, step: int) -> Batch:
        rng = np.random.default_rng([self.settings.seed, self.rank, step])
        return self.sampler.draw(self.settings.shape(step), rng)


class _Run:
    def __init__(self, settings: Settings, team: Team) -> None:
        self.settings, self.team = settings, team
        self.lexicon = Lexicon.load(WEIGHTS)
        self.precision = training_precision(team.device)
        torch.manual_seed(settings.seed)
        self.model = _first_model(settings).to(team.device).train()
        self.optimisers = self._optimisers()
        path = settings.out / CHECKPOINT
        self.step = checkpoint.restore(path, self.model, self.optimisers) if path.exists() else 0
        self.performers = load_performers(settings.data, "train", settings.bodies, settings.share)
        if not self.performers:
            raise SataError(f"{settings.data} has no clips in its train split.")
        if settings.bodies == "all":
            self.performers += invent_performers(settings.invented, settings.seed)
        self.held_out = load_performers(settings.data, "valid") if team.rank == 0 else []
        self.recent: defaultdict[str, list[torch.Tensor]] = defaultdict(list)
        settings.out.mkdir(parents=True, exist_ok=True)

    def _optimisers(self) -> list[Optimizer]:
        if self.settings.recipe == "paper":
            return [torch.optim.Adam(self.model.parameters())]
        inner = {p for p in self.model.parameters() if p.ndim == 2 and min(p.shape) >= 64}
        matrices = [p for p in self.model.parameters() if p in inner]
        others = [p for p in self.model.parameters() if p not in inner]
        return [
            Muon(matrices, 0.0, weight_decay=0.03, precision=self.precision),
            torch.optim.AdamW(others, betas=(0.9, 0.98), weight_decay=0.0, foreach=True),
        ]

    def batches(self) -> Iterator[Batch]:
        """On a GPU, spare cores prepare batches ahead. On a CPU there are none to spare."""
        source = _Batches(Sampler(self.performers, self.lexicon), self.settings, self.team.rank)
        spare = (os.cpu_count() or 1) // max(torch.cuda.device_count(), 1) - 1
        workers = min(spare, 16) if self.team.device.type == "cuda" else 0
        steps = range(self.step, self.settings.steps)
        for batch in DataLoader(source, batch_size=None, sampler=steps, num_workers=workers):
            yield to_device(batch, self.team.device)

    def learn(self, batch: Batch, *, is_late: bool) -> bool:
        """One step. Returns whether any process of the team has run out of time."""
        penalty = torch.square if self.settings.recipe == "paper" else torch.abs
        is_half = self.precision != torch.float32
        with torch.autocast(self.team.device.type, torch.bfloat16, enabled=is_half):
            terms = losses(self.model, batch, penalty)
        self.model.zero_grad()
        torch.stack([LOSS_WEIGHTS[name] * term for name, term in terms.items()]).sum().backward()
        late = torch.tensor([float(is_late)], device=self.team.device)
        self.team.average([late, *(p.grad for p in self.model.parameters() if p.grad is not None)])
        if torch.nn.utils.clip_grad_norm_(self.model.parameters(), 1.0).isfinite():
            for optimiser in self.optimisers:
                rate = self.settings.learning_rate(self.step)
                is_beside_muon = isinstance(optimiser, torch.optim.AdamW)
                optimiser.param_groups[0]["lr"] = rate * (0.3 if is_beside_muon else 1)
                optimiser.step()
            for name, term in terms.items():
                self.recent[name].append(term.detach())
        self.step += 1
        return bool(late > 0)

    def save(self) -> dict[str, float]:
        """Write the checkpoint, the weights and the log. Returns what is worth showing."""
        settings = self.settings
        checkpoint.save(settings.out / CHECKPOINT, self.model, self.optimisers, self.step)
        save_model(self.model, settings.out, settings.model, {"steps": str(self.step)})
        self.lexicon.save(settings.out)
        means = {name: torch.stack(terms).mean().item() for name, terms in self.recent.items()}
        self.recent.clear()
        frames = 8 if self.step > settings.pose_share * settings.steps else 1
        shown = {"loss": sum(LOSS_WEIGHTS[name] * mean for name, mean in means.items())}
        shown |= validate(self.model, self.held_out, self.lexicon, frames)
        with (settings.out / LOG).open("a", encoding="utf-8") as log:
            print(json.dumps({"step": self.step, **shown, **means}), file=log)
        save_curves(settings.out / "curves.png", settings.out / LOG)
        return shown

"""The learning rate and the shape of the batch, as functions of the step."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from ...motion.core.options import ModelName
from ..network.sizes import Part

_WARM_UP = 150
_RATE, _FURTHER_RATE = 8e-3, 1e-3  # at 3e-3, a trained network unlearns more than it learns
_PAPER_EPOCHS, _PAPER_WARM_UP_EPOCHS = 400, 30
# (windows of each subject, frames) in turn. Short windows give many poses for their cost; the
# full 64 frames must come up too, since that is what inference uses.
_WINDOWS = [(7, 1), (2, 4), (1, 8), (2, 4), (1, 16), (2, 4), (1, 8), (1, 32), (2, 4), (1, 64)]


@dataclass(frozen=True)
class Shape:
    subjects: int
    windows: int  # of each subject
    frames: int


@dataclass(frozen=True)
class Settings:
    data: Path
    """A corpus folder, or a folder of BVH files."""
    out: Path = Path("runs/sata")
    """Where the weights and the checkpoint go. A run that is found there is resumed."""
    stage: Literal["network", "end-to-end", "prior", "tokens", "generator"] = "network"
    """What to train. `prior`, `tokens` and then `generator` follow a network, which stays frozen.
    `end-to-end` trains a network together with its tokens, as the paper does."""
    model: ModelName = "compact"
    minutes: float = 60.0
    """Stop after this long. The same command then carries on."""
    steps: int = 10_000
    """The length of the whole schedule."""
    pose_share: float = 0.87
    """The share of the steps that sees single frames only, before windows begin."""
    batch: int = 10
    """Skeletons in a batch, or the generator's segments, in each process."""
    windows: int = 1
    """Take this many times the windows of each skeleton. On a GPU they cost little."""
    workers: int | None = None
    """Processes that draw batches. The default is one for each spare core on a GPU, else none."""
    invented: int = 200
    """Procedural creatures to add to the data."""
    rate: float | None = None
    """The peak learning rate of the fast recipe. The default is 8e-3, and 1e-3 for a network that
    starts from trained weights."""
    recipe: Literal["fast", "paper"] = "fast"
    """`paper` is Adam at 1e-4 on squared errors and 8-frame windows."""
    start_from: Path | None = None
    """A folder of weights to start from, in place of random ones. Where it has no `full`
    weights, that model starts as a widened `compact`."""
    inherit: Path | None = None
    """A folder of earlier weights of the same network, whose tokens or generator to go on from."""
    bodies: Literal["all", "humans", "creatures"] = "all"
    """Which of the data to use. Only `all` adds procedural creatures."""
    share: float = 1.0
    """The share of those clips to use, drawn at random."""
    without: Part | None = None
    """A part of the network to leave out, for an ablation."""
    save_every: int = 250
    """The steps between checkpoints, which a run that is killed may lose."""
    seed: int = 0

    @property
    def trains_network(self) -> bool:
        return self.stage in ("network", "end-to-end")

    def learning_rate(self, step: int) -> float:
        progress = step / self.steps
        if self.recipe == "paper":
            epoch = progress * _PAPER_EPOCHS
            warm = min((epoch + 1) / _PAPER_WARM_UP_EPOCHS, 1)
            return 1e-4 * warm * 0.99 ** max(epoch - _PAPER_WARM_UP_EPOCHS, 0)
        rate = self.rate or (_FURTHER_RATE if self.start_from and self.trains_network else _RATE)
        return rate * min((step + 1) / _WARM_UP, 1, 0.01 + (1 - progress) / 0.8)

    def shape(self, step: int) -> Shape:
        if self.recipe == "paper":
            return Shape(self.batch, self.windows, 8)
        windows, frames = _WINDOWS[
            step % len(_WINDOWS) if step >= self.pose_share * self.steps else 0
        ]
        return Shape(
            max(1, min(self.batch, 13 * self.batch // frames)), self.windows * windows, frames
        )

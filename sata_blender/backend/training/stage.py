"""What the training loop needs of a stage."""

from collections.abc import Iterator
from typing import Any, Protocol

from torch import Tensor, nn
from torch.optim import Optimizer


class Stage(Protocol):
    trained: nn.Module
    optimisers: list[Optimizer]
    weights: dict[str, float]  # of the loss terms, where they are not 1
    title: str  # a checkpoint is resumed only by a stage of the same title

    def batches(self, steps: range) -> Iterator[Any]:
        """Each depends on its step alone, so a resumed run sees the same data."""

    def losses(self, batch: Any) -> dict[str, Tensor]: ...

    def save(self, step: int, /) -> dict[str, float]:
        """Write the weights. Returns any figures from the `valid` split."""

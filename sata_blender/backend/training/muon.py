"""Muon, batched over matrices of one shape: `torch.optim.Muon` is twenty times slower on a CPU."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import torch
from torch import Tensor
from torch.optim import Optimizer

from ..network.devices import fastest_precision

_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)


def muon_and_adam(weights: Sequence[Tensor], weight_decay: float) -> list[Optimizer]:
    """Muon for the large matrices, and AdamW for the rest."""
    matrices, others = list[Tensor](), list[Tensor]()
    for weight in weights:
        (matrices if weight.ndim == 2 and min(weight.shape) >= 64 else others).append(weight)
    return [
        Muon(matrices, 0.0, weight_decay, fastest_precision(weights[0].device)),
        torch.optim.AdamW(others, betas=(0.9, 0.98), weight_decay=0.0, foreach=True),
    ]


def set_rate(optimiser: Optimizer, rate: float, beside_muon: float) -> None:
    share = beside_muon if isinstance(optimiser, torch.optim.AdamW) else 1
    optimiser.param_groups[0]["lr"] = rate * share


class Muon(Optimizer):
    def __init__(
        self, matrices: Iterable[Tensor], lr: float, weight_decay: float, precision: torch.dtype
    ) -> None:
        self.precision = precision
        super().__init__(list(matrices), {"lr": lr, "weight_decay": weight_decay, "momentum": 0.93})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            by_shape = defaultdict(list)
            for matrix in group["params"]:
                if matrix.grad is not None:
                    by_shape[matrix.shape].append(matrix)
                    if not self.state[matrix]:
                        self.state[matrix]["velocity"] = torch.zeros_like(matrix)
            for (rows, columns), matrices in by_shape.items():
                gradients = [matrix.grad for matrix in matrices]
                velocities = [self.state[matrix]["velocity"] for matrix in matrices]
                torch._foreach_lerp_(velocities, gradients, 1 - group["momentum"])
                ahead = torch.stack(gradients).lerp_(torch.stack(velocities), group["momentum"])
                updates = _orthogonalise(ahead.to(self.precision)).float().contiguous()
                step = group["lr"] * max(1, rows / columns) ** 0.5
                torch._foreach_mul_(matrices, 1 - group["lr"] * group["weight_decay"])
                torch._foreach_sub_(matrices, updates.unbind(), alpha=step)


def _orthogonalise(matrices: Tensor) -> Tensor:
    is_tall = matrices.shape[1] > matrices.shape[2]
    x = matrices.mT if is_tall else matrices
    x = x / (x.norm(dim=(1, 2), keepdim=True) + 1e-7)
    a, b, c = _NEWTON_SCHULZ
    for _ in range(5):
        gram = x @ x.mT
        x = a * x + (b * gram + c * gram @ gram) @ x
    return x.mT if is_tall else x

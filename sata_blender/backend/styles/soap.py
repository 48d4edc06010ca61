"""One-sided SOAP (Vyas and others, 2024): Adam along the principal axes of each matrix's inputs.

On one rig, most of a layer's input is the same in every pose. Along these axes the rest of it
is learned as quickly.
"""

from collections import defaultdict
from collections.abc import Sequence

import torch
from torch import Tensor

_MOMENTUM, _SQUARES, _COVARIANCE = 0.9, 0.95, 0.97  # the share of each that a step keeps
_WATCHED, _EARLY_REFRESH, _REFRESH = 3, 10, 40  # in steps
_TINY = 1e-12


class Soap:
    def __init__(self, weights: Sequence[Tensor]) -> None:
        by_shape = defaultdict(list)
        for matrix in (weight for weight in weights if weight.ndim == 2):
            by_shape[matrix.shape].append(matrix)
        self._stacks, self._steps = list(map(_Stack, by_shape.values())), 0
        vectors = [weight for weight in weights if weight.ndim != 2]
        self._adam = torch.optim.Adam(vectors, betas=(_MOMENTUM, _SQUARES), foreach=True)

    @torch.no_grad()
    def step(self, rate: float) -> None:
        """The first few only watch the matrices' gradients, to find their axes."""
        self._steps += 1
        self._adam.param_groups[0]["lr"] = rate
        self._adam.step()
        moves = self._steps - _WATCHED + 1
        for stack in self._stacks:
            gradients = stack.observed()
            if self._steps in (_WATCHED, _EARLY_REFRESH) or self._steps % _REFRESH == 0:
                stack.refresh_axes()
            if moves > 0:
                stack.move(gradients, rate * (1 - _SQUARES**moves) ** 0.5 / (1 - _MOMENTUM**moves))


class _Stack:
    """M matrices [outputs, inputs] of one shape, since a CPU pays for each call."""

    def __init__(self, matrices: list[Tensor]) -> None:
        first, count = matrices[0], len(matrices)
        self._matrices = matrices
        self._momentum, self._squares = first.new_zeros(2, count, *first.shape)
        self._covariance, self._axes = first.new_zeros(2, count, first.shape[1], first.shape[1])

    def observed(self) -> Tensor:
        gradients = torch.stack([0 * m if m.grad is None else m.grad for m in self._matrices])
        self._covariance.baddbmm_(gradients.mT, gradients, beta=_COVARIANCE)
        return gradients

    def refresh_axes(self) -> None:
        axes = torch.linalg.eigh(self._covariance.cpu().double())[1]  # MPS has no `eigh`
        axes = axes.float().contiguous().to(self._axes.device)
        change, self._axes = self._axes.mT @ axes, axes
        self._momentum, self._squares = self._momentum @ change, self._squares @ change.square()

    def move(self, gradients: Tensor, rate: float) -> None:
        along = gradients @ self._axes
        self._momentum.lerp_(along, 1 - _MOMENTUM)
        self._squares.lerp_(along.square(), 1 - _SQUARES)
        updates = (self._momentum / (self._squares.sqrt() + _TINY)) @ self._axes.mT
        torch._foreach_sub_(self._matrices, updates.unbind(), alpha=rate)

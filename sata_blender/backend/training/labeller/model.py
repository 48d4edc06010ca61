"""The labeller in torch. `motion/anatomy/labeller.py` does the same in numpy."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ....motion.anatomy.features import RELATIONS
from ....motion.anatomy.labeller import KINDS, NORM_EPSILON, PARTS, TURN_SHARES
from ....motion.core.arrays import Floats

_WIDTH, _HEADS, _LAYERS = 128, 4, 4
_RELATION_GAIN = 6.0  # lets the few weights on relations learn as fast as the others


def _perceptron(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.ReLU(), nn.Linear(hidden, outputs))


def _gain(name: str) -> float:
    return _RELATION_GAIN if "relations" in name else 1


def _norm(x: Tensor) -> Tensor:
    return x * torch.rsqrt(x.square().mean(dim=-1, keepdim=True) + NORM_EPSILON)


class Layer(nn.Module):
    """Attention over all bones, biased by how each two are related."""

    def __init__(self) -> None:
        super().__init__()
        self.qkv, self.out = nn.Linear(_WIDTH, 3 * _WIDTH), nn.Linear(_WIDTH, _WIDTH)
        self.relations = nn.Linear(RELATIONS, _HEADS, bias=False)
        self.feed = _perceptron(_WIDTH, 2 * _WIDTH, _WIDTH)

    def forward(self, x: Tensor, relations: Tensor, padding: Tensor) -> Tensor:
        batch, count, _ = x.shape
        q, k, v = self.qkv(_norm(x)).view(batch, count, 3, _HEADS, -1).permute(2, 0, 3, 1, 4)
        bias = (_RELATION_GAIN * self.relations.weight).expand(batch, -1, -1).bmm(relations)
        bias = bias.view(batch, _HEADS, count, count) + padding
        mixed = functional.softmax((q * q.shape[-1] ** -0.5) @ k.mT + bias, dim=-1) @ v
        x = x + self.out(mixed.transpose(1, 2).reshape(x.shape))
        return x + self.feed(_norm(x))


class Labeller(nn.Module):
    def __init__(self, features: int) -> None:
        super().__init__()
        self.embedding = _perceptron(features, 2 * _WIDTH, _WIDTH)
        self.layers = nn.ModuleList(Layer() for _ in range(_LAYERS))
        self.kinds, self.parts = nn.Linear(_WIDTH, len(KINDS)), nn.Linear(_WIDTH, len(PARTS))
        self.turns = _perceptron(_WIDTH, _WIDTH, len(TURN_SHARES))

    def forward(self, features: Tensor, relations: Tensor, mask: Tensor) -> list[Tensor]:
        """Logits of kinds, parts and turns, from [B, N, features], [B, N, N, RELATIONS], [B, N]."""
        x, flat = self.embedding(features), relations.flatten(1, 2).mT.contiguous()
        padding = torch.where(mask, 0.0, -1e4)[:, None, None]
        for layer in self.layers:
            x = layer(x, flat, padding)
        x = _norm(x)
        pooled = (x * mask[..., None]).sum(dim=1) / mask.sum(dim=1, keepdim=True)
        return [self.kinds(x), self.parts(x), self.turns(pooled)]

    def load_arrays(self, arrays: dict[str, Floats]) -> None:
        self.load_state_dict({n: torch.tensor(a.T).float() / _gain(n) for n, a in arrays.items()})

    def arrays(self) -> dict[str, Floats]:
        """As the numpy labeller takes one member's."""
        return {name: (value * _gain(name)).numpy().T for name, value in self.state_dict().items()}

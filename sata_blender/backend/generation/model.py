"""A small causal Transformer that writes motion tokens, one step after another.

It reads the tokens so far as the points that they add up to. It draws a step's first levels one
by one, and then names the rest by the point that it expects, since those only refine it.
Shapes: B takes, S steps, N = B * S, W its own width, n a point's.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from ..network.tokens import CODES, LEAD_IN
from ..text.role_classifier import T5_WIDTH
from .vocabulary import Vocabulary

FRAMES_A_STEP = 2
STEPS = LEAD_IN + 42  # that it is trained on, and looks back over
DRAWN_LEVELS = 3
WIDTH, _HEADS, _LAYERS, _REACH = 192, 3, 4, 16
_TEXT_WIDTH, _HABITS = 192, 64


def _mlp(hidden: int) -> nn.Sequential:
    widen, narrow = nn.Linear(WIDTH, hidden), nn.Linear(hidden, WIDTH)
    return nn.Sequential(nn.LayerNorm(WIDTH), widen, nn.ReLU(), narrow)


class PromptEncoder(nn.Module):
    """From T5's tokens to the condition. Naming the kind and the way keeps rewordings together."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        super().__init__()
        self.sizes = [len(vocabulary.kinds), len(vocabulary.ways)]
        self.narrow = nn.Sequential(
            nn.LayerNorm(T5_WIDTH), nn.Dropout(0.25), nn.Linear(T5_WIDTH, _TEXT_WIDTH), nn.ReLU()
        )
        self.name = nn.Linear(2 * _TEXT_WIDTH, sum(self.sizes))
        self.named = nn.Parameter(torch.randn(sum(self.sizes), WIDTH) / 2)
        self.unnamed = nn.Sequential(nn.Dropout(0.5), nn.Linear(2 * _TEXT_WIDTH, WIDTH))

    def forward(self, sentences: Sequence[Tensor]) -> tuple[Tensor, Tensor, Tensor]:
        """The condition [B, W], and the logits of the kinds and of the ways."""
        lengths = [len(sentence) for sentence in sentences]
        words = self.narrow(torch.cat([each.float() for each in sentences])).float()
        words = pad_sequence(list(words.split(lengths)), batch_first=True)
        pooled = torch.cat([words.amax(1), words.sum(1) / words.new_tensor(lengths)[:, None]], 1)
        kinds, ways = self.name(pooled).float().split(self.sizes, dim=1)
        known = functional.pad((2 * kinds[:, :-1]).softmax(1), (0, 1))  # UNKNOWN has no motion
        named = torch.cat([known, (2 * ways).softmax(1)], dim=1).detach()
        unnamed = self.unnamed(functional.normalize(pooled.detach(), dim=1))
        return named @ self.named + unnamed, kinds, ways


class Layer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.norm, self.mlp = nn.LayerNorm(WIDTH), _mlp(3 * WIDTH)
        self.project, self.out = nn.Linear(WIDTH, 3 * WIDTH), nn.Linear(WIDTH, WIDTH)
        self.heed = nn.Linear(WIDTH, 2 * WIDTH)
        slopes = 2.0 ** -torch.arange(_HEADS)[:, None]
        self.by_distance = nn.Parameter(-slopes * torch.arange(_REACH) / 4)

    def forward(self, steps: Tensor, condition: Tensor) -> Tensor:
        places = torch.arange(steps.shape[1], device=steps.device)
        back = places[:, None] - places
        bias = 4 * self.by_distance[:, back.clamp(0, _REACH - 1)]
        bias = bias.masked_fill((back < 0) | (back >= _REACH), -torch.inf)
        projected = self.project(self.norm(steps)).float().unflatten(-1, (3, _HEADS, -1))
        with torch.autocast(steps.device.type, enabled=False):
            query, key, value = projected.permute(2, 0, 3, 1, 4)
            attended = functional.scaled_dot_product_attention(query, key, value, bias)
        steps = steps + self.out(attended.transpose(1, 2).flatten(2))
        scale, shift = self.heed(condition)[:, None].chunk(2, dim=-1)
        return steps + self.mlp[1:](self.mlp[0](steps) * (1 + scale) + shift)


class Generator(nn.Module):
    def __init__(self, vocabulary: Vocabulary, latent: int) -> None:
        super().__init__()
        self.vocabulary, self.prompt_encoder = vocabulary, PromptEncoder(vocabulary)
        self.plans = nn.Parameter(torch.randn(len(vocabulary.plans), WIDTH) / 2)
        self.lead_in = nn.Parameter(torch.randn(LEAD_IN + 2, WIDTH) / 2)
        self.point, self.change = nn.Linear(latent, WIDTH), nn.Linear(latent, WIDTH)
        self.clock = nn.Linear(STEPS // 3, WIDTH)
        self.layers = nn.ModuleList(Layer() for _ in range(_LAYERS))
        self.levels = nn.Parameter(torch.randn(DRAWN_LEVELS + 1, WIDTH) / 2)
        self.dequantized, self.depth = nn.Linear(latent, WIDTH), _mlp(2 * WIDTH)
        self.norm, self.expect = nn.LayerNorm(WIDTH), nn.Linear(WIDTH, latent)
        self.lean = nn.Linear(WIDTH, _HABITS + 1)
        self.habits = nn.Parameter(torch.zeros(DRAWN_LEVELS, CODES, _HABITS))

    def forward(
        self, points: Tensor, numbers: Tensor, text: Tensor, plans: Tensor, once: Tensor
    ) -> Tensor:
        """What it makes of each step [B, S, W], from the points before them.

        `numbers` [S] counts the steps. Only an action that happens `once` [B] is told the time.
        """
        condition = text + self.plans[plans]
        ticks = torch.arange(self.clock.in_features, device=points.device)
        time = (numbers.clamp(max=STEPS - 1)[:, None] / 3 - ticks).square().neg().exp()
        steps = self.point(points) + self.change(4 * points.diff(dim=1, prepend=points[:, :1]))
        steps = steps.float() + 3 * self.clock(time) * once[:, None, None]
        steps = steps + self.lead_in[numbers.clamp(max=LEAD_IN + 1)] + condition[:, None]
        for layer in self.layers:
            steps = layer(steps, condition)
        return steps

    def reach(
        self, steps: Tensor, last: Tensor, dequantized: Tensor, level: int
    ) -> tuple[Tensor, Tensor]:
        """The point [N, n] that it expects, and its leanings [N, 1 + habits] at this level.

        `last` is the point before, and `dequantized` where the step's tokens so far lead.
        """
        hidden = (
            steps
            + self.levels[level]
            + (self.dequantized(4 * (dequantized - last)) if level else 0)
        )
        hidden = self.norm(hidden + self.depth(hidden))
        further = self.expect(hidden).float() / (4 + 3 * level)
        return (dequantized if level else last) + further, self.lean(hidden)

    def logits(
        self, left: Tensor, scale: Tensor, lean: Tensor, level: int, codes: Tensor
    ) -> Tensor:
        """[N, CODES]. Codes near to what is `left` to go [N, n] are likely, so that each sample
        teaches their neighbours too. `scale` [N, 1] is the codes' unit.
        """
        with torch.autocast(left.device.type, enabled=False):
            nearness = torch.addmm(-codes.square().sum(dim=1), left / scale, codes.T, alpha=2)
        sureness = (lean[:, :1].float() + 2).clamp(max=7).exp() * scale.clamp(max=2)
        return sureness * nearness + lean[:, 1:] @ self.habits[level].T

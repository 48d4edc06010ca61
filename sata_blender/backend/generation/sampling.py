"""Draws one step of a prompt as tokens, with classifier-free guidance."""

import torch
from torch import Tensor

from ..network.tokens import LEAD_IN, Prediction, Tokenizer, dequantize, nearest
from .model import DRAWN_LEVELS, STEPS, Generator

_GUIDANCE, _LAST_GUIDANCE = 3.0, 1.5  # of the tokens that are drawn, and of the point for the rest
_TEMPERATURES = (1.0, 0.8, 0.6)  # of the levels that are drawn


@torch.inference_mode()
def draw_tokens(
    generator: Generator,
    tokenizer: Tokenizer,
    condition: tuple[Tensor, int, bool],
    steps: int,
    rng: torch.Generator,
) -> Tensor:
    """[LEAD_IN + steps, levels]. `condition` is the text's [W], the body plan, and if it is once.

    Each step runs as a pair: with the text, and without.
    """
    text, codebooks = condition[0], tokenizer.codebooks()
    told = torch.stack([text, 0 * text]), *(torch.tensor([each] * 2) for each in condition[1:])
    prediction, tokens = Prediction(tokenizer.predictor, 1), []
    nothing = prediction.expected
    for step in range(LEAD_IN + steps):
        recent = torch.cat([nothing, *prediction.points][-STEPS:]).expand(2, -1, -1)
        thought = generator(recent, torch.arange(step + 1)[-STEPS:], *told)[:, -1]
        own, dequantized = torch.zeros(0, dtype=torch.long), prediction.expected
        for level in range(DRAWN_LEVELS + 1):
            point, lean = generator.reach(thought, recent[:, -1], dequantized, level)
            if level < DRAWN_LEVELS:
                logits = generator.logits(
                    point - dequantized, prediction.scale, lean, level, codebooks[level]
                )
                more = _draw(logits, _TEMPERATURES[level], rng)
            else:
                left = torch.lerp(point[1:], point[:1], _LAST_GUIDANCE) - dequantized
                more = nearest(codebooks[level:], left / prediction.scale, beam=8)[0]
            own = torch.cat([own, more])
            dequantized = prediction.expected + prediction.scale * dequantize(codebooks, own)
        tokens.append(own)
        prediction.add(dequantized)
    return torch.stack(tokens)


def _draw(logits: Tensor, temperature: float, rng: torch.Generator) -> Tensor:
    """Guidance chooses among the likely tokens. Alone, it would also favour very unlikely ones."""
    heard, deaf = logits
    guided = torch.lerp(deaf, heard, _GUIDANCE).masked_fill(heard < heard.max() - 4, -torch.inf)
    return torch.multinomial((guided / temperature).softmax(dim=0), 1, generator=rng)

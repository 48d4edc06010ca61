"""The generator's training data: segments of tokens, each under one of its wordings."""

from collections import defaultdict

import numpy as np
import torch
from numpy.random import Generator as Random
from torch import Tensor, nn
from torch.nn import functional

from ....motion.core.prompts import EXAMPLES, actions_of, steps_of
from ....motion.core.words import mentions, other_side
from ...generation.model import DRAWN_LEVELS, FRAMES_A_STEP, STEPS, Generator
from ...generation.vocabulary import OTHER, UNKNOWN, Vocabulary
from ...network.tokens import LEAD_IN, Prediction, Tokenizer, dequantize, nearest
from ...text.embeddings import Embedder
from ..data.dataset import CRUDE_SOURCES
from ..data.latents import Encoded, clip_weights
from .captions import KINDS, WAYS, Label, wordings
from .segments import Segment, segments

_OWN_CAPTION, _UNCONDITIONED = 0.12, 0.1  # shares of the samples; guidance needs the latter
_SENTENCES = 64
_WAY_WORDS = (
    "left",
    "right",
    "turn(?:ing)?",
    "back(?:ward)?",
    "side(?:way|step)?",
    "slow(?:ly)?",
    "fast",
)
_STRAY, _VEER, _STRAY_KEPT = 0.025, 0.08, 0.75
_ENOUGH = 0.9  # trusted clips of a kind, for a body plan to perform it itself


class GeneratorDataset:
    def __init__(self, clips: list[Encoded], tokenizer: Tokenizer, embed: Embedder) -> None:
        self.tokenizer, self.codebooks = tokenizer, tokenizer.codebooks()
        self.steering = _steering(clips, tokenizer)
        self.segments, self.weights = segments(clips)
        labels = sorted({each.label for each in self.segments} - {Label(OTHER)} | {Label(UNKNOWN)})
        self.wordings = {label: wordings(label) for label in labels}
        captions = {_caption(each) for each in self.segments if each.label.kind == OTHER}
        self.wordings |= {Label(OTHER): sorted(captions)} if captions else {}
        examples = [a for each in EXAMPLES for step in steps_of(each) for a in actions_of(step)]
        texts = [text for texts in self.wordings.values() for text in texts]
        embedded = embed([*texts, *map(_caption, self.segments), *examples])
        self.embedded = {text: each.to(self.codebooks.device) for text, each in embedded.items()}
        self.examples = {text: self.embedded[text] for text in examples}
        self.vocabulary = Vocabulary(
            [*KINDS, OTHER, UNKNOWN],
            ["", *WAYS],
            sorted({clip.plan for clip in clips}),
            {name: kind.seconds for name, kind in KINDS.items()},
            [name for name, kind in KINDS.items() if kind.cue],
            _shown(self.segments, dict(zip(clips, clip_weights(clips), strict=True))),
        )

    def losses(self, generator: Generator, batch: int, rng: Random) -> dict[str, Tensor]:
        chosen = [self.segments[i] for i in rng.choice(len(self.weights), batch, p=self.weights)]
        goals, before, counted = self._steps(chosen, rng)
        device, words = goals.device, self.vocabulary
        text = generator.prompt_encoder([self.embedded[self._say(c, rng)] for c in chosen])[0]
        told = torch.tensor(rng.random((batch, 1)) > _UNCONDITIONED, device=device)
        plans = torch.tensor([words.plans.index(c.clip.plan) for c in chosen], device=device)
        once = torch.tensor([c.label.kind in words.once for c in chosen], device=device)
        steps = generator(before, torch.arange(STEPS, device=device), text * told, plans, once)
        with torch.autocast(device.type, enabled=False):
            expected, scale = (each[counted] for each in self._units(before))
            steps, before, goals = steps[counted], before[counted], goals[counted]
            tokens = nearest(self.codebooks[:DRAWN_LEVELS], (goals - expected) / scale)
        terms = {}
        for level in range(DRAWN_LEVELS + 1):
            dequantized = expected + scale * dequantize(self.codebooks, tokens[:, :level])
            point, lean = generator.reach(steps, before, dequantized, level)
            terms[f"point {level}"] = ((point - goals).norm(dim=1) / scale[:, 0].sqrt()).mean()
            with torch.autocast(device.type, enabled=False):
                terms[f"steering {level}"] = 3 * ((point - goals) @ self.steering).abs().mean()
            if level < DRAWN_LEVELS:
                logits = generator.logits(
                    point - dequantized, scale, lean, level, self.codebooks[level]
                )
                terms[f"token {level + 1}"] = functional.cross_entropy(logits, tokens[:, level])
        return terms | {"naming": self._naming(generator, rng)}

    def _say(self, segment: Segment, rng: Random) -> str:
        caption, (kind, way) = _caption(segment), segment.label
        is_plain = not (way or mentions(caption, *_WAY_WORDS))
        is_own = kind == OTHER or (is_plain and rng.random() < _OWN_CAPTION)
        return caption if is_own else str(rng.choice(self.wordings[segment.label]))

    def _naming(self, generator: Generator, rng: Random) -> Tensor:
        labels = list(self.wordings)
        sizes = np.sqrt([len(self.wordings[label]) * (1 if label.way else 4) for label in labels])
        chosen = [labels[i] for i in rng.choice(len(labels), _SENTENCES, p=sizes / sizes.sum())]
        device = generator.plans.device
        texts = [self.embedded[str(rng.choice(self.wordings[each]))] for each in chosen]
        _, kinds, ways = generator.prompt_encoder(texts)
        words = self.vocabulary
        right = [[words.kinds.index(kind), words.ways.index(way)] for kind, way in chosen]
        miss, answers = nn.CrossEntropyLoss(label_smoothing=0.03), torch.tensor(right).to(device)
        return miss(kinds, answers[:, 0]) + miss(ways, answers[:, 1])

    @torch.no_grad()
    def _steps(self, chosen: list[Segment], rng: Random) -> tuple[Tensor, Tensor, Tensor]:
        """The points to reach [B, S, W], those before them, and which steps count [B, S].

        The points before stray as a generator's own do, and the goals lead back.
        """
        device, count = self.tokenizer.predictor.device, len(chosen)
        times = FRAMES_A_STEP * (np.arange(STEPS) - LEAD_IN / 2).clip(min=0)
        times = times * rng.uniform(0.88, 1.12, (count, 1)) + rng.uniform(0, 2, (count, 1))
        latents = torch.stack([c.clip.at(c.first + t) for c, t in zip(chosen, times, strict=True)])
        with torch.autocast(device.type, enabled=False):
            goals = self.tokenizer.to_points(latents.to(device))
            built_up = self.tokenizer.track(goals[:, :LEAD_IN])[1]
            strays = self._jolts(goals, rng)
        strays[:, :LEAD_IN] = built_up - goals[:, :LEAD_IN]
        for step in range(LEAD_IN, STEPS):
            strays[:, step] += _STRAY_KEPT * strays[:, step - 1]
        before, kept = (functional.pad(each, (0, 0, 1, -1)) for each in (goals + strays, strays))
        goals[:, LEAD_IN:] += _STRAY_KEPT * kept[:, LEAD_IN:]
        return goals, before, torch.tensor(times <= [[c.frames] for c in chosen], device=device)

    def _units(self, before: Tensor) -> tuple[Tensor, Tensor]:
        """The origin [B, S, n] and the unit [B, S, 1] of each step's tokens."""
        prediction = Prediction(self.tokenizer.predictor, len(before))
        expected, scales = [prediction.expected], [prediction.scale]
        for point in before[:, 1:].unbind(1):
            prediction.add(point)
            expected.append(prediction.expected)
            scales.append(prediction.scale)
        return torch.stack(expected, dim=1), torch.stack(scales, dim=1)

    def _jolts(self, points: Tensor, rng: Random) -> Tensor:
        """Errors like those of rounding to tokens, and of drawing the wrong ones."""
        fine, flat = self.codebooks[-1], points.flatten(0, 1)
        rounding = fine[rng.integers(len(fine), size=(*points.shape[:2], 3))].sum(dim=2)
        towards = (flat[rng.permutation(len(flat))] - flat[rng.permutation(len(flat))]) / 1.4
        pace = points.diff(dim=1).norm(dim=2, keepdim=True).mean(dim=1, keepdim=True)
        veers = points.new_tensor(rng.normal(0, _VEER, (*points.shape[:2], 3)))
        amounts = points.new_tensor(rng.exponential(1, (3, len(points), 1, 1)).clip(max=4))
        jolts = (
            0.6 * pace * rounding,
            _STRAY * towards.view_as(points),
            veers @ self.steering.pinverse(),
        )
        return (amounts * torch.stack(jolts)).sum(dim=0)


def _steering(clips: list[Encoded], tokenizer: Tokenizer) -> Tensor:
    """[n, 3] reads the turn and the steps from a point. They add up, so small errors matter."""
    latents, root = (
        torch.cat([getattr(c, name)[::5] for c in clips]) for name in ("latents", "root")
    )
    points = tokenizer.to_points(latents.to(tokenizer.predictor.device)).cpu().double()
    points, root = (each - each.mean(dim=0) for each in (points, root[:, :3].double()))
    gram = points.T @ points + 1e-3 * len(points) * torch.eye(points.shape[1])
    return torch.linalg.solve(gram, points.T @ root).float().to(tokenizer.predictor.device)


def _caption(segment: Segment) -> str:
    text = segment.clip.entry.caption.lower().replace("_", " ").partition("(")[0].strip()
    return (other_side(text) if segment.clip.is_mirrored else text) or "move"


def _shown(found: list[Segment], trusted: dict[Encoded, float]) -> dict[str, list[str]]:
    """A crude clip teaches, but does not vouch for its body plan."""
    amounts: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    for label, clip in dict.fromkeys((each.label, each.clip) for each in found):
        worth = trusted[clip] * (0.01 if clip.entry.source in CRUDE_SOURCES else 1)
        amounts[" ".join(label).strip()][clip.plan] += worth
    shown = {}
    for name, plans in amounts.items():
        best, *others = sorted(plans, key=plans.__getitem__, reverse=True)
        shown[name] = [best, *(plan for plan in others if plans[plan] >= _ENOUGH)]
    return shown

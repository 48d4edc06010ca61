"""Scores text to motion: is it the action that was asked for, is it new, and does it add up?"""

import tomllib
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from tqdm import tqdm

from ...motion.body.body import Motion
from ...motion.body.poses import heading
from ...motion.body.rig import Rig
from ...motion.core.arrays import LEVEL, length
from ...motion.core.options import Options
from ...motion.core.prompts import Prompt
from ...motion.procedural.skeletons import creature, dog, human
from ...motion.retarget.pipeline import retarget
from ..generation.text_to_motion import TextToMotion
from ..network.inference import Network
from ..network.priors import teachers_of
from ..text.embeddings import Embedder
from ..training.data.dataset import prepare
from .action_classifier import ActionClassifier, ClipFeatures, distance, real_humans
from .scores import table

PROMPTS = tomllib.loads(Path(__file__).with_name("prompts.toml").read_text(encoding="utf-8"))
_SEEDS, _PHYSICAL_SEEDS = 2, 4


def travel(motion: Motion) -> float:
    """From the first frame to the last, in leg lengths."""
    return (
        float(length((motion.root_position[-1] - motion.root_position[0]) * LEVEL))
        / motion.body.leg_length
    )


def clearance(motion: Motion) -> float:
    """The most that the whole body is off the floor, in leg lengths."""
    return float(motion.ends[..., 2].min(axis=1).max()) / motion.body.leg_length


def turned(motion: Motion) -> float:
    """To the left, in degrees."""
    return float(np.degrees(np.diff(heading(motion)[[0, -1]])[0]))


PHYSICAL: dict[str, Callable[[Motion], float]] = {
    "stand still": travel,
    "walk": travel,
    "run": travel,
    "jump": clearance,
    "turn left": turned,
    "turn right": turned,
}


class GenerationPipeline:
    def __init__(self, text_to_motion: TextToMotion, network: Network, embed: Embedder) -> None:
        self.text_to_motion, self.network, self.embed = text_to_motion, network, embed

    def __call__(self, prompt: Prompt, target: Rig, *, raw: bool = False) -> Motion:
        clip = self.text_to_motion.take(prompt, target, self.embed, raw=raw).clip
        return target.read(
            retarget(
                clip, target, self.network, Options(raw), teachers=teachers_of(self.network)
            ).clip
        )


def evaluate_generator(data: Path, splits: Sequence[str], make: GenerationPipeline) -> str:
    """The tables as Markdown."""
    prompts = PROMPTS["valid" if "valid" in splits else "test"]
    known = real_humans(data, "train", mirrored=True)
    judge, target = ActionClassifier(known, list(prompts)), Rig.of(human(thigh=0.4, spine=4))
    real = [clip for split in splits for clip in real_humans(data, split) if judge.truth(clip)]
    asked = [(kind, text) for kind, texts in prompts.items() for text in texts]
    made = {"real clips": real}
    for name in ("raw", "product"):
        made[name] = [
            ClipFeatures.of(
                prepare(make(Prompt(text, seed=seed), target, raw=name == "raw")), (kind,)
            )
            for kind, text in tqdm(asked, name, disable=None)
            for seed in range(_SEEDS)
        ]
    return "\n".join([_naming(judge, made), _novelty(known, made), _physical(make)])


def _naming(judge: ActionClassifier, made: dict[str, list[ClipFeatures]]) -> str:
    """The mean counts each kind once, and only the kinds that have real clips to compare with."""
    shared = [k for k in judge.kinds if any(judge.truth(c) == k for c in made["real clips"])]
    rows = []
    for name, clips in made.items():
        hits = {k: [judge.name(c) == k for c in clips if judge.truth(c) == k] for k in judge.kinds}
        mean = f"{np.mean([np.mean(hits[kind]) for kind in shared]):.0%}"
        rows.append([name, *(f"{sum(each)}/{len(each)}" for each in hits.values()), mean])
    return table("Named as intended", ["motion", *judge.kinds, "mean"], rows)


def _novelty(known: list[ClipFeatures], made: dict[str, list[ClipFeatures]]) -> str:
    rows = []
    for name, clips in made.items():
        nearest = [distance(clip, known) for clip in clips]
        apart = [
            distance(a, [b])
            for a, b in zip(clips[::_SEEDS], clips[1::_SEEDS], strict=False)
            if name != "real clips"
        ]
        cells = np.median(nearest), np.min(nearest), *([np.median(apart)] if apart else [])
        rows.append([name, *(f"{cell:.1f}" for cell in cells), *[""] * (not apart)])
    header = [
        "motion",
        "to the nearest training clip, median",
        "least",
        "between two seeds, median",
    ]
    return table("Distances, in cm", header, rows)


def _physical(make: GenerationPipeline) -> str:
    bird = creature(np.random.default_rng([2**40]), 1, wings=True)
    rows = []
    for target in map(Rig.of, (human(), dog(), bird)):
        rows.append([target.body.plan])
        for text, measure in PHYSICAL.items():
            values = [
                measure(make(Prompt(text, 3, seed), target)) for seed in range(_PHYSICAL_SEEDS)
            ]
            digits = 0 if measure is turned else 2
            rows[-1].append(f"{min(values):.{digits}f} to {max(values):.{digits}f}")
    header = ["body", *(f"{text}: {measure.__name__}" for text, measure in PHYSICAL.items())]
    return table(f"Three seconds, over {_PHYSICAL_SEEDS} seeds", header, rows)

"""Train and score the paper's ablations, zero-shot test and fine-tuning test, on short budgets.

Run it as `python -m tools.ablate --data CORPUS`. It carries on where it was stopped.
"""

from dataclasses import replace
from pathlib import Path

import numpy as np
import tyro

from sata_blender.backend.evaluation import scored_clips
from sata_blender.backend.evaluation.clip_evaluation import ClipEvaluation, reconstruction
from sata_blender.backend.evaluation.scores import Scores
from sata_blender.backend.network.inference import Network
from sata_blender.backend.training.loop import train
from sata_blender.backend.training.settings import Settings

FRAMES = 240
STEPS, FINE_TUNING_STEPS = 500, 200


def ablations(data: Path, out: Path) -> dict[str, Settings]:
    whole = Settings(data, out / "whole", minutes=np.inf, steps=STEPS, pose_share=0.8)
    return {
        "whole model": whole,
        "no sliding window": whole,
        "no spatial Transformer": replace(whole, out=out / "spatial", without="spatial"),
        "no modulation": replace(whole, out=out / "modulation", without="modulation"),
        "no GNN": replace(whole, out=out / "gnn", without="gnn"),
        "no temporal Transformer": replace(whole, out=out / "temporal", without="temporal"),
        "no text": replace(whole, out=out / "text", without="text"),
        "humans only": replace(whole, out=out / "humans", bodies="humans"),
    }


def fine_tunings(humans: Settings) -> dict[str, Settings]:
    creatures = replace(humans, bodies="creatures", steps=FINE_TUNING_STEPS)
    return {
        f"{share:.0%}, {name}": replace(
            creatures, out=humans.out.with_name(f"{name}-{share}"), share=share, start_from=start
        )
        for share in (0.1, 0.3, 1.0)
        for name, start in (("fine-tuned", humans.out), ("scratch", None))
    }


def main(data: Path, out: Path = Path("runs/ablations"), only: str | None = None) -> None:
    """`only` is the title of one table: Ablations, or Fine-tuning, which needs the former's run."""
    clips = [clip for s in ("test-clip", "test-rig") for clip in scored_clips(data, s, FRAMES)]
    tables, scores = {"Ablations": ablations(data, out)}, Scores()
    tables["Fine-tuning"] = fine_tunings(tables["Ablations"]["humans only"])
    for title in [only] if only else tables:
        for name, settings in tables[title].items():
            train(settings)
            network = Network(settings.out, "compact")
            if name == "no sliding window":
                network.windows.size = 10 * FRAMES  # a loop is repeated, and so grows
            for _, plan, motion in clips:
                kind = "humans" if plan == "biped" else "creatures"
                if kind == "creatures" or settings.bodies != "creatures":
                    evaluation = ClipEvaluation(motion, network, np.random.default_rng(0))
                    figures = reconstruction(evaluation.rebuilt, evaluation.truth)
                    scores.add(title, "test", [kind], name, {k: figures[k] for k in ("JR", "JP")})
    print(scores.markdown())


if __name__ == "__main__":
    tyro.cli(main)

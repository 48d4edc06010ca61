"""Train the paper's ablations and its humans-only model on one short budget, and score them.

Run it as `python -m tools.ablate --data CORPUS`. It carries on where it was stopped.
"""

from dataclasses import replace
from pathlib import Path

import numpy as np
import tyro

from sata_blender.backend.evaluation import scored_clips
from sata_blender.backend.evaluation.scores import Scores
from sata_blender.backend.evaluation.trials import Trials, reconstruction
from sata_blender.backend.network import Network
from sata_blender.backend.training.loop import train
from sata_blender.backend.training.schedule import Settings

FRAMES = 240
HUMANS_ONLY = "humans only"


def recipes(data: Path, out: Path, steps: int) -> dict[str, Settings]:
    whole = Settings(data, out / "whole", minutes=np.inf, steps=steps, pose_share=0.8)
    return {
        "whole model": whole,
        "no sliding window": whole,
        HUMANS_ONLY: replace(whole, out=out / "humans", humans_only=True),
        "no spatial Transformer": replace(whole, out=out / "spatial", without="spatial"),
        "no modulation": replace(whole, out=out / "modulation", without="modulation"),
        "no GNN": replace(whole, out=out / "gnn", without="gnn"),
        "no temporal Transformer": replace(whole, out=out / "temporal", without="temporal"),
        "no text": replace(whole, out=out / "text", without="text"),
    }


def main(data: Path, out: Path = Path("runs/ablations"), steps: int = 500) -> None:
    clips = [clip for s in ("test-clip", "test-rig") for clip in scored_clips(data, s, FRAMES)]
    scores = Scores()
    for name, settings in recipes(data, out, steps).items():
        train(settings)
        network = Network(settings.out, "compact")
        if name == "no sliding window":
            network.window = 10 * FRAMES  # a loop is repeated, and so grows
        for _, plan, motion in clips:
            trials = Trials(motion, network, np.random.default_rng(0))
            figures = reconstruction(trials.rebuilt, trials.truth)
            kind = "humans" if plan == "biped" else "creatures"
            scores.add("Ablations", "test", [kind], name, {k: figures[k] for k in ("JR", "JP")})
    print(scores.markdown())


if __name__ == "__main__":
    tyro.cli(main)

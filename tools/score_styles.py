"""Learn a style from one clip of each creature, and score the raw network on its other actions.

Run it as `python -m tools.score_styles --data CORPUS`.
"""

from pathlib import Path

import numpy as np
import tyro

from sata_blender.backend.evaluation.clip_evaluation import ClipEvaluation
from sata_blender.backend.network.inference import Network
from sata_blender.backend.styles.fine_tuning import fit
from sata_blender.backend.training.data.dataset import read_clips
from sata_blender.motion.body.body import Motion
from sata_blender.motion.retarget.metrics import joint_position_error

_SHORTEST = 12  # frames


def _error(motions: list[Motion], network: Network) -> float:
    evaluation = (ClipEvaluation(motion, network, np.random.default_rng(0)) for motion in motions)
    return float(np.mean([joint_position_error(each.rebuilt, each.truth) for each in evaluation]))


def main(data: Path, split: str = "test-rig", seconds: float = 120, every: int = 1) -> None:
    """The clip is drawn at random. `every` takes only one in so many of the creatures."""
    base, gains = Network(), []
    creatures = [
        (rig, [(entry, clip) for entry, clip in clips if len(clip) >= _SHORTEST])
        for rig, clips in read_clips(data, split)
        if clips[0][0].body_plan != "biped"
    ]
    creatures = [each for each in creatures if len({entry.action for entry, _ in each[1]}) > 1]
    print("| rig | body plan | learned from | other clips | JP before | JP after | gain | steps |")
    print("| --- " * 8 + "|")
    for seed, (rig, clips) in list(enumerate(creatures))[::every]:
        entry, learned = clips[np.random.default_rng(seed).integers(len(clips))]
        found = fit([learned], base, seconds, lambda _: False)
        others = [rig.read(c.frames(slice(240))) for e, c in clips if e.action != entry.action]
        before, after = _error(others, base), _error(others, base.changed_by(found.changes))
        gains.append(1 - after / before)
        cells = Path(entry.file).stem, entry.body_plan, entry.clip, len(others)
        scores = f"{before:.2f} | {after:.2f} | {gains[-1]:.0%} | {len(found.losses)}"
        print("|", " | ".join(map(str, cells)), "|", scores, "|", flush=True)
    print(f"\nThe median gain is {np.median(gains):.0%}.")


if __name__ == "__main__":
    tyro.cli(main)

"""Learn a style from a few clips of each rig, and score the raw network on the rig's other clips.

Run it as `python -m tools.score_styles --data CORPUS`.
"""

from pathlib import Path

import numpy as np
import tyro

from sata_blender.backend.evaluation.clip_evaluation import ClipEvaluation
from sata_blender.backend.network.inference import Network
from sata_blender.backend.styles.fine_tuning import fit
from sata_blender.motion.body.body import Motion
from sata_blender.motion.body.rig import Rig
from sata_blender.motion.files import corpus
from sata_blender.motion.retarget.metrics import joint_position_error

# Of the four body plans with the most clips in `test-rig`, the rig with the most.
RIGS = (
    "mesh2motion/fox.npz",
    "mesh2motion/kaiju.npz",
    "quaternius/spider.npz",
    "animalia/owl.npz",
)
_LEARNED = (("walk", "fly", "swim"), ("idle",), ("attack",))  # the last clip of each kind


def _error(motions: list[Motion], network: Network) -> float:
    evaluation = (ClipEvaluation(motion, network, np.random.default_rng(0)) for motion in motions)
    return float(np.mean([joint_position_error(each.rebuilt, each.truth) for each in evaluation]))


def main(data: Path, rigs: tuple[str, ...] = RIGS, seconds: float = 120) -> None:
    index, base = corpus.read_index(data), Network()
    print("| rig | body plan | learned from | other clips | JP before | JP after | gain | steps |")
    print("| --- " * 8 + "|")
    for name in rigs:
        file, entries = corpus.RigFile(data / name), index[name]
        kinds = ([e.clip for e in entries if e.action in actions][-1:] for actions in _LEARNED)
        learned = [clip for clips in kinds for clip in clips]
        groups = {entry.group for entry in entries if entry.clip in learned} - {""}
        clips = [file.clip(clip) for clip in learned]
        rig, found = Rig.of(clips[0]), fit(clips, base, seconds, lambda _: False)
        rest = [e.clip for e in entries if e.clip not in learned and e.group not in groups]
        others = [rig.read(file.clip(clip).frames(slice(240))) for clip in rest]
        before, after = _error(others, base), _error(others, base.changed_by(found.changes))
        cells = Path(name).stem, entries[0].body_plan, ", ".join(learned), len(others)
        scores = f"{before:.2f} | {after:.2f} | {1 - after / before:.0%} | {len(found.losses)}"
        print("|", " | ".join(map(str, cells)), "|", scores, "|", flush=True)


if __name__ == "__main__":
    tyro.cli(main)

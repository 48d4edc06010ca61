"""Train the labellers of bones. Run it as `python -m tools.make_labeller CORPUS`."""

from pathlib import Path

import tyro

from sata_blender.backend.training.labeller.families import read_families
from sata_blender.backend.training.labeller.training import draw_pool, fit, save
from sata_blender.motion.anatomy.labeller import FILE


def main(
    corpus: Path,
    /,
    members: int = 2,
    examples: int = 280_000,
    steps: int = 11_000,
    out: Path = FILE,
) -> None:
    families = read_families(corpus, without_split="test-rig", every_action=True)
    pool = draw_pool(list(families.values()), examples)
    save([fit(pool, steps, seed) for seed in range(members)], out)


if __name__ == "__main__":
    tyro.cli(main)

"""Train the labellers of bones. Run it as `python -m tools.make_labeller CORPUS`."""

from pathlib import Path

import tyro

from sata_blender.backend.training.labeller.families import read_families
from sata_blender.backend.training.labeller.training import draw_pool, fit, load, save
from sata_blender.motion.anatomy.labeller import FILE


def main(
    corpus: Path,
    /,
    members: int = 2,
    examples: int = 280_000,
    steps: int = 11_000,
    start: Path | None = None,
    out: Path = FILE,
) -> None:
    """`start` is a file of labellers to train further."""
    starts = [load(start, member) if start else None for member in range(members)]
    families = read_families(corpus, without_split="test-rig", every_action=True)
    pool = draw_pool(list(families.values()), examples)
    save([fit(pool, steps, seed, first) for seed, first in enumerate(starts)], out)


if __name__ == "__main__":
    tyro.cli(main)

"""Embed the built-in sentences and their rewordings with T5, and whiten them.

New embeddings need new weights. Run it as `python -m tools.make_lexicon`.
"""

import random

import torch
from torch import Tensor

from sata_blender.backend.network.lexicon import TEXT_WIDTH, Lexicon
from sata_blender.backend.text import t5
from sata_blender.backend.training.data.rewording import reword
from sata_blender.motion.core.roles import sentence, vocabulary
from sata_blender.paths import WEIGHTS

WORDINGS = 32
SHRINKAGE = 0.03


def whitening(raw: Tensor) -> Tensor:
    """A map [768, TEXT_WIDTH] that gives centred vectors [role, wording, 768] unit covariance.

    T5 spends most of its variance on phrasing. So the directions kept are those in which roles
    differ most, measured against how much the wordings of one role differ.
    """
    means = raw.mean(dim=1)
    phrasing = (raw - means[:, None]).flatten(0, 1).T.cov()
    phrasing += SHRINKAGE * phrasing.diag().mean() * torch.eye(len(phrasing))
    level = _inverse_root(phrasing)
    kept = level @ torch.linalg.eigh((means @ level).T.cov()).eigenvectors[:, -TEXT_WIDTH:]
    return kept @ _inverse_root((raw.flatten(0, 1) @ kept).T.cov())


def _inverse_root(covariance: Tensor) -> Tensor:
    values, vectors = torch.linalg.eigh(covariance)
    return vectors @ values.rsqrt().diag() @ vectors.T


def main() -> None:
    rng, roles = random.Random(0), vocabulary()
    texts = [
        reword(role, rng) if wording else sentence(role)
        for role in roles
        for wording in range(WORDINGS)
    ]
    means = [tokens.mean(dim=0) for tokens in t5.T5(t5.find(online=True)).embed(texts)]
    raw = torch.stack(means).double().unflatten(0, (len(roles), WORDINGS))
    centre = raw.mean(dim=(0, 1))
    matrix = whitening(raw - centre)
    Lexicon(texts[::WORDINGS], (raw - centre) @ matrix, centre.float(), matrix.float()).save(
        WEIGHTS
    )


if __name__ == "__main__":
    main()

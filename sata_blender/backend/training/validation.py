"""A quick, fixed measure of reconstruction, to draw a run's curve."""

import numpy as np
import torch

from ...motion.metrics import BODY_CM
from ..graphs import Graphs, PoseTensors, to_device
from ..lexicon import Lexicon
from ..model import Sata
from .dataset import Performer


@torch.no_grad()
def validate(
    model: Sata, performers: list[Performer], lexicon: Lexicon, frames: int
) -> dict[str, float]:
    """The mean error of the bones' ends in cm, for humans and for creatures."""
    device, rng = next(model.parameters()).device, np.random.default_rng(0)
    errors: dict[str, list[float]] = {}
    for performer in performers:
        body = performer.body
        graphs = to_device(Graphs.of([body], lexicon.embed(body.roles)), device)
        poses = to_device(
            PoseTensors.of([performer.windows(rng, 16 // frames, frames + 1)]), device
        )
        decoded = model.decoder(model.encoder(graphs, poses)[0], graphs)
        miss = (
            graphs.ends(decoded.turns, decoded.root)
            - graphs.ends(poses.turns, poses.root)[:, :, 1:]
        )
        kind = "valid humans" if body.plan == "biped" else "valid creatures"
        errors.setdefault(kind, []).append(BODY_CM * miss.norm(dim=-1).mean().item())
    return {kind: float(np.mean(values)) for kind, values in errors.items()}

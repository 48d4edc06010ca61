"""A quick, fixed measure of reconstruction, to draw a run's curve."""

import numpy as np
import torch
from torch import Tensor

from ....motion.body.poses import Poses
from ....motion.retarget.metrics import BODY_CM
from ...network.graphs import Graphs, PoseTensors, to_device
from ...network.lexicon import Lexicon
from ...network.model import Sata
from ..data.dataset import Subject


@torch.no_grad()
def position_errors(model: Sata, lexicon: Lexicon, windows: Poses) -> Tensor:
    """[B, W, T - 1]: how far each bone's end comes back from its place, in cm."""
    body, device = windows.body, next(model.parameters()).device
    graphs = to_device(Graphs.of([body], lexicon.embed(body.roles)), device)
    poses = to_device(PoseTensors.of([windows]), device)
    ends = graphs.ends(poses.rotations, poses.root)[:, :, 1:]
    return decoded_errors(model, model.encoder(graphs, poses)[0], graphs, ends)


def decoded_errors(model: Sata, latents: Tensor, graphs: Graphs, ends: Tensor) -> Tensor:
    decoded = model.decoder(latents, graphs)
    return BODY_CM * (graphs.ends(decoded.rotations, decoded.root) - ends).norm(dim=-1)


def validate(
    model: Sata, subjects: list[Subject], lexicon: Lexicon, frames: int
) -> dict[str, float]:
    """The mean miss for humans and for creatures."""
    rng, errors = np.random.default_rng(0), dict[str, list[float]]()
    for subject in subjects:
        windows = subject.windows(rng, 16 // frames, frames + 1)
        kind = "valid humans" if subject.body.plan == "biped" else "valid creatures"
        errors.setdefault(kind, []).append(position_errors(model, lexicon, windows).mean().item())
    return {kind: float(np.mean(values)) for kind, values in errors.items()}

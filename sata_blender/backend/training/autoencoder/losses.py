"""What training minimises. Lengths are in units of the body's longest dimension."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional

from ....motion.body.poses import NETWORK_FPS
from ...network.graphs import Graphs, PoseTensors, beside
from ...network.model import Sata
from .batches import Batch

WEIGHTS = {
    "rotation": 1.0,
    "local rotation": 0.7,
    "position": 5.0,
    "root": 1.0,
    "contact": 0.03,
    "penetration": 2.0,
    "velocity": 8.0,
    "smoothness": 6.0,
    "jerk": 5.0,
    "sliding": 8.0,
    "agreement": 0.03,
    "KL": 2e-4,
    "commitment": 0.02,
}


def losses(
    model: Sata, batch: Batch, penalty: Callable[[Tensor], Tensor], tokenizer: nn.Module | None
) -> dict[str, Tensor]:
    """Each term of `WEIGHTS` that the batch allows. `penalty` is `torch.abs` or `torch.square`."""
    mean, log_variance = model.encoder(batch.sources, batch.motion)
    if tokenizer:
        latents, commitment = tokenizer(mean.flatten(0, 1))
        latents, terms = latents.view_as(mean), {"commitment": commitment}
    else:
        latents = mean + torch.randn_like(mean) * (0.5 * log_variance).exp()
        terms = {"KL": 0.5 * (mean.square() + log_variance.exp() - log_variance - 1).mean()}
    decoded = model.decoder(latents[batch.latent_of], batch.targets)
    with torch.autocast(mean.device.type, enabled=False):
        terms |= reconstruction_losses(decoded, batch, penalty)
    if len(batch.twins):  # relative to the latents' spread, or shrinking them would pay
        gap = mean[batch.twins[:, 0]] - mean[batch.twins[:, 1]]
        terms["agreement"] = gap.square().mean() / mean.flatten(0, 2).var(dim=0).mean()
    return terms


def reconstruction_losses(
    decoded: PoseTensors, batch: Batch, penalty: Callable[[Tensor], Tensor]
) -> dict[str, Tensor]:
    graphs, goal = batch.targets, batch.goal
    share = graphs.shares / len(graphs.sizes)  # every graph counts the same, whatever its size

    def average(values: Tensor, weights: Tensor) -> Tensor:
        return (values.flatten(1).mean(dim=1) * weights * share).sum()

    def local(rotations: Tensor) -> Tensor:
        return (rotations[graphs.parents][..., None] * rotations[..., None, :2]).sum(dim=-3)

    ends = graphs.ends(decoded.rotations, decoded.root)
    miss = ends - batch.goal_ends
    turned, placed = batch.rotation_weights, batch.end_weights
    logits = decoded.contacts
    terms = {
        "rotation": average(penalty(decoded.rotations - goal.rotations), turned),
        "local rotation": average(
            penalty(local(decoded.rotations) - local(goal.rotations)), turned
        ),
        "position": average(penalty(miss), placed),
        "root": penalty((decoded.root - goal.root) * beside(miss, 0.05, 0.2, 0.2, 1)).mean(),
        "contact": functional.binary_cross_entropy_with_logits(logits, goal.contacts),
        "penetration": average(
            (batch.goal_ends[..., 2].clamp(max=0) - ends[..., 2]).relu(), share > 0
        ),
    }
    if miss.shape[2] > 3:
        shape = torch.cat(
            [
                miss * placed[:, None, None, None],
                0.05 * turned[:, None, None, None] * (decoded.rotations - goal.rotations)[..., 2],
            ],
            dim=-1,
        )
        sliding = _ground_speed(graphs, ends, decoded.root)
        allowed = _ground_speed(graphs, batch.goal_ends, goal.root)
        terms["velocity"] = 2 * average(penalty(shape.diff(dim=2)), share > 0)
        terms["smoothness"] = 2 * average(penalty(shape.diff(n=2, dim=2)), share > 0)
        terms["sliding"] = average((sliding - allowed).relu() * goal.contacts[:, :, 1:], placed)
        # One-sided: errors add jerk on average, unless too much costs more than too little.
        jerk, due = (path.diff(n=3, dim=2).norm(dim=-1) for path in (ends, batch.goal_ends))
        terms["jerk"] = average((jerk - due).relu(), share > 0)
    return terms


def _ground_speed(graphs: Graphs, ends: Tensor, root: Tensor) -> Tensor:
    """[N, W, T - 1]: how far each bone's end moves over the ground in a frame."""
    root = root[graphs.graph_of, :, 1:] / NETWORK_FPS
    turning = root[..., :1] * torch.stack([-ends[:, :, 1:, 1], ends[:, :, 1:, 0]], dim=-1)
    travel = root[..., 1:3] * graphs.measures[graphs.graph_of, 2, None, None, None]
    return (ends.diff(dim=2)[..., :2] + turning + travel).abs().sum(dim=-1)

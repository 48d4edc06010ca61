"""SATA: a graph autoencoder whose latent space is shared by all skeletons.

Tokens are [N bones, W windows, T frames, width]. Where the paper is silent, layers are
pre-normalised and use ReLU. Temporal layers start as the identity and are skipped on single
frames, so that poses can be learned first. A node is a bone, with its own direction among its
static features, so tips cost nothing.
"""

from typing import Any

import roma
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch_geometric.nn import GINEConv

from .attention import Attention
from .graphs import (
    EDGE_WIDTH,
    GEOMETRY_WIDTH,
    MOTION_WIDTH,
    Graphs,
    PoseTensors,
    beside,
    motion_features,
)
from .lexicon import TEXT_WIDTH
from .sizes import Part, Size

WINDOW = 64
OVERLAP = 4  # the paper's 16 is a quarter more work, for the same errors
_OCTAVES = 3
_FREQUENCIES = 64  # of the positions in time, at every width, so that a model can be widened


class _Relu(nn.Module):
    def forward(self, values: Tensor) -> Tensor:
        if values.dtype == torch.bfloat16 and not values.requires_grad:
            # A float has the sign of its bits as an integer, and a CPU clamps those far faster.
            return values.view(torch.int16).clamp_min_(0).view(values.dtype)
        return values.relu_()


def _mlp(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), _Relu(), nn.Linear(hidden, outputs))


class _Gine(GINEConv):  # type: ignore[misc]
    def propagate(self, *args: Any, **kwargs: Any) -> Any:
        """Without one of its own, PyG compiles this through a temporary file that it leaves."""
        return super().propagate(*args, **kwargs)


class Modulation(nn.Module):
    """Lets each joint's place and sentence decide what its motion features mean."""

    def __init__(self, width: int, without: Part | None) -> None:
        super().__init__()
        self.without = without
        self.geometry = nn.Linear(GEOMETRY_WIDTH * (1 + 2 * _OCTAVES), width)
        self.text = nn.Linear(TEXT_WIDTH, width)
        self.fuse = _mlp(2 * width, width, width)
        self.scale_shift = nn.Linear(width, 2 * width)
        self.gate = nn.Linear(width, width)

    def forward(self, motion: Tensor, graphs: Graphs) -> Tensor:
        octaves = torch.pi * 2.0 ** torch.arange(_OCTAVES, device=motion.device)
        waves = (graphs.geometry[..., None] * octaves).flatten(1)
        geometry = self.geometry(torch.cat([2 * graphs.geometry, waves.sin(), waves.cos()], dim=-1))
        text = self.text(0 * graphs.text if self.without == "text" else graphs.text)
        context = self.fuse(torch.cat([geometry, text], dim=-1))
        context = functional.layer_norm(context, context.shape[-1:])[:, None, None]
        if self.without == "modulation":
            return motion + context
        scale, shift = self.scale_shift(context).chunk(2, dim=-1)
        normal = functional.layer_norm(motion, motion.shape[-1:])
        return motion + self.gate(context).sigmoid() * (normal * (1 + scale) + shift)


class SpatialLayer(nn.Module):
    """Message passing along the bones beside attention over all joints of the frame."""

    def __init__(self, size: Size, without: Part | None) -> None:
        super().__init__()
        self.without, width = without, size.width
        self.norm, self.mlp_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.bones = _Gine(_mlp(width, width, width), edge_dim=EDGE_WIDTH, node_dim=0)
        self.attention = Attention(size)
        self.mlp = _mlp(width, size.hidden, width)

    def forward(self, tokens: Tensor, graphs: Graphs) -> Tensor:
        normal = self.norm(tokens)
        if self.without != "gnn":
            tokens = tokens + self.bones(normal, graphs.edges, graphs.edge_features[:, None, None])
        if self.without != "spatial":
            tokens = tokens + self.attention.over_joints(normal, graphs)
        return tokens + self.mlp(self.mlp_norm(tokens))


class TemporalLayer(nn.Module):
    """Attention along each joint's own timeline."""

    def __init__(self, size: Size) -> None:
        super().__init__()
        self.norm, self.mlp_norm = nn.LayerNorm(size.width), nn.LayerNorm(size.width)
        self.attention = Attention(size)
        self.mlp = _mlp(size.width, size.hidden, size.width)
        for parameter in (*self.attention.out.parameters(), *self.mlp[2].parameters()):
            nn.init.zeros_(parameter)

    def forward(self, tokens: Tensor, positions: Tensor) -> Tensor:
        tokens = tokens + self.attention.over_time(self.norm(tokens) + positions)
        return tokens + self.mlp(self.mlp_norm(tokens))


class Blocks(nn.Module):
    def __init__(self, size: Size, without: Part | None) -> None:
        super().__init__()
        self.sees_time, self.skips_time_in_one_frame = without != "temporal", True
        self.modulation = Modulation(size.width, without)
        self.spatial = nn.ModuleList(SpatialLayer(size, without) for _ in range(size.blocks))
        self.temporal = nn.ModuleList(TemporalLayer(size) for _ in range(size.blocks))
        self.norm = nn.LayerNorm(size.width)

    def forward(self, motion: Tensor, graphs: Graphs) -> Tensor:
        tokens = self.modulation(motion, graphs).float()
        frames, width = tokens.shape[2:]
        # A short training window may stand anywhere in a full one.
        times = torch.arange(frames, device=tokens.device)
        if self.training:
            times += torch.randint(max(WINDOW - frames, 0) + 1, (), device=tokens.device)
        which = torch.arange(width // 2, device=tokens.device) * _FREQUENCIES // (width // 2)
        angles = times[:, None] * 200.0 ** (-which / (_FREQUENCIES - 1))
        positions = torch.cat([angles.sin(), angles.cos()], dim=-1)
        has_time = self.sees_time and (frames > 1 or not self.skips_time_in_one_frame)
        for spatial, temporal in zip(self.spatial, self.temporal, strict=True):
            tokens = spatial(tokens, graphs)
            tokens = temporal(tokens, positions) if has_time else tokens
        return self.norm(tokens)


class Encoder(nn.Module):
    def __init__(self, size: Size, without: Part | None) -> None:
        super().__init__()
        self.embed = nn.Linear(MOTION_WIDTH, size.width)
        self.blocks = Blocks(size, without)
        self.widen = nn.Linear(size.width, 2 * size.width)
        self.gaussian = nn.Linear(2 * size.width, 2 * size.latent)

    def forward(self, graphs: Graphs, poses: PoseTensors) -> tuple[Tensor, Tensor]:
        """The mean and log variance [G, W, T - 1, latent]; the first frame only leads in."""
        with torch.autocast(poses.rotations.device.type, enabled=False):
            features = motion_features(graphs, poses)
        return self.of_features(graphs, features)

    def of_features(self, graphs: Graphs, features: Tensor) -> tuple[Tensor, Tensor]:
        tokens = self.widen(self.blocks(self.embed(features), graphs))
        pooled = graphs.padded(tokens.float(), -torch.inf).amax(dim=1)
        with torch.autocast(pooled.device.type, enabled=False):
            mean, log_variance = self.gaussian(pooled - 1).chunk(2, dim=-1)
        return mean, log_variance - 7  # start nearly free of noise


class Decoder(nn.Module):
    def __init__(self, size: Size, without: Part | None) -> None:
        super().__init__()
        self.embed = nn.Linear(size.latent, size.width)
        self.blocks = Blocks(size, without)
        self.head = nn.Linear(size.width, 11)
        nn.init.normal_(self.head.weight, std=0.005)
        nn.init.zeros_(self.head.bias)

    def forward(self, latents: Tensor, graphs: Graphs) -> PoseTensors:
        """Poses from latents [G, W, T, latent]. Their contacts are logits."""
        tokens = self.blocks(self.embed(latents)[graphs.graph_of], graphs)
        with torch.autocast(tokens.device.type, enabled=False):
            rotations, root, contacts = self.head(tokens.float()).split([6, 4, 1], dim=-1)
            columns = rotations.unflatten(-1, (3, 2)) + torch.eye(3, 2, device=tokens.device)
            root = graphs.padded(root * graphs.shares[:, None, None, None]).sum(dim=1)
            root = root * beside(root, 3, 2, 2, 0.5) + beside(root, 0, 0, 0, 1)
            return PoseTensors(roma.special_gramschmidt(columns, 1e-6), root, 5 * contacts[..., 0])


class Sata(nn.Module):
    """`without` names a part to leave out, for an ablation."""

    def __init__(self, size: Size, without: Part | None = None) -> None:
        super().__init__()
        self.size, self.without = size, without
        self.encoder, self.decoder = Encoder(size, without), Decoder(size, without)

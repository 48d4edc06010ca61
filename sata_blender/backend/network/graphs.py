"""Bodies and poses as tensors. Skeletons of any size lie end to end.

Shapes: N bones of all G graphs, B those of the largest, E edges, W windows, T frames.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, is_dataclass, replace
from typing import Any, TypeVar

import numpy as np
import roma
import torch
from torch import Tensor

from ...motion.body.body import Body
from ...motion.body.poses import NETWORK_FPS, Poses
from ...motion.core.arrays import Floats, unit

GEOMETRY_WIDTH = 13
EDGE_WIDTH = 3
MOTION_WIDTH = 23
_Holder = TypeVar("_Holder")


def join(arrays: Sequence[Floats]) -> Tensor:
    return torch.from_numpy(np.concatenate(arrays, dtype=np.float32))


def with_arrays(holder: _Holder, change: Callable[[Any], Any]) -> _Holder:
    """A dataclass of tensors or arrays, and of more such dataclasses, with each of them changed."""
    item: Any = holder
    if isinstance(item, Tensor | np.ndarray):
        item = change(item)
    elif is_dataclass(item) and not isinstance(item, type):
        item = replace(
            item, **{f.name: with_arrays(getattr(item, f.name), change) for f in fields(item)}
        )
    return item


def to_device(holder: _Holder, device: torch.device) -> _Holder:
    at_once = device.type == "cuda"  # MPS may read freed memory
    return with_arrays(holder, lambda each: torch.as_tensor(each).to(device, non_blocking=at_once))


def beside(tensor: Tensor, *values: float) -> Tensor:
    """As `new_tensor`, which would wait for the GPU to finish its work."""
    return to_device(torch.tensor(values, dtype=tensor.dtype), tensor.device)


@dataclass(frozen=True)
class Graphs:
    sizes: list[int]
    graph_of: Tensor  # [N]
    shares: Tensor  # [N] one over the size of its graph
    is_bone: Tensor  # [G, B] and not padding
    slots: Tensor  # [N] where that is true, once flattened
    parents: Tensor  # [N]; a root is its own
    edges: Tensor  # [2, E] every bone to its parent, and back
    edge_features: Tensor  # [E, 3] depth, reverse depth and direction
    geometry: Tensor  # [N, 13] place from the root, offset, bone, its direction, bears weight
    text: Tensor  # [N, text width]
    offsets: Tensor  # [N, 3]
    vectors: Tensor  # [N, 3]
    stance_ends: Tensor  # [N, 3]
    placement: Tensor  # [G, B, B] see `Body.placement`
    measures: Tensor  # [G, 3] the root's height, `root_height` and `leg_length`

    @classmethod
    def of(cls, bodies: Sequence[Body], text: Tensor) -> "Graphs":
        sizes = [len(body) for body in bodies]
        firsts = np.cumsum([0, *sizes[:-1]])
        parents = np.concatenate(
            [b.parents.clip(0) + n for b, n in zip(bodies, firsts, strict=True)]
        )
        bones = np.flatnonzero(parents != np.arange(len(parents)))
        depths = np.concatenate([_depths(body) for body in bodies])[bones] / 10
        one, counts = np.ones((len(bones), 1)), torch.tensor(sizes)
        is_bone = torch.arange(max(sizes)) < counts[:, None]
        return cls(
            sizes,
            torch.arange(len(sizes)).repeat_interleave(counts),
            (1 / counts).repeat_interleave(counts),
            is_bone,
            is_bone.flatten().nonzero()[:, 0],
            torch.from_numpy(parents),
            torch.from_numpy(np.block([[bones, parents[bones]], [parents[bones], bones]])),
            join([np.hstack([depths, one]), np.hstack([depths, -one])]),
            join([_geometry(body) for body in bodies]),
            text,
            join([body.offsets for body in bodies]),
            join([body.vectors for body in bodies]),
            join([body.ends for body in bodies]),
            join([np.pad(body.placement, (0, max(sizes) - len(body)))[None] for body in bodies]),
            torch.tensor(
                [[body.root_position[2], body.root_height, body.leg_length] for body in bodies]
            ).float(),
        )

    def padded(self, values: Tensor, fill: float = 0.0) -> Tensor:
        """[N, ...] to [G, B, ...]."""
        if len(self.sizes) == 1:
            return values[None]
        slots = values.new_full((self.is_bone.numel(), *values.shape[1:]), fill)
        return slots.index_copy_(0, self.slots, values).unflatten(0, self.is_bone.shape)

    def unpadded(self, values: Tensor) -> Tensor:
        return values.flatten(0, 1).index_select(0, self.slots)

    def ends(self, rotations: Tensor, root: Tensor) -> Tensor:
        """[N, W, T, 3] from rotations [N, W, T, 3, 3] and root motion [G, W, T, 4]."""
        offsets = (rotations[self.parents] * self.offsets[:, None, None, None]).sum(-1)
        starts = self.unpadded(self.placement @ self.padded(offsets.flatten(1))).view_as(offsets)
        stance, rise = self.measures[:, 0, None, None], self.measures[:, 1, None, None]
        root_position = torch.nn.functional.pad(
            (stance + (root[..., 3] - 1) * rise)[..., None], (2, 0)
        )
        return (
            starts
            + (rotations * self.vectors[:, None, None, None]).sum(-1)
            + root_position[self.graph_of]
        )


def _depths(body: Body) -> Floats:
    """[B, 2]: steps up to the root, and steps down to the furthest leaf."""
    depth = body.ancestry.sum(axis=1) - 1
    return np.stack([depth, (body.ancestry * depth[:, None]).max(axis=0) - depth], axis=1)


def _geometry(body: Body) -> Floats:
    parts = body.starts - body.root_position, body.offsets, body.vectors, 0.5 * unit(body.vectors)
    return np.hstack([*parts, 0.5 * body.bears_weight[:, None]])


@dataclass(frozen=True)
class PoseTensors:
    rotations: Tensor  # [N, W, T, 3, 3]
    root: Tensor  # [G, W, T, 4]
    contacts: Tensor  # [N, W, T]

    @classmethod
    def of(cls, poses: Sequence[Poses], device: torch.device | None = None) -> "PoseTensors":
        """From one [W, T, ...] set of poses for each graph."""
        wxyz = join([np.moveaxis(p.rotations, 2, 0) for p in poses]).to(device)
        return cls(
            roma.unitquat_to_rotmat(roma.quat_wxyz_to_xyzw(wxyz)),
            join([p.root[None] for p in poses]).to(device),
            join([np.moveaxis(p.contacts, 2, 0) for p in poses]).to(device),
        )


def motion_features(graphs: Graphs, poses: PoseTensors) -> Tensor:
    """[N, W, T - 1, 23]: rotation, position, their velocities, root motion and contact.

    The first frame only leads in. Each feature is 0 in the stance, and scaled to about 1.
    """
    rotations = (poses.rotations - torch.eye(3, device=poses.rotations.device))[..., :2].flatten(-2)
    positions = graphs.ends(poses.rotations, poses.root) - graphs.stance_ends[:, None, None]
    shape = torch.cat([2 * rotations, 3 * positions], dim=-1)
    velocities = (shape.diff(dim=2) * NETWORK_FPS / 8).tanh()
    root = (poses.root - beside(poses.root, 0, 0, 0, 1)) * beside(poses.root, 0.3, 0.5, 0.5, 3)
    others = torch.cat([root[graphs.graph_of], 0.5 * poses.contacts[..., None]], dim=-1)
    return torch.cat([shape[:, :, 1:], velocities, others[:, :, 1:]], dim=-1)

"""Runs the trained network over a clip of any length."""

import copy
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import roma
import torch
from torch import Tensor

from ..motion import quat
from ..motion.arrays import Floats, unit
from ..motion.body import Body
from ..motion.poses import Poses
from ..paths import WEIGHTS
from .devices import best_device
from .graphs import Graphs, PoseTensors, to_device
from .lexicon import Lexicon
from .model import OVERLAP, WINDOW
from .sizes import ModelName
from .weights import has_model, load_model

Progress = Callable[[float], None]
_TOKENS_AT_ONCE = {"cpu": 4_000, "cuda": 200_000}
_FASTEST = 15.0  # strides or radians a second; a teleport must not reach the network


def _unwatched(_: float) -> None:
    pass


def _usual_model(folder: Path, device: torch.device) -> ModelName:
    prefers_full = device.type == "cuda" or not has_model(folder, "compact")
    return "full" if prefers_full and has_model(folder, "full") else "compact"


class Network:
    def __init__(self, folder: Path = WEIGHTS, name: ModelName | None = None) -> None:
        """Without a name, the model is the folder's best for the device."""
        self.folder, self.device, self.window = folder, best_device(), WINDOW
        self.name = name or _usual_model(folder, self.device)
        self.model = load_model(folder, self.name).to(self.device)
        self.lexicon = Lexicon.load(folder)

    def __call__(self, poses: Poses, target: Body, progress: Progress = _unwatched) -> Poses:
        """The same motion on another body. Poses are at the network's rate."""
        latents = self.encode(poses, lambda done: progress(done / 2))
        return self.decode(latents, target, lambda done: progress(0.5 + done / 2))

    def changed_by(self, changes: dict[str, Tensor]) -> "Network":
        """A copy, with these added to its weights."""
        other = copy.copy(self)
        other.model = copy.deepcopy(self.model)
        weights = other.model.state_dict()
        for name, change in changes.items():
            weights[name] += change.to(self.device)
        return other

    @torch.inference_mode()
    def encode(self, poses: Poses, progress: Progress = _unwatched) -> Floats:
        """[F, latent], with no trace of the skeleton."""
        graphs, root = self._graphs(poses.body), poses.root.clip(-_FASTEST, _FASTEST)
        # The first frame's lead-in carries on the line of the first two, so it has a velocity.
        opening = quat.unroll(poses.turns[:2])
        before = 2 * opening[:1] - opening[-1:]
        turns = np.concatenate([unit(before), poses.turns])
        root, contacts = (np.concatenate([curve[:1], curve]) for curve in (root, poses.contacts))

        def run(frames: Tensor) -> Tensor:
            rows = torch.cat([frames[:, :1], frames + 1], dim=1).numpy()
            window = PoseTensors.of([Poses(poses.body, turns[rows], root[rows], contacts[rows])])
            return self.model.encoder(graphs, to_device(window, self.device))[0][0]

        shape = len(poses.root), self.model.size.latent
        return self._slide(run, shape, len(poses.body), progress).cpu().numpy()

    @torch.inference_mode()
    def decode(self, latents: Floats, body: Body, progress: Progress = _unwatched) -> Poses:
        graphs, codes = self._graphs(body), torch.from_numpy(latents).float().to(self.device)

        def run(frames: Tensor) -> Tensor:
            decoded = self.model.decoder(codes[frames][None], graphs)
            bones = torch.cat(
                [decoded.turns.flatten(-2), decoded.contacts.sigmoid()[..., None]], dim=-1
            )
            return torch.cat([decoded.root[0], bones.permute(1, 2, 0, 3).flatten(2)], dim=-1)

        blended = (
            self._slide(run, (len(latents), 4 + 10 * len(body)), len(body), progress).cpu().double()
        )
        # Errors from frame to frame would show as jerk. This leaves slower motion as it is.
        blended[2:-2] -= blended.diff(n=4, dim=0) / 16
        bones = blended[:, 4:].unflatten(1, (len(body), 10))
        matrices = roma.special_gramschmidt(bones[..., :9].unflatten(-1, (3, 3)), 1e-9)
        turns = roma.quat_xyzw_to_wxyz(roma.rotmat_to_unitquat(matrices))
        return Poses(body, turns.numpy(), blended[:, :4].numpy(), bones[..., 9].numpy())

    def _graphs(self, body: Body) -> Graphs:
        return to_device(Graphs.of([body], self.lexicon.embed(body.roles)), self.device)

    def _slide(
        self,
        run: Callable[[Tensor], Tensor],
        shape: tuple[int, int],
        bones: int,
        progress: Progress,
    ) -> Tensor:
        """Cross-fade `run`'s results [W, T, n] for overlapping windows into `shape`, [F, n]."""
        frames, width = shape
        edge = torch.arange(min(self.window, frames), device=self.device)
        fade = (torch.minimum(edge, edge.flip(0)) + 1).clamp(max=OVERLAP + 1).float()[:, None]
        total, weights = fade.new_zeros(frames, width), fade.new_zeros(frames, 1)
        for rows in self._windows(frames, bones):
            for first, result in zip(rows[:, 0].tolist(), run(rows), strict=True):
                total[first : first + len(fade)] += fade * result
                weights[first : first + len(fade)] += fade
            progress((int(rows[-1, -1]) + 1) / frames)
        return total / weights

    def _windows(self, frames: int, bones: int) -> Iterator[Tensor]:
        """Batches [W, T] of frame numbers. The last window ends on the last frame."""
        size = min(self.window, frames)
        firsts = torch.tensor([*range(0, frames - size, self.window - OVERLAP), frames - size])
        at_once = max(1, _TOKENS_AT_ONCE[self.device.type] // (size * bones))
        yield from (firsts[:, None] + torch.arange(size)).split(at_once)

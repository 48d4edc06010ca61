"""Runs the trained network over a clip of any length."""

import copy
from collections.abc import Hashable
from functools import lru_cache
from pathlib import Path

import numpy as np
import roma
import torch
from torch import Tensor

from ...motion.body.body import Body
from ...motion.body.poses import Poses
from ...motion.body.rig import Rig
from ...motion.core import quat
from ...motion.core.arrays import Floats, unit
from ...motion.core.options import ModelName
from ...motion.procedural.skeletons import human
from ...paths import WEIGHTS
from .devices import best_device, fastest_precision, inference_precision
from .graphs import Graphs, PoseTensors, to_device
from .lexicon import Lexicon
from .memo import Memo, digest
from .weights import files_stamp, has_model, load_model
from .windows import TOKENS_AT_ONCE, NetworkHalf, Progress, Windows

_LONG_CLIP = 600  # frames
_FASTEST = 15.0  # leg lengths or radians a second; a teleport must not reach the network
_AGREEING_DEGREES = 1.0  # between two devices, in the mean. Half precision costs a tenth of it
_encoded, _decoded = Memo[Floats](4), Memo[Poses](12)


def _unwatched(_: float) -> None:
    pass


def _usual_model(folder: Path, device: torch.device) -> ModelName:
    prefers_full = device.type == "cuda" or not has_model(folder, "compact")
    return "full" if prefers_full and has_model(folder, "full") else "compact"


def cached_network(folder: Path, name: ModelName | None) -> "Network":
    """Loaded once, and again when the files or the device change."""
    return _cached(folder, name, (files_stamp(folder), best_device()))


@lru_cache(maxsize=1)
def _cached(folder: Path, name: ModelName | None, _stamp: object) -> "Network":
    return checked_network(folder, name)


def checked_network(folder: Path, name: ModelName | None) -> "Network":
    network = Network(folder, name)
    if network.device.type != "cpu":
        check_agree(network, Network(folder, network.name, torch.device("cpu")))
    return network


def trial_run(network: "Network") -> Poses:
    body = Rig.of(human()).body
    still = Poses(body, quat.identity(8, len(body)), np.ones((8, 4)), np.zeros((8, len(body))))
    return network(still, body)


def check_agree(network: "Network", reference: "Network") -> None:
    """Some drivers and cards give wrong numbers, and no error."""
    rotations = (trial_run(each).rotations for each in (network, reference))
    if not np.degrees(quat.angle(quat.relative(*rotations))).mean() < _AGREEING_DEGREES:
        raise RuntimeError("its results differ from the CPU's")


class Network:
    def __init__(
        self,
        folder: Path = WEIGHTS,
        name: ModelName | None = None,
        device: torch.device | None = None,
    ) -> None:
        """Without a name, the model is the folder's best for the device."""
        self.folder, self.device = folder, device or best_device()
        self.name = name or _usual_model(folder, self.device)
        self.model = load_model(folder, self.name).to(self.device)
        for matrix in (each for each in self.model.parameters() if each.ndim == 2):
            matrix.data = matrix.data.T.contiguous().T  # a CPU multiplies by columns faster
        self.lexicon = Lexicon.load(folder)
        self.windows = Windows(self.device, TOKENS_AT_ONCE[self.device.type])
        self.only_precision: torch.dtype | None = None  # in place of the usual choice

    def __call__(self, poses: Poses, target: Body, progress: Progress = _unwatched) -> Poses:
        """The same motion on another body. Poses are at the network's rate."""
        latents = self.encode(poses, lambda done: progress(done / 2))
        return self.decode(latents, target, lambda done: progress(0.5 + done / 2))

    def precision(self, frames: int) -> torch.dtype:
        """bfloat16 is coarse, so a CPU uses it only where it saves time that one would notice."""
        if self.only_precision or self.device.type != "cpu":
            return self.only_precision or inference_precision(self.device)
        return fastest_precision(self.device) if frames >= _LONG_CLIP else torch.float32

    def changed_by(self, changes: dict[str, Tensor]) -> "Network":
        """A copy, with these added to its weights."""
        other = copy.copy(self)
        other.model = copy.deepcopy(self.model)
        weights = other.model.state_dict()
        for name, change in changes.items():
            weights[name] += change.to(self.device)
        return other

    def encode(self, poses: Poses, progress: Progress = _unwatched) -> Floats:
        """[F, latent], with no trace of the skeleton. A source is encoded once for all targets."""
        key = self._key(poses.body, poses.rotations, poses.root, poses.contacts)
        return _encoded.get(key, lambda: self._encode(poses, progress).cpu().numpy()).copy()

    def decode(self, latents: Floats, body: Body, progress: Progress = _unwatched) -> Poses:
        def decoded() -> Poses:
            return self._decode(torch.from_numpy(latents).float().to(self.device), body, progress)

        found = _decoded.get(self._key(body, latents), decoded)
        return Poses(body, found.rotations.copy(), found.root.copy(), found.contacts.copy())

    def _key(self, body: Body, *arrays: Floats) -> Hashable:
        shape = body.parents, body.starts, body.ends, body.bears_weight, body.roles, body.said_plan
        return self.model, self.only_precision, self.windows.size, digest(*shape, *arrays)

    @torch.inference_mode()
    def _encode(self, poses: Poses, progress: Progress) -> Tensor:
        graphs, root = self._graphs(poses.body), poses.root.clip(-_FASTEST, _FASTEST)
        # The first frame's lead-in carries on the line of the first two, so it has a velocity.
        opening = quat.unroll(poses.rotations[:2])
        rotations = np.concatenate([unit(2 * opening[:1] - opening[-1:]), poses.rotations])
        root, contacts = (np.concatenate([curve[:1], curve]) for curve in (root, poses.contacts))
        whole = Poses(poses.body, rotations[None], root[None], contacts[None])
        clip = PoseTensors.of([whole], self.device)

        def run(frames: Tensor) -> Tensor:
            rows = torch.cat([frames[:, :1], frames + 1], dim=1)
            windows = (each[:, 0, rows] for each in (clip.rotations, clip.root, clip.contacts))
            return self.model.encoder(graphs, PoseTensors(*windows))[0][0]

        return self._slide(run, len(poses.root), poses.body, progress)

    @torch.inference_mode()
    def _decode(self, latents: Tensor, body: Body, progress: Progress) -> Poses:
        graphs = self._graphs(body)

        def run(frames: Tensor) -> Tensor:
            decoded = self.model.decoder(latents[frames][None], graphs)
            bones = torch.cat(
                [decoded.rotations.flatten(-2), decoded.contacts.sigmoid()[..., None]], dim=-1
            )
            return torch.cat([decoded.root[0], bones.permute(1, 2, 0, 3).flatten(2)], dim=-1)

        blended = self._slide(run, len(latents), body, progress)
        blended = (blended.cpu() if blended.is_mps else blended).double()  # which MPS lacks
        # Errors from frame to frame would show as jerk. This leaves slower motion as it is.
        blended[2:-2] -= blended.diff(n=4, dim=0) / 16
        bones = blended[:, 4:].unflatten(1, (len(body), 10))
        matrices = roma.special_gramschmidt(bones[..., :9].unflatten(-1, (3, 3)), 1e-9)
        rotations = roma.quat_xyzw_to_wxyz(roma.rotmat_to_unitquat(matrices))
        parcel = (
            torch.cat([blended[:, :4], bones[..., 9], rotations.flatten(1)], dim=1).cpu().numpy()
        )
        root, contacts, flat = np.split(parcel, [4, 4 + len(body)], axis=1)
        return Poses(body, flat.reshape(len(flat), -1, 4), root, contacts)

    def _slide(self, half: NetworkHalf, frames: int, body: Body, progress: Progress) -> Tensor:
        result = self.windows.slide(half, (frames, len(body)), self.precision(frames), progress)
        if self.device.type != "cpu" and not result.isfinite().all():
            raise RuntimeError("it gave numbers that are not finite")
        return result

    def _graphs(self, body: Body) -> Graphs:
        return to_device(Graphs.of([body], self.lexicon.embed(body.roles)), self.device)

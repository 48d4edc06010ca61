"""Fine-tunes the network against the clock."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import torch

from ...motion.body.body import Body
from ...motion.core.clip import Clip
from ...motion.retarget.metrics import BODY_CM
from ..network.devices import fast_precision
from ..network.graphs import Graphs, PoseTensors, to_device
from ..network.inference import Network
from ..training.autoencoder.batches import Batch, collate
from ..training.autoencoder.losses import WEIGHTS, reconstruction_losses
from ..training.autoencoder.validation import position_errors
from ..training.muon import muon_and_adam, set_rate
from .dataset import StyleBatch, StyleDataset
from .style import Changes

_RATE = 4e-4
_HUMAN_SHARE = 0.8
_CHECKS = 8
_NEWEST_SHARE = 0.12
_FRAMES = 2
_WINDOWS = {"cpu": 16, "mps": 16, "cuda": 128}


@dataclass
class Fit:
    """Errors are those of the validation frames and walk: the mean over the bones' ends, in cm."""

    before: float
    after: float = np.inf
    done: float = 0.0
    losses: list[float] = field(default_factory=list)
    changes: Changes = field(default_factory=dict)  # of the best state, if any beat the base
    notes: tuple[str, ...] = ()

    @property
    def summary(self) -> str:
        errors = f"Validation error: {self.before:.2f} cm before, {self.after:.2f} cm after"
        return ". ".join([errors, *self.notes]) + "."


Watcher = Callable[[Fit], bool | None]  # called after each step. True stops the training.


def fit(clips: list[Clip], base: Network, seconds: float, watch: Watcher) -> Fit:
    began, dataset = time.monotonic(), StyleDataset(clips, np.random.default_rng(0))
    # What is kept is a running mean of the weights, which is good whenever it is stopped.
    network, steady = base.changed_by({}), base.changed_by({})
    means = steady.model.state_dict()
    # The temporal layers are left alone: they know more of time than a few short clips do.
    tuned = {n: p for n, p in network.model.named_parameters() if ".temporal." not in n}
    network.model.requires_grad_(False)
    start = {name: weight.requires_grad_().detach().clone() for name, weight in tuned.items()}
    optimisers = muon_and_adam(list(tuned.values()), weight_decay=0.0)
    state, checks, stop = Fit(_validation_error(dataset, base, base)), 0, False
    while not stop:
        windows = _WINDOWS[network.device.type]
        with fast_precision(network.device):
            loss = _loss(dataset.own_batch(windows, _FRAMES), network, network)
            loss = loss + _HUMAN_SHARE * _loss(
                dataset.human_batch(windows // 4, _FRAMES), base, network
            )
        network.model.zero_grad()
        loss.backward()
        if torch.nn.utils.clip_grad_norm_(tuned.values(), 1.0).isfinite():
            rate = _RATE * min((len(state.losses) + 1) / 10, 1.02 - state.done)
            for optimiser in optimisers:
                set_rate(optimiser, rate, beside_muon=0.5)
                optimiser.step()
            state.losses.append(loss.item())
            for name, weight in tuned.items():
                means[name].lerp_(weight.detach(), _NEWEST_SHARE)
        state.done = min((time.monotonic() - began) / seconds, 1)
        stop = bool(watch(state)) or state.done == 1
        if stop or state.done * _CHECKS >= checks + 1:
            checks, now = checks + 1, _validation_error(dataset, base, steady)
            if now < min(state.after, state.before):
                state.changes = {name: (means[name] - start[name]).cpu() for name in tuned}
            state.after = min(state.after, now)
    return state


def _decoded(sample: StyleBatch, encoding: Network, decoding: Network) -> tuple[PoseTensors, Batch]:
    def graphs(bodies: list[Body]) -> Graphs:
        return Graphs.of(bodies, decoding.lexicon.embed(bodies[0].roles))

    batch = to_device(collate([sample.source], [], [(0, sample.goal)], graphs), decoding.device)
    with torch.set_grad_enabled(torch.is_grad_enabled() and encoding is decoding):
        latents = encoding.model.encoder(batch.sources, batch.motion)[0]
    return decoding.model.decoder(latents, batch.targets), batch


def _loss(sample: StyleBatch, encoding: Network, decoding: Network) -> torch.Tensor:
    decoded, batch = _decoded(sample, encoding, decoding)
    with torch.autocast(decoding.device.type, enabled=False):
        terms = reconstruction_losses(decoded, batch, torch.abs)
    return torch.stack([WEIGHTS[name] * term for name, term in terms.items()]).sum()


@torch.no_grad()
def _validation_error(dataset: StyleDataset, base: Network, network: Network) -> float:
    """The base may know the rig's poses well, and still not walk as the rig does."""
    errors = [position_errors(network.model, network.lexicon, dataset.validation)[:, :, 1].mean()]
    if dataset.validation_walk:
        decoded, batch = _decoded(dataset.validation_walk, base, network)
        misses = batch.targets.ends(decoded.rotations, decoded.root) - batch.goal_ends
        errors.append(BODY_CM * misses.norm(dim=-1).mean())
    return torch.stack(errors).mean().item()

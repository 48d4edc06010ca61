"""Fine-tunes the network against the clock."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import cycle

import numpy as np
import torch
from torch import Tensor

from ...motion.body.body import Body
from ...motion.core.clip import Clip
from ..network.devices import fast_precision
from ..network.graphs import Graphs, to_device, with_arrays
from ..network.inference import Network
from ..network.model import Sata
from ..network.priors import teachers_of
from ..training.autoencoder.batches import Batch, collate
from ..training.autoencoder.losses import WEIGHTS, reconstruction_losses
from ..training.autoencoder.validation import decoded_errors, position_errors
from .dataset import StyleBatch, StyleDataset
from .soap import Soap
from .style import Changes

_RATE, _WARM_UP = 4e-5, 10  # the second in steps
_HUMAN_SHARE = 0.2  # of the loss on its own poses
_HUMAN_BATCHES = 150  # which are then shown again
_CHECKS = 8
_NEWEST_SHARE = 0.12
_POSES = {"cpu": (32, 4), "mps": (32, 4), "cuda": (256, 32)}  # its own and a human's, in a step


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
    began = time.monotonic()
    dataset = StyleDataset(clips, teachers_of(base), np.random.default_rng(0))
    # What is kept is a running mean of the weights, which is good whenever it is stopped.
    model, steady = base.changed_by({}).model, base.changed_by({})
    means, tuned = steady.model.state_dict(), _made_tunable(model)
    start = {name: weight.detach().clone() for name, weight in tuned.items()}
    optimiser, (own, human) = Soap(list(tuned.values())), _POSES[base.device.type]
    humans = cycle(_encoded(dataset.human_batch(human), base) for _ in range(_HUMAN_BATCHES))
    state, checks, stop = Fit(_validation_error(dataset, base, base)), 0, False
    while not stop:
        loss = _loss(model, _collated(dataset.own_batch(own), base), *next(humans))
        model.zero_grad()
        loss.backward()
        if torch.nn.utils.clip_grad_norm_(tuned.values(), 1.0).isfinite():
            optimiser.step(_RATE * min((len(state.losses) + 1) / _WARM_UP, 1.02 - state.done))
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


def _made_tunable(model: Sata) -> dict[str, Tensor]:
    """All but the temporal layers, which know more of time than a few short clips do.

    Single frames show the most poses in the time. They must pass those layers as a clip's do, and
    at any place in a window, or the style would only suit a window's first frame.
    """
    model.train().requires_grad_(False)
    for half in (model.encoder, model.decoder):
        half.blocks.skips_time_in_one_frame = False
    return {n: p.requires_grad_() for n, p in model.named_parameters() if ".temporal." not in n}


def _collated(sample: StyleBatch, network: Network) -> Batch:
    def graphs(bodies: list[Body]) -> Graphs:
        return Graphs.of(bodies, network.lexicon.embed(bodies[0].roles))

    return to_device(collate([sample.source], [], [(0, sample.goal)], graphs), network.device)


@torch.no_grad()
def _encoded(sample: StyleBatch, base: Network) -> tuple[Tensor, Batch]:
    """A human's latents, which no style changes."""
    batch = _collated(sample, base)
    return base.model.encoder(batch.sources, batch.motion)[0], batch


def _loss(model: Sata, own: Batch, latents: Tensor, human: Batch) -> Tensor:
    """The human's `latents` are decoded in one call with those of its own poses."""
    with fast_precision(latents.device):
        encoded = model.encoder(own.sources, own.motion)[0]
        decoded = model.decoder(torch.cat([encoded, latents], dim=1), own.targets)

    def missed(windows: slice, batch: Batch) -> Tensor:
        part = with_arrays(decoded, lambda each: each[:, windows])
        terms = reconstruction_losses(part, batch, torch.abs)
        return torch.stack([WEIGHTS[name] * term for name, term in terms.items()]).sum()

    count = encoded.shape[1]
    return missed(slice(count), own) + _HUMAN_SHARE * missed(slice(count, None), human)


@torch.no_grad()
def _validation_error(dataset: StyleDataset, base: Network, network: Network) -> float:
    """The base may know the rig's poses well, and still not walk as the rig does."""
    errors = [position_errors(network.model, network.lexicon, dataset.validation)[:, :, 1].mean()]
    if dataset.validation_walk:
        latents, batch = _encoded(dataset.validation_walk, base)
        errors.append(decoded_errors(network.model, latents, batch.targets, batch.goal_ends).mean())
    return torch.stack(errors).mean().item()

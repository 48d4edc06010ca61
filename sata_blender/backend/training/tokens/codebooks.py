"""Fits the tokens between an encoder and a decoder that stay frozen.

No optimiser is needed: codes move to the means of what they stand for, and the rest is linear.
"""

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from ....motion.body.rig import Rig
from ....motion.procedural.skeletons import creature, human
from ...network.graphs import Graphs, to_device
from ...network.inference import Network
from ...network.tokens import LEAD_IN, ORDER, Prediction, Tokenizer, neighbours, with_lead_in
from ..data.latents import Encoded, clip_weights

_CLIPS, _FRAMES, _LAST_BATCHES = 96, 40, 30
_PROBES, _PROBE_FRAMES = 48, 64
_HUMAN_SHARE = 0.65
_REFIT = 0.04  # the share of each step's own solution in the linear maps


class CodebookFitter:
    def __init__(
        self, network: Network, clips: list[Encoded], rng: Generator, inherited: Tokenizer | None
    ) -> None:
        """Inherited codes stay as they are, and only the filter is fitted again."""
        self.clips, self.device, self.keeps_codes = clips, network.device, bool(inherited)
        if inherited:
            self.tokenizer = inherited.to(self.device)
            return
        self.tokenizer = Tokenizer(network.model.size.latent, by_clustering=True).to(self.device)
        self.tokenizer.requires_grad_(False)
        self._aim(network, rng)
        self._start(rng)

    def _aim(self, network: Network, rng: Generator) -> None:
        """Stretch the latent space so that a distance in it is one between decoded joints."""
        gradients = torch.cat([self._probe(network, rng) for _ in range(_PROBES)]).double()
        strengths, axes = torch.linalg.eigh(gradients.T @ gradients)
        stretch = (axes * (strengths + 2e-3 * strengths.mean()).sqrt()).T.float()
        latents = self._windows(self.clips, rng, 8).flatten(0, 1)
        stretch /= ((latents - latents.mean(dim=0)) @ stretch.T).std()
        self.tokenizer.to_points.weight[:] = stretch
        self.tokenizer.to_points.bias[:] = -stretch @ latents.mean(dim=0)

    def _probe(self, network: Network, rng: Generator) -> Tensor:
        """[frames, latent]: the gradients of a random mix of what is decoded on one body."""
        is_human, pairs = rng.random() < _HUMAN_SHARE, int(rng.choice([0, 1, 2, 2, 3]))
        body = Rig.of(human() if is_human else creature(rng, pairs, wings=rng.random() < 0.4)).body
        graphs = to_device(Graphs.of([body], network.lexicon.embed(body.roles)), self.device)
        alike = [clip for clip in self.clips if (clip.plan == "biped") == is_human] or self.clips
        latents = self._windows(alike, rng)[None, :_PROBE_FRAMES, :1].requires_grad_()
        poses = network.model.decoder(latents, graphs)
        bones = (
            graphs.ends(poses.rotations, poses.root),
            poses.rotations / 60,
            poses.contacts.sigmoid() / 150,
        )
        parts = [part / len(body) ** 0.5 for part in bones] + [poses.root[..., :3] / 80]
        mix = torch.stack([(part * torch.randn_like(part)).sum() for part in parts]).sum()
        return torch.autograd.grad(mix, latents)[0][0, :, 0]

    def _start(self, rng: Generator) -> None:
        """From tokens that all but never miss. Random codes would learn from their own errors."""
        latents = self._windows(self.clips, rng, 5)
        goals = with_lead_in(self.tokenizer.to_points(latents))
        points = goals + 0.05 * _paces(goals) * torch.randn_like(goals)
        self._refit(latents, goals, points, 1)
        prediction, news = Prediction(self.tokenizer.predictor, len(goals)), []
        for goal, point in zip(goals.unbind(1), points.unbind(1), strict=True):
            news.append((goal - prediction.expected) / prediction.scale)
            prediction.add(point)
        self.tokenizer.commit(torch.stack(news, dim=1))

    def step(self, rng: Generator) -> dict[str, Tensor]:
        with torch.autocast(self.device.type, enabled=False):
            latents = self._windows(self.clips, rng)
            goals = with_lead_in(self.tokenizer.to_points(latents))
            _, points, news = self.tokenizer.track(goals)
            miss = self.tokenizer.to_points(self.tokenizer.to_latents(neighbours(points)))
            miss = (miss - goals[:, LEAD_IN:]).square().mean(dim=2).sqrt().mean()
            if self.keeps_codes:
                return {"miss": miss}
            self._refit(latents, goals, points, _REFIT)
            return {"miss": miss, "commitment": self.tokenizer.commit(news)}

    def finish(self, rng: Generator) -> None:
        """The filter once more, from many clips at once and the better tokens of a real search."""
        latents = self._windows(self.clips, rng, _LAST_BATCHES)
        goals = with_lead_in(self.tokenizer.to_points(latents))
        points = torch.cat([self.tokenizer.track(some, 4)[1] for some in goals.split(2 * _CLIPS)])
        misses = (points - goals).norm(dim=2, keepdim=True).mean(dim=1, keepdim=True)
        self._refit_filter(latents, points, misses**-0.5, 1)

    def _refit(self, latents: Tensor, goals: Tensor, points: Tensor, share: float) -> None:
        tokenizer, weights = self.tokenizer, (_paces(goals) + 0.35) ** -0.5
        before = points[:, LEAD_IN - ORDER : -1].unfold(1, ORDER, 1).mT.flatten(2)
        _move(tokenizer.predictor, weights * before, weights * goals[:, LEAD_IN:], share)
        self._refit_filter(latents, points, weights, share)

    def _refit_filter(self, latents: Tensor, points: Tensor, weights: Tensor, share: float) -> None:
        back = self.tokenizer.to_latents
        both = torch.cat([back.weight.T, back.bias[None]])
        _move(
            both,
            weights * functional.pad(neighbours(points), (0, 1), value=1),
            weights * latents,
            share,
        )
        back.weight[:], back.bias[:] = both[:-1].T, both[-1]

    def _windows(self, clips: list[Encoded], rng: Generator, batches: int = 1) -> Tensor:
        """[clips, frames, latent]. Some run at up to the generator's rate, of two frames a step."""
        odds = clip_weights(clips) * np.array([len(clip) for clip in clips]) ** 0.1
        windows = []
        for clip in (
            clips[i] for i in rng.choice(len(clips), batches * _CLIPS, p=odds / odds.sum())
        ):
            times = np.arange(_FRAMES) * (1 if rng.random() < 0.8 else rng.uniform(1, 2))
            room = max(len(clip) - times[-1] * (not clip.is_loop), 1)
            windows.append(clip.at(rng.integers(room) + times))
        return torch.stack(windows).to(self.device)


def _paces(points: Tensor) -> Tensor:
    """[B, 1, 1]"""
    return points.diff(dim=1).norm(dim=2, keepdim=True).mean(dim=1, keepdim=True)


def _move(linear: Tensor, inputs: Tensor, outputs: Tensor, share: float) -> None:
    """Take a linear map a share of the way to the least-squares one, where the data says so."""
    inputs, outputs = inputs.flatten(0, 1), outputs.flatten(0, 1)
    gram = torch.stack([some.T @ some for some in inputs.split(4096)]).double().sum(dim=0)
    gram.diagonal().add_(2e-6 * gram.diagonal().mean())
    linear += share * torch.linalg.solve(gram, (inputs.T @ (outputs - inputs @ linear)).double())

"""Trains the classifier of strokes. Only whole clips have labels, so their strongest are taken."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import torch
from numpy.random import Generator
from torch.nn import functional

from ....motion.acting.cues import Cues
from ....motion.acting.strokes import BlowClassifier, features, strokes
from ....motion.body.body import Motion
from ....motion.body.matching import match
from ....motion.core import quat
from ....motion.core.arrays import Floats
from ..data import augment
from .clips import RealClip

_MEMBERS, _WIDTH, _STEPS, _BATCH = 4, 48, 2500, 256
_VARIANTS = {"attack": 5, "hit": 16}  # of a clip; others have two
_LONG_SECONDS = 3.0  # such a clip holds several blows, and much else
_A_BLOW, _NO_BLOW = 0.55, 0.4  # of the force of the clip's strongest stroke
_MIXED = {"sport": 0.15, "other": 0.3}  # labels that cover throws and swings too


def labelled_strokes(clips: list[RealClip], rng: Generator) -> tuple[Floats, Floats, Floats]:
    """Features [N, n], whether each is a blow, and its weight."""
    rows, labels, weights = [], [], []
    for clip in clips:
        action, count = clip.entry.action, _VARIANTS.get(clip.entry.action, 2)
        for variant in range(count):
            cues = Cues.of(_varied(clip.motion, rng)) if variant else clip.cues
            found = list(_labelled(cues, action, len(clip.motion) / clip.motion.fps))
            for row, label in found:
                alike = sum(other == label for _, other in found)
                rows.append(row)
                labels.append(label)
                share = _MIXED.get(action, 1) * (3 if action == "hit" else 1)
                weights.append(clip.weight * share / count / alike ** (0.5 if label else 0.25))
    return np.array(rows), np.array(labels), np.array(weights)


def _labelled(cues: Cues, action: str, seconds: float) -> Iterator[tuple[Floats, bool]]:
    found = strokes(cues)
    fitting = [action == ("hit" if stroke.is_recoil else "attack") for stroke in found]
    forces = np.array([each.force(is_upright=cues.motion.body.upright) for each in found]) * fitting
    least = _A_BLOW if seconds > _LONG_SECONDS else (1 + _A_BLOW) / 2
    for row, stroke, force in zip(features(cues, found), found, forces, strict=True):
        share = force / max(forces.max(), 1e-9)
        # A death often opens with a hit.
        is_unsure = _NO_BLOW < share < least or (action == "death" and stroke.is_recoil)
        if cues.is_own(stroke.fastest) and not is_unsure:
            yield row, share >= least


def _varied(motion: Motion, rng: Generator) -> Motion:
    """On other proportions, and faster or slower."""
    body = augment.reproportion(motion.body, rng, 0.4)
    rotations = match(motion.body, body).rotations(motion.rotations)
    pelvis = rotations[:, [body.pelvis]]
    gain = np.where(body.bears_weight, 1, rng.uniform(0.75, 1.05))
    rotations = quat.mul(pelvis, quat.scale(quat.relative(pelvis, rotations), gain))
    moved = (motion.root_position - motion.body.root_position) / motion.body.root_height
    return replace(
        motion,
        body=body,
        rotations=rotations,
        root_position=body.root_position + moved * body.root_height,
        fps=motion.fps * np.exp(rng.uniform(-0.35, 0.3)),
    )


def fit_classifier(rows: Floats, labels: Floats, weights: Floats) -> BlowClassifier:
    centre, spread = rows.mean(axis=0), 2 * rows.std(axis=0) + 0.02
    inputs = torch.from_numpy(np.tanh((rows - centre) / spread)).float()
    answers, rng = torch.from_numpy(labels).float(), torch.Generator().manual_seed(0)
    # Blows are rare, and missing one is worse than striking once too often.
    odds = torch.from_numpy(weights * np.where(labels, 2.5, 1))
    hidden = 0.2 * torch.randn(_MEMBERS, rows.shape[1] + 1, _WIDTH, generator=rng)
    output = 0.1 * torch.randn(_MEMBERS, _WIDTH + 1, generator=rng)
    optimiser = torch.optim.AdamW(
        [hidden.requires_grad_(), output.requires_grad_()], weight_decay=0.1
    )
    for step in range(_STEPS):
        optimiser.param_groups[0]["lr"] = 1e-2 * (1 - step / _STEPS)
        chosen = torch.multinomial(odds, _BATCH, replacement=True, generator=rng)
        noise = 0.15 * torch.randn(_MEMBERS, _BATCH, rows.shape[1], generator=rng)
        active = (functional.pad(inputs[chosen] + noise, (0, 1), value=1) @ hidden).relu()
        logits = (functional.pad(active, (0, 1), value=1) * output[:, None]).sum(dim=2)
        optimiser.zero_grad()
        functional.binary_cross_entropy_with_logits(
            logits, answers[chosen].expand_as(logits)
        ).backward()
        optimiser.step()
    return BlowClassifier(hidden.detach().numpy(), output.detach().numpy(), centre, spread)

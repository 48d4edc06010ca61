"""Fits a Gaussian to the latents of all the poses of each body plan."""

from collections import defaultdict

import numpy as np

from ....motion.acting.prior import Autoencoder
from ....motion.core.arrays import Floats
from ..data.dataset import prepare
from .clips import FEWEST_CLIPS, RealClip, distinct

_DIRECTIONS = 48
_MOST_FRAMES = 100  # of a clip, at the network's rate


def fit_poses(clips: list[RealClip], autoencoder: Autoencoder) -> dict[str, Floats]:
    """As `Prior.poses`."""
    by_plan = defaultdict(list)
    for clip in clips:
        by_plan[clip.motion.body.plan].append(clip)
    return {
        plan: _gaussian(own, autoencoder)
        for plan, own in sorted(by_plan.items())
        if distinct(own) >= FEWEST_CLIPS
    }


def _gaussian(clips: list[RealClip], autoencoder: Autoencoder) -> Floats:
    """A long clip counts for no more than a short one."""
    latents = [autoencoder.encode(prepare(c.motion).frames(slice(_MOST_FRAMES))) for c in clips]
    rows, counts = np.vstack(latents), list(map(len, latents))
    weights = np.repeat(np.divide([c.weight for c in clips], counts), counts)
    variances, axes = np.linalg.eigh(np.cov(rows.T, aweights=weights, bias=True))
    directions = (axes * np.sqrt(variances.clip(min=0))).T[::-1]
    return np.vstack([np.average(rows, axis=0, weights=weights), directions[:_DIRECTIONS]])

"""Fits the prior. It takes minutes, and so has no checkpoint."""

import numpy as np

from ....errors import SataError
from ....motion.acting.prior import Prior
from ...network.inference import Network
from ...network.priors import prior_file, save_prior
from ...network.weights import fingerprint
from ..latent_stage import base_folder, copy_weights
from ..settings import Settings
from .blows import fit_classifier, labelled_strokes
from .clips import real_clips
from .fitting import fit_movements, standing_latent
from .poses import fit_poses


def train_prior(settings: Settings) -> list[str]:
    """Returns the names of the movements that the clips have taught."""
    network, clips = (
        Network(base_folder(settings), settings.model),
        real_clips(settings.data, "train"),
    )
    if not (movements := fit_movements(clips, network)) or not any(
        c.entry.action == "attack" for c in clips
    ):
        raise SataError(
            f"A prior needs labelled attacks and creatures, which {settings.data} lacks."
        )
    classifier = fit_classifier(*labelled_strokes(clips, np.random.default_rng(settings.seed)))
    settings.out.mkdir(parents=True, exist_ok=True)
    copy_weights(settings)
    prior = Prior(classifier, movements, standing_latent(network), fit_poses(clips, network))
    save_prior(prior_file(settings.out, settings.model), prior, fingerprint(network.model))
    return list(movements)

"""Carries tokens over to a network that was trained further, so that their generator still fits.

Further training moves the latents almost linearly, and the map into the tokens' space undoes that.
"""

import numpy as np
import torch
from torch.nn import functional

from ...network.inference import Network
from ...network.tokens import Tokenizer
from ...network.weights import fingerprint
from ..data.dataset import load_subjects, sampling_weights
from ..settings import Settings

_SHARE, _WINDOWS, _FRAMES = 0.3, 700, 12


def inherited(settings: Settings, network: Network) -> Tokenizer:
    assert settings.inherit
    earlier = Network(settings.inherit, settings.model)
    tokenizer = Tokenizer.load(earlier.folder, earlier.name, fingerprint(earlier.model))
    subjects, rng = load_subjects(settings.data, "train", share=_SHARE), np.random.default_rng(0)
    odds = sampling_weights(subjects)
    windows = [
        subjects[index].windows(rng, 1, _FRAMES).frames(0)
        for index in rng.choice(len(subjects), _WINDOWS, p=odds)
    ]
    old, new = (
        torch.from_numpy(np.vstack(list(map(each.encode, windows)))) for each in (earlier, network)
    )
    inputs = functional.pad(new, (0, 1), value=1).double()
    both = torch.linalg.lstsq(inputs, tokenizer.to_points(old).double()).solution
    tokenizer.to_points.weight[:], tokenizer.to_points.bias[:] = both[:-1].T, both[-1]
    return tokenizer

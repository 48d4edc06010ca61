"""Fits each movement's Gaussian to its examples, by ridge regression on their latents."""

from collections import defaultdict

import numpy as np

from ....motion.acting.amplitudes import amplitudes
from ....motion.acting.prior import UPRIGHT, Autoencoder, Movement, body_kind, shift_units, standing
from ....motion.body.rig import Rig
from ....motion.core import quat
from ....motion.core.arrays import Floats
from ....motion.procedural.skeletons import human
from .clips import FEWEST_CLIPS, RealClip, distinct
from .examples import Found, movements_in, strongest_blow
from .humanoids import humanoid_movements_in

_CLIPS_A_VARIATION = 8  # so that a movement varies in far fewer ways than it has clips
_MOST_VARIATIONS = 10
_KIND_RIDGE, _WISH_RIDGE = 8.0, 8.0  # in clips
_STRONG = 0.7  # the quantile of real amplitudes that a draw is given
# These are not enlarged, which would take a body through the floor, or a fist past its guard.
_WHOLE_POSES = "sit", "fall", *(UPRIGHT + name for name in ("sit", "fall", "lunge", "slam"))


def standing_latent(autoencoder: Autoencoder) -> Floats:
    return autoencoder.encode(standing(Rig.of(human()).body, 4))[1]


def fit_movements(clips: list[RealClip], autoencoder: Autoencoder) -> dict[str, Movement]:
    found, asked = defaultdict(list), defaultdict(list)
    for clip in clips:
        is_upright = clip.motion.body.upright
        for each in (humanoid_movements_in if is_upright else movements_in)(clip):
            found[each.movement].append((clip, each))
        if is_upright and (stroke := strongest_blow(clip)):
            asked[stroke.is_recoil].append(stroke.wishes)
    return {
        name: _fit(name, examples, np.array(asked[name == "hit"]), autoencoder)
        for name, examples in sorted(found.items())
        if distinct(clip for clip, _ in examples) >= FEWEST_CLIPS
    }


def _fit(
    name: str, examples: list[tuple[RealClip, Found]], asked: Floats, autoencoder: Autoencoder
) -> Movement:
    weights = np.array([clip.weight * each.weight for clip, each in examples])
    rows = np.array([_row(each, autoencoder) for _, each in examples])
    sizes = np.array([_amplitudes(each) for _, each in examples])
    wishes = np.array([each.wishes for _, each in examples])
    centre, spread = _moments(wishes, weights)
    kinds = np.array([body_kind(each.example.poses.body) for _, each in examples])
    inputs = np.c_[np.ones(len(rows)), kinds, (wishes - centre) / spread]
    ridge = np.r_[1e-6, [_KIND_RIDGE] * kinds.shape[1], [_WISH_RIDGE] * wishes.shape[1]]
    flat, weighed = rows.reshape(len(rows), -1), inputs.T * weights
    mean = np.linalg.solve(weighed @ inputs + np.diag(ridge), weighed @ flat)
    left = (flat - inputs @ mean) * np.sqrt(weights / weights.sum())[:, None]
    _, strengths, ways = np.linalg.svd(left, full_matrices=False)
    count = min(distinct(clip for clip, _ in examples) // _CLIPS_A_VARIATION, _MOST_VARIATIONS)
    variations = (strengths[:, None] * ways)[:count]
    usual = _moments(asked, np.ones(len(asked))) if wishes.size and len(asked) > 1 else None
    return Movement(
        mean.reshape(-1, *rows.shape[1:]),
        variations.reshape(-1, *rows.shape[1:]),
        np.tile([[0.0], [1.0]], wishes.shape[1]) if usual is None else usual,
        np.array([_usual(own, weights) for own in sizes.T])
        * (np.nan if name in _WHOLE_POSES else 1),
    )


def _moments(values: Floats, weights: Floats) -> Floats:
    """[2, ...] the mean and the standard deviation."""
    shares = weights / weights.sum()
    mean = shares @ values
    return np.array([mean, np.sqrt(shares @ (values - mean) ** 2) + 1e-6])


def _amplitudes(found: Found) -> Floats:
    body = found.example.poses.body
    return amplitudes(body, found.example.primitive(quat.identity(len(body))))


def _usual(values: Floats, weights: Floats) -> float:
    """Among the clips that have the part at all."""
    known = np.isfinite(values)
    if not known.any():
        return np.nan
    return float(np.quantile(values[known], _STRONG, weights=weights[known], method="inverted_cdf"))


def _row(found: Found, autoencoder: Autoencoder) -> Floats:
    example, body = found.example, found.example.poses.body
    latents = autoencoder.encode(example.poses) - autoencoder.encode(standing(body, 4))[1]
    return np.hstack([latents, example.tilt, example.shift / shift_units(body)])

"""A Gaussian prior on the latents of each movement, learned from how creatures really move.

Its mean is linear in the kind of body and in what the source asks for. It holds regression
coefficients and a few directions of variation, and no clip.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.random import Generator

from ..body.body import Body
from ..body.poses import Poses
from ..body.stature import stature
from ..core import quat
from ..core.arrays import Floats
from .primitive import Primitive, bends_between
from .strokes import BlowClassifier

UPRIGHT = "upright "  # opens the names of the movements that humanoids have taught
_SPREAD = 0.7  # how much of a real clip's variety an unusual source stands for
_FURTHEST = 1.5  # in standard deviations
_TEMPERATURE = 0.45


class Autoencoder(Protocol):
    """The network's two halves. Latents are [F, n], at its own rate."""

    def encode(self, poses: Poses) -> Floats: ...

    def decode(self, latents: Floats, body: Body) -> Poses: ...


def body_kind(body: Body) -> Floats:
    """Whether it has no legs, two, four or more, and whether it has wings."""
    pairs = min((len(body.legs) + 1) // 2, 3)
    return np.r_[np.eye(4)[pairs], body.has_wings]


def standing(body: Body, frames: int) -> Poses:
    contacts = np.zeros((frames, len(body)))
    contacts[:, [bone for leg in body.legs for bone in leg.sole]] = 1
    root = np.tile([0.0, 0, 0, 1], (frames, 1))
    return Poses(body, quat.identity(frames, len(body)), root, contacts)


def shift_units(body: Body) -> Floats:
    return np.array([stature(body), stature(body), body.root_height])


@dataclass(frozen=True, eq=False)
class Movement:
    """Each row is [K, n + 6]: the latents less those of the stance, the tilt and the shift."""

    mean: (
        Floats  # [1 + kinds + m, K, n + 6] a constant, one for each `body_kind`, one for each wish
    )
    variations: Floats  # [v, K, n + 6] each of one standard deviation
    asked: Floats  # [2, m] the mean and the deviation of the wishes, in humans' clips
    amplitudes: Floats  # those of its real clips, as `amplitudes.amplitudes` gives them

    def unusual(self, wishes: Floats) -> Floats:
        """[m] how a source's wishes depart from a human's usual ones, as a creature's would."""
        return _SPREAD * ((wishes - self.asked[0]) / self.asked[1]).clip(-_FURTHEST, _FURTHEST)

    def draw(self, body: Body, unusual: Floats, rng: Generator) -> Floats:
        noise = _TEMPERATURE * rng.normal(size=len(self.variations)).clip(-_FURTHEST, _FURTHEST)
        inputs = np.r_[1, body_kind(body), unusual, noise]
        return np.tensordot(inputs, np.concatenate([self.mean, self.variations]), axes=1)


@dataclass(frozen=True, eq=False)
class Prior:
    classifier: BlowClassifier
    movements: dict[str, Movement]  # such as "fall", "gallop" or "strike jaws"
    standing: Floats  # [n] the latent of a human who stands
    # By body plan, [1 + v, n]: the mean latent of all its poses, and v standard deviations.
    poses: dict[str, Floats]


@dataclass(frozen=True, eq=False)
class Decoder:
    """Turns draws into primitives of one body.

    The network misses an unseen body's stance a little. Only the difference from its own idea of
    the stance is taken, so that this cancels.
    """

    autoencoder: Autoencoder
    body: Body
    latent: Floats  # [n] of the stance
    stance: Floats  # [B, 4] as it is decoded

    @classmethod
    def of(cls, autoencoder: Autoencoder, body: Body) -> "Decoder":
        latents = autoencoder.encode(standing(body, 4))
        return cls(autoencoder, body, latents[1], autoencoder.decode(latents, body).rotations[1])

    def primitive(self, draw: Floats) -> Primitive:
        decoded = self.autoencoder.decode(self.latent + draw[:, :-6], self.body)
        bends = bends_between(self.body, self.stance, decoded.rotations)
        return Primitive(bends, draw[:, -6:-3], draw[:, -3:] * shift_units(self.body))

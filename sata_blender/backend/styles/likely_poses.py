"""Poses that a body is likely to take in the actions that its own few clips do not show.

They are drawn from the prior. Most are decoded on procedural bodies of its kind and then copied,
since what the network already makes of this body holds little that it has yet to learn.
"""

import numpy as np
from numpy.random import Generator

from ...motion.acting.repertoire import Teachers
from ...motion.body.body import Body
from ...motion.body.matching import copy_rotations
from ...motion.body.poses import Poses
from ...motion.body.rig import Rig
from ...motion.core.arrays import Floats, smooth
from ...motion.procedural.skeletons import creature, human

_BODIES = 16
_FRAMES, _WINDOWS = 300, 600  # that are decoded on each, and cut from those
_OWN_EVERY = 4  # of the bodies. Only its own has all of its chains.
_CHANGES_WITHIN = 1.2  # in frames: far quicker than real motion, so that few poses are alike
_SPREAD = 0.5  # of the logarithm of a draw's size: most real poses are calm, and a few extreme
_MOST_PAIRS = 4


class LikelyPoses:
    """It gains a body with each of its first draws, so that none of them takes long."""

    def __init__(self, body: Body, teachers: Teachers, rng: Generator) -> None:
        self._body, self._teachers, self._rng = body, teachers, rng
        self._pool, self._bodies = self._windows_on(_of_its_kind(body, rng)), 1

    def windows(self, count: int) -> Poses:
        """[count, 2]: a lead-in and a pose."""
        if self._bodies < _BODIES:
            self._bodies += 1
            other = _of_its_kind(self._body, self._rng) if self._bodies % _OWN_EVERY else self._body
            self._pool = Poses.joined([self._pool, self._windows_on(other)])
        return self._pool.frames(self._rng.integers(len(self._pool.root), size=count))

    def _windows_on(self, other: Body) -> Poses:
        rng, gaussian = self._rng, self._teachers.prior.poses[self._body.plan]
        noise = _slow_noise(rng, len(gaussian))
        sizes = np.exp(_SPREAD * noise[:, :1] - _SPREAD**2)
        latents = gaussian[0] + sizes * noise[:, 1:] @ gaussian[1:]
        take = copy_rotations(self._teachers.autoencoder.decode(latents, other), self._body)
        steps = np.outer(rng.random(_WINDOWS) ** 3, [0, 1])  # most are slow, as real ones are
        times = rng.uniform(0, _FRAMES - 2, (_WINDOWS, 1)) + steps
        return take.at(times.ravel()).frames(np.arange(times.size).reshape(times.shape))


def _slow_noise(rng: Generator, columns: int) -> Floats:
    noise = smooth(rng.normal(size=(_FRAMES, columns)), _CHANGES_WITHIN)
    return noise / noise.std()


def _of_its_kind(body: Body, rng: Generator) -> Body:
    pairs = min((len(body.legs) + 1) // 2, _MOST_PAIRS)
    is_human = body.plan == "biped"
    return Rig.of(human() if is_human else creature(rng, pairs, wings=body.has_wings)).body

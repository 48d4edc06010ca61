"""Points all over a body in its stance: from its mesh or, without one, of a standard build."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..core.arrays import Floats, Ints
from .attachments import is_attachment
from .body import Body

# Radii in body sizes. They are slim, since a guess should not change a pose that may be right.
_TRUNK, _LEVEL_TRUNK, _HEAD = 0.05, 0.035, 0.045
_RADII = {"upper": 0.02, "middle": 0.016, "lower": 0.014, "whole": 0.014, "end": 0.006}
_OF_ITS_HEIGHT = 0.7  # a radius is at most this share of its height in the stance
_ALONG = np.linspace(0, 1, 5)


@dataclass(frozen=True, eq=False)
class Surface:
    bones: Ints  # [V, K] that move each point, the heaviest first
    weights: Floats  # [V, K]
    offsets: Floats  # [V, K, 3] from each of those bones' starts
    radii: Floats  # [V] zero for a point of a mesh
    starts: Floats  # [B, 3]
    is_standard: bool

    @classmethod
    def of_bones(cls, body: Body, carried: list[Floats] | None = None) -> "Surface":
        """The bare skeleton. `carried` are further joints, from each bone's start."""
        return cls._spheres(body, carried, np.zeros((len(body), len(_ALONG))))

    @classmethod
    def standard(cls, body: Body, carried: list[Floats] | None = None) -> "Surface":
        trunk = _TRUNK if body.upright else _LEVEL_TRUNK
        by_chain = {"spine": trunk, "neck": trunk / 2, "head": _HEAD * body.upright}
        radii = np.array(
            [
                by_chain.get(role.chain, _RADII.get(role.part, 0) * (role.chain in ("arm", "leg")))
                for role in body.roles
            ]
        )[:, None] * np.ones(len(_ALONG))
        radii[body.chain("head")] *= np.sin(np.pi * _ALONG)
        heights = body.starts[:, 2:] + np.outer(body.vectors[:, 2], _ALONG)
        return cls._spheres(body, carried, np.clip(_OF_ITS_HEIGHT * heights, 0, radii))

    @classmethod
    def _spheres(cls, body: Body, carried: list[Floats] | None, radii: Floats) -> "Surface":
        for leg in body.legs:  # a sole is as thick as its joints stand high
            thick = body.sole_heights(leg)
            radii[leg.sole[0], -1] = thick[0]
            for bone, start, end in zip(leg.foot, thick, thick[1:], strict=False):
                radii[bone] = start + (end - start) * _ALONG
        carried = carried or [np.zeros((0, 3))] * len(body)
        counts = np.arange(len(body)).repeat(len(_ALONG)), [len(own) for own in carried]
        bones = np.concatenate([counts[0], np.arange(len(body)).repeat(counts[1])])[:, None]
        offsets = np.vstack([(body.vectors[:, None] * _ALONG[:, None]).reshape(-1, 3), *carried])
        radii = np.pad(radii.ravel(), (0, sum(counts[1])))
        return cls(bones, np.ones(bones.shape), offsets[:, None], radii, body.starts, True)

    @classmethod
    def of_mesh(cls, body: Body, bones: Ints, weights: Floats, offsets: Floats) -> "Surface":
        totals = ((bones[:, :, None] == bones[:, None]) * weights[:, None]).sum(axis=2)
        rows, order = np.arange(len(bones))[:, None], np.argsort(-totals, axis=1, kind="stable")
        bones, weights, offsets = (each[rows, order] for each in (bones, weights, offsets))
        whole = cls(bones, weights, offsets, np.zeros(len(bones)), body.starts, False)
        kept = ~is_attachment(body, whole.owners, whole.points)
        return cls(bones[kept], weights[kept], offsets[kept], whole.radii[kept], body.starts, False)

    @property
    def owners(self) -> Ints:
        return self.bones[:, 0]

    @cached_property
    def points(self) -> Floats:
        """[V, 3]"""
        return np.einsum("vk,vki->vi", self.weights, self.starts[self.bones] + self.offsets)

    def weights_on(self, bones: list[int]) -> Floats:
        """[V]"""
        return (self.weights * np.isin(self.bones, bones)).sum(axis=1)

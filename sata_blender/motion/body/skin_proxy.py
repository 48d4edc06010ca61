"""A few hundred points that outline a body's skin, and the volumes of its thick parts."""

from dataclasses import dataclass
from functools import cache, cached_property, reduce
from typing import NamedTuple

import numpy as np

from ..core.arrays import Floats, Ints, joined, principal_axes, reject, unit
from .attachments import is_shell
from .body import Body
from .surface import Surface
from .volumes import Volumes

PATCH = 8  # points, and so as many flags as fill one 64-bit number
_OUTLINE_ERROR = 0.004  # in body sizes
_MOST_PATCHES, _DIRECTIONS = 4, 128  # the first for each half of a bone


@dataclass(frozen=True, eq=False)
class Outline:
    """The points that can be lowest in some pose, in patches of neighbours on one bone."""

    bones: Ints  # [N] of each patch, rising
    offsets: Floats  # [N, PATCH, 3] from that bone's start, in the stance
    radii: Floats  # [N, PATCH], and minus infinity where a patch has fewer points
    skinning: Floats  # [4 B, N * PATCH] takes a row of every bone's matrix to that coordinate

    def heights(self, matrices: Floats) -> Floats:
        """[F, N, PATCH] of each point's underside, from the bones' matrices [F, B, 3, 4]."""
        flat = matrices[:, :, 2].reshape(len(matrices), -1) @ self.skinning
        flat -= self.radii.ravel()
        return flat.reshape(len(matrices), -1, PATCH)


@dataclass(frozen=True, eq=False)
class SkinProxy:
    body: Body
    surface: Surface
    rest: Floats | None = None  # [B, 4] the pose that it was modelled in, away from the stance

    @cached_property
    def outline(self) -> Outline:
        surface, bones, patches = self.surface, [], []
        for bone in range(len(self.body)):
            for half in _halves(surface.points, np.flatnonzero(surface.owners == bone)):
                rows = half[_extremes(surface.points[half], surface.radii[half])]
                for patch in np.array_split(
                    _in_order(surface.points, rows), -(-len(rows) // PATCH)
                ):
                    bones.append(bone)
                    patches.append(np.pad(patch, (0, PATCH - len(patch)), constant_values=-1))
        rows = np.array(patches)
        shares = np.concatenate([surface.offsets, np.ones_like(surface.offsets[..., :1])], axis=-1)
        skinning = np.zeros((rows.size, len(self.body), 4), "f4")
        flat = rows.ravel()
        np.add.at(
            skinning,
            (np.arange(rows.size)[:, None], surface.bones[flat]),
            (shares * surface.weights[..., None])[flat],
        )
        return Outline(
            np.array(bones),
            surface.points[rows] - self.body.starts[bones][:, None],
            np.where(rows < 0, -np.inf, surface.radii[rows]).astype("f4"),
            skinning.reshape(rows.size, -1).T.copy(),
        )

    @cached_property
    def volumes(self) -> Volumes:
        return Volumes.of(self.body, self.surface)

    @cached_property
    def lowest(self) -> Floats:
        """[B] the height of each bone's skin in the stance."""
        lowest = np.full(len(self.body), np.inf)
        np.minimum.at(lowest, self.surface.owners, self.surface.points[:, 2] - self.surface.radii)
        return lowest

    @cached_property
    def floor(self) -> float:
        """The height of the soles. The body's z = 0 is that of its lowest joints."""
        soles = [bone for leg in self.body.legs for bone in leg.sole]
        return float(self.lowest[soles or slice(None)].min()) * (not self.surface.is_standard)

    @cached_property
    def patch_heights(self) -> Floats:
        """[N] over the floor, in the stance."""
        outline = self.outline
        heights = outline.offsets[..., 2] + self.body.starts[outline.bones, 2:] - outline.radii
        return heights.min(axis=1) - self.floor

    @cached_property
    def thicknesses(self) -> Floats:
        """[B] of each bone's skin, where it is thinnest across that bone."""
        found = np.zeros(len(self.body))
        for bone in np.flatnonzero(np.bincount(self.surface.owners) > 2):
            own = self.surface.points[self.surface.owners == bone]
            across = reject(own, unit(self.body.vectors[bone]))
            found[bone] = np.ptp(across @ principal_axes(across)[:, 1])
        return found

    def is_shell(self, bones: list[int]) -> bool:
        return is_shell([self.surface.points[self.surface.owners == bone] for bone in bones])

    def patches_of(self, bones: list[int]) -> Ints:
        return np.flatnonzero(np.isin(self.outline.bones, bones))

    def patch_clearances(self, matrices: Floats) -> Floats:
        """[F, N] how far each patch is over the floor, from matrices [F, B, 3, 4]."""
        heights = np.moveaxis(self.outline.heights(matrices), 2, 0)
        return reduce(np.minimum, heights) - self.floors[self.outline.bones]

    def lowest_of(self, clearances: Floats, bones: list[int]) -> Floats:
        """[F] from `patch_clearances`. It is infinite for bones without skin."""
        return clearances[:, self.patches_of(bones)].min(axis=1, initial=np.inf)

    @cached_property
    def floors(self) -> Floats:
        """[B] what rests under the floor in the stance may go as deep, unless it can be raised."""
        body, floors = self.body, np.minimum(self.lowest, self.floor)
        free = [bone for x in body.limbs if not x.bears_weight for bone in x.bones + x.feathers]
        floors[(free + body.chain("tail")) * bool(body.legs)] = self.floor
        return floors


class Skins(NamedTuple):
    source: SkinProxy
    target: SkinProxy

    @classmethod
    def standard(cls, source: Body, target: Body) -> "Skins":
        return cls(*(SkinProxy(body, Surface.standard(body)) for body in (source, target)))


def _in_order(points: Floats, rows: Ints) -> Ints:
    """Along their longest side."""
    return rows[np.argsort(points[rows, np.ptp(points[rows], axis=0).argmax()], kind="stable")]


def _halves(points: Floats, rows: Ints) -> list[Ints]:
    """Skin near a joint moves with the next bone too, so each end needs an outline of its own."""
    if len(rows) <= PATCH:
        return [rows] if len(rows) else []
    return np.array_split(_in_order(points, rows), 2)


def _extremes(points: Floats, radii: Floats) -> list[int]:
    """Few of the points, which reach nearly as far as all of them in every direction."""
    reaches = _directions() @ points.T + radii
    furthest, most = reaches.argmax(axis=1), reaches.max(axis=1)
    chosen = [int(furthest[0])]  # the lowest, so that the stance is exact
    misses = most - reaches[:, chosen[0]]
    while misses.max() > _OUTLINE_ERROR and len(chosen) < _MOST_PATCHES * PATCH:
        chosen.append(int(furthest[misses.argmax()]))
        misses = np.minimum(misses, most - reaches[:, chosen[-1]])
    return chosen


@cache
def _directions() -> Floats:
    """[_DIRECTIONS, 3] on a Fibonacci spiral, from straight down."""
    heights, turns = np.linspace(-1, 1, _DIRECTIONS), np.arange(_DIRECTIONS) * np.pi * (3 - 5**0.5)
    across = np.sqrt(1 - heights**2)
    return unit(joined(across * np.cos(turns), across * np.sin(turns), heights))

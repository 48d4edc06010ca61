"""What touches the floor in the source touches it here: seat, back, knees, hands and heels."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ....body.body import Body, Motion
from ....body.skin_proxy import SkinProxy
from ....core.arrays import UP, Bools, Floats, Ints, ramp, smooth
from ...matching import counterpart
from ..rows import WORLD, Rows

# In body sizes.
TOLERANCE, _CAP = 0.004, 0.015
_TOUCHING, _GUESSED, _CLEAR = 0.012, 0.035, 0.1  # the second is for a source without a mesh
_SLACK = 0.006
_SOFTNESS = 0.01  # of the lowest point, which would otherwise jump from corner to corner
_OF_ITS_HEIGHT = 0.5  # a part that stands low must come down by this share to count
_LYING = 0.45, 0.25  # the hips' height, as a share of that in the stance
_HEAD_WEIGHT = 0.12  # a stout sleeper's head tips back a little, and not all the way
_SECONDS = 0.06


@dataclass(frozen=True, eq=False)
class FloorContact:
    skin: SkinProxy
    parts: list[list[int]]  # the target's bones; the seat and the back come first
    ceilings: Floats  # [F, parts] for the lowest skin of each
    weights: Floats  # [F, parts] from 0 to 1

    @classmethod
    def of(
        cls, source: Motion, their_skin: SkinProxy, skin: SkinProxy, exact: Bools
    ) -> "FloorContact":
        theirs, body = source.body, skin.body
        pairs = list(zip(_trunk(theirs), _trunk(body), strict=True))
        if body.upright and not theirs.upright:  # the network has it sit, where they lie
            pairs[1] = [], []
        pairs += [(theirs.chain("head"), body.chain("head"))] * bool(
            exact[body.chain("head")].any()
        )
        soles, heads = [], list(range(2, len(pairs)))
        for limb in body.limbs:
            other = counterpart(theirs, limb)
            if other and exact[limb.segments[0]] and limb.role.chain in ("arm", "leg"):
                pairs.append((other.segments[:-1], limb.segments[:-1]))
                soles += [len(pairs)] * limb.bears_weight
                pairs.append((other.foot or other.sole, limb.foot or limb.sole))
        touching = _GUESSED if their_skin.surface.is_standard else _TOUCHING
        gaps = their_skin.clearances(source.matrices)
        ceilings, weights = np.zeros((2, len(source), len(pairs)))
        for index, (their_bones, bones) in enumerate(pairs):
            standing = their_skin.lowest[their_bones].min(initial=np.inf) - their_skin.floor
            if not np.isfinite(standing + skin.lowest[bones].min(initial=np.inf)):
                continue
            gap = gaps[:, their_bones].min(axis=1)
            share = 1 if index in soles else np.clip(_OF_ITS_HEIGHT * standing / _CLEAR, 1e-3, 1)
            ceilings[:, index] = 2 * (gap - share * touching).clip(min=0) + _SLACK
            weights[:, index] = ramp(gap, share * _CLEAR, share * _GUESSED) * (share > 0.1)
        # While it stands, its feet have a term of their own.
        weights[:, soles] *= ramp(source.root_position[:, 2:] / theirs.root_height, *_LYING)
        weights[:, heads] *= _HEAD_WEIGHT
        sigma = _SECONDS * source.fps
        parts = [bones for _, bones in pairs]
        return cls(
            skin, parts, smooth(ceilings, sigma).clip(min=0), smooth(weights, sigma).clip(0, 1)
        )

    def rows(self, pose: Motion, frames: Ints) -> Iterator[Rows]:
        weights, outline = self.weights[frames], self.skin.outline
        if not (weights > 0.01).any():
            return
        heights = outline.heights(pose.matrices)
        for part in np.flatnonzero((weights > 0.01).any(axis=0)):
            rows = np.flatnonzero(weights[:, part] > 0.01)
            patches = np.flatnonzero(np.isin(outline.bones, self.parts[part]))
            own = heights[rows][:, patches] - self.skin.floor
            lowest = own.min(axis=(1, 2))
            shares = np.exp((lowest[:, None, None] - own) / _SOFTNESS)
            shares /= shares.sum(axis=(1, 2), keepdims=True)
            bones, by_patch = outline.bones[patches], shares.sum(axis=2)
            offsets = np.einsum("fnp,npi->fni", shares, outline.offsets[patches])
            turned = np.einsum("fnij,fnj->fi", pose.matrices[rows][:, bones, :, :3], offsets)
            points = turned + np.einsum("fn,fni->fi", by_patch, pose.starts[rows][:, bones])
            found = Rows.of_points(
                (rows, bones[by_patch.argmax(axis=1)], np.full(len(rows), WORLD)),
                points,
                np.tile(UP, (len(rows), 1)),
                lowest - self.ceilings[frames[rows], part],
            )
            yield found.at_most(TOLERANCE, _CAP).weighted(weights[rows, part])


def _trunk(body: Body) -> tuple[list[int], list[int]]:
    """The bones of the seat, and of the back."""
    spine = body.chain("spine")
    middles = (body.starts + body.ends)[spine] / 2 - body.root_position
    axis = body.shoulders - body.root_position
    is_back = middles @ axis > axis @ axis / 2
    seat = [bone for bone, flag in zip(spine, is_back, strict=True) if not flag]
    girdles = [bone for leg in body.legs[:2] for bone in leg.girdle]
    return (seat + girdles, [bone for bone in spine if bone not in seat]) if body.legs else ([], [])

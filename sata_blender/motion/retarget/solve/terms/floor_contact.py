"""What touches the floor in the source touches it here: seat, back, knees, hands and heels."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ....body.body import Motion
from ....body.matching import counterpart
from ....body.skin_proxy import SkinProxy
from ....core.arrays import UP, Bools, Floats, Ints, ramp, smooth
from ..rows import WORLD, Rows

# In body sizes.
TOLERANCE, _CAP, _SLACK = 0.006, 0.015, 0.006
_TOUCHING, _GUESSED, _CLEAR = 0.012, 0.035, 0.1  # the second is for a source without a mesh
_SOFTNESS = 0.01  # of the lowest point, which would otherwise jump from corner to corner
_ON_THE_FLOOR = 0.02  # a part that stands so low says nothing by touching
_OF_ITS_HEIGHT = 0.5  # a part that stands low must come down by this share to count
_LYING = 0.45, 0.25  # the hips' height, as a share of that in the stance
_HEAD_WEIGHT = 0.12  # a stout sleeper's head tips back a little, and not all the way
_SECONDS, _NO_WEIGHT = 0.09, 0.01


class Touch(NamedTuple):
    kind: str  # "trunk", "head", "limb" or "sole"
    patches: Ints  # of the target's outline
    ceilings: Floats  # [F] for the lowest of them
    weights: Floats  # [F] from 0 to 1


@dataclass(frozen=True, eq=False)
class FloorContact:
    skin: SkinProxy
    touches: list[Touch]

    @classmethod
    def of(
        cls,
        source: Motion,
        theirs: SkinProxy,
        skin: SkinProxy,
        exact: Bools,
        follows: Floats | float,
    ) -> "FloorContact":
        """`follows` [F] is how far the target is to touch as the source does."""
        gaps, touches = theirs.patch_clearances(source.matrices), []
        touching = _GUESSED if theirs.surface.is_standard else _TOUCHING
        lies = ramp(source.root_position[:, 2] / source.body.root_height, *_LYING)
        for kind, their_patches, patches in _parts(theirs, skin, exact):
            standing = theirs.patch_heights[their_patches].min(initial=np.inf)
            if not (len(patches) and len(their_patches)) or (
                standing < _ON_THE_FLOOR and kind != "sole"
            ):
                continue
            gap = gaps[:, their_patches].min(axis=1)
            share = 1 if kind == "sole" else min(_OF_ITS_HEIGHT * standing / _CLEAR, 1)
            weights = ramp(gap, share * _CLEAR, share * _GUESSED)
            # While it stands, its feet have a term of their own.
            weights *= {"head": _HEAD_WEIGHT, "sole": lies}.get(kind, 1)
            weights *= follows
            if weights.max() > _NO_WEIGHT:
                ceilings = 2 * (gap - share * touching).clip(min=0) + _SLACK
                curves = smooth(np.c_[ceilings, weights], _SECONDS * source.fps).clip(min=0)
                touches.append(Touch(kind, patches, *curves.T))
        return cls(skin, touches)

    def rows(self, pose: Motion, frames: Ints) -> Iterator[Rows]:
        if not (
            touches := [each for each in self.touches if each.weights[frames].max() > _NO_WEIGHT]
        ):
            return
        outline = self.skin.outline
        heights = outline.heights(pose.matrices)
        for _, patches, ceilings, weights in touches:
            rows = np.flatnonzero(weights[frames] > _NO_WEIGHT)
            own, bones = heights[rows[:, None], patches] - self.skin.floor, outline.bones[patches]
            lowest = own.min(axis=(1, 2))
            shares = np.exp((lowest[:, None, None] - own) / _SOFTNESS)
            shares /= shares.sum(axis=(1, 2), keepdims=True)
            offsets, by_patch = (
                np.einsum("fnp,npi->fni", shares, outline.offsets[patches]),
                shares.sum(axis=2),
            )
            turned = np.einsum("fnij,fnj->fi", pose.matrices[rows[:, None], bones, :, :3], offsets)
            found = Rows.of_points(
                (rows, bones[by_patch.argmax(axis=1)], np.full(len(rows), WORLD)),
                turned + np.einsum("fn,fni->fi", by_patch, pose.starts[rows[:, None], bones]),
                np.tile(UP, (len(rows), 1)),
                lowest - ceilings[frames[rows]],
            )
            yield found.at_most(TOLERANCE, _CAP).weighted(weights[frames[rows]])


def _parts(theirs: SkinProxy, ours: SkinProxy, exact: Bools) -> Iterator[tuple[str, Ints, Ints]]:
    """Each kind, with the source's patches and the target's."""
    source, body = theirs.body, ours.body
    if source.legs and body.legs:
        (their_seat, their_back), (seat, back) = _trunk(theirs), _trunk(ours)
        yield "trunk", their_seat, seat
        if source.upright or not body.upright:  # the network has a human sit where a dog lies
            yield "trunk", their_back, back
    pairs = [("head", source.chain("head"), body.chain("head"))] * bool(
        exact[body.chain("head")].any()
    )
    for limb in body.limbs:
        other = counterpart(source, limb)
        if other and exact[limb.segments[0]] and limb.role.chain in ("arm", "leg"):
            pairs.append(("limb", other.segments[:-1], limb.segments[:-1]))
            end = "sole" if limb.bears_weight else "limb"
            pairs.append((end, other.foot or other.sole, limb.foot or limb.sole))
    for kind, their_bones, bones in pairs:
        yield kind, theirs.patches_of(their_bones), ours.patches_of(bones)


def _trunk(skin: SkinProxy) -> tuple[Ints, Ints]:
    """The patches of the seat, and of the back, however few bones carry them."""
    body = skin.body
    girdles = [bone for leg in body.legs[:2] for bone in leg.girdle]
    patches, axis = (
        skin.patches_of(body.chain("spine") + girdles),
        body.shoulders - body.root_position,
    )
    middles = skin.outline.offsets[patches, 0] + body.starts[skin.outline.bones[patches]]
    is_back = (middles - body.root_position) @ axis > axis @ axis / 2
    return patches[~is_back], patches[is_back]

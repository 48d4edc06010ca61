"""No skin goes under the floor. What bears no weight gives way, and lifts nothing else."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ....body.body import Motion
from ....body.skin_proxy import PATCH, SkinProxy
from ....core.arrays import UP, Bools, Floats, Ints, length, reject, unit
from ...footsteps import Steps
from ..rows import WORLD, Rows

# In body sizes.
TOLERANCE, _NEAR = 0.0014, 0.012
_SQUASH = 0.002  # flesh gives so much, which leaves a flat sole to its own term
_SWINGS = 0.04  # in leg lengths: so much of a foot's lift is as firm as the floor
_DEEPEST = 2  # points of each patch
_GIVES_WAY = ("tail", "wing", "fin", "tentacle")


@dataclass(frozen=True, eq=False)
class AboveFloor:
    skin: SkinProxy
    anchors: Ints  # [B] what each bone cannot lift
    chains: Ints  # [B] the first bone of each one's chain
    exempt: Bools  # [F, B] such as planted feet, which have a term of their own
    lifts: Floats | None = None  # [F, B] by which a swinging foot is to clear it

    @classmethod
    def of(cls, skin: SkinProxy, steps: list[Steps], lies: Floats) -> "AboveFloor":
        """`lies` [F] is from 0 to 1. The feet of a body that falls or sits take no steps."""
        body, frames = skin.body, len(lies)
        anchors, chains = np.full(len(body), WORLD), np.arange(len(body))
        for chain in body.chains:
            first = chains[chain.bones] = chain.main[0]
            if body.legs and body.roles[first].chain in _GIVES_WAY and not body.bears_weight[first]:
                anchors[chain.bones] = chain.carrier
        planted, lifts = np.zeros((frames, len(body)), bool), np.zeros((frames, len(body)), "f4")
        for leg, plan in zip(body.legs, steps, strict=True):
            planted[:, leg.foot] = plan.planted[:, None]
            lifts[:, leg.foot or leg.segments[1:][-1:]] = plan.level.clip(
                0, _SWINGS * body.leg_length
            )[:, None]
        return cls(skin, anchors, chains, planted, lifts * (lies[:, None] == 0))

    def rows(self, pose: Motion, frames: Ints) -> Iterator[Rows]:
        outline = self.skin.outline
        heights, floors = outline.heights(pose.matrices), self.skin.floors[outline.bones] - _SQUASH
        if self.lifts is not None:
            heights -= self.lifts[frames][:, outline.bones, None]
        is_near = heights.reshape(len(pose), -1) < (floors + _NEAR).astype("f4").repeat(PATCH)
        is_near = is_near.view(np.uint64) > 0  # for each patch, and far quicker than `any`
        near = np.flatnonzero(is_near & ~self.exempt[frames][:, outline.bones])
        own = heights.reshape(-1, PATCH)[near] - floors[near % len(floors), None]
        lowest = np.argsort(own, axis=1)[:, :_DEEPEST]
        depths = -np.take_along_axis(own, lowest, axis=1).ravel()
        kept = depths > -_NEAR
        rows, patches = np.divmod(near.repeat(_DEEPEST)[kept], len(outline.bones))
        bones, depths = outline.bones[patches], depths[kept]
        offsets = outline.offsets[patches, lowest.ravel()[kept]]
        places = np.einsum("nij,nj->ni", pose.matrices[rows, bones, :, :3], offsets)
        points = places + pose.starts[rows, bones]
        base = (self.anchors[bones] != WORLD) & (self.chains[bones] == bones)
        if base.any():
            # It can at best lie level: pushed on, it would turn into the trunk. What is then
            # still under the floor lifts its carrier, but one who sits upright squashes it.
            radii, carriers = self._radii(bones[base], offsets[base]), self.anchors[bones[base]]
            left = depths[base] + places[base, 2] + radii
            depths[base] -= left.clip(min=0)
            if self.skin.body.upright:
                left -= radii * pose.matrices[rows[base], carriers, 2, 2].clip(min=0)
            yield self._lifting(pose, rows[base], carriers, points[base], left)
        yield self._lifting(pose, rows, bones, points, depths)

    def _radii(self, bones: Ints, offsets: Floats) -> Floats:
        """From each bone's axis. A sheet can roll flat, so its width does not count."""
        radii = length(reject(offsets, unit(self.skin.body.vectors[bones])))
        return np.where(radii < self.skin.thicknesses[bones], radii, 0)

    def _lifting(
        self, pose: Motion, rows: Ints, bones: Ints, points: Floats, depths: Floats
    ) -> Rows:
        found = Rows.of_points(
            (rows, bones, self.anchors[bones]), points, np.tile(-UP, (len(rows), 1)), depths
        )
        # The deepest point of a chain leads. Were all pulled to the floor, they would flatten it.
        deepest, groups = np.zeros(pose.starts.shape[:2]), (rows, self.chains[bones])
        np.maximum.at(deepest, groups, depths)
        return found.at_most(TOLERANCE + deepest[groups] - depths.clip(min=0))

"""Spheres along the limbs, and how deep they are in the volumes of a body's other parts."""

from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np

from ...body.body import Limb, Motion
from ...body.skin_proxy import SkinProxy
from ...core.arrays import Bools, Floats, Ints, ramp

# Places along a bone's skin, and the share of its thickness that counts. An upper arm or a thigh
# has none: its flesh merges with the trunk's, and to part them would spread the limb far too wide.
_HAND = [(0.3, 0.8), (0.65, 0.8)]
_FOREARM, _LOWER_LEG = (
    [(0.08, 0.9), (0.5, 1.0), (0.85, 1.0)],
    [(0.15, 0.5), (0.5, 0.7), (0.85, 0.7)],
)
_SECTION_OVERLAP = 0.02  # in body sizes


@dataclass(frozen=True, eq=False)
class Overlaps:
    frames: Ints  # [N]
    pairs: Ints  # [N]
    depths: Floats  # [N] negative where they are apart
    points: Floats  # [N, 3] the spheres' middles
    normals: Floats  # [N, 3] out of the volume
    shares: Floats  # [N] under 1 where the next section of the trunk takes over

    def only(self, which: Bools | Ints) -> "Overlaps":
        return Overlaps(*(getattr(self, each.name)[which] for each in fields(self)))


@dataclass(frozen=True, eq=False)
class Probes:
    skin: SkinProxy
    bones: Ints  # [P]
    offsets: Floats  # [P, 3] from the bone's start, in the stance
    radii: Floats  # [P]
    pairs: Ints  # [Q, 2] a probe, and a volume that it must stay out of

    @classmethod
    def of(cls, skin: SkinProxy) -> "Probes":
        body, volumes = skin.body, skin.volumes
        owners = {bone: limb for limb in body.limbs for bone in limb.bones}
        spheres, pairs = list[tuple[float, ...]](), list[tuple[int, int]]()
        for volume, bone in enumerate(volumes.bones.tolist()):
            if limb := owners.get(bone):
                others = [
                    v
                    for v, b in enumerate(volumes.bones.tolist())
                    if _avoids(limb, owners.get(b), b)
                ]
                for along, share in _places(limb, body.roles[bone].part):
                    middle, radius = volumes.sphere(volume, along)
                    pairs += [(len(spheres), other) for other in others]
                    spheres.append((bone, *middle, share * radius))
        table = np.reshape(spheres, (-1, 5))
        return cls(
            skin,
            table[:, 0].astype(int),
            table[:, 1:4],
            table[:, 4],
            np.array(pairs, int).reshape(-1, 2),
        )

    @cached_property
    def volume_bones(self) -> Ints:
        """[Q]"""
        return self.skin.volumes.bones[self.pairs[:, 1]]

    @cached_property
    def is_between_limbs(self) -> Bools:
        """[Q]"""
        return np.array([self.skin.body.roles[b].side != "centre" for b in self.volume_bones], bool)

    def only(self, pairs: Bools) -> "Probes":
        return replace(self, pairs=self.pairs[pairs])

    def where(self, found: Overlaps) -> tuple[Ints, Ints, Ints]:
        """For `Rows`. Two arms or two legs give way to each other. Else only the limb does."""
        body, bones = self.skin.body, self.bones[self.pairs[found.pairs, 0]]
        carriers = np.zeros(len(body), int)
        for limb in body.limbs:
            carriers[limb.bones] = limb.carrier
        into, bears = self.volume_bones[found.pairs], body.bears_weight
        is_mutual = self.is_between_limbs[found.pairs] & (bears[bones] == bears[into])
        others = np.where(is_mutual, into, carriers[bones])
        return found.frames, bones, others

    def depths_at_rest(self) -> Floats:
        """[Q] in the pose that the mesh was modelled in."""
        body, depths = self.skin.body, np.zeros(len(self.pairs))
        if self.skin.rest is not None:
            found = self.overlaps(
                Motion(body, self.skin.rest[None], body.root_position[None], 1), 0
            )
            depths[found.pairs] = found.depths
        return depths

    def overlaps(self, pose: Motion, margin: float) -> Overlaps:
        """Of the pairs that are less than `margin` apart."""
        volumes, (probes, into), count = self.skin.volumes, self.pairs.T, len(pose)
        matrices, origin = pose.matrices[..., :3], pose.root_position[:, None]
        starts = (pose.starts - origin).astype("f4")
        middles = np.einsum("fpij,pj->fpi", matrices[:, self.bones], self.offsets.astype("f4"))
        middles += starts[:, self.bones]
        axes = volumes.axes.astype("f4") @ matrices[:, volumes.bones].swapaxes(2, 3)
        shifts = np.einsum("fvij,fvj->fvi", axes, starts[:, volumes.bones])
        shifts += np.einsum("vij,vj->vi", volumes.axes, volumes.origins)
        seen = axes.reshape(count, -1, 3) @ middles.swapaxes(1, 2) - shifts.reshape(count, -1, 1)
        seen = seen.reshape(count, -1)[:, self._columns]  # [F, 3, Q]
        centres, halves = self._boxes
        is_near = np.abs(seen - centres) < halves + margin
        frames, pairs = np.nonzero(is_near[:, 0] & is_near[:, 1] & is_near[:, 2])
        points = seen[frames, :, pairs]
        distances, normals = volumes.distances(into[pairs], points)
        first, last = volumes.sections[into[pairs]].T
        inside = np.minimum(points[:, 2] - first, last - points[:, 2])
        found = Overlaps(
            frames,
            pairs,
            self.radii[probes[pairs]] - distances,
            middles[frames, probes[pairs]] + origin[frames, 0],
            np.einsum("ni,nij->nj", normals, axes[frames, into[pairs]]),
            ramp(inside, -_SECTION_OVERLAP, _SECTION_OVERLAP / 2),
        )
        return found.only((found.depths > -margin) & (found.shares > 0))

    @cached_property
    def _columns(self) -> Ints:
        return (3 * self.pairs[:, 1] + np.arange(3)[:, None]) * len(self.bones) + self.pairs[:, 0]

    @cached_property
    def _boxes(self) -> tuple[Floats, Floats]:
        """The middles and half sizes [3, Q] of where a sphere may touch its volume."""
        low, high = self.skin.volumes.bounds()[self.pairs[:, 1]].transpose(1, 2, 0)
        room = np.maximum(self.radii[self.pairs[:, 0]], _SECTION_OVERLAP)
        return ((low + high) / 2).astype("f4"), ((high - low) / 2 + room).astype("f4")


def _places(limb: Limb, part: str) -> list[tuple[float, float]]:
    if part in ("lower", "whole"):
        places = _LOWER_LEG if limb.bears_weight else _FOREARM
        return places[part == "whole" :]
    return _HAND if part == "end" and not limb.bears_weight else []


def _avoids(limb: Limb, other: Limb | None, bone: int) -> bool:
    """Whether a limb keeps out of a bone of another limb, or of the trunk."""
    if other is None or other is limb:
        return other is None
    if limb.bears_weight:
        return other.role == limb.role.mirrored() and bone == other.segments[-1]
    return bone in other.segments

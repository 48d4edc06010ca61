"""A body in its neutral stance: the bones that the network moves, and nothing of the file.

It faces -Y, its longest dimension is 1, and its root stands over the origin on the plane z = 0.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ..core import quat
from ..core.arrays import (
    FORWARD,
    LEFT,
    LEVEL,
    MIRROR,
    Bools,
    Floats,
    Ints,
    ancestry_of,
    cross,
    length,
    unit,
)
from ..core.roles import SEGMENTS, TRUNK, Role

_SAME_PLACE, _NO_TRUNK = 2e-3, 0.06  # in body sizes
_STEEP, _STOOPED = 1.5, 0.9  # a trunk's rise over its run
_SERPENT_BONES = 8
_LOWEST_ROOT, _SHORTEST_LEG, _WITHOUT_LEGS = 0.1, 0.02, 0.3  # in body sizes
_LEAST_USABLE = 0.45  # of a sprawling leg's length
_SHOWS_ITS_HINGE = 0.2  # the sine of a joint's bend


@dataclass(eq=False)
class Limb:
    role: Role  # of its first segment
    bears_weight: bool
    carrier: int  # the trunk bone that it hangs from
    girdle: list[int]
    segments: list[int]
    foot: list[int] = field(default_factory=list)  # the hand or foot, then its toes
    feathers: list[int] = field(default_factory=list)

    @property
    def bones(self) -> list[int]:
        return self.segments + self.foot

    @property
    def sole(self) -> list[int]:
        """The bones whose ends may touch the ground: at the ankle, the ball and the tip."""
        return self.segments[-1:] + self.foot

    @property
    def sign(self) -> int:
        return 1 if self.role.side == "left" else -1

    @property
    def label(self) -> str:
        return f"{self.role.side} {self.role.chain} {self.role.number or ''}".strip()


@dataclass(frozen=True, eq=False)
class Chain:
    """A limb, or a part of the trunk, as an animator would name it."""

    label: str
    sign: int  # 1 on the left, -1 on the right, 0 on the midline
    carrier: int
    main: list[int]  # the bones that give it its length
    bones: list[int]
    limb: Limb | None = None


@dataclass(frozen=True, eq=False)
class Body:
    parents: Ints  # [B], parents first; bone 0 is the only root
    starts: Floats  # [B, 3]
    ends: Floats  # [B, 3]
    roles: tuple[Role, ...]
    bears_weight: Bools  # [B] part of a limb that bears weight
    leads: Mapping[str, str] = field(default_factory=dict)  # chains given to another of a source's
    said_plan: str = ""  # what the user has called it

    def __len__(self) -> int:
        return len(self.roles)

    @cached_property
    def vectors(self) -> Floats:
        return self.ends - self.starts

    @cached_property
    def lengths(self) -> Floats:
        return length(self.vectors)

    @cached_property
    def offsets(self) -> Floats:
        return self.starts - self.starts[np.maximum(self.parents, 0)]

    @cached_property
    def ancestry(self) -> Floats:
        """[B, B], 1 where the column is the row or one of its ancestors."""
        return ancestry_of(self.parents)

    @cached_property
    def generations(self) -> list[Ints]:
        """The bones at each depth."""
        depths = self.ancestry.sum(axis=1)
        return [np.flatnonzero(depths == depth) for depth in np.unique(depths)]

    def chain(self, name: str) -> list[int]:
        return [bone for bone, role in enumerate(self.roles) if role.chain == name]

    @cached_property
    def limbs(self) -> list[Limb]:
        parents, limbs = self.parents.tolist(), []
        owner: dict[int, Limb] = {}
        for bone, role in enumerate(self.roles):
            if role.part in ("whole", "upper") and role.side != "centre":
                girdle, carrier = list[int](), parents[bone]
                while self.roles[carrier].part == "girdle":
                    girdle.insert(0, carrier)
                    carrier = parents[carrier]
                limbs.append(Limb(role, bool(self.bears_weight[bone]), carrier, girdle, [bone]))
                owner |= dict.fromkeys([*girdle, bone], limbs[-1])
            elif role.part != "girdle" and (limb := owner.get(parents[bone])):
                owner[bone] = limb
                group = limb.feathers if role.part == "feather" else limb.foot
                (limb.segments if role.part in SEGMENTS else group).append(bone)
        return limbs

    def limbs_of(self, chain: str) -> list[Limb]:
        return [limb for limb in self.limbs if limb.role.chain == chain]

    def is_overridden(self, leg: Limb) -> bool:
        """Whether a limb that it stands on was told to follow something other than its steps."""
        return leg.label in self.leads or (
            len(self.legs) <= 2 and leg.role.chain in ("arm", "wing")
        )

    @cached_property
    def chains(self) -> list[Chain]:
        trunk = [(name, self.chain(name)) for name in TRUNK]
        return [
            Chain(name, 0, max(int(self.parents[bones[0]]), 0), bones, bones)
            for name, bones in trunk
            if bones
        ] + [
            Chain(x.label, x.sign, x.carrier, x.segments, x.girdle + x.bones + x.feathers, x)
            for x in self.limbs
        ]

    @cached_property
    def labels(self) -> list[str]:
        return list(dict.fromkeys(chain.label for chain in self.chains))

    @cached_property
    def legs(self) -> list[Limb]:
        """The limbs that bear weight, from the back to the front."""
        bearing = [limb for limb in self.limbs if limb.bears_weight]
        return sorted(bearing, key=lambda limb: (limb.role.chain != "leg", -limb.role.number))

    @property
    def has_knees(self) -> bool:
        return any(leg.segments[1:] for leg in self.legs)

    @property
    def has_wings(self) -> bool:
        return any(limb.role.chain == "wing" for limb in self.limbs)

    @cached_property
    def pelvis(self) -> int:
        return self.legs[0].carrier if self.legs else 0

    @cached_property
    def chest(self) -> int:
        chests = (bone for bone, role in enumerate(self.roles) if role.part == "chest")
        return next(chests, self.pelvis)

    @cached_property
    def backbone(self) -> list[int]:
        """For a fish or a serpent, the bones behind the head from front to back; else none."""
        if self.plan not in ("fish", "serpent") or self.upright:
            return []
        trunk = sorted(self.chain("spine"), key=lambda b: self.starts[b, 1] + self.ends[b, 1])
        return trunk + self.chain("tail")

    @cached_property
    def root_weights(self) -> Floats:
        """[B]: the root, whose path is the body's travel, is this mean of the bones' starts."""
        weights = np.zeros(len(self))
        if self.legs:
            hips = self.legs if len(self.legs) > 4 else self.legs[:2]
            weights[[limb.segments[0] for limb in hips]] = 1
        elif any(limb.role.chain != "fin" for limb in self.limbs):
            weights[0] = 1
        else:
            weights[[0, *self.chain("spine"), *self.chain("tail")]] = 1
        return weights / weights.sum()

    @cached_property
    def root_position(self) -> Floats:
        return self.root_weights @ self.starts

    @cached_property
    def ankles(self) -> list[int]:
        return [leg.sole[0] for leg in self.legs]

    @cached_property
    def base(self) -> Floats:
        """The point of the floor amid its feet."""
        return self.ends[self.ankles].mean(axis=0) * LEVEL if self.legs else np.zeros(3)

    @cached_property
    def placement(self) -> Floats:
        """[B, B]: takes each bone's turned offset to its start, relative to the root."""
        return self.ancestry - self.root_weights @ self.ancestry

    @cached_property
    def shoulders(self) -> Floats:
        """The fore end of the trunk."""
        fore = [limb.segments[0] for limb in self.limbs if limb.role.chain in ("arm", "wing")]
        fore = [limb.segments[0] for limb in self.legs[2:][-2:]] or fore
        fore = fore or (self.chain("neck") + self.chain("head"))[:1]
        return (self.starts[fore].mean(axis=0) if fore else self.ends[self.chest]) * [0, 1, 1]

    @cached_property
    def upright(self) -> bool:
        if self.said_plan in ("biped", "dinosaur") and len(self.legs) <= 2:
            return self.said_plan == "biped"
        trunk = self.shoulders - self.root_position
        if length(trunk) < _NO_TRUNK:
            trunk = self.ends[(self.chain("head") or [self.chest])[0]] - self.root_position
        if self.chain("arm") and not self.legs:  # its trunk may hang from a root at the neck
            hanging = max(self.shoulders - self.ends[[0, *self.chain("spine")]], key=length)
            trunk = hanging if hanging[2] > max(_STEEP * abs(hanging[1]), _NO_TRUNK) else trunk
        may_stoop = bool(self.legs) and not self.chain("tail") and not self.has_wings
        return len(self.legs) <= 2 and bool(
            trunk[2] > (_STOOPED if may_stoop else _STEEP) * abs(trunk[1])
        )

    @cached_property
    def has_upright_chest(self) -> bool:
        """Whether it has arms on an upright torso, as a human has, a centaur, or half a human."""
        arms = [x.segments[0] for x in self.limbs if x.role.chain == "arm" and not x.bears_weight]
        if not arms or len(self.legs) <= 2:
            return bool(arms) and self.upright
        torso = self.starts[arms].mean(axis=0) - self.shoulders
        return bool(torso[2] > max(_STEEP * abs(torso[1]), _NO_TRUNK))

    @cached_property
    def plan(self) -> str:
        chains = {limb.role.chain for limb in self.limbs}
        if len(self.legs) > 4:
            return "arthropod"
        if len(self.legs) > 2:
            return "dragon" if "wing" in chains else "quadruped"
        if "wing" in chains and not (self.upright and "arm" in chains):
            return "bird"
        if self.legs:
            return "biped" if self.upright else "dinosaur"
        if self.said_plan in ("fish", "serpent"):
            return self.said_plan
        if chains & {"arm", "leg", "tentacle"}:
            return "other"
        return "fish" if chains or len(self) < _SERPENT_BONES else "serpent"

    @cached_property
    def root_height(self) -> float:
        """The unit of height: a body with legs has its root this far above the floor."""
        return max(float(self.root_position[2]), _LOWEST_ROOT if self.legs else _WITHOUT_LEGS)

    @cached_property
    def leg_length(self) -> float:
        """The unit of travel: the length of leg that a step can use."""
        usable = []
        for limb in self.legs:
            total = float(self.lengths[limb.segments].sum())
            span = float(length(self.vectors[limb.segments].sum(axis=0)))
            height = float(self.starts[limb.segments[0], 2])
            usable.append(min(span, max(height, _LEAST_USABLE * total)))
        return (
            max((np.mean(usable) + np.min(usable)) / 2, _SHORTEST_LEG) if usable else _WITHOUT_LEGS
        )

    def sole_heights(self, limb: Limb) -> Floats:
        """How high each point of the sole is when the foot stands flat."""
        heights = self.ends[limb.sole, 2]
        return heights - heights.min()

    def hinges(self, limb: Limb) -> Floats:
        """[segments - 1, 3]: the axis about which each knee or elbow folds."""
        directions = unit(self.vectors[limb.segments])
        bent = cross(directions[:-1], directions[1:])
        # A straight knee folds the shin backward, and a straight elbow the forearm forward.
        folds = FORWARD if limb.role.chain == "arm" else -FORWARD
        usual = unit(cross(directions[:-1], folds) + 1e-3 * LEFT)
        usual[1::2] *= -1
        return np.where(length(bent)[:, None] > _SHOWS_ITS_HINGE, unit(bent), usual)

    def on_parents(self, rotations: Floats) -> Floats:
        """Rotations [..., B, 4] as each bone's parent sees them. The root's is the identity."""
        return quat.relative(rotations[..., self.parents.clip(0), :], rotations)

    def place(self, rotations: Floats, root_position: Floats) -> tuple[Floats, Floats]:
        """Starts and ends [..., B, 3], from rotations [..., B, 4] and the root [..., 3]."""
        count, shape = len(self), (*rotations.shape[:-1], 3)
        turned = quat.rotate_each(
            rotations.reshape(-1, count, 4),
            np.r_[np.maximum(self.parents, 0), :count],
            np.vstack([self.offsets, self.vectors]),
        ).reshape(2, count, -1)
        root = np.broadcast_to(root_position, (*shape[:-2], 3)).reshape(-1, 3)
        starts = self.placement @ turned[0] + root.T.ravel()  # [B, 3 F]
        both = starts, starts + turned[1]
        starts, ends = (each.reshape(3 * count, -1).T.copy().reshape(shape) for each in both)
        return starts, ends

    def is_like(self, other: "Body") -> bool:
        """Whether both come from one rig, or from copies of it at any size."""
        return self.roles == other.roles and np.allclose(self.ends, other.ends, atol=_SAME_PLACE)

    def mirrored(self) -> "Body":
        roles = tuple(role.mirrored() for role in self.roles)
        return replace(self, starts=self.starts * MIRROR, ends=self.ends * MIRROR, roles=roles)

    def normalised(self) -> tuple["Body", float]:
        """The same shape at its proper size and place, and by how much it was too large."""
        points = np.concatenate([self.starts, self.ends])
        size = float(np.ptp(points, axis=0).max())
        soles = [bone for limb in self.legs for bone in limb.sole]
        floor = self.ends[soles, 2].min() if soles else points[:, 2].min()
        origin = self.root_position * LEVEL + [0, 0, floor]
        starts, ends = (self.starts - origin) / size, (self.ends - origin) / size
        return replace(self, starts=starts, ends=ends), size


@dataclass(frozen=True, eq=False)
class Motion:
    """A body moving through the world, in the body's units, over a floor at z = 0."""

    body: Body
    rotations: Floats  # [F, B, 4] away from the stance, about the world's axes
    root_position: Floats  # [F, 3]
    fps: float

    def __len__(self) -> int:
        return len(self.rotations)

    @cached_property
    def _placed(self) -> tuple[Floats, Floats]:
        return self.body.place(self.rotations, self.root_position)

    @property
    def starts(self) -> Floats:
        return self._placed[0]

    @property
    def ends(self) -> Floats:
        return self._placed[1]

    @property
    def ends_in_place(self) -> Floats:
        """[F, B, 3] with the travel left out."""
        return self.ends - (self.root_position * LEVEL)[:, None]

    @cached_property
    def matrices(self) -> Floats:
        """[F, B, 3, 4] that take an offset from a bone's start in the stance to its place."""
        matrices = np.empty((*self.starts.shape, 4), "f4")
        matrices[..., :3], matrices[..., 3] = quat.to_matrix(self.rotations), self.starts
        return matrices

    def frames(self, which: slice | Ints) -> "Motion":
        return replace(
            self, rotations=self.rotations[which], root_position=self.root_position[which]
        )

    def shifted(self, shift: Floats) -> "Motion":
        moved = replace(self, root_position=self.root_position + shift)
        if "_placed" in vars(self):  # adding is far quicker than placing every bone again
            vars(moved)["_placed"] = tuple(
                each + np.expand_dims(shift, -2) for each in self._placed
            )
        return moved

    def sole_clearance(self, limb: Limb) -> Floats:
        """[F, points]: how far each point of the sole is above where it stands."""
        return self.ends[:, limb.sole, 2] - self.body.sole_heights(limb)

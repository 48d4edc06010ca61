"""A rig whose bones are known for what they are, in a form that is easy to change."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ..core import quat
from ..core.arrays import MIRROR, Floats
from ..core.clip import Clip, Skeleton
from ..core.words import other_side

TIP, UNKNOWN = "tip", ""


@dataclass(eq=False, repr=False)
class Joint:
    name: str
    point: Floats
    kind: str = "other"  # of the labeller's `KINDS`, or TIP or UNKNOWN
    part: str = ""  # of its `PARTS`, in a limb
    chains: tuple[str, ...] = ()  # for a limb's main joint, each answer that is right
    side: str = ""  # of a main joint
    is_skinned: bool = True
    follows: int = -1  # the joint of the rig's own clip that carries it
    parent: "Joint | None" = None
    children: list["Joint"] = field(default_factory=list)

    @property
    def bones(self) -> list["Joint"]:
        return [child for child in self.children if child.kind != TIP]

    @property
    def end(self) -> Floats:
        like = (child for child in self.children if child.kind == self.kind)
        return next(like, self.children[0] if self.children else self).point

    def below(self) -> list["Joint"]:
        """It and all its descendants, parents first."""
        joints = [self]
        for joint in joints:
            joints += joint.children
        return joints

    def adopt(self, child: "Joint") -> "Joint":
        child.detach()
        child.parent = self
        self.children.append(child)
        return child

    def detach(self) -> None:
        """A bone that loses its last child gets a tip in its place."""
        if parent := self.parent:
            parent.children.remove(self)
            self.parent = None
            if not parent.children:
                parent.grow([], [self.point], "")

    def grow(
        self, names: Sequence[str], points: Iterable[Floats], kind: str, part: str = ""
    ) -> list["Joint"]:
        """A chain of bones. One more point than names makes a tip."""
        chain, last = [], self
        for place, point in enumerate(points):
            is_tip = place >= len(names)
            name = f"{last.name}_end" if is_tip else names[place]
            new = Joint(name, np.array(point, float), TIP if is_tip else kind, part * (not is_tip))
            new.follows, last = self.follows, last.adopt(new)
            chain += [new] * (not is_tip)
        return chain

    def insert_above(self, name: str, point: Floats, kind: str, part: str = "") -> "Joint":
        new = Joint(name, np.array(point, float), kind, part)
        if parent := self.parent:
            new.follows = parent.follows
            parent.adopt(new)
        new.adopt(self)
        return new

    def copy(self) -> "Joint":
        """With all its descendants, and no parent."""
        twin = replace(self, parent=None, children=[child.copy() for child in self.children])
        for child in twin.children:
            child.parent = twin
        return twin

    def add_mirror_image(self) -> None:
        twin = self.copy()
        for joint in twin.below():
            joint.name, joint.point = other_side(joint.name), joint.point * MIRROR
        if self.parent:
            self.parent.adopt(twin)

    def bend(self, rotation: Floats) -> None:
        """Turn all that hangs from it by a rotation vector."""
        joints = self.below()
        offsets = np.array([joint.point for joint in joints]) - self.point
        points = self.point + quat.rotate(quat.from_vector(rotation), offsets)
        for joint, point in zip(joints, points, strict=True):
            joint.point = point


@dataclass(eq=False)
class LabelledRig:
    """It faces -Y, with Z up."""

    root: Joint
    own: Clip | None = None  # its own frames
    has_skin: bool = False

    def bones(self, *kinds: str) -> list[Joint]:
        """Of these kinds, or else all."""
        return [j for j in self.root.below() if (j.kind in kinds if kinds else j.kind != TIP)]

    def tops(self, *kinds: str) -> list[Joint]:
        """The first bone of each chain of these kinds; for limbs, the first main one."""
        own = [joint for joint in self.bones(*kinds) if joint.part in ("", "main")]
        return [
            j for j in own if not j.parent or (j.parent.kind, j.parent.part) != (j.kind, j.part)
        ]

    def bounds(self) -> tuple[Floats, float]:
        """Its lowest corner, and its longest dimension."""
        points = np.array([joint.point for joint in self.root.below()])
        return points.min(axis=0), float(np.ptp(points, axis=0).max())

    def copy(self) -> "LabelledRig":
        return replace(self, root=self.root.copy())

    def clip(self) -> Clip:
        """Its joints are in the order of `root.below()`."""
        joints = self.root.below()
        index = {joint: place for place, joint in enumerate(joints)}
        skinned = np.array([joint.is_skinned and joint.kind != TIP for joint in joints])
        skeleton = Skeleton(
            self.own.skeleton.name if self.own else "Rig",
            tuple(f"{joint.name}.{place:03}" for place, joint in enumerate(joints)),
            np.array([index[joint.parent] if joint.parent else -1 for joint in joints]),
            np.array([joint.point for joint in joints]),
            skinned=skinned if self.has_skin else None,
        )
        if not self.own:
            return Clip.at_rest(skeleton)
        leads = np.array([joint.follows for joint in joints])
        rotations = np.where(leads[:, None] < 0, quat.IDENTITY, self.own.rotations[:, leads])
        offsets = quat.rotate(rotations, skeleton.rest - self.own.skeleton.rest[leads])
        positions = self.own.positions[:, leads] + offsets
        positions = np.where(leads[:, None] < 0, skeleton.rest, positions)
        return Clip(skeleton, rotations, positions, self.own.fps)

"""A rig as its file has it, and motion on it. Z is up."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ...errors import SataError
from . import quat
from .annotations import Annotations
from .arrays import Bools, Floats, Ints, sample
from .body_choice import AUTOMATIC, BodyChoice
from .choice_axes import transformed
from .mechanics import Mechanics
from .skin import SkinSample

MAX_JOINTS = 4_000
MAX_FRAMES = 1_000_000
MAX_JOINT_FRAMES = 20_000_000


def check_limits(name: str, joints: int, frames: int) -> None:
    """Refuse, before any real work, what would exhaust the memory."""
    for count, limit, what in (
        (joints, MAX_JOINTS, "joints"),
        (frames, MAX_FRAMES, "frames"),
        (joints * frames, MAX_JOINT_FRAMES, "joints times frames"),
    ):
        if count > limit:
            raise SataError(f"{name} has {count:,} {what}, and the limit is {limit:,}.")


@dataclass(frozen=True, eq=False)
class Skeleton:
    """Joints, parents first. Every leaf is a tip: it marks where its parent's bone ends."""

    name: str
    names: tuple[str, ...]
    parents: Ints  # [J], -1 for each root
    rest: Floats  # [J, 3] in the world
    movable: Bools | None = None  # [J] may leave its place on its parent; None: roots only
    skinned: Bools | None = None  # [J] moves a mesh; None: there is no mesh to tell
    floor: float | None = None  # the height that results stand on; None: the rest pose's
    annotations: Annotations = field(default_factory=dict)
    is_bare: bool = False  # nothing shows where its floor is, so its clips must
    flesh: Floats | None = None  # [J, 3] from each joint to the middle of its skin; zero without
    axes: Floats | None = None  # [J, 4] how each bone's own axes lie at rest, where it has any
    is_mirrored: bool = False  # as a whole, so that its names have their sides exchanged
    choice: BodyChoice = AUTOMATIC
    skin: SkinSample | None = None
    mechanics: Mechanics | None = None  # about `axes`

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def offsets(self) -> Floats:
        """Each joint from its parent at rest, and each root from the world's origin."""
        return self.rest - np.where(self.parents[:, None] < 0, 0.0, self.rest[self.parents])

    @cached_property
    def children(self) -> list[list[int]]:
        children: list[list[int]] = [[] for _ in self.names]
        for joint, parent in enumerate(self.parents.tolist()):
            if parent >= 0:
                children[parent].append(joint)
        return children

    def ancestors(self, joint: int) -> list[int]:
        """From the parent up to a root."""
        found = []
        while (joint := int(self.parents[joint])) >= 0:
            found.append(joint)
        return found

    def can_move(self, joint: int) -> bool:
        return bool(self.parents[joint] < 0 if self.movable is None else self.movable[joint])

    def turned(self, rotation: Floats) -> "Skeleton":
        """As a whole, about the world's origin."""
        turned = self.resting_as(
            np.tile(rotation, (len(self), 1)), quat.rotate(rotation, self.rest)
        )
        return replace(turned, choice=transformed(self.choice, quat.to_matrix(rotation)))

    def resting_as(self, rotations: Floats, positions: Floats) -> "Skeleton":
        """With this pose, [J, 4] and [J, 3], for its rest pose."""
        return replace(
            self,
            rest=positions,
            flesh=None if self.flesh is None else quat.rotate(rotations, self.flesh),
            axes=None if self.axes is None else quat.mul(rotations, self.axes),
            skin=self.skin and self.skin.turned(rotations),
        )


@dataclass(frozen=True, eq=False)
class Clip:
    """Motion in the world, so that bone axes, rolls and the ways of keying it do not matter."""

    skeleton: Skeleton
    rotations: Floats  # [F, J, 4] rotations away from the rest pose, about the world's axes
    positions: Floats  # [F, J, 3]
    fps: float

    def __len__(self) -> int:
        return len(self.rotations)

    @classmethod
    def from_local(
        cls, skeleton: Skeleton, bone_rotations: Floats, offsets: Floats, fps: float
    ) -> "Clip":
        """Forward kinematics, from rotations [F, J, 4] and offsets [F, J, 3] on the parents."""
        rotations, positions = bone_rotations.astype(float), offsets.astype(float)
        for joint, parent in enumerate(skeleton.parents.tolist()):
            if parent >= 0:
                carrier = rotations[:, parent]
                rotations[:, joint] = quat.mul(carrier, bone_rotations[:, joint])
                positions[:, joint] = positions[:, parent] + quat.rotate(carrier, offsets[:, joint])
        return cls(skeleton, rotations, positions, fps)

    @classmethod
    def at_rest(cls, skeleton: Skeleton, fps: float = 30.0) -> "Clip":
        return cls(skeleton, quat.identity(1, len(skeleton)), skeleton.rest[None], fps)

    def to_local(self) -> tuple[Floats, Floats]:
        """The rotations and offsets that `from_local` takes."""
        parents = self.skeleton.parents
        is_root = parents[:, None] < 0
        back = quat.inverse(np.where(is_root, quat.IDENTITY, self.rotations[:, parents]))
        offsets = self.positions - np.where(is_root, 0.0, self.positions[:, parents])
        return quat.mul(back, self.rotations), quat.rotate(back, offsets)

    def frames(self, which: slice | Ints) -> "Clip":
        return replace(self, rotations=self.rotations[which], positions=self.positions[which])

    def at(self, times: Floats) -> "Clip":
        """The clip at fractional frames. Bones keep their lengths in between."""
        if len(times) == len(self) and np.allclose(times, np.arange(len(self)), atol=1e-3):
            return self
        rotations, offsets = self.to_local()
        return Clip.from_local(
            self.skeleton, quat.sample(rotations, times), sample(offsets, times), self.fps
        )

    def thinned(self, most: int) -> "Clip":
        """At most `most` frames, evenly spread."""
        return self.frames(slice(None, None, max(1, -(-len(self) // most))))

    def turned(self, rotation: Floats) -> "Clip":
        """The rig and its motion, turned as a whole about the world's origin."""
        return Clip(
            self.skeleton.turned(rotation),
            quat.conjugated(self.rotations, rotation),
            quat.rotate(rotation, self.positions),
            self.fps,
        )

    def resting_as(self, rotations: Floats, positions: Floats) -> "Clip":
        """The same motion, on a skeleton that rests in this pose."""
        away = quat.mul(self.rotations, quat.inverse(rotations))
        return replace(
            self, skeleton=self.skeleton.resting_as(rotations, positions), rotations=away
        )

"""A sample of a rig's mesh, with its weights."""

from dataclasses import dataclass, replace

from . import quat
from .arrays import Floats, Ints
from .words import mentions

INFLUENCES = 4
NEUTRAL_BONE = "neutral_bone"  # where glTF's exporter hangs the vertices that have no weights
OFF_THE_FLOOR = 0.05  # in body sizes: such vertices that are lower are a stand, and stay
_HANGING = ("hair", "ponytail", "twintail", "braid", "cape", "cloak", "scarf", "ribbon")
_CARRIED = (
    *("weapon", "prop", "sword", "axe", "shield", "gun", "rifle", "pistol", "bow", "crossbow"),
    *("staff", "spear", "knife", "dagger", "hammer"),
)
_SWINGING = ("skirt", "cloth", "coat", "robe", "dress", "sleeve", "bang", "mane", "strap")
_SOFT = ("ear", "antenna", "antennae", "feeler", "whisker", "tongue")


def is_loose_mesh(name: str) -> bool:
    """A coat may well be all the trunk that a character has, so it is not loose."""
    return mentions(name, *_HANGING, *_CARRIED)


def is_loose_bone(name: str) -> bool:
    """Whether its skin gives way, and so neither bears weight nor pushes a limb aside."""
    return mentions(name, *_HANGING, *_CARRIED, *_SWINGING, *_SOFT)


@dataclass(frozen=True, eq=False)
class SkinSample:
    joints: Ints  # [V, INFLUENCES], the heaviest first
    weights: Floats  # [V, INFLUENCES] that sum to one
    offsets: Floats  # [V, INFLUENCES, 3] from each of those joints, at rest in the world

    def around(self, joint: int) -> Floats:
        """[N, 3] from a joint, the vertices that have most weight on it."""
        return self.offsets[self.joints[:, 0] == joint, 0]

    def heights(self, rest: Floats) -> Floats:
        """[V] for the joints at `rest` [J, 3]."""
        return rest[self.joints[:, 0], 2] + self.offsets[:, 0, 2]

    def turned(self, rotations: Floats) -> "SkinSample":
        """With each joint's share turned by its rotation [J, 4]."""
        return replace(self, offsets=quat.rotate(rotations[self.joints], self.offsets))

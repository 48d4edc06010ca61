"""What a joint can be, and the species-neutral sentence that says so."""

from functools import cache
from typing import NamedTuple

CENTRE = "centre"
SIDES = ("left", "right")
OPPOSITE = {"left": "right", "right": "left", CENTRE: CENTRE}

LIMBS = ("arm", "leg", "wing", "fin", "tentacle")
TRUNK = ("spine", "neck", "head", "jaw", "tail")
# What an annotation may say. An empty part leaves the place in the chain to the rig's shape.
CHAINS = (*TRUNK, *LIMBS, "finger", "face", "other")
PARTS = (
    *("", "pelvis", "lower", "middle", "chest", "base", "upper", "tip"),
    *("girdle", "end", "toe", "feather", "whole"),
)
# The parts of a limb that lie between its girdle and its hand or foot.
SEGMENTS = ("whole", "upper", "middle", "lower")
# Limbs of one kind are numbered from the front when there is more than one pair.
MOST_PAIRS = {"arm": 3, "leg": 6, "wing": 2, "fin": 2, "tentacle": 4}
ORDINALS = ("", "first", "second", "third", "fourth", "fifth", "sixth")


class Role(NamedTuple):
    chain: str
    part: str = ""
    side: str = CENTRE
    number: int = 0

    def mirrored(self) -> "Role":
        return self._replace(side=OPPOSITE[self.side])


_TRUNK = {
    ("spine", "pelvis"): "The pelvis, which carries the body's weight and leads its travel.",
    ("spine", "lower"): "The lower spine, which bends the trunk near the pelvis.",
    ("spine", "middle"): "The middle of the spine, which bends and twists the trunk.",
    ("spine", "chest"): "The chest, the end of the trunk that carries the neck.",
    ("neck", "base"): "The base of the neck, which raises and lowers the head.",
    ("neck", "upper"): "The upper neck, which aims the head.",
    ("head", ""): "The head, which looks around.",
    ("jaw", ""): "The jaw, which opens the mouth.",
    ("tail", "base"): "The base of the tail, which swings it behind the body.",
    ("tail", "middle"): "The middle of the tail, which curls it.",
    ("tail", "tip"): "The tip of the tail, which trails after the rest.",
}
_LIMB_PARTS = {
    "girdle": "The girdle of the {limb}, which joins it to the trunk.",
    "whole": "The whole {limb}, which swings in one piece.",
    "upper": "The upper segment of the {limb}, which swings it from the trunk.",
    "middle": "The middle segment of the {limb}, which folds it.",
    "lower": "The lower segment of the {limb}, which bends and extends it.",
    "end": "The extremity of the {limb}, which meets the world.",
    "toe": "The digits at the far tip of the {limb}, which flex last.",
}
_FEATHER = "A rib of the {limb}, which spreads its surface."
_SET_ASIDE = {
    "finger": "A finger of the {side}hand, which grasps.",
    "toe": "A toe of the {side}foot, which grips the ground.",
    "face": "A part of the {side}face, which rides on the head.",
    "other": "A {side}part that rides on the body and moves nothing else.",
    "root": "A root, which carries the whole body over the ground.",
    "helper": "A control or a socket, which is no part of the body.",
}


def sentence(role: Role) -> str:
    """What the joint does, in the words that the network is given."""
    if role.chain in _SET_ASIDE:
        return _SET_ASIDE[role.chain].format(side="" if role.side == CENTRE else f"{role.side} ")
    if role.chain not in LIMBS:
        return _TRUNK[role.chain, role.part]
    limb = f"{ORDINALS[role.number]} {role.side} {role.chain}".strip()
    if role.part == "twist":
        return f"A twist bone of the {limb}, which spreads its roll."
    return (_FEATHER if role.part == "feather" else _LIMB_PARTS[role.part]).format(limb=limb)


@cache
def vocabulary() -> list[Role]:
    """Every role that the network can be given."""
    roles = [Role(chain, part) for chain, part in _TRUNK]
    for chain, most in MOST_PAIRS.items():
        parts = [*_LIMB_PARTS, "feather"] if chain == "wing" else list(_LIMB_PARTS)
        roles += [
            Role(chain, part, side, number)
            for number in range(most + 1)
            for side in SIDES
            for part in parts
        ]
    return roles


def segment_parts(count: int) -> list[str]:
    return ["whole"] if count == 1 else ["upper", *["middle"] * (count - 2), "lower"]


def trunk_parts(chain: str, count: int) -> list[str]:
    """The parts of a spine, neck or tail of `count` bones, from the pelvis outward."""
    if chain == "neck":
        return ["base" if 2 * index < count else "upper" for index in range(count)]
    if chain == "tail":
        return [("base", "middle", "tip")[round(2 * i / max(count - 1, 1))] for i in range(count)]
    inner = ["lower" if 2 * index < count - 2 else "middle" for index in range(count - 2)]
    return ["pelvis", *inner, "chest"][:count]

"""What each joint of a rig is, from hierarchy, geometry and symmetry, with names as hints."""

from dataclasses import dataclass

import numpy as np

from ...errors import SataError
from ..clip import Skeleton
from ..roles import CENTRE, LIMBS, Role
from .facing import extent, faced_forward, find_facing
from .gather import gather_body
from .hands import Hand
from .limbs import Pair, find_pairs, is_upright, name_pairs
from .segments import Division, divide
from .symmetry import Outline, outline
from .tree import SHORT, Tree
from .trunk import find_pelvis, label_trunk, path_to_head

_SURE_OF_FACING = 0.6


@dataclass(frozen=True, eq=False)
class Anatomy:
    skeleton: Skeleton
    tree: Tree  # the body's joints, at unit size and facing -Y
    size: float  # the world's units in one of the tree's
    facing: float  # the yaw from -Y to the rig's forward direction
    roles: list[Role]  # one for each joint of the skeleton
    aims: dict[int, list[int]]  # the bones that the network moves, and the joints they end at
    bearing: frozenset[int]  # the bones of limbs that bear weight
    hands: dict[int, Hand]  # by the last bone of their arm
    doubts: list[str]


def analyse(skeleton: Skeleton) -> Anatomy:
    tree = gather_body(skeleton)
    if len(tree.bones(tree.joints)) < 2 or not tree.size > 0:
        raise SataError(f"{skeleton.name} is no body: it needs at least two connected bones.")
    facing, evidence = find_facing(tree)
    size, tree = extent(tree, facing), faced_forward(tree, facing)
    shape = outline(tree)
    pairs = find_pairs(tree, shape)
    upright = is_upright(tree, shape, pairs)
    to_head = path_to_head(tree, shape, find_pelvis(tree, pairs), upright=upright)
    name_pairs(tree, pairs, to_head, upright=upright)
    roles, trunk_aims = label_trunk(tree, shape, pairs, to_head)
    if roles.get(tree.root, Role("face")).chain == "face":  # all else hangs from it
        roles[tree.root] = Role("spine", "pelvis")
    network = {role for role in roles.values() if role.chain != "face"}
    aims = {
        joint: [trunk_aims.get(joint, _first_child(tree, shape, joint))]
        for joint, role in roles.items()
        if role.chain != "face"
        and not (tree.only_passes_on(joint) and roles.get(tree.children[joint][0]) in network)
    }
    bearing: set[int] = set()
    hands: dict[int, Hand] = {}
    for pair in pairs:
        for path in pair.paths:
            role = Role(pair.chain, "", _side(tree, path), pair.number)
            if pair.chain not in LIMBS:
                roles |= dict.fromkeys(tree.below(path[0]), role._replace(number=0))
                continue
            division = divide(tree, path, pair, upright=upright)
            aims |= division.aims
            roles |= _limb_roles(tree, path, pair, role, division)
            bearing |= set(division.parts) if pair.bears else set()
            if division.hand:
                hands[list(division.parts)[-1]] = division.hand
    if not any(tree.gap(joint, ends[0]) > SHORT for joint, ends in aims.items()):
        raise SataError(f"{skeleton.name} is no body: no trunk or limb can be found in it.")
    doubts = _doubts(skeleton, tree, pairs, evidence)
    every_role = _with_the_rest(skeleton, tree, roles)
    return Anatomy(
        skeleton, tree, size, facing, every_role, aims, frozenset(bearing), hands, doubts
    )


def _first_child(tree: Tree, shape: Outline, joint: int) -> int:
    return next((child for child in tree.children[joint] if child in shape.centre), joint)


def _side(tree: Tree, path: list[int]) -> str:
    return "left" if tree.points[path, 0].mean() > 0 else "right"


def _limb_roles(
    tree: Tree, path: list[int], pair: Pair, limb: Role, division: Division
) -> dict[int, Role]:
    """The roles of a limb's own bones, of those that ride on them, and of its stem."""
    roles = {joint: limb._replace(part="girdle") for joint in tree.path(path[0], pair.carrier)[1:]}
    parts, hand = division.parts, division.hand
    fingers = set(tree.below(hand.palm)[1:]) if hand else set()
    for joint in tree.bones(tree.below(path[0])):
        carrier = roles.get(tree.parent[joint], limb._replace(part="girdle"))
        if joint in parts:
            roles[joint] = limb._replace(part=parts[joint])
        elif joint in fingers and not _is_palm(tree, joint, hand):
            roles[joint] = Role("finger", "", limb.side)
        elif joint in fingers:
            roles[joint] = limb._replace(part="end")
        elif carrier.part in ("end", "toe") and joint not in path and pair.bears:
            roles[joint] = Role("toe", "", limb.side)
        elif tree.says([joint], "dressing"):
            roles[joint] = Role("other", "", limb.side)
        elif carrier.part in ("whole", "upper", "middle", "lower") and limb.chain in ("arm", "leg"):
            roles[joint] = limb._replace(part="twist")
        else:
            roles[joint] = carrier
    return roles


def _is_palm(tree: Tree, joint: int, hand: Hand | None) -> bool:
    """A bone between wrist and knuckles that stands for the hand, and not for one finger."""
    is_hand = (
        hand is not None and len(hand.fingers) == 1 and joint in tree.path(hand.knuckles[0])[:-1]
    )
    return is_hand and not tree.says([joint], "finger")


def _with_the_rest(skeleton: Skeleton, tree: Tree, roles: dict[int, Role]) -> list[Role]:
    """Tips take their bone's role. What is left is a root, a helper or a rider."""
    above = set(skeleton.ancestors(tree.root))
    for joint in tree.joints:
        parent = roles.get(tree.parent.get(joint, -1), Role("other"))
        inherits = joint in tree.tips or parent.chain in ("face", "other")
        roles.setdefault(joint, parent if inherits else Role("other", "", CENTRE))
    return [
        roles.get(joint, Role("root" if joint in above else "helper"))
        for joint in range(len(skeleton))
    ]


def _doubts(skeleton: Skeleton, tree: Tree, pairs: list[Pair], facing_evidence: float) -> list[str]:
    doubts = []
    if facing_evidence < _SURE_OF_FACING:
        doubts.append(f"{skeleton.names[tree.root]}: little shows which way the body faces")
    for pair in (pair for pair in pairs if pair.chain in LIMBS):
        name = skeleton.names[pair.paths[0][0]]
        if len(pair.paths) == 1:
            doubts.append(f"{name}: this {pair.chain} has no partner on the other side")
        for path in pair.paths:
            if tree.hints[path[0]].side * np.sign(tree.points[path, 0].mean()) < 0:
                side = _side(tree, path)
                doubts.append(f"{skeleton.names[path[0]]}: lies on the {side}, whatever its name")
    return doubts

"""What each joint of a rig is, from hierarchy, geometry and symmetry, with names as hints."""

from dataclasses import dataclass

import numpy as np

from ...errors import SataError
from ..core.clip import Skeleton
from ..core.roles import CENTRE, LIMBS, Role
from .annotation_hints import apply_bearing_hints, apply_limb_hints, notes_of
from .body_bones import gather_body
from .facing import extent, faced_forward, find_facing
from .hands import Hand
from .limbs import Pair, find_pairs, is_upright, name_pairs
from .overrides import Labels, apply_overrides
from .segments import divide, limb_roles
from .symmetry import Symmetry, find_symmetry
from .tree import SHORT, Tree
from .trunk import find_pelvis, label_trunk, path_to_head

_SURE_OF_FACING = 0.6
_LIMB_SIZED = 0.25
_SIDE_TAGS = {"left", "right"}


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
    doubts: dict[int, str]  # by joint
    reassigned: frozenset[int]  # the bones that an annotation has moved to another kind of chain


def analyse(skeleton: Skeleton) -> Anatomy:
    tree = gather_body(skeleton)
    if len(tree.bones(tree.joints)) < 2 or not tree.size > 0:
        raise SataError(f"{skeleton.name} is no body: it needs at least two connected bones.")
    facing, evidence = find_facing(tree)
    size, tree = extent(tree, facing), faced_forward(tree, facing)
    shape = find_symmetry(tree)
    pairs, notes = find_pairs(tree, shape), notes_of(skeleton)
    apply_bearing_hints(tree, pairs, notes)
    upright = is_upright(tree, shape, pairs)
    to_head = path_to_head(tree, shape, find_pelvis(tree, pairs), upright=upright)
    name_pairs(tree, pairs, to_head, upright=upright)
    apply_limb_hints(pairs, notes)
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
            roles |= limb_roles(tree, path, pair, role, division)
            bearing |= set(division.parts) if pair.bears_weight else set()
            if division.hand:
                hands[list(division.parts)[-1]] = division.hand
    labels = Labels(roles, aims, bearing, hands)
    found = dict(roles)
    if notes:
        apply_overrides(tree, labels, notes, upright=upright)
    if not any(tree.gap(joint, ends[0]) > SHORT for joint, ends in aims.items()):
        raise SataError(f"{skeleton.name} is no body: no trunk or limb can be found in it.")
    doubts = {j: doubt for j, doubt in _doubts(tree, pairs, evidence).items() if j not in notes}
    reassigned = frozenset(j for j in aims if found.get(j, Role("")).chain != roles[j].chain)
    every_role = _with_the_rest(skeleton, tree, roles)
    return Anatomy(
        skeleton,
        tree,
        size,
        facing,
        every_role,
        aims,
        frozenset(labels.bearing),
        hands,
        doubts,
        reassigned,
    )


def _first_child(tree: Tree, shape: Symmetry, joint: int) -> int:
    return next((child for child in tree.children[joint] if child in shape.centre), joint)


def _side(tree: Tree, path: list[int]) -> str:
    return "left" if tree.points[path, 0].mean() > 0 else "right"


def _with_the_rest(skeleton: Skeleton, tree: Tree, roles: dict[int, Role]) -> list[Role]:
    """Tips take their bone's role. What is left is a root, a helper or an attached part."""
    above = set(skeleton.ancestors(tree.root))
    for joint in tree.joints:
        parent = roles.get(tree.parent.get(joint, -1), Role("other"))
        inherits = joint in tree.tips or parent.chain in ("face", "other")
        roles.setdefault(joint, parent if inherits else Role("other", "", CENTRE))
    return [
        roles.get(joint, Role("root" if joint in above else "helper"))
        for joint in range(len(skeleton))
    ]


def _doubts(tree: Tree, pairs: list[Pair], facing_evidence: float) -> dict[int, str]:
    doubts = {}
    if facing_evidence < _SURE_OF_FACING:
        doubts[tree.root] = "little shows which way the body faces"
    limbs = [pair for pair in pairs if pair.chain in LIMBS]
    is_unusual = len(limbs) > 2 and not all(pair.bears_weight for pair in limbs)
    for pair in pairs:
        for path in pair.paths:
            is_named = any(tree.hints[joint].tags - _SIDE_TAGS for joint in tree.bones(path))
            if pair not in limbs:
                if pair.reach > _LIMB_SIZED and not is_named:
                    doubts[path[0]] = "long enough for a limb, but taken for none"
            elif tree.hints[path[0]].side * np.sign(tree.points[path, 0].mean()) < 0:
                doubts[path[0]] = f"lies on the {_side(tree, path)}, whatever its name"
            elif len(pair.paths) == 1:
                doubts[path[0]] = f"this {pair.chain} has no partner on the other side"
            elif is_unusual and not is_named:
                doubts[path[0]] = f"only their shape says that these are {pair.chain}s"
    return doubts

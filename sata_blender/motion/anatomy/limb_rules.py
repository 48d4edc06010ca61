"""What holds for any limb, whatever the labeller took its bones for."""

from dataclasses import replace

import numpy as np

from ..core.roles import LIMBS
from .limbs import find_pairs, limb_starts
from .tree import SHORT, Tree

OFF_MIDLINE, _ON_FLOOR = 0.02, 0.02  # in body sizes
_GIRDLE_GAP, _IN_THE_PLANE = 0.6, 0.15  # of the limb's length
_HOLD_NOTHING = "leg", "wing", "fin", "tentacle"


def tidied(tree: Tree) -> Tree:
    for rule in (_with_shared_stems_as_trunk, _without_loose_girdles, _without_crests, _to_its_tip):
        tree = rule(tree)
    return tree


def _without_crests(tree: Tree) -> Tree:
    """A fin or a wing that has no partner, and lies in the mirror plane, is on its back."""
    if not {"fin", "wing"}.intersection(tree.kinds.values()):
        return tree
    alone = [p for p in find_pairs(tree) if p.chain in ("fin", "wing") and not p.paths[1:]]
    crests = [p.paths[0][0] for p in alone if np.ptp(p.line[:, 0]) < _IN_THE_PLANE * p.reach]
    joints = [
        j for top in crests if abs(tree.points[top, 0]) < OFF_MIDLINE for j in tree.below(top)
    ]
    return replace(tree, kinds={**tree.kinds, **dict.fromkeys(joints, "other")})


def _to_its_tip(tree: Tree) -> Tree:
    """Only an arm holds things. Any other limb goes on for as long as its one chain does.

    What a leg stands on is its foot, even if it is called a pad.
    """
    kinds = dict(tree.kinds)
    for joint in tree.joints[1:]:
        parent = tree.parent[joint]
        is_free = kinds[joint] == "other" and not tree.says([joint], "prop", "helper")
        if is_free and kinds[parent] in _HOLD_NOTHING:
            goes_on = tree.children[parent] == [joint]
            if tree.says([joint], "dressing"):
                goes_on = kinds[parent] == "leg" and _is_foot(tree, joint)
            kinds[joint] = kinds[parent] if goes_on else kinds[joint]
    return replace(tree, kinds=kinds)


def _is_foot(tree: Tree, joint: int) -> bool:
    """Whether it alone carries the bone above it to the floor."""
    parent = tree.parent[joint]
    others = list(set(tree.below(parent)) - set(tree.below(joint)[1:]))
    lowest = tree.points[tree.below(joint), 2].min()
    return bool(lowest < _ON_FLOOR < tree.points[others, 2].min() - lowest)


def _without_loose_girdles(tree: Tree) -> Tree:
    """One bone that ends by a long limb's start is its collarbone. One without length is none."""
    tops = limb_starts(tree)
    chains = [top for top in tops if tree.bones(tree.children[top])]
    girdles = [
        joint
        for top in tops
        if tree.children[top] and not tree.bones(tree.children[top])
        if any(
            tree.gap(tree.children[top][0], other)
            < _GIRDLE_GAP * min(tree.reach[top], tree.reach[other] / 2)
            for other in chains
            if (tree.kinds[top], tree.kinds[other]) != ("arm", "leg")  # a hand hangs by the hip
            or tree.says([top], "shoulder", "girdle")
        )
        for joint in tree.below(top)
    ]
    girdles += [j for top in tops if tree.reach[top] <= SHORT for j in tree.below(top)]
    return replace(tree, kinds={**tree.kinds, **dict.fromkeys(girdles, "other")})


def _with_shared_stems_as_trunk(tree: Tree) -> Tree:
    """A bone on the midline that carries a left limb and a right one belongs to neither."""
    kinds = dict(tree.kinds)
    for joint in tree.joints:
        below = tree.bones(tree.children[joint])
        if len(below) > 1 and kinds[joint] in LIMBS:
            path = [j for j in tree.path(joint) if kinds[j] in LIMBS]
            if np.abs(tree.points[path, 0]).max() >= OFF_MIDLINE:
                continue
            across = [tree.points[tree.below(top), 0].mean() for top in below]
            if min(across) < -OFF_MIDLINE and max(across) > OFF_MIDLINE:
                kinds |= dict.fromkeys(path, "spine")
    return replace(tree, kinds=kinds)

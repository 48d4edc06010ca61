"""A tail whose chain starts at its tip and runs in to the hips, as those of Rigify's animals do.

Turned about its bones' heads, it would come away from the body.
"""

from itertools import pairwise

from ..core.clip import Skeleton
from ..core.roles import Role, trunk_parts
from .overrides import Labels
from .tree import Tree

_FAR_BEHIND, _AT_THE_HIPS = 0.12, 0.04  # in body sizes
_STRAIGHT = 0.6  # its chord over its length: an ordinary tail may curl back to the hips


def find_inward_tail(tree: Tree, skeleton: Skeleton) -> list[int]:
    """The joint that marks its end at the hips, and then its bones from there outward."""
    for top in tree.joints[1:]:
        hips = tree.parent[top]
        is_behind = tree.points[top, 1] - tree.points[hips, 1] > _FAR_BEHIND
        if not (is_behind and tree.is_kind(top, "spine", "tail") and skeleton.can_move(top)):
            continue
        below = tree.below(top)
        # A last bone that the user has left out is a tip of the tree, and has its own.
        tips = {end: j for j in below if j in tree.tips for end in (j, *skeleton.children[j])}
        if not tips or any(tree.is_kind(j, "leg", "arm", "wing", "neck", "head") for j in below):
            continue
        end = min(tips, key=lambda joint: tree.gap(joint, hips))
        outward = [end, *tree.path(tips[end], top)[-2::-1]]
        way = sum(tree.gap(*step) for step in pairwise(outward))
        if tree.gap(end, hips) < _AT_THE_HIPS and tree.gap(end, top) > _STRAIGHT * way:
            return outward
    return []


def label_inward_tail(outward: list[int], labels: Labels) -> None:
    parts = trunk_parts("tail", len(outward) - 1)
    for (inner, bone), part in zip(pairwise(outward), parts, strict=True):
        labels.roles[bone], labels.aims[bone] = Role("tail", part), [inner]

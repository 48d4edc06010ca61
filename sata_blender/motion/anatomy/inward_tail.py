"""A tail whose chain starts at its tip and runs in to the hips, as those of Rigify's animals do.

Turned about its bones' heads, it would come away from the body.
"""

from itertools import pairwise

from ..core.clip import Skeleton
from ..core.roles import Role, trunk_parts
from .overrides import Labels
from .tree import Tree

_FAR_BEHIND, _AT_THE_HIPS = 0.12, 0.04  # in body sizes


def find_inward_tail(tree: Tree, skeleton: Skeleton) -> list[int]:
    """From the tip that lies at the hips, outward to the chain's first bone."""
    for top in tree.joints[1:]:
        hips = tree.parent[top]
        is_behind = tree.points[top, 1] - tree.points[hips, 1] > _FAR_BEHIND
        if is_behind and tree.is_kind(top, "spine", "tail") and skeleton.can_move(top):
            tips = [joint for joint in tree.below(top) if joint in tree.tips]
            tip = min(tips, key=lambda joint: tree.gap(joint, hips), default=top)
            if tree.gap(tip, hips) < _AT_THE_HIPS:
                return tree.path(tip, top)[::-1]
    return []


def label_inward_tail(outward: list[int], labels: Labels) -> None:
    parts = trunk_parts("tail", len(outward) - 1)
    for (inner, bone), part in zip(pairwise(outward), parts, strict=True):
        labels.roles[bone], labels.aims[bone] = Role("tail", part), [inner]

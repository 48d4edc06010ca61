"""A limb of one piece has no next joint to point at, and may pivot at a corner of its skin."""

from collections.abc import Mapping

import numpy as np

from ..core.arrays import TINY, UP, Floats, angle_between, principal_axes, unit
from ..core.clip import Skeleton
from .tree import Tree

_CORNERS = 8
_OBLONG, _LEAST_END = 1.3, 0.6  # its length, and the width of each end, over its width
_ASKEW, _ACROSS, _STANDING = np.radians([8, 60, 45])  # the last from straight down
_LEVEL, _SOLE_WIDTH = 0.03, 0.1  # of a leg's length


def along_their_blocks(tree: Tree, skeleton: Skeleton, kinds: Mapping[int, str]) -> Tree:
    """Z must be up. A floor that is already known was measured from the legs as they are."""
    if not (skin := skeleton.skin):
        return tree
    points, bones = tree.points.copy(), {t: tree.parent[t] for t in tree.tips & {*tree.joints}}
    has_two_legs = sum(kinds.get(bone) == "leg" for bone in bones.values()) == 2
    for tip, bone in bones.items():
        kind, own = kinds.get(bone), skin.around(bone)
        is_whole = kind != kinds.get(tree.parent.get(bone, bone)) and tree.children[bone] == [tip]
        if not is_whole or len(own) < _CORNERS:
            continue
        axis = _longest_way(own, way := points[tip] - points[bone])
        if kind == "leg" and skeleton.floor is None:
            axis = -UP if has_two_legs and _is_over_its_sole(own) else axis
            is_taken = axis is not None and angle_between(axis, -UP) < _STANDING
        else:
            is_taken = kind == "arm"
        if is_taken and axis is not None and angle_between(axis, way) > _ASKEW:
            points[tip] = points[bone] + axis * (own @ axis).max()
    return tree.moved(points)


def _longest_way(skin: Floats, roughly: Floats) -> Floats | None:
    """Of skin [V, 3] from its pivot, if it is oblong, and about that way."""
    _, across, along = principal_axes(skin).T
    along = unit(along * (along @ roughly))
    places, width = skin @ along, np.ptp(skin @ across)
    thirds = (places - places.min()) / max(np.ptp(places), TINY) * 3
    # An arm with a sword in its skin is oblong too, but thin at one end.
    ends = [np.ptp(skin[rows] @ across) if rows.any() else 0 for rows in (thirds < 1, thirds > 2)]
    is_block = np.ptp(places) > _OBLONG * width and min(ends) > _LEAST_END * width
    return along if is_block and angle_between(along, roughly) < _ACROSS else None


def _is_over_its_sole(skin: Floats) -> bool:
    """Whether it stands on a flat underside, however far its toes draw the skin's middle ahead."""
    depth = -skin[:, 2].min()
    sole = skin[skin[:, 2] <= (_LEVEL - 1) * depth, :2]
    if not len(sole) or not _SOLE_WIDTH * depth < np.ptp(sole, axis=0).min() < depth:
        return False
    return bool((sole.min(axis=0) < 0).all() and (sole.max(axis=0) > 0).all())

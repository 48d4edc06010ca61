"""Where chains end. Importers put tips and end bones anywhere, so each has to be plausible."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

import numpy as np

from ..core.arrays import LEVEL, Floats, angle_between, length, unit
from ..core.clip import Skeleton
from .tree import SHORT, Tree

_SAME_SPOT, _FAR_FROM_PARENT = 1e-3, 0.15  # in body sizes
_CROWD = 3  # so many ends of different chains never meet by design
_TOO_LONG = 2.5  # in body sizes, measured without the tips
_WRONG_SHARE = 0.25  # of the tips: with so many longer than the body, none is to be believed
_OFF_SKIN_ANGLE, _OFF_SKIN_RATIO = np.radians(50), 3.0
_OFF_ITS_SOLE = 0.1  # in body sizes
_ON_FLOOR = 0.05  # of the height
_FLAT, _UNDER_ANKLE, _CARRIED_ON = 0.5, 0.24, 0.5  # as shares of the bone before
_SEGMENT = 0.6  # of an arm's longest bone: a shorter one is a collar bone, a wrist or a finger
_HAND_REACH, _FOREARM_REACH = 1.0, 2.0  # of the segment before; a forearm's includes its hand
_NEARER, _OFF_THE_JOINT = 0.4, 0.25  # of that reach
_DRAWN_ASIDE = np.radians(15)


def stray_ends(skeleton: Skeleton) -> set[int]:
    """Tips and end bones that were dropped on one spot, as at the origin, far from their chains."""
    rest, children, parents = skeleton.rest, skeleton.children, skeleton.parents.tolist()
    inner = [any(children[child] for child in below) for below in children]
    size = np.ptp(rest[inner], axis=0).max() if sum(inner) > 1 else 0.0
    if not size:
        return set()
    spots, crowds = np.round(rest / (_SAME_SPOT * size)).tolist(), defaultdict(list)
    for joint in np.flatnonzero(length(skeleton.offsets) > _FAR_FROM_PARENT * size).tolist():
        if not inner[joint] and parents[joint] >= 0:
            crowds[tuple(spots[joint])].append(joint)
    sizes = [len({tuple(spots[parents[joint]]) for joint in crowd}) for crowd in crowds.values()]
    return {
        joint
        for crowd, count in zip(crowds.values(), sizes, strict=True)
        if count >= _CROWD and sizes.count(count) == 1  # controls crowd on both feet alike
        for joint in crowd
    }


def plausible_points(skeleton: Skeleton, markers: Iterable[int], strays: set[int]) -> Floats:
    """The rest pose [J, 3], with the `markers` that end the flesh put where it does end."""
    points, ends = skeleton.rest.copy(), np.array(list(markers), int)
    owners, offsets = skeleton.parents[ends], skeleton.offsets[ends]
    offsets[np.isin(ends, list(strays))] = 0
    bones = np.unique([*owners, *skeleton.parents[owners].clip(min=0)])
    size = np.ptp(points[bones], axis=0).max() if len(bones) > _CROWD else np.inf
    lengths = length(offsets)
    is_wrong = lengths > _TOO_LONG * size
    if is_wrong.any():
        is_wrong |= np.mean(lengths > size) > _WRONG_SHARE
        usual = _CARRIED_ON * length(skeleton.offsets[owners[is_wrong]])
        offsets[is_wrong] = unit(offsets[is_wrong]) * usual[:, None]
    if skeleton.flesh is not None:
        by_skin, lengths = 2 * skeleton.flesh[owners], length(offsets)
        is_off = angle_between(offsets, by_skin) > _OFF_SKIN_ANGLE
        is_off |= is_wrong | (lengths == 0) | (lengths > _OFF_SKIN_RATIO * length(by_skin))
        offsets = np.where((is_off & by_skin.any(axis=1))[:, None], by_skin, offsets)
    points[ends] = points[owners] + offsets
    return points


def with_ends(tree: Tree) -> Tree:
    """Where a last bone's tip lies on its start, carry on the line of the bone before."""
    points = tree.points.copy()
    heights = points[tree.joints, 2]
    floor = heights.min() + _ON_FLOOR * np.ptp(heights)
    for tip in tree.tips.intersection(tree.joints):
        if tree.step[tip] > SHORT * tree.size:
            continue
        bone = tree.parent[tip]
        apart = (j for j in tree.path(bone)[::-1] if tree.gap(j, tip) > SHORT * tree.size)
        if (before := next(apart, None)) is not None:
            onward = points[bone] - points[before]
            if points[bone, 2] < floor:  # toes lie flat, and an ankle has a little foot under it
                onward *= LEVEL if length(onward * LEVEL) > _FLAT * abs(onward[2]) else _UNDER_ANKLE
            points[tip] += _CARRIED_ON * onward
    return tree.moved(points)


def on_its_soles(tree: Tree, skeleton: Skeleton, kinds: Mapping[int, str]) -> Tree:
    """A leg that ends in a bent or lopsided block stands on its skin, wherever its tip was put.

    A floor that is already known was measured from the joints as they are.
    """
    if not (skin := skeleton.skin) or skeleton.floor is not None:
        return tree
    points, owners, far = tree.points.copy(), skin.joints[:, 0], _OFF_ITS_SOLE * tree.size
    heights = skin.heights(skeleton.rest)
    for tip in tree.tips.intersection(tree.joints):
        if kinds.get(bone := tree.parent[tip]) == "leg" and len(own := heights[owners == bone]):
            is_high = points[[bone, tip], 2].min() > own.min() + far
            is_under_the_floor = points[tip, 2] < heights.min() - far
            if is_high or is_under_the_floor:
                points[tip, 2] = own.min()
    return tree.moved(points)


def without_what_is_held(tree: Tree, skeleton: Skeleton, kinds: Mapping[int, str]) -> Tree:
    """A last bone ends beyond the middle of its skin, which a sword or a shield draws aside.

    A hand then carries on the line of its forearm. A forearm points at its nearer skin, unless
    that is further aside still, as the rim of a shield may be.
    """
    if not (skin := skeleton.skin):
        return tree
    points = tree.points.copy()
    for tip in tree.tips.intersection(tree.joints):
        arm = [joint for joint in tree.path(tip)[:-1] if kinds.get(joint) == "arm"]
        if len(arm) < 2 or (bone := arm[-1]) != tree.parent[tip]:
            continue
        steps, own = np.diff(points[arm], axis=0), points[tip] - points[bone]
        segments = steps[length(steps) >= _SEGMENT * length(steps).max()]
        is_hand = tree.says([bone], "end") or (len(segments) > 1 and not tree.says([bone], "lower"))
        most = float(length(segments[-1])) * (_HAND_REACH if is_hand else _FOREARM_REACH)
        offsets = skin.around(bone)
        if max(length(offsets).max(initial=0), length(own)) <= most:
            continue
        way, nearer = own, _nearer_middle(offsets, most)
        if nearer is not None and angle_between(nearer, own) > _DRAWN_ASIDE:
            is_straighter = angle_between(nearer, segments[-1]) < angle_between(own, segments[-1])
            way = segments[-1] if is_hand else nearer if is_straighter else own
        points[tip] = points[bone] + unit(way) * min(length(own), most)
    return tree.moved(points)


def _nearer_middle(offsets: Floats, reach: float) -> Floats | None:
    """Of as little skin [V, 3] as shows a direction, which a ring round the joint does not."""
    offsets = offsets[length(offsets).argsort()]
    middles = offsets.cumsum(axis=0) / np.arange(1, len(offsets) + 1)[:, None]
    shows = (length(offsets) > _NEARER * reach) & (length(middles) > _OFF_THE_JOINT * reach)
    return next(iter(middles[shows]), None)

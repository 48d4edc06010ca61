"""The body's mirror plane, and the branches that come in pairs across it."""

from dataclasses import dataclass

import numpy as np

from ..core.arrays import LEVEL, MIRROR, UP, Floats, cross, distance, length, unit
from .tree import Tree

_MOST_JOINTS = 200


@dataclass(frozen=True)
class Symmetry:
    """The joints on the midline, and the tops of the branches off it."""

    centre: list[int]
    # Each group is a pair, left first, or a branch that has no partner.
    groups: list[tuple[int, ...]]


def lateral_axis(tree: Tree) -> Floats:
    """The level direction, of either sign, across which the body mirrors best."""
    depth = {tree.root: 0}
    for joint in tree.joints[1:]:
        depth[joint] = depth[tree.parent[joint]] + 1
    joints = tree.joints[:_MOST_JOINTS]
    points = tree.points[joints] / tree.size
    depths = np.array([depth[joint] for joint in joints])
    weights = np.sqrt([tree.gap(j, tree.parent.get(j, j)) / tree.size + 1e-4 for j in joints])
    points = points - np.average(points, axis=0, weights=weights)
    other_depth = np.abs(depths[:, None] - depths).clip(max=2) * 0.04

    def judge(normal: Floats) -> tuple[float, Floats]:
        offsets = points @ normal
        misses = length((points - 2 * offsets[:, None] * normal)[:, None] - points) + other_depth
        partner, fit = misses.argmin(axis=1), np.exp(-misses.min(axis=1) / 0.08)
        is_paired = (partner != np.arange(len(points))) & (np.abs(offsets) > 0.01)
        across = (points - points[partner]) * (np.sign(offsets) * fit * is_paired)[:, None]
        refined = unit(across.sum(axis=0) * LEVEL) if is_paired.any() else normal
        return float(np.sum(weights * fit * np.where(is_paired, 1.0, 0.6))), refined

    best = max(map(judge, _candidate_normals(tree, points)), key=lambda found: found[0])[1]
    square = np.eye(3)[np.abs(best).argmax()]  # a lopsided rig still stands square to the axes
    return square if judge(square)[0] > 0.96 * judge(best)[0] else best


def _candidate_normals(tree: Tree, points: Floats) -> list[Floats]:
    spread = np.linalg.eigh((points * LEVEL).T @ (points * LEVEL))[1][:, -1]
    guesses = [np.eye(3)[0], np.eye(3)[1], spread, cross(spread, UP)]
    for joint in tree.joints[:_MOST_JOINTS]:
        middles = [tree.points[tree.below(c)].mean(axis=0) for c in tree.children[joint][:16]]
        guesses += [a - b for index, a in enumerate(middles) for b in middles[:index]]
    by_degree: dict[int, Floats] = {}
    for guess in guesses:
        if length(guess * LEVEL) > 1e-6:
            degrees = np.degrees(np.arctan2(guess[1], guess[0]))
            by_degree.setdefault(round(degrees / 3) % 60, unit(guess * LEVEL))
    return list(by_degree.values())


def find_symmetry(tree: Tree) -> Symmetry:
    """Split a tree of unit size, whose lateral axis is X, into midline and side branches."""
    centre: list[int] = [tree.root]
    groups: list[tuple[int, ...]] = []
    for joint in centre:
        branches = tree.bones(tree.children[joint])
        pairs = _pair_up(tree, joint, branches)
        groups += pairs
        for child in tree.children[joint]:
            if not any(child in pair for pair in pairs):
                if child in branches and len(branches) > 1 and _is_lone_limb(tree, joint, child):
                    groups.append((child,))
                else:
                    centre.append(child)
    return Symmetry(centre, groups)


def _pair_up(tree: Tree, joint: int, branches: list[int]) -> list[tuple[int, ...]]:
    origin = tree.points[joint] * [1, 0, 0]
    if len(branches) > 1:  # a root may sit off the midline; its branches' mean does not
        origin = min(origin, 0 * origin, key=lambda o: _imbalance(tree, branches, o))
    middles = {top: tree.points[tree.below(top)].mean(axis=0) - origin for top in branches}
    offers = []
    for left in (top for top in branches if middles[top][0] > 0.004):
        for right in (top for top in branches if middles[top][0] < -0.004):
            reaches = tree.reach[left], tree.reach[right]
            starts = tree.points[left] - origin, (tree.points[right] - origin) * MIRROR
            width = middles[left][0] - middles[right][0]
            miss = distance(*starts) + 0.5 * distance(middles[left], middles[right] * MIRROR)
            miss += abs(reaches[0] - reaches[1])
            named = tree.hints[left].side * tree.hints[right].side < 0
            allowed = min(0.5 * max(reaches) + 0.02, 1.5 * width) * (2 if named else 1)
            if miss < allowed:
                offers.append((miss, left, right))
    pairs: list[tuple[int, ...]] = []
    for _, left, right in sorted(offers):
        if not any(left in pair or right in pair for pair in pairs):
            pairs.append((left, right))
    return pairs


def _imbalance(tree: Tree, branches: list[int], origin: Floats) -> float:
    return abs(float((tree.points[branches, 0] - origin[0]).sum()))


def _is_lone_limb(tree: Tree, joint: int, top: int) -> bool:
    joints = tree.below(top)
    if tree.says([top], "spine", "neck", "head", "tail") and not tree.hints[top].side:
        return False
    across = tree.points[joints, 0] - tree.points[joint, 0]
    across *= np.sign(across.mean())
    if tree.hints[top].side:
        return bool(across.mean() > 0.004)
    is_beside = across[:2].max() > 0.04 and across.mean() > 0.05 and across.min() > -0.01
    return bool(is_beside and abs(tree.points[joints, 0].mean()) > 0.05)

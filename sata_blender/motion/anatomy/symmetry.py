"""The planes across which a body may mirror."""

from itertools import combinations

import numpy as np

from ..core.arrays import LEVEL, MIRROR, UP, Floats, Ints, cross, dot, length, unit
from .tokens import Tokens
from .tree import Tree

_MIRROR_MISS, _OFF_PLANE, _PER_DEPTH = 0.08, 0.01, 0.04  # in body sizes
_LIKE_REACH = 0.15  # the most that twins differ by, as a share
_SELF_MATCH = 0.6  # what a bone on the plane counts for, against one with a partner
_UPENDED = 0.9  # what an axis that is not level counts for
_SAME_GUESS = 1e-3  # one less a cosine
_MOST_BRANCHES, _MOST_AXES = 12, 3
_NEARLY_LEVEL, _NEARLY_SQUARE, _DISTINCT = np.radians([25, 20, 30])
# A rig mostly stands square to the world. Shares of the best fit that show it, if the rig is
# lopsided and if not, and the share of a perfect fit below which it is lopsided.
_SQUARE_FIT, _AS_GOOD, _LOPSIDED = 0.85, 0.97, 0.7


def lateral_axes(tokens: Tokens) -> list[Floats]:
    """Unit vectors of either sign, the best first."""
    tree = tokens.tree
    ends = tree.points[tokens.landmarks[:, [0, 2]]] / tree.size
    points, weights = ends.mean(axis=1), np.sqrt(length(ends[:, 1] - ends[:, 0]) + 1e-4)
    squares = np.square(points[:, None] - points).sum(axis=-1)
    depths = tokens.below.sum(axis=0)
    other_depth = _PER_DEPTH * np.abs(depths[:, None] - depths).clip(max=2)

    def fit(axis: Floats) -> tuple[float, Floats]:
        """How well it mirrors, and the axis that its pairs suggest."""
        offsets = points @ axis - tokens.midline(ends[:, 0] @ axis)
        misses = np.sqrt(np.maximum(squares + 4 * np.outer(offsets, offsets), 0)) + other_depth
        partner, fits = misses.argmin(axis=1), np.exp(-misses.min(axis=1) / _MIRROR_MISS)
        is_paired = (partner != np.arange(len(points))) & (np.abs(offsets) > _OFF_PLANE)
        across = (np.sign(offsets) * fits * is_paired) @ (points - points[partner])
        total = np.sum(weights * fits * np.where(is_paired, 1.0, _SELF_MATCH))
        return total * (1 if _is_level(axis) else _UPENDED), unit(across) if across.any() else axis

    found: list[Floats] = []
    for score, refined in sorted(map(fit, _guesses(tokens, points)), key=lambda each: -each[0]):
        axis = unit(refined * LEVEL) if _is_level(refined) else refined
        square = np.eye(3)[np.abs(axis).argmax()]
        share = _SQUARE_FIT if score < _LOPSIDED * weights.sum() else _AS_GOOD
        if abs(axis @ square) > np.cos(_NEARLY_SQUARE) and fit(square)[0] > share * score:
            axis = square
        if all(abs(axis @ other) < np.cos(_DISTINCT) for other in found):
            found.append(axis)
        if len(found) == _MOST_AXES:
            break
    return found


def named_lateral_axis(tokens: Tokens) -> Floats | None:
    """From right to left, if the names pair up bones that lie across one of the world's axes."""
    tree = tokens.tree
    sides = np.array([tree.hints[joint].side for joint in tokens.joints])
    if not sides.any() or sides.sum():
        return None
    across = unit(sides @ tree.points[tokens.joints])
    return np.round(across) if np.abs(across).max() > 1 - _OFF_PLANE**2 else None


def mirror_partners(tokens: Tokens, seen: Tree) -> Ints:
    """[N] each token's twin on the other side, or else itself. No pose changes who is a twin."""
    partners, points = np.arange(len(tokens)), seen.points[tokens.landmarks[:, [0, 2, 3]]]
    builds = np.array([(seen.count[joint], seen.reach[joint]) for joint in tokens.joints])
    across = (tokens.below @ points[:, :2, 0].mean(axis=1)) / tokens.below.sum(axis=1)
    is_beside = np.abs(across) > _OFF_PLANE
    for row in np.flatnonzero(is_beside[1:]) + 1:
        count, reach = builds[row]
        is_like = (builds[:, 0] == count) & (np.abs(builds[:, 1] - reach) <= _LIKE_REACH * reach)
        is_like &= (tokens.parents == partners[tokens.parents[row]]) & (across * across[row] < 0)
        is_like &= (partners == np.arange(len(tokens))) & is_beside
        if partners[row] == row and is_like.any():
            misses = length(points * MIRROR - points[row]).sum(axis=1)
            other = int(np.where(is_like, misses, np.inf).argmin())
            partners[row], partners[other] = other, row
    return partners


def _is_level(axis: Floats) -> bool:
    return bool(abs(axis[2]) < np.sin(_NEARLY_LEVEL))


def _guesses(tokens: Tokens, points: Floats) -> list[Floats]:
    level = (points - points.mean(axis=0)) * LEVEL
    spread = np.linalg.eigh(level.T @ level)[1][:, -1]
    guesses = [*np.eye(3), spread, cross(spread, UP)]
    middles = tokens.below @ points / tokens.below.sum(axis=1)[:, None]
    starts = tokens.tree.points[tokens.joints]
    is_branch = np.bincount(tokens.parents[1:], minlength=len(tokens))[tokens.parents] > 1
    branches = np.flatnonzero(is_branch[1:]) + 1
    for a, b in combinations(branches[np.argsort(-tokens.loads[branches])][:_MOST_BRANCHES], 2):
        loads = sorted(tokens.loads[[a, b]])
        if tokens.parents[a] == tokens.parents[b] and loads[0] > (1 - _LIKE_REACH) * loads[1]:
            guesses += [middles[a] - middles[b], starts[a] - starts[b]]
    distinct: list[Floats] = []
    for guess in (unit(guess) for guess in guesses if dot(guess, guess) > 1e-12):
        if all(abs(guess @ other) < 1 - _SAME_GUESS for other in distinct):
            distinct.append(guess)
    return distinct

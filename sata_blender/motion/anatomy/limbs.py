"""Pairs up the branches of a labelled tree: legs, arms, wings and fins, or mere ears and cloth."""

from dataclasses import dataclass

import numpy as np

from ..core.arrays import MIRROR, Floats, length, segment_gaps, unit
from ..core.roles import LIMBS, MOST_PAIRS, TRUNK
from .tree import SHORT, Tree

# In body sizes.
_OFF_MIDLINE, _LIMB_SIZED, _NO_TRUNK, _ON_FLOOR = 0.01, 0.2, 0.08, 0.1
_LIKE_LENGTH = 0.6  # of the longest: limbs on one stem are at least so long
_SHORT_STEM = 0.25  # of the longest limb on it
_APART = 0.25  # of their length
_WING_WORDS = ("wing", "fin", "feather")
_FOLDED = 0.7  # the cosine of a wing's direction from straight back
_STEEP = 1.5  # rise over run
_ORDER_WEIGHTS = 0.25, 0.1  # of a limb's tip and of its height, beside its top, in front to back


@dataclass(eq=False)
class Pair:
    """A limb and its mirror image, or a limb that has none."""

    paths: list[list[int]]  # each from the limb's top to its farthest tip
    carrier: int  # the joint on the midline that it hangs from
    line: Floats  # [n, 3] the first path's points, mirrored to the left
    chain: str = ""
    number: int = 0
    bears_weight: bool = False

    @property
    def reach(self) -> float:
        return float(length(np.diff(self.line, axis=0)).sum())

    @property
    def direction(self) -> Floats:
        return unit(self.line[-1] - self.line[0])

    @property
    def lowest(self) -> float:
        return float(self.line[1:, 2].min()) if len(self.line) > 1 else float(self.line[0, 2])

    @property
    def drop(self) -> float:
        return (
            float(self.line[: self.line[1:, 2].argmin() + 2, 2].max()) - self.lowest
            if self.reach
            else 0.0
        )


def carrier_of(tree: Tree, joint: int) -> int:
    """The bone of the trunk that a branch hangs from."""
    above = tree.path(joint)[-2::-1]
    return next((j for j in above if tree.is_kind(j, "root", *TRUNK)), tree.root)


def limb_starts(tree: Tree) -> list[int]:
    """The first bone of each limb."""
    kinds = tree.kinds
    firsts = [j for j in tree.joints[1:] if kinds[j] in LIMBS and kinds[j] != kinds[tree.parent[j]]]
    return [top for first in tree.bones(firsts) for top in limb_tops(tree, first)]


def limb_tops(tree: Tree, top: int) -> list[int]:
    """The limbs under `top`: several where a stem only carries them, as on a spider."""
    stem = [top]
    while len(below := _alike(tree, stem[-1])) == 1:
        stem.append(below[0])
    longest = max((tree.reach[child] for child in below), default=0)
    long = [child for child in below if tree.reach[child] > _LIKE_LENGTH * longest]
    long = [child for child in long if not tree.says([child], "twist")]  # which is no limb
    if long[1:] and tree.gap(top, long[0]) < SHORT and tree.lie_side_by_side(*long[:2]):
        return [top]
    is_short = tree.reach[top] < (1 + _SHORT_STEM) * longest and longest > _LIMB_SIZED
    is_stem = stem[-1] in tree.stems or (is_short and tree.is_kind(top, "leg"))
    if len(long) < 2 or not (is_stem or (tree.skinless.issuperset(stem) and _abreast(tree, long))):
        return [top]
    return [limb for child in long for limb in limb_tops(tree, child)]


def _abreast(tree: Tree, tops: list[int]) -> bool:
    """Whether branches start beside each other, and not on one pivot or one after another."""
    starts, ends = tree.points[tops], tree.points[[tree.longest_path(top)[-1] for top in tops]]
    gaps = segment_gaps(starts, starts, ends) / [tree.reach[top] for top in tops]
    return bool(gaps[~np.eye(len(tops), dtype=bool)].min() > _APART)


def _alike(tree: Tree, joint: int) -> list[int]:
    return [c for c in tree.bones(tree.children[joint]) if tree.kinds[c] == tree.kinds[joint]]


def leaning(tree: Tree, path: list[int]) -> float:
    """How far to the left a branch sets out. Its stem and its end may both cross over."""
    own = [joint for joint in path if joint not in tree.stems or not tree.is_kind(joint, *LIMBS)]
    # A bone of the trunk that carries only this branch may lie further out than the branch does.
    forks = (j for j in tree.path(carrier_of(tree, path[0]))[::-1] if tree.children[j][1:])
    across = tree.points[own or path, 0] - tree.points[next(forks, tree.root), 0]
    return float(next((x for x in across if abs(x) > 2 * _OFF_MIDLINE), across.mean()))


def find_pairs(tree: Tree) -> list[Pair]:
    """Every side branch, from the front to the back, with its kind for a chain."""
    riders = [
        joint
        for joint in tree.bones(tree.joints[1:])
        if tree.is_kind(joint, "face", "other") and tree.is_kind(tree.parent[joint], "root", *TRUNK)
    ]
    branches: dict[str, list[list[int]]] = {}
    for top in limb_starts(tree) + riders:
        path = tree.longest_path(top)
        if tree.kinds[top] in LIMBS or abs(leaning(tree, path)) > _OFF_MIDLINE:
            branches.setdefault(tree.kinds[top], []).append(path)
    pairs = []
    for kind, paths in branches.items():
        for own in _matched(tree, paths):
            line = tree.points[own[0]] * (MIRROR if leaning(tree, own[0]) < 0 else 1)
            pairs.append(Pair(own, carrier_of(tree, own[0][0]), line, kind, 0, kind == "leg"))
    for pair in pairs if "leg" not in branches else []:
        stands = pair.lowest < _ON_FLOOR and pair.drop > pair.reach / 2
        pair.bears_weight = pair.chain == "tentacle" and stands
    for pair in _too_short_to_stand(pairs):
        pair.bears_weight = False
    for pair in _knuckle_walking(tree, pairs):
        pair.bears_weight = True
    tip, height = _ORDER_WEIGHTS
    return sorted(pairs, key=lambda p: p.line[0, 1] + tip * p.line[-1, 1] - height * p.line[0, 2])


def _too_short_to_stand(pairs: list[Pair]) -> list[Pair]:
    """Legs that could not reach the floor, of a body that stands on four or more others."""
    legs = [pair for pair in pairs if pair.bears_weight]
    stands = sum(pair.lowest < _ON_FLOOR / 2 for pair in legs) > 1
    return [p for p in legs if stands and p.lowest > _ON_FLOOR and p.reach < p.line[0, 2]]


def _knuckle_walking(tree: Tree, pairs: list[Pair]) -> list[Pair]:
    """Arms that reach the floor, on a body that would fall forward on its two legs alone."""
    legs, arms = ([pair for pair in pairs if pair.chain == kind] for kind in ("leg", "arm"))
    if len(legs) != 1 or len(arms) != 1 or arms[0].lowest > legs[0].lowest + _ON_FLOOR / 2:
        return []
    trunk = [joint for joint in tree.joints if tree.is_kind(joint, *TRUNK)]
    feet = legs[0].line[legs[0].line[:, 2] < legs[0].lowest + _ON_FLOOR / 2, 1]
    overhang = feet.min() - tree.points[trunk, 1].mean() if trunk else 0
    return arms if overhang > _LIMB_SIZED and arms[0].line[-1, 1] < feet.min() - overhang else []


def _matched(tree: Tree, paths: list[list[int]]) -> list[list[list[int]]]:
    """Each left one with the right one that is most like its mirror image, and then the rest."""
    is_left = np.array([leaning(tree, path) > 0 for path in paths])
    marks = tree.points[[[path[0], path[len(path) // 2], path[-1]] for path in paths]]
    misses = length(marks[:, None] * MIRROR - marks).sum(axis=-1)
    misses[~is_left] = misses[:, is_left] = np.inf
    found, alone = [], set(range(len(paths)))
    for _ in range(min(is_left.sum(), (~is_left).sum())):
        left, right = divmod(int(misses.argmin()), len(paths))
        misses[left] = misses[:, right] = np.inf
        found.append([paths[left], paths[right]])
        alone -= {left, right}
    return found + [[paths[place]] for place in sorted(alone)]


def is_upright(tree: Tree, pairs: list[Pair]) -> bool:
    """Whether the trunk rises from the hips rather than running level."""
    legs = [pair for pair in pairs if pair.bears_weight]
    if len(legs) > 1:
        return False
    hips = legs[0].line[0] if legs else tree.points[tree.root]
    others = [p.line[0] for p in pairs if p.chain in LIMBS and not p.bears_weight]
    trunk = max(others, key=lambda start: start[2], default=hips) - hips
    if length(trunk[1:]) < _NO_TRUNK:
        ahead = [tree.points[j] - hips for j in tree.joints if tree.is_kind(j, "root", *TRUNK)]
        trunk = max(ahead, key=lambda point: point[2] - point[1])
    return bool(trunk[2] > _STEEP * abs(trunk[1]))


def take_named_arms(tree: Tree, pairs: list[Pair]) -> None:
    """For an upright body. Riggers call a bird's wings arms, but a stubby mascot's are arms."""
    free = [pair for pair in pairs if pair.chain in ("arm", "wing", "fin")]
    if len(free) == 1 and any(pair.bears_weight for pair in pairs):
        bones = tree.bones(free[0].paths[0])
        is_wing = tree.says(tree.below(bones[0]), *_WING_WORDS) or free[0].direction[1] > _FOLDED
        if tree.says(bones, "arm") and not is_wing:
            free[0].chain = "arm"


def name_pairs(pairs: list[Pair], *, upright: bool) -> None:
    """Give each pair its chain and number. Of four legs and no arms, the front pair are arms."""
    for pair in pairs:
        if pair.bears_weight and pair.chain != "tentacle":
            pair.chain = "leg"
    legs = [pair for pair in pairs if pair.chain == "leg"]
    if len(legs) == 2 and not any(pair.chain == "arm" for pair in pairs):
        (
            legs[1] if legs[0].bears_weight > legs[1].bears_weight and upright else legs[0]
        ).chain = "arm"
    for chain, most in MOST_PAIRS.items():
        same = [pair for pair in pairs if pair.chain == chain]
        if upright and chain == "arm":
            same.sort(key=lambda pair: -pair.line[:2, 2].mean())
        for index, pair in enumerate(same if len(same) > 1 else []):
            pair.number = 1 + round(index * (min(len(same), most) - 1) / (len(same) - 1))

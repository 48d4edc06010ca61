"""The bones that the labeller is shown: all of a small rig, and the main ones of a large one."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from ..core.arrays import Bools, Floats, Ints, length
from ..core.roles import LIMBS
from .tree import Tree

_MOST_TOKENS, _MOST_STRANDS, _FEW_BONES = 96, 56, 36
_LONGEST_STRAND, _KEPT_ENDS = 12, 4  # in bones
_TWIG = 0.07  # in body sizes: of a shorter strand, such as a finger, the first bone will do
_CROWDING = 0.25  # how much each longer sibling lowers a strand's rank, as in a skirt
_NAMED_RANK = 4.0
_LIKE_REACH = 0.5  # of a strand's, for it to stand for a shorter one


@dataclass(frozen=True, eq=False)
class Tokens:
    """A strand is a path of bones that always takes the branch which reaches farthest."""

    tree: Tree
    joints: list[int]  # [N] parents first
    rows: dict[int, int]  # for every joint of the tree, the token that stands for it
    strands: list[list[int]]  # [N] each token's strand, with its tip
    unseen: frozenset[int]  # joints of branches that no token is like; their carrier's stands in

    @classmethod
    def of(cls, tree: Tree) -> "Tokens":
        strands = _ranked_strands(tree)
        shown, is_small = strands[:_MOST_STRANDS], len(tree.bones(tree.joints)) <= _FEW_BONES
        kept = {strand[0]: strand for strand in shown}
        for strand in shown:
            if is_small or strand is shown[0] or tree.reach[strand[0]] > _TWIG * tree.size:
                more = _thinned(tree, tree.bones(strand))[1:][: _MOST_TOKENS - len(kept)]
                kept |= dict.fromkeys(more, strand)
        joints = [joint for joint in tree.joints if joint in kept]
        rows = {joint: row for row, joint in enumerate(joints)}
        tops, alone = {strand[0] for strand in strands}, set[int]()
        shown_on = defaultdict[int, list[int]](list)
        for top, *_ in shown[1:]:
            shown_on[tree.parent[top]].append(top)
        for joint in (joint for joint in tree.joints if joint not in kept):
            parent = tree.parent[joint]
            like = shown_on[parent] if joint in tops else []
            like = [s for s in like if _LIKE_REACH * tree.reach[s] <= tree.reach[joint]]
            if parent in alone or (joint in tops and not like):
                alone.add(joint)
            rows[joint] = rows[min(like, key=partial(_unlikeness, tree, joint), default=parent)]
        return cls(tree, joints, rows, [kept[joint] for joint in joints], frozenset(alone))

    def __len__(self) -> int:
        return len(self.joints)

    @cached_property
    def parents(self) -> Ints:
        """[N] the nearest token above each. The root has itself."""
        found, kept = [0], set(self.joints)
        for joint in self.joints[1:]:
            above = self.tree.parent[joint]
            while above not in kept:
                above = self.tree.parent[above]
            found.append(self.rows[above])
        return np.array(found)

    @cached_property
    def below(self) -> Bools:
        """[N, N], true where the column is the row or one of its descendants."""
        above = np.eye(len(self), dtype=bool)
        for row, parent in enumerate(self.parents.tolist()):
            above[row] |= above[parent]
        return above.T

    @cached_property
    def places(self) -> Ints:
        """[N] how far along its strand each is, in bones."""
        return np.array([s.index(j) for j, s in zip(self.joints, self.strands, strict=True)])

    @cached_property
    def landmarks(self) -> Ints:
        """[N, 4] joints: each token's own, its parent, the next on its strand, and the last."""
        return np.array(
            [
                (j, self.tree.parent.get(j, j), strand[min(place + 1, len(strand) - 1)], strand[-1])
                for j, strand, place in zip(self.joints, self.strands, self.places, strict=True)
            ]
        )

    @cached_property
    def loads(self) -> Floats:
        """[N] how much of the body each token carries, by the length of its bones."""
        points = self.tree.points[self.landmarks]
        return self.below @ (length(points[:, 2] - points[:, 0]) + 1e-9 * self.tree.size)

    def midline(self, across: Floats) -> float:
        """Where the trunk is, of the tokens' places [N] on a line: the median by load."""
        order = np.argsort(across)
        loads = np.cumsum(self.loads[order] ** 2)
        return float(across[order[np.searchsorted(loads, loads[-1] / 2)]])


def _unlikeness(tree: Tree, joint: int, other: int) -> tuple[float, ...]:
    """By their names' hints first, then by their numbers of bones, and then by their reach."""
    words = (tree.hints[joint].tags ^ tree.hints[other].tags) - {"left", "right"}
    counts = sorted((tree.count[joint], tree.count[other]))
    return len(words), counts[1] / counts[0], abs(tree.reach[other] - tree.reach[joint])


def _ranked_strands(tree: Tree) -> list[list[int]]:
    """The most telling first, and none before the one that it hangs from."""

    def extent(joint: int) -> float:
        return tree.step[joint] + tree.reach[joint]

    tops, ranked = [(tree.root, np.inf)], []
    for top, most in tops:
        strand, forks = [top], list[tuple[int, int]]()
        while below := tree.children[strand[-1]]:
            first, *others = sorted(below, key=lambda c: (c in tree.tips, -extent(c)))
            strand.append(first)
            forks += enumerate(tree.bones(others))
        ranked.append((most, strand))
        for place, other in forks:
            weight = _NAMED_RANK if tree.hints[other].says(*LIMBS, "neck", "head") else 1
            tops.append((other, min(most, weight * extent(other) / (1 + _CROWDING * place))))
    return [strand for _, strand in sorted(ranked, key=lambda each: -each[0])]


def _thinned(tree: Tree, bones: list[int]) -> list[int]:
    """Its ends, its forks and what follows those, and a few bones in between."""
    if len(bones) <= _LONGEST_STRAND:
        return bones
    forks = [place for place, bone in enumerate(bones) if len(tree.bones(tree.children[bone])) > 1]
    last = len(bones) - _KEPT_ENDS - 1
    inner = np.linspace(_KEPT_ENDS, last, _LONGEST_STRAND - 2 * _KEPT_ENDS).round().astype(int)
    kept = {*range(_KEPT_ENDS), *inner, *forks, *(fork + 1 for fork in forks)}
    return [bone for place, bone in enumerate(bones) if place in kept or place > last]

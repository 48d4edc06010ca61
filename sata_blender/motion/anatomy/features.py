"""What the labeller is told of each bone, and of each two. A mirror image has the same features."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..core.arrays import MIRROR, Floats, dot, length, unit
from .flesh import Flesh
from .movement import COLUMNS, Movement
from .tokens import Tokens
from .tree import SHORT
from .vocabulary import WORD_TAGS

RELATIONS = 9
# Beside a bone's own tags, the labeller is told of these further along its branch.
_BRANCH_TAGS = [WORD_TAGS.index(t) for t in ("head", "tail", "arm", "leg", "wing", "fin", "end")]
_NEAR, _TOUCHING, _NEIGHBOURING = 0.02, 0.06, 0.15  # in body sizes
_TWIN_REACH = 0.15  # the most that twins differ by, as a share


@dataclass(frozen=True, eq=False)
class Features:
    flesh: Flesh
    tokens: Tokens
    movement: Movement | None  # if it has frames of its own

    def seen_in(self, frame: Floats) -> tuple[Floats, Floats]:
        """[N, features] and [N, N, RELATIONS]. The rows of `frame` are left, back and up."""
        tokens = self.tokens
        points = tokens.tree.points[tokens.landmarks] @ frame.T  # [N, 4, 3]
        low, high = points.min(axis=(0, 1)), points.max(axis=(0, 1))
        size = max((high - low).max(), 1e-12)
        origin = [tokens.midline(points[:, 0, 0]), (low[1] + high[1]) / 2, low[2]]
        points, extents = (points - origin) / size, (high - low) / size
        middles = (points[:, 0] + points[:, 2]) / 2
        branch = tokens.below @ middles / tokens.below.sum(axis=1)[:, None]
        flips = np.where(branch[:, :1] < 0, MIRROR, 1.0)
        mirror_gaps = _gaps(middles, middles * MIRROR)
        shape = _shape(points, flips, tokens.below, extents)
        off_mirror = np.where(np.eye(len(tokens)), 1.0, mirror_gaps).min(axis=1)
        sides = self._sides * np.tanh(branch[:, 0] / _NEAR)
        columns = [*shape, 4 * branch * flips, np.exp(-off_mirror / _NEAR), self._structure]
        columns += [self._tags, np.abs(self._sides), sides]
        columns.append(
            self.movement.columns(frame, flips, mirror_gaps.argmin(axis=1))
            if self.movement
            else np.zeros((len(tokens), COLUMNS))
        )
        near = np.exp(-_gaps(middles, middles) / _NEIGHBOURING), np.exp(-mirror_gaps / _TOUCHING)
        relations = np.stack([*self._kinship, *near], axis=-1)
        return np.column_stack(columns).astype("f4"), relations.astype("f4")

    @cached_property
    def _kinship(self) -> list[Floats]:
        tokens, same = self.tokens, np.eye(len(self.tokens), dtype=bool)
        parent = (tokens.parents[:, None] == np.arange(len(tokens))) & ~same
        sibling = (parent.astype("f4") @ parent.T > 0) & ~same
        tops = np.array([strand[0] for strand in tokens.strands])
        return [
            same,
            parent,
            parent.T,
            tokens.below,
            tokens.below.T,
            sibling,
            tops[:, None] == tops,
        ]

    @cached_property
    def _structure(self) -> Floats:
        """What no pose changes."""
        tokens, tree = self.tokens, self.tokens.tree
        reach = np.array([tree.reach[joint] for joint in tokens.joints])
        count = np.array([tree.count[joint] for joint in tokens.joints])
        forks = np.array([len(tree.bones(tree.children[joint])) for joint in tokens.joints])
        depth, onward = tokens.below.sum(axis=0), np.array(list(map(len, tokens.strands)))
        is_like = np.abs(reach[:, None] - reach) <= _TWIN_REACH * reach
        twins = (is_like & (count[:, None] == count) & (depth[:, None] == depth)).sum(axis=1) - 1
        siblings = self._kinship[5].sum(axis=1)
        counts = count, forks, depth, tokens.places, onward - tokens.places, twins, siblings
        return np.column_stack(
            [
                *(np.log1p(each) / 2 for each in counts),
                np.full(len(tokens), np.log(len(tokens)) / 3),
                reach / max(reach[0], 1e-12),
                tokens.loads / tokens.loads[0],
                depth == 1,
                forks == 0,
                twins == 1,
                [self.flesh.is_skinless(joint) for joint in tokens.joints],
            ]
        )

    @cached_property
    def _tags(self) -> Floats:
        hints = [self.flesh.hints[joint].tags for joint in self.tokens.joints]
        own = np.array([[tag in tags for tag in WORD_TAGS] for tags in hints], "f4")
        return np.column_stack([own, self.tokens.below @ own[:, _BRANCH_TAGS] > 0])

    @cached_property
    def _sides(self) -> Floats:
        return np.array([self.flesh.hints[joint].side for joint in self.tokens.joints])


def _shape(points: Floats, flips: Floats, below: Floats, extents: Floats) -> list[Floats]:
    """`flips` [N, 3] fold each branch onto the left side."""
    start, parent, following, end = (points * flips[:, None]).swapaxes(0, 1)
    steps = [start - parent, following - start, end - start]
    lengths = [length(step) for step in steps]
    ways = [unit(s) * (size > SHORT)[:, None] for s, size in zip(steps, lengths, strict=True)]
    ends = points[:, [0, 2, 3]]
    lowest = np.where(below[..., None], ends.min(axis=1), np.inf).min(axis=1)
    highest = np.where(below[..., None], ends.max(axis=1), -np.inf).max(axis=1)
    outer = np.where(flips[:, 0] < 0, -lowest[:, 0], highest[:, 0])
    inner = np.where(flips[:, 0] < 0, -highest[:, 0], lowest[:, 0])
    spans = np.maximum(extents, _TOUCHING)
    return [
        *(3 * each for each in (start, end, *steps, outer, inner, lowest[:, 1:], highest[:, 1:])),
        start / spans,
        end / spans,
        *ways,
        *(np.log(size + SHORT) / 2 + 1 for size in lengths),
        dot(ways[0], ways[1]),
        dot(ways[1], ways[2]),
        *(np.exp(-np.abs(each[:, 0]) / _NEAR) for each in (start, end)),
        *(np.exp(-each[:, 2] / _TOUCHING) for each in (start, end, lowest)),
        np.tile(2 * extents, (len(points), 1)),
    ]


def _gaps(a: Floats, b: Floats) -> Floats:
    return np.sqrt(np.maximum(dot(a, a)[:, None] + dot(b, b) - 2 * a @ b.T, 0))

"""The joints that make up the body, as one tree."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ..core.arrays import Floats, angle_between, distance, length
from ..core.roles import LIMBS
from .names import Hint

SHORT = 0.004  # of the body's size: a bone this short has no direction
_ASIDE = 0.3  # the share of its length that a twist bone or a sleeve counts for, against a limb
_BESIDE_A_LIMB = "twist", "dressing"
_SIDE_BY_SIDE = np.radians(15)
_PER_BONE, _MOST_COUNTED = 0.03, 10  # the share that each of a branch's bones adds to its length


@dataclass(frozen=True, eq=False)
class Tree:
    """Joints keep the numbers that they have in the skeleton."""

    root: int
    children: dict[int, list[int]]
    tips: frozenset[int]  # joints that only mark the end of a bone
    points: Floats  # [J, 3]
    hints: list[Hint]
    kinds: Mapping[int, str] = field(default_factory=dict)  # of `KINDS`, once it is labelled
    stems: frozenset[int] = frozenset()  # bones that only place a limb, or several
    digits: frozenset[int] = frozenset()  # fingers, toes and feathers
    skinless: frozenset[int] = frozenset()  # those that move no mesh, where others do

    @cached_property
    def joints(self) -> list[int]:
        return self.below(self.root)

    @cached_property
    def parent(self) -> dict[int, int]:
        return {child: joint for joint in self.joints for child in self.children[joint]}

    @cached_property
    def size(self) -> float:
        return float(np.ptp(self.points[self.joints], axis=0).max())

    @cached_property
    def reach(self) -> dict[int, float]:
        """The length of the longest path from each joint outward."""
        reach = dict.fromkeys(self.joints, 0.0)
        for joint in self.joints[:0:-1]:
            parent = self.parent[joint]
            reach[parent] = max(reach[parent], self.step[joint] + reach[joint])
        return reach

    @cached_property
    def step(self) -> dict[int, float]:
        """Each joint's distance from its parent."""
        parents = [self.parent.get(joint, joint) for joint in self.joints]
        gaps = length(self.points[self.joints] - self.points[parents])
        return dict(zip(self.joints, gaps.tolist(), strict=True))

    @cached_property
    def count(self) -> dict[int, int]:
        """How many joints there are at and below each."""
        count = dict.fromkeys(self.joints, 1)
        for joint in self.joints[:0:-1]:
            count[self.parent[joint]] += count[joint]
        return count

    def gap(self, a: int, b: int) -> float:
        return distance(self.points[a], self.points[b])

    def below(self, top: int) -> list[int]:
        """A joint and all its descendants, parents first."""
        joints = [top]
        for joint in joints:
            joints += self.children[joint]
        return joints

    def bones(self, joints: list[int]) -> list[int]:
        return [joint for joint in joints if joint not in self.tips]

    def path(self, joint: int, top: int | None = None) -> list[int]:
        """The joints from `top`, or else the root, down to `joint`."""
        path = [joint]
        while path[-1] not in (top, self.root):
            path.append(self.parent[path[-1]])
        return path[::-1]

    def route(self, start: int, end: int) -> list[int]:
        """The joints from `start` to `end`, up the hierarchy and down again."""
        up, down = self.path(start), self.path(end)
        shared = sum(a == b for a, b in zip(up, down, strict=False))
        return up[shared - 1 :][::-1] + down[shared:]

    def longest_path(self, top: int) -> list[int]:
        """From `top` to a tip. Of branches that reach about as far, the one with more bones."""
        path = [top]
        while options := self.children[path[-1]]:
            onward = max(options, key=lambda child: self._lead(path[-1], child))
            if self._leaves_limb(path[-1], onward):  # a sword that it holds only marks its end
                return [*path, onward]
            path.append(onward)
        return path

    def says(self, joints: list[int], *tags: str) -> bool:
        return any(self.hints[joint].says(*tags) for joint in joints)

    def is_kind(self, joint: int, *kinds: str) -> bool:
        return self.kinds.get(joint) in kinds

    def only_passes_on(self, joint: int) -> bool:
        """Whether a bone has no length and one child, whose rotation then stands for both."""
        below = self.children[joint]
        is_link = joint != self.root and len(below) == 1 and below[0] not in self.tips
        return is_link and self.gap(joint, below[0]) < SHORT * self.size

    def lie_side_by_side(self, a: int, b: int) -> bool:
        """Whether two branches share their pivot and their direction, as a limb's blocks do."""
        if self.gap(a, b) > SHORT * self.size:
            return False
        ways = (self.points[self.longest_path(top)[-1]] - self.points[top] for top in (a, b))
        return bool(angle_between(*ways) < _SIDE_BY_SIDE)

    def moved(self, points: Floats) -> "Tree":
        return replace(self, points=points)

    def _leaves_limb(self, joint: int, child: int) -> bool:
        return self.is_kind(joint, *LIMBS) and not self.is_kind(child, self.kinds[joint])

    def _lead(self, joint: int, child: int) -> float:
        extent = self.step[child] + self.reach[child]
        if self._leaves_limb(joint, child):
            return -1 / (1 + extent)  # a sword or a wing, however long, is no part of the arm
        is_last = not self.bones(self.children[child])
        if is_last and self.says([child], "heel"):  # it yields to a toe, but may be the whole foot
            return self.step[child] + _ASIDE * self.reach[child]
        aside = is_last and self.says([child], *_BESIDE_A_LIMB)
        return extent * (_ASIDE if aside else 1 + _PER_BONE * min(self.count[child], _MOST_COUNTED))

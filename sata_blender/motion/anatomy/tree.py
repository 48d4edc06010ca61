"""The joints that make up the body, as one tree."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..core.arrays import Floats, distance
from .names import Hint

SHORT = 0.004  # of the body's size: a bone this short has no direction


@dataclass(frozen=True, eq=False)
class Tree:
    """Joints keep the numbers that they have in the skeleton."""

    root: int
    children: dict[int, list[int]]
    tips: frozenset[int]  # joints that only mark the end of a bone
    points: Floats  # [J, 3]
    hints: list[Hint]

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
        reach: dict[int, float] = {}
        for joint in reversed(self.joints):
            reach[joint] = max(
                (self.gap(joint, child) + reach[child] for child in self.children[joint]), default=0
            )
        return reach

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
            path.append(max(options, key=lambda child: self._lead(path[-1], child)))
        return path

    def says(self, joints: list[int], *tags: str) -> bool:
        return any(self.hints[joint].says(*tags) for joint in joints)

    def only_passes_on(self, joint: int) -> bool:
        """Whether a bone has no length and one child, whose rotation then stands for both."""
        below = self.children[joint]
        is_link = joint != self.root and len(below) == 1 and below[0] not in self.tips
        return is_link and self.gap(joint, below[0]) < SHORT * self.size

    def moved(self, points: Floats) -> "Tree":
        return replace(self, points=points)

    def _lead(self, joint: int, child: int) -> float:
        extent = self.gap(joint, child) + self.reach[child]
        aside = self.says([child], "twist", "dressing") and not self.bones(self.children[child])
        return extent * (0.3 if aside else 1 + 0.03 * min(len(self.below(child)), 10))

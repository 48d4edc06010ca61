"""Gathers one body from a rig: sheds roots and controls, and joins loose feet to their legs."""

import numpy as np

from ..core.arrays import LEVEL, Floats, distance, length
from ..core.clip import Skeleton
from .annotation_hints import hints_of
from .tree import SHORT, Tree


def gather_body(skeleton: Skeleton) -> Tree:
    hints = hints_of(skeleton)
    children = {joint: list(below) for joint, below in enumerate(skeleton.children)}
    roots = np.flatnonzero(skeleton.parents < 0).tolist()
    rig = Tree(roots[0], children, frozenset(), skeleton.rest, hints)
    analysis_of = _BoneGraph(skeleton, rig)
    root, loose = analysis_of.find_root(roots)
    tips = analysis_of.prune(root)
    for piece in (
        p for top in loose if not analysis_of.shadows(top, root) for p in analysis_of.pieces(top)
    ):
        tips |= analysis_of.prune(piece)
        analysis_of.candidates.append(piece)
    analysis_of.join_loose(Tree(root, children, frozenset(tips), skeleton.rest, hints))
    return _with_ends(Tree(root, children, frozenset(tips), skeleton.rest, hints))


def _with_ends(tree: Tree) -> Tree:
    """Where a last bone's tip lies on its start, carry on the line of the bone before."""
    points = tree.points.copy()
    heights = points[tree.joints, 2]
    for tip in tree.tips.intersection(tree.joints):
        bone = tree.parent[tip]
        apart = [j for j in tree.path(bone) if tree.gap(j, tip) > SHORT * tree.size]
        if apart and apart[-1] != bone:
            on_floor = points[bone, 2] < heights.min() + 0.05 * np.ptp(heights)
            onward = points[bone] - points[apart[-1]]
            if on_floor:  # toes lie flat, and an ankle has a little foot under it
                onward *= LEVEL if length(onward * LEVEL) > 0.5 * abs(onward[2]) else 0.24
            points[tip] += 0.5 * onward
    return tree.moved(points)


class _BoneGraph:
    """Edits `rig.children` until what hangs from the root is the body."""

    def __init__(self, skeleton: Skeleton, rig: Tree) -> None:
        self.skeleton, self.rig, self.points = skeleton, rig, skeleton.rest
        self.candidates: list[int] = []
        self.is_tip = [not below for below in skeleton.children]
        # The number of joints, at or below each, that may be flesh and bone.
        self.flesh = [0] * len(skeleton)
        for joint in reversed(range(len(skeleton))):
            inside = sum(self.flesh[child] for child in rig.children[joint])
            self.flesh[joint] = inside + self._may_be_flesh(joint, ends_chain=not inside)

    def _may_be_flesh(self, joint: int, *, ends_chain: bool) -> bool:
        hint, skinned = self.rig.hints[joint], self.skeleton.skinned
        if self.is_tip[joint]:
            return False
        if note := self.skeleton.annotations.get(self.skeleton.names[joint]):
            if note.left_out and ends_chain:
                return False
            if note.role and note.role.chain != "other":
                return True
        if (
            ends_chain
            and hint.says("tip")
            and all(self.is_tip[c] for c in self.rig.children[joint])
        ):
            return False
        return not hint.says("helper") if skinned is None else bool(skinned[joint])

    def find_root(self, roots: list[int]) -> tuple[int, list[int]]:
        """The body's first bone, and the tops of all else that hangs above or beside it."""
        root = max(roots, key=self.flesh.__getitem__)
        loose = [other for other in roots if other != root]
        while self.rig.children[root]:
            main = max(self.rig.children[root], key=self.flesh.__getitem__)
            if not self._only_carries(root, main):
                break
            loose += [child for child in self.rig.children[root] if child != main]
            root = main
        return root, loose

    def _only_carries(self, joint: int, main: int) -> bool:
        if self.flesh[main] < max(2, 0.45 * self.flesh[joint]):
            return False
        size = np.ptp(self.points[self.rig.below(main)], axis=0).max()
        floor = self.points[self.rig.below(joint)[1:], 2].min()
        here, there = self.points[joint], self.points[main]
        rise = there[2] - here[2]
        others = [c for c in self.rig.children[joint] if c != main and self.flesh[c]]
        others = [other for other in others if not self.shadows(other, main)]
        on_ground = here[2] - floor < 0.35 * (there[2] - floor) and rise > 0.05 * size
        if others:
            spreads = (np.ptp(self.points[self.rig.below(o)], axis=0).max() for o in others)
            are_feet = len(others) > 1 or rise > 0.15 * size  # and not, say, a fish's head
            return bool(on_ground and are_feet and max(spreads) < 0.4 * size)
        skinned = self.skeleton.skinned
        hovers_below = here[2] > floor + 0.1 * size and rise > 0.9 * distance(here, there)
        return bool(
            on_ground
            or self.rig.hints[joint].says("root", "helper")
            or (skinned is not None and not skinned[joint])
            or distance(here, there) < 1e-3 * size
            or (hovers_below and not self.rig.hints[joint].says("spine"))
        )

    def shadows(self, top: int, body: int) -> bool:
        """Whether a branch only sits on the body's own joints, as IK targets do."""
        if self.skeleton.skinned is not None:
            return False
        joints, taken = self.rig.below(top), self.points[self.rig.below(body)]
        last = [j for j in joints if self.flesh[j] == 1]
        gaps = length(self.points[last][:, None] - taken).min(axis=1)
        return bool(len(joints) > 2 and np.all(gaps < 1e-3 * np.ptp(taken, axis=0).max()))

    def pieces(self, top: int) -> list[int]:
        """The first bones of flesh under a loose joint."""
        skinned = self.skeleton.skinned
        if not self.flesh[top]:
            # Without a mesh, a foot may well be named after the IK target that it is.
            return [top] if skinned is None and not self.is_tip[top] else []
        if skinned is None or skinned[top]:
            return [top]
        return [piece for child in self.rig.children[top] for piece in self.pieces(child)]

    def prune(self, top: int) -> set[int]:
        """Cut away what is no flesh, keeping one tip where a chain ends. Returns the tips."""
        tips, todo = set(), [top]
        for joint in todo:
            below = self.rig.children[joint]
            kept = [child for child in below if self.flesh[child]]
            todo += kept
            markers = [c for c in below if self.is_tip[c] or self.rig.hints[c].says("tip")]
            if not kept:
                kept = (markers or below)[:1]
            elif joint != top and len(markers) == 1 and markers[0] not in kept:
                kept += markers
            for child in kept:
                if not self.flesh[child]:
                    tips.add(child)
                    self.rig.children[child] = []
            self.rig.children[joint] = kept
        return tips

    def join_loose(self, body: Tree) -> None:
        """Hang each loose foot or hand on the limb that ends by it, and other flesh nearby."""
        bones = body.bones(body.joints)
        ends = [joint for joint in bones if not body.bones(body.children[joint])]
        offers = sorted(
            (cost, piece, end)
            for piece in self.candidates
            for end in ends
            if (cost := self._joining_cost(body, piece, end)) is not None
        )
        joined: set[int] = set()
        for _, piece, end in offers:
            if joined.isdisjoint((piece, end)):
                joined |= {piece, end}
                self.rig.children[end] = [piece]
        for piece in self.candidates:
            if piece not in joined and self._is_body_part(body, piece):
                nearest = bones[int(length(self.points[bones] - self.points[piece]).argmin())]
                self.rig.children[nearest].append(piece)

    def _joining_cost(self, body: Tree, piece: int, end: int) -> float | None:
        tip = (body.children[end] or [end])[0]
        gap, start = body.gap(piece, tip), self.points[piece]
        heights: Floats = self.points[body.joints + self.candidates, 2]
        if min(body.gap(piece, joint) for joint in body.path(end)) < 0.02 * body.size:
            return None  # a control that sits on a joint which the limb has already
        is_low = start[2] - heights.min() < 0.2 * np.ptp(heights)
        is_foot = is_low and self.points[end, 2] > start[2] + 0.03 * body.size
        allowed = 0.25 if is_foot and self.flesh[piece] else 0.03
        return gap if gap < allowed * body.size else None

    def _is_body_part(self, body: Tree, piece: int) -> bool:
        if self.skeleton.skinned is not None:
            return True
        on_joint = length(self.points[body.joints] - self.points[piece]).min() < 1e-3 * body.size
        spread = np.ptp(self.points[self.rig.below(piece)], axis=0).max()
        return bool(self.flesh[piece] >= 2 and (spread > 0.25 * body.size or on_joint))

"""Tells the side branches apart: legs, arms, wings and fins, or mere ears and cloth."""

from dataclasses import dataclass

import numpy as np

from ..core.arrays import Floats, length, unit
from ..core.roles import MOST_PAIRS
from .symmetry import Symmetry
from .tree import Tree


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
    def extent(self) -> float:
        """Less than its reach if it curls, as the chains of a face rig do."""
        return float(length(np.ptp(self.line, axis=0)))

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


def find_pairs(tree: Tree, shape: Symmetry) -> list[Pair]:
    """Every side branch, from the front to the back, with `bears_weight` decided."""
    pairs = []
    for group in shape.groups:
        split = [sorted(limb_tops(tree, top), key=lambda t: _order(tree, t)) for top in group]
        is_even = len({len(side) for side in split}) == 1
        alone = [(top,) for side in split for top in side]
        for tops in zip(*split, strict=True) if is_even else alone:
            paths = [tree.longest_path(top) for top in tops]
            line = tree.points[paths[0]]
            line = line * [np.sign(line[:, 0].mean()) or 1, 1, 1]
            pairs.append(Pair(paths, tree.parent[group[0]], line))
    pairs = _join_halves(tree, pairs)
    pairs.sort(key=lambda pair: _order(tree, pair.paths[0][0]))
    _mark_bearing(tree, shape, pairs)
    return pairs


def _order(tree: Tree, top: int) -> float:
    path = tree.longest_path(top)
    return float(tree.points[top, 1] + 0.25 * tree.points[path[-1], 1] - 0.1 * tree.points[top, 2])


def limb_tops(tree: Tree, top: int) -> list[int]:
    """The limbs under `top`: several where a short stem only carries them, as on a spider."""
    stem = [top]
    while len(below := tree.bones(tree.children[stem[-1]])) == 1:
        stem.append(below[0])
    longest = max((tree.reach[child] for child in below), default=0)
    long = [child for child in below if tree.reach[child] > 0.6 * longest]
    if len(long) < 2 or tree.gap(top, stem[-1]) > 0.2 * longest or longest < 0.2:
        return [top]
    if max(tree.gap(top, child) for child in long) > 0.45 * longest:
        return [top]
    return [limb for child in long for limb in limb_tops(tree, child)]


def _join_halves(tree: Tree, pairs: list[Pair]) -> list[Pair]:
    """Pair up lone limbs that mirror each other but hang from different joints."""
    joined = [pair for pair in pairs if len(pair.paths) == 2]
    lone = [pair for pair in pairs if len(pair.paths) == 1]
    while lone:
        pair = lone.pop()
        side = np.sign(tree.points[pair.paths[0], 0].mean())
        for other in lone:
            miss = length(pair.line[[0, -1]] - other.line[[0, -1]]).mean()
            if miss < 0.35 * pair.reach and side * tree.points[other.paths[0], 0].mean() < 0:
                lone.remove(other)
                pair.paths += other.paths
                break
        joined.append(pair)
    return joined


def is_upright(tree: Tree, shape: Symmetry, pairs: list[Pair]) -> bool:
    """Whether the trunk rises from the hips rather than running level."""
    legs = [pair for pair in pairs if pair.bears_weight]
    if len(legs) > 1:
        return False
    hips = legs[0].line[0] if legs else tree.points[tree.root]
    others = [p.line[0] for p in pairs if not p.bears_weight and p.extent > 0.2]
    trunk = max(others, key=lambda start: start[2], default=hips) - hips
    if length(trunk[1:]) < 0.08:
        ahead = [tree.points[j] - hips for j in shape.centre]
        trunk = max(ahead, key=lambda point: point[2] - point[1])
    return bool(trunk[2] > 1.5 * abs(trunk[1]))


def _mark_bearing(tree: Tree, shape: Symmetry, pairs: list[Pair]) -> None:
    def could_bear(pair: Pair) -> bool:
        named = tree.says(pair.paths[0], "leg")
        if not named and tree.says(pair.paths[0][:2], "wing", "fin", "face", "dressing", "tail"):
            return False
        steep = pair.drop > (0.08 if named else 0.15) * pair.reach
        return steep and pair.drop > 0.03 and pair.lowest < max(0.3, pair.drop)

    able = [pair for pair in pairs if could_bear(pair)]
    if len(able) < 2:  # a lizard's or a crab's legs lie nearly flat, but match each other
        flat = [p for p in pairs if p.lowest < 0.04 and p.reach > 0.08 and p.drop > 0.005]
        flat = [p for p in flat if not tree.says(p.paths[0][:2], "wing", "fin", "face", "dressing")]
        reaches = [pair.reach for pair in flat]
        if len(flat) > 1 and min(reaches) > 0.6 * max(reaches):
            for pair in flat:
                pair.bears_weight = True
            return
    if not able:
        return
    floor = min(able, key=lambda pair: pair.lowest)
    standing = []
    for pair in able:
        over_hips = pair.line[0, 2] - floor.line[0, 2] > 1.5 * abs(
            pair.line[0, 1] - floor.line[0, 1]
        )
        hangs_beside = over_hips and pair.line[0, 2] - floor.line[0, 2] > 0.1
        if pair.lowest - floor.lowest < (0.06 if hangs_beside else 0.28) * pair.drop + 0.005:
            standing.append(pair)
    if len(standing) >= 2:  # a spider may hold a pair of legs off the ground
        like = np.median([pair.reach for pair in standing])
        raised = [p for p in able if 0.7 < p.reach / like < 1.4 and p.lowest < 0.5 * like]
        standing = [pair for pair in able if pair in standing or pair in raised]
    body = float(np.ptp(tree.points[shape.centre, 1]))
    for pair in standing:
        trails = bool(pair.drop < 1.6 * np.ptp(pair.line[:, 0]) or pair.direction[1] > 0.6)
        is_fin = body > 1.8 * pair.reach and trails
        pair.bears_weight = len(standing) > 1 or not is_fin or tree.says(pair.paths[0], "leg")


def name_pairs(tree: Tree, pairs: list[Pair], to_head: list[int], *, upright: bool) -> None:
    """Give each pair its chain and number. `to_head` runs from the pelvis to the head's tip."""
    legs = [pair for pair in pairs if pair.bears_weight]
    free = [pair for pair in pairs if not pair.bears_weight]
    for pair in free:
        pair.chain = _appendage(tree, pair, pairs, to_head, upright=upright)
    free = [pair for pair in free if not pair.chain]
    for pair in free:
        pair.chain = _free_limb(tree, pair, legs, upright=upright)
    arms = [pair for pair in free if pair.chain == "arm"]
    for pair in arms if len(arms) > 1 else []:
        if _is_second_pair_of_wings(tree, pair, arms):
            pair.chain = "wing"
    for pair in legs:
        pair.chain = "tentacle" if tree.says(pair.paths[0], "tentacle") else "leg"
    if len(legs) == 2 and not any(pair.chain == "arm" for pair in free):
        legs[0].chain = "arm"
    for chain, most in MOST_PAIRS.items():
        same = [pair for pair in pairs if pair.chain == chain]
        if upright and chain == "arm":
            same.sort(key=lambda pair: -pair.line[:2, 2].mean())
        for index, pair in enumerate(same if len(same) > 1 else []):
            pair.number = 1 + round(index * (min(len(same), most) - 1) / (len(same) - 1))


def _appendage(
    tree: Tree, pair: Pair, pairs: list[Pair], to_head: list[int], *, upright: bool
) -> str:
    """ "face" or "other" for a pair that is no limb, and "" for one that is."""
    path = pair.paths[0]
    if tree.says(path[:2], "face"):
        return "face"
    if tree.says(path[:2], "dressing", "tail"):
        return "other"
    if tree.says(path, "arm", "leg", "wing", "fin", "tentacle"):
        return ""
    place = to_head.index(pair.carrier) if pair.carrier in to_head else -1
    earlier = [
        other for other in pairs if other.carrier in to_head[: max(place, 0)] and other.reach > 0.1
    ]
    on_head = place > 0 and place >= len(tree.bones(to_head)) - 1
    has_legs = any(other.bears_weight for other in pairs)
    past_forelimbs = len(earlier) > (1 if has_legs else 0) or (has_legs and on_head)
    if past_forelimbs and (on_head or pair.direction[2] > 0.6 or pair.extent < 0.22):
        return "face"
    if pair.extent < (0.12 if has_legs or upright else 0.05):
        return "face" if on_head else "other"
    legs = [other for other in pairs if other.bears_weight]
    if legs and len(path) == 2 < len(legs[0].line) - 1 and pair.reach < 0.6 * legs[0].reach:
        return "other"  # one short bone on a body whose limbs have several: a hip or a rib
    is_skirt = upright and has_legs and place <= 0 and pair.direction[2] < -0.5
    return "other" if is_skirt and pair.line[0, 2] < legs[0].line[0, 2] + 0.12 else ""


def _free_limb(tree: Tree, pair: Pair, legs: list[Pair], *, upright: bool) -> str:
    path = pair.paths[0]
    for chain in ("wing", "fin", "tentacle"):
        if tree.says(path, chain):
            return chain
    forks = [joint for joint in path if len(tree.bones(tree.children[joint])) > 1]
    has_ribs = bool(forks) and tree.reach[forks[0]] > 0.42 * pair.reach and not upright
    has_fingers = bool(forks) and not has_ribs
    leg_reach = max((leg.reach for leg in legs), default=0.0)
    spreads = pair.direction[2] > -0.45 and pair.reach > 0.25
    if spreads and not upright and (has_ribs or (legs and pair.reach > leg_reach)):
        return "wing"
    if tree.says(path, "leg", "arm"):
        return "arm" if tree.says(path, "arm", "front") else "leg"
    if not legs and not upright:
        return "wing" if pair.reach > 0.4 and spreads else "fin"
    if has_fingers:
        return "arm"
    if len(legs) > 2:
        return "arm" if pair.direction[1] < -0.4 else "wing" if spreads else "leg"
    is_folded = pair.direction[1] > 0.6
    is_long = upright and bool(legs) and pair.reach > 2.2 * leg_reach and len(path) < 5
    rises = pair.direction[2] > 0.3 or (not legs and len(path) > 4 and pair.direction[2] > 0.1)
    return "wing" if is_folded or is_long or rises or (spreads and not upright) else "arm"


def _is_second_pair_of_wings(tree: Tree, pair: Pair, arms: list[Pair]) -> bool:
    """Beside real arms, a fingerless pair that starts on the back and sweeps up or back."""
    path = pair.paths[0]
    if tree.says(path, "arm") or any(len(tree.children[joint]) > 1 for joint in path):
        return False
    behind = pair.line[:, 1].mean() - min(arm.line[:, 1].mean() for arm in arms)
    return bool(behind > 0.04 and pair.direction[2] > -0.1)

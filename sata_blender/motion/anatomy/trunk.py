"""The midline: spine, neck, head, jaw and tail."""

from itertools import pairwise

import numpy as np

from ..core.arrays import length
from ..core.roles import Role, trunk_parts
from .limbs import Pair
from .symmetry import Symmetry
from .tree import SHORT, Tree


def find_pelvis(tree: Tree, pairs: list[Pair]) -> int:
    legs = [pair for pair in pairs if pair.bears_weight]
    return legs[-1].carrier if legs else tree.root


def path_to_head(tree: Tree, shape: Symmetry, pelvis: int, *, upright: bool) -> list[int]:
    """From the pelvis to the far end of the head; the pelvis alone if nothing lies ahead of it."""
    centre = set(shape.centre)
    ends = [j for j in shape.centre if centre.isdisjoint(tree.children[j])]
    ahead = np.array([0, -0.3, 1.0]) if upright else np.array([0, -1.0, 0.45])

    def lead(end: int) -> float:
        route = tree.route(pelvis, end)
        own = [joint for joint in route if joint != tree.root]
        last = tree.bones(route)[-1]
        score = float((tree.points[[last, end]].mean(axis=0) - tree.points[pelvis]) @ ahead)
        score += 0.5 * tree.says(own, "head") + 0.3 * tree.says(own, "neck")
        score -= 0.5 * tree.says(own[-2:], "tail", "dressing")
        return score - 0.1 * tree.says(own, "jaw", "face", "mouth") + 0.01 * min(len(route), 8)

    best = max(ends, key=lead)
    return tree.route(pelvis, best) if lead(best) > 0 else [pelvis]


def label_trunk(
    tree: Tree, shape: Symmetry, pairs: list[Pair], to_head: list[int]
) -> tuple[dict[int, Role], dict[int, int]]:
    """The role of each bone on the midline, and the joint that each bone points at."""
    route = tree.bones(to_head)
    limbs = [pair for pair in pairs if pair.chain not in ("face", "other")]
    carried = [route.index(pair.carrier) for pair in limbs if pair.carrier in route]
    head = _find_head(tree, route, pairs, max(carried, default=0))
    chest = _find_chest(tree, route, limbs, head)
    spine, neck = route[: chest + 1], route[chest + 1 : head]
    tail = _find_tail(tree, shape, to_head)
    spare = _spare_spine(tree, shape, limbs, to_head + tail)
    roles = {joint: Role("spine", "pelvis") for joint in spare}
    aims = _aims(tree, to_head) | _aims(tree, tail)
    has_legs = any(pair.bears_weight for pair in limbs)
    while tail[2:] or (tail[1:] and has_legs):
        if tree.says(tail[:1], "neck"):  # the chain starts at the head
            roles[tail.pop(0)] = Role("neck", "base")
        elif _still_trunk(tree, tail, limbs):
            roles[tail.pop(0)] = Role("spine", "pelvis" if has_legs else "lower")
        else:
            break
    for chain, joints in (("spine", spine), ("neck", neck), ("tail", tree.bones(tail))):
        roles |= {
            j: Role(chain, p) for j, p in zip(joints, trunk_parts(chain, len(joints)), strict=True)
        }
    roles |= {j: Role("spine", "lower") for j in spare if _lies_ahead(tree, j, route[0])}
    if 0 < head < len(route) or (head == 0 and tree.says(route[:1], "head") and not limbs):
        roles[route[head]] = Role("head")
        aims[route[head]] = to_head[-1]
        roles |= {j: Role("head") for j in neck if tree.gap(j, route[head]) < SHORT}
        if (jaw := _find_jaw(tree, shape, route[head], to_head)) is not None:
            roles[jaw] = Role("jaw")
            aims[jaw] = tree.longest_path(jaw)[-1]
        for joint in tree.bones(tree.below(route[head])) if head else []:
            roles.setdefault(joint, Role("face"))
    return roles, aims


def _aims(tree: Tree, route: list[int]) -> dict[int, int]:
    steps = list(pairwise(route))
    forward = {a: b for a, b in steps if tree.parent.get(b) == a}
    return {b: a for a, b in steps if tree.parent.get(a) == b} | forward


def _find_head(tree: Tree, route: list[int], pairs: list[Pair], last_limb: int) -> int:
    """The head's place in the route; past its end if the body has no head bone."""
    named = [i for i, joint in enumerate(route) if tree.says([joint], "head")]
    named = [i for i in named if not tree.says([route[i]], "face", "dressing")]
    named = [i for i in named if i] or named  # the root itself only if nothing else will do
    if named and (named[0] > 0 or not pairs):
        return max(i for i in named if tree.gap(route[i], route[named[0]]) < SHORT)
    free = range(last_limb + 1, len(route))
    if not free:
        return len(route)
    if faces := [i for i in free if tree.says([route[i]], "face", "mouth", "jaw")]:
        return max(faces[0] - 1, free[0])
    forks = [i for i in free if len(tree.children[route[i]]) > 1]
    forks = [i for i in forks if tree.gap(route[i], route[-1]) < 0.2]  # a mane forks the neck
    if not forks or forks[0] == len(route) - 1:
        return len(route) - 1
    # Ears may hang from the last neck bone; then the head is the one plain bone beside them.
    has_jaw = len(tree.children[route[forks[0]]]) > 1 + 2 * sum(
        pair.carrier == route[forks[0]] for pair in pairs
    )
    is_last_neck = not has_jaw and forks[0] == len(route) - 2 and tree.reach[route[-1]] > 0.04
    return forks[0] + is_last_neck


def _find_chest(tree: Tree, route: list[int], limbs: list[Pair], head: int) -> int:
    before_head = route[: max(head, 1)]
    if necks := [i for i, joint in enumerate(before_head) if i and tree.says([joint], "neck")]:
        return necks[0] - 1
    fore = [pair for pair in limbs if pair.chain != "leg" or pair.number == 1]
    chest = max((route.index(p.carrier) for p in fore if p.carrier in before_head), default=0)
    if not fore:  # no shoulders to go by: all but the last bone before the head is spine
        return max(len(before_head) - 2, 0) if limbs else 0
    # Forelimbs may hang from a bone far behind them. The spine runs on as far as the shoulders.
    shoulders = min((pair.line[0] for pair in fore), key=lambda start: start[1] - start[2])
    shoulders = shoulders * [0, 1, 1]
    while chest + 1 < len(before_head):
        start, end = (
            tree.points[route[chest + 1]],
            tree.points[route[min(chest + 2, len(route) - 1)]],
        )
        if (shoulders - start) @ (end - start) <= 0.4 * length(end - start) ** 2:
            break
        chest += 1
    return chest


def _find_tail(tree: Tree, shape: Symmetry, to_head: list[int]) -> list[int]:
    """From the tail's first bone to its tip."""
    centre, pelvis = set(shape.centre), to_head[0]
    tails = []
    for end in (j for j in shape.centre if centre.isdisjoint(tree.children[j])):
        route = tree.route(pelvis, end)
        own = [joint for joint in route if joint not in to_head]
        if not tree.bones(own) or tree.says(own[:1], "dressing", "face", "jaw", "mouth"):
            continue
        prediction = tree.points[end] - tree.points[pelvis]
        named = tree.says(own, "tail")
        leaves_rear = route[len(route) - len(own) - 1] in to_head[: max(1, len(to_head) // 2)]
        hangs = prediction[2] < -0.1 and -prediction[1] < -prediction[2] and pelvis == tree.root
        backward = tree.points[end, 1] - tree.points[own[0], 1] > -0.02 and prediction[1] > 0.04
        if named or (leaves_rear and (backward or hangs)):
            tails.append((named + prediction[1] + 0.02 * len(own), own))
    return max(tails, default=(0, []))[1]


def _still_trunk(tree: Tree, tail: list[int], limbs: list[Pair]) -> bool:
    """Whether the first bone on the way to the tail starts over the hips, or is a fish's body."""
    first, prediction = tail[0], tree.points[tail[-1]] - tree.points[tail[0]]
    if tree.says([first], "tail"):
        return False
    if hips := [pair.line[0, 1] for pair in limbs if pair.bears_weight]:
        is_named = tree.says([first], "spine") and tree.says(
            tail, "tail"
        )  # Rigify's tails are spine
        return is_named or bool(tree.points[first, 1] < max(hips) + 0.005)
    is_fish = prediction[1] > 2 * abs(prediction[2]) and all(pair.chain == "fin" for pair in limbs)
    return bool(is_fish and (tree.says([first], "spine") or len(tail) < 7))


def _spare_spine(tree: Tree, shape: Symmetry, limbs: list[Pair], taken: list[int]) -> list[int]:
    """Trunk bones off the way from tail to head: those that carry limbs, and loose back bones."""
    spare = {joint for pair in limbs for joint in tree.path(pair.carrier)} | {tree.root}
    for joint in tree.bones(shape.centre):
        on_root = tree.parent.get(joint) == tree.root or tree.parent.get(joint) in spare - set(
            taken
        )
        along = tree.points[tree.longest_path(joint)[-1]] - tree.points[joint]
        is_level = abs(along[1]) > abs(along[2]) and any(pair.bears_weight for pair in limbs)
        is_rider = tree.says([joint], "dressing", "face", "mouth", "jaw")
        if on_root and not is_rider and (is_level or tree.says([joint], "spine")):
            spare.add(joint)
    return [joint for joint in shape.centre if joint in spare and joint not in taken]


def _lies_ahead(tree: Tree, joint: int, pelvis: int) -> bool:
    return joint != tree.root and bool(tree.points[joint, 1] < tree.points[pelvis, 1] - 0.02)


def _find_jaw(tree: Tree, shape: Symmetry, head: int, to_head: list[int]) -> int | None:
    beside = tree.below(tree.parent[head]) if head in tree.parent else tree.below(head)
    bones = [j for j in tree.bones(beside) if j in shape.centre and j != head]
    for tag in ("jaw", "mouth"):
        if named := [joint for joint in bones if tree.says([joint], tag)]:
            return min(named, key=lambda j: tree.points[tree.longest_path(j)[-1], 2])
    on_head = [j for j in bones if j not in to_head and head in tree.path(j)[:-1][-2:]]
    for joint in on_head if head != tree.root else []:
        along = tree.points[tree.longest_path(joint)[-1]] - tree.points[joint]
        if not tree.hints[joint].tags and along[1] < 0 and along[2] < 0.3 * -along[1]:
            return joint
    return None

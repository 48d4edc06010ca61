"""The midline: spine, neck, head, jaw and tail."""

from itertools import pairwise

import numpy as np

from ..core.arrays import length
from ..core.roles import LIMBS, TRUNK, Role, trunk_parts
from .labels import is_named_face
from .limbs import Pair, carrier_of
from .tree import SHORT, Tree

_ON_MIDLINE, _AHEAD, _FAR_BELOW = 0.02, 0.02, 0.25  # in body sizes
_ALONG_BONE = 0.4  # shoulders that lie further along a bone than this make it the chest
_UPRIGHT_LEAD, _LEVEL_LEAD = np.array([0, -0.3, 1.0]), np.array([0, -1.0, 0.45])
# How far ahead, in body sizes, a way through each kind of bone counts as leading.
_LEADS = {"head": 1.0, "neck": 0.3, "tail": -1.0, "jaw": -0.15, "face": -0.1}


def midline(tree: Tree) -> list[int]:
    """The trunk's bones, those of the face that continue it or carry a jaw, and their tips."""
    joints = [tree.root]
    to_jaws = {above for j in tree.joints if tree.is_kind(j, "jaw") for above in tree.path(j)}
    for joint in joints:
        for child in tree.children[joint]:
            is_snout = tree.is_kind(child, "face") and abs(tree.points[child, 0]) < _ON_MIDLINE
            is_snout = is_snout and abs(tree.points[tree.longest_path(child)[-1], 0]) < _ON_MIDLINE
            is_trunk = child in to_jaws or tree.is_kind(child, "root", *TRUNK)
            if is_snout or is_trunk or child in tree.tips:
                joints.append(child)
    return joints


def find_pelvis(tree: Tree, pairs: list[Pair]) -> int:
    legs = [pair for pair in pairs if pair.bears_weight]
    return legs[-1].carrier if legs else tree.root


def _ends(tree: Tree, centre: list[int]) -> list[int]:
    inside = set(centre)
    return [joint for joint in centre if inside.isdisjoint(tree.children[joint])]


def path_to_head(tree: Tree, centre: list[int], pelvis: int, *, upright: bool) -> list[int]:
    """From the pelvis to the far end of the head; the pelvis alone if nothing lies ahead of it."""
    ahead = _UPRIGHT_LEAD if upright else _LEVEL_LEAD

    def lead(end: int) -> float:
        route = tree.route(pelvis, end)
        last = tree.bones(route)[-1]
        score = float((tree.points[[last, end]].mean(axis=0) - tree.points[pelvis]) @ ahead)
        kinds = {tree.kinds[joint] for joint in route if joint not in (tree.root, pelvis)}
        return score + sum(_LEADS.get(kind, 0) for kind in kinds)

    best = max(_ends(tree, centre), key=lead)
    return tree.route(pelvis, best) if lead(best) > 0 else [pelvis]


def label_trunk(
    tree: Tree, centre: list[int], pairs: list[Pair], to_head: list[int]
) -> tuple[dict[int, Role], dict[int, int]]:
    """The role of each bone on the midline, and the joint that each bone points at."""
    route = tree.bones(to_head)
    limbs = [pair for pair in pairs if pair.chain in LIMBS]
    carried = [route.index(pair.carrier) for pair in limbs if pair.carrier in route]
    head = _find_head(tree, route, limbs, max(carried, default=0))
    chest = _find_chest(tree, route, limbs, head)
    spine, neck = route[: chest + 1], route[chest + 1 : head]
    tail = _find_tail(tree, centre, to_head)
    carriers = {j for pair in limbs for p in pair.paths for j in tree.path(carrier_of(tree, p[0]))}
    spare = [
        joint
        for joint in tree.bones(centre)
        if joint in carriers or joint == tree.root or _is_loose_spine(tree, joint)
        if joint not in to_head and joint not in tail
    ]
    roles = {joint: Role("spine", "pelvis") for joint in spare}
    aims = _aims(tree, to_head) | _aims(tree, tail)
    has_legs = any(pair.bears_weight for pair in limbs)
    while tail[2:] or (tail[1:] and has_legs):
        if tree.is_kind(tail[0], "neck"):  # the chain starts at the head
            roles[tail.pop(0)] = Role("neck", "base")
        elif tree.is_kind(tail[0], "spine", "root"):
            roles[tail.pop(0)] = Role("spine", "pelvis" if has_legs else "lower")
        else:
            break
    for chain, joints in (("spine", spine), ("neck", neck), ("tail", tree.bones(tail))):
        roles |= {
            j: Role(chain, p) for j, p in zip(joints, trunk_parts(chain, len(joints)), strict=True)
        }
    roles |= {j: Role("spine", "lower") for j in spare if _lies_ahead(tree, j, route[0])}
    if 0 < head < len(route) or (head == 0 and not limbs):
        roles[route[head]] = Role("head")
        aims[route[head]] = to_head[-1]
        roles |= {j: Role("head") for j in neck if tree.gap(j, route[head]) < SHORT}
        if (jaw := _find_jaw(tree, centre, route[head])) is not None:
            roles[jaw] = Role("jaw")
            aims[jaw] = tree.longest_path(jaw)[-1]
        for joint in tree.bones(tree.below(route[head])) if head else []:
            roles.setdefault(joint, Role("face"))
    return roles, aims


def _is_loose_spine(tree: Tree, joint: int) -> bool:
    """A marker on the floor under the hips is none."""
    drop = tree.points[tree.parent[joint], 2] - tree.points[joint, 2]
    return tree.is_kind(joint, "spine") and drop < _FAR_BELOW


def _aims(tree: Tree, route: list[int]) -> dict[int, int]:
    steps = list(pairwise(route))
    forward = {a: b for a, b in steps if tree.parent.get(b) == a}
    return {b: a for a, b in steps if tree.parent.get(a) == b} | forward


def _find_head(tree: Tree, route: list[int], limbs: list[Pair], last_limb: int) -> int:
    """The head's place in the route; past its end if the body has no head bone."""
    # The route may run on through a nose or a chin, which are the head only for want of any.
    face = [
        i
        for i, joint in enumerate(route)
        if is_named_face(tree.hints[joint]) or tree.says([joint], "jaw")
    ]
    if face and face[0] > last_limb + 1 and not tree.says(route[face[0] - 1 :], "neck", "head"):
        route = route[: face[0]]
    named = [i for i, joint in enumerate(route) if tree.says([joint], "head")]
    named = [i for i in named if not tree.says([route[i]], "face", "dressing")]
    if necks := [i for i in named if tree.says([route[i]], "neck")]:  # as in "head neck lower"
        skulls = [i for i in named if i > necks[-1] and not tree.says([route[i]], "jaw", "mouth")]
        named = skulls or necks[-1:]
    named = named or [i for i, joint in enumerate(route) if tree.is_kind(joint, "head")]
    named = [i for i in named if i] or named  # the root itself only if nothing else will do
    if named and (named[0] > 0 or not limbs):
        return max(i for i in named if tree.gap(route[i], route[named[0]]) < SHORT)
    free = [
        i for i in range(last_limb + 1, len(route)) if not tree.is_kind(route[i], "face", "jaw")
    ]
    return max(free, default=len(route))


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
        if (shoulders - start) @ (end - start) <= _ALONG_BONE * length(end - start) ** 2:
            break
        chest += 1
    return chest


def _find_tail(tree: Tree, centre: list[int], to_head: list[int]) -> list[int]:
    """From the first bone behind the pelvis to the tail's tip."""
    tails = []
    for end in _ends(tree, centre):
        own = [joint for joint in tree.route(to_head[0], end) if joint not in to_head]
        if bones := sum(tree.is_kind(joint, "tail") for joint in tree.bones(own)):
            tails.append((bones + tree.points[end, 1] - abs(tree.points[end, 0]), own))
    return max(tails, default=(0, []))[1]


def _lies_ahead(tree: Tree, joint: int, pelvis: int) -> bool:
    return joint != tree.root and bool(tree.points[joint, 1] < tree.points[pelvis, 1] - _AHEAD)


def _find_jaw(tree: Tree, centre: list[int], head: int) -> int | None:
    beside = set(tree.below(tree.parent.get(head, head))) - {head}
    bones = [joint for joint in tree.bones(centre) if joint in beside]
    named = [[joint for joint in bones if tree.says([joint], tag)] for tag in ("jaw", "mouth")]
    jaws = named[0] or named[1] or [joint for joint in bones if tree.is_kind(joint, "jaw")]
    return min(jaws, key=lambda j: tree.points[tree.longest_path(j)[-1], 2], default=None)

"""Gives a limb those of its bones that hang elsewhere: hands, thumbs, twist bones and blocks."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ..core.arrays import Floats, segment_gaps, unit
from ..core.roles import LIMBS, TRUNK
from .names import Hint
from .tree import SHORT, Tree

# In body sizes.
ON_A_JOINT, AT_THE_END, _IN_THE_HAND, _OUT_OF_REACH = 0.02, 0.04, 0.15, 0.2
_FAR_OUT = 0.6  # a piece's distance from the trunk, over its own reach
_NEARER_THE_LIMB = 2.5  # a piece's distance from the trunk, over that from the limb
_SMALL_PART = 0.5  # of the limb's reach
_SHORTEST_SEGMENT = 0.05  # in body sizes
# Of a segment's length: from it, for a name that says nothing, and from its start.
_ON_THE_AXIS, _RIGHT_ON_IT, _INSIDE = 0.15, 0.03, 0.05
_LESS_THAN_THE_LIMB = 0.9  # of the reach from that segment on
Offers = list[tuple[float, int, int]]  # a gap, a piece, and the bone that it could hang from


def with_limbs_made_whole(body: Tree, kinds: Mapping[int, str]) -> Tree:
    body = replace(body, kinds={joint: kinds.get(joint, "") for joint in body.joints})
    body = _rehung(body, _doubles(body), keeps_tips=True)
    body = _rehung(body, _alongside(body), keeps_tips=True)
    body = _rehung(body, one_to_each(_continuations(body)), keeps_tips=False)
    return replace(_rehung(body, _held(body), keeps_tips=True), kinds={})


def _rehung(body: Tree, moves: dict[int, int], *, keeps_tips: bool) -> Tree:
    if not moves:
        return body
    children = {j: [c for c in below if c not in moves] for j, below in body.children.items()}
    for top, bone in moves.items():
        children[bone] = [*children[bone], top] if keeps_tips else [top]
    return replace(body, children=children)


def _tops(body: Tree, *kinds: str) -> list[int]:
    """The branches of these kinds that hang from the trunk."""
    own = (joint for joint in body.bones(body.joints[1:]) if body.is_kind(joint, *kinds))
    return [joint for joint in own if body.is_kind(body.parent[joint], "root", *TRUNK)]


def _from_trunk(body: Tree, joints: list[int]) -> Floats:
    trunk = [joint for joint in body.joints[1:] if body.is_kind(joint, *TRUNK)] or [body.root]
    owners = [body.parent.get(joint, joint) for joint in trunk]
    return segment_gaps(*(body.points[each] for each in (joints, owners, trunk))).min(axis=1)


def _doubles(body: Tree) -> dict[int, int]:
    """A block model has a bone for each block, and those of one limb share its pivot."""
    same_spot, moves = SHORT * body.size, dict[int, int]()
    tops = [
        top
        for top in _tops(body, *LIMBS, "other")
        if body.gap(top, body.parent[top]) > ON_A_JOINT * body.size and body.reach[top] > same_spot
        if all(body.gap(top, bone) < same_spot for bone in body.bones(body.below(top)))
    ]
    tops.sort(key=lambda top: (not body.is_kind(top, *LIMBS), -body.reach[top]))
    for place, top in enumerate(tops):
        if top not in moves and body.is_kind(top, *LIMBS):
            like = (j for j in tops[place + 1 :] if _SMALL_PART * body.reach[j] < body.reach[top])
            moves |= {each: top for each in like if body.lie_side_by_side(top, each)}
    return moves


def _alongside(body: Tree) -> dict[int, int]:
    """Twist bones often hang from the bone above the segment that they lie in, and need a driver.

    A game leaves that behind, so they go with their segment.
    """
    moves = {}
    for bone in (joint for joint in body.bones(body.joints[1:]) if body.is_kind(joint, *LIMBS)):
        end = max(body.bones(body.children[bone]), key=body.reach.__getitem__, default=bone)
        if body.gap(bone, end) < _SHORTEST_SEGMENT * body.size:
            continue
        line = body.path(bone)
        for top in body.bones([child for above in line[:-1] for child in body.children[above]]):
            is_less = body.reach[top] < _LESS_THAN_THE_LIMB * body.reach[bone]
            if is_less and top not in line and _lies_in(body, top, bone, end):
                moves[top] = bone
    return {top: bone for top, bone in moves.items() if bone not in moves}


def _lies_in(body: Tree, top: int, start: int, end: int) -> bool:
    """Whether a branch lies on a segment's axis. One that only starts on it may point anywhere."""
    span = body.gap(start, end)
    if body.gap(top, start) > span or not body.is_kind(top, *LIMBS, "other"):
        return False
    points, is_named = body.points[body.below(top)], body.says([top], "twist")
    is_on_a_limb = body.is_kind(body.parent[top], *LIMBS)
    is_muscle = is_on_a_limb and not (is_named or body.bones(body.children[top]))
    if is_muscle or body.says([top], "dressing", "prop"):  # those follow only part of the way
        return False
    gaps = segment_gaps(points, body.points[[start]], body.points[[end]])[:, 0] / span
    if is_named and not is_on_a_limb:
        return bool(gaps[0] < _ON_THE_AXIS)
    along = (points.mean(axis=0) - body.points[start]) @ unit(body.points[end] - body.points[start])
    most = _ON_THE_AXIS if is_named else _RIGHT_ON_IT
    return bool(gaps[0] < most and gaps.max() < _ON_THE_AXIS and along > _INSIDE * span)


def _continuations(body: Tree) -> Offers:
    """A hand that was an IK target may hang from the hips, though it lies at its arm's end."""
    points, tops = body.points, _tops(body, *LIMBS)
    limbs = [joint for joint in body.bones(body.joints[1:]) if body.is_kind(joint, *LIMBS)]
    ends = [j for j in limbs if body.children[j] and not body.bones(body.children[j])]
    if not (tops and ends):
        return []
    tips = points[[body.children[end][0] for end in ends]]
    gaps, offers = segment_gaps(points[tops], (points[ends] + tips) / 2, tips), []
    from_trunk = _from_trunk(body, tops)
    for row, column in np.argwhere(gaps < AT_THE_END * body.size):
        top, end = tops[row], ends[column]
        limb = next((joint for joint in body.path(end) if joint in tops), top)
        is_far_out = from_trunk[row] > _FAR_OUT * body.reach[top]
        is_apart = limb == top or are_named_apart(body.hints[top], body.hints[end])
        if is_far_out and not is_apart and body.reach[top] < body.reach[limb]:
            offers.append((float(gaps[row, column]), top, end))
    return offers


def _held(body: Tree) -> dict[int, int]:
    """A thumb or a sword that hung from the hand's control lies far from the trunk, by the hand."""
    limbs, moves = _tops(body, *LIMBS), dict[int, int]()
    tops = _tops(body, *LIMBS, "other") if limbs else []
    for top, from_trunk in zip(tops, _from_trunk(body, tops) / body.size, strict=True):
        if from_trunk < _OUT_OF_REACH:
            continue
        most = body.reach[top] / (_SMALL_PART if top in limbs else np.inf)
        bones = [
            bone
            for limb in limbs
            if body.reach[limb] > most and not are_named_apart(body.hints[top], body.hints[limb])
            for bone in body.bones(body.below(limb)[1:])
            if bone not in moves and body.is_kind(bone, *LIMBS)
        ]
        # Only a last bone counts to its tip, or what lies at a wrist would go to the forearm.
        ends = [next((c for c in body.children[b] if c in body.tips), b) for b in bones]
        gaps = segment_gaps(*(body.points[each] for each in ([top], bones, ends)))[0] / body.size
        if bones and gaps.min() < min(_IN_THE_HAND, from_trunk / _NEARER_THE_LIMB):
            moves[top] = bones[gaps.argmin()]
    return moves


def are_named_apart(piece: Hint, end: Hint, *, is_foot: bool = False) -> bool:
    """A foot may follow a forearm, but a whole leg follows no arm. One word often means both."""
    is_leg = is_named_leg(piece) and not is_foot
    return piece.side * end.side < 0 or (is_leg and end.says("arm", "wing"))


def is_named_leg(hint: Hint) -> bool:
    return hint.says("leg") and not hint.says("end", "front", "helper")


def one_to_each(offers: Offers) -> dict[int, int]:
    joined: dict[int, int] = {}
    for _, piece, end in sorted(offers):
        if piece not in joined and end not in joined.values():
            joined[piece] = end
    return joined

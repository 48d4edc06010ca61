"""Finds a hand's digits, and tells the thumb from the fingers."""

from dataclasses import dataclass

import numpy as np

from ..core.arrays import FORWARD, Floats, principal_axes, reject, unit
from ..core.roles import LIMBS
from .tree import Tree

# As shares of the arm's reach: a palm, a hand and what is surely a hand are at most so long.
_LONGEST_PALM, _LONGEST_HAND, _AT_THE_END = 0.75, 0.5, 0.3
_LIKE_FINGER = 0.5  # of the longest finger
_KNUCKLE = 0.25  # of the way from the palm to the finger's tip
_THUMB_AHEAD = 0.25  # how much lying ahead counts for, against lying near the wrist
_STUB, _STUB_SPAN = 0.2, 0.4  # of the longest digit: from its own start, and from its parent's
_DIGIT_JOINTS, _FEW_TIPS, _SURELY_DIGITS = 4, 4, 3


@dataclass(frozen=True, eq=False)
class Hand:
    """Each digit runs from its knuckle to its tip. Metacarpals belong to the palm."""

    palm: int  # the joint where the arm fans out
    thumb: list[int]
    fingers: list[list[int]]  # from the index to the little finger
    across: Floats | None = None  # from the little finger's knuckle to the index's

    @property
    def knuckles(self) -> list[int]:
        return [finger[0] for finger in self.fingers]


def find_hand(tree: Tree, path: list[int]) -> Hand | None:
    """The hand on an arm's longest path, if the arm fans out into digits."""
    for palm in path[1:-1]:
        branches = [
            child
            for child in tree.bones(tree.children[palm])
            if child in path or _may_be_digit(tree, palm, child, path)
        ]
        onward = path[path.index(palm) + 1]
        is_arm = onward not in tree.digits and not tree.says([onward], "finger", "thumb")
        has_digit = not tree.digits.isdisjoint(branches)
        if is_arm and (has_digit or tree.says([onward], "end") or _fans_out(tree, onward)):
            continue  # a thumb may hang from the forearm
        if len(branches) > 1 and tree.reach[palm] < _LONGEST_PALM * tree.reach[path[0]]:
            if len(long := _without_correctives(tree, branches)) >= _SURELY_DIGITS:
                branches = long
            digits = [tree.longest_path(t) for branch in branches for t in _tops(tree, branch)]
            return _sort_digits(tree, palm, _without_metacarpals(tree, digits))
    return None


def palm_of(tree: Tree, wrist: int, hand: Hand | None) -> int:
    """The bone that carries the hand. A rig may have a wrist before it, and turn either."""
    if hand and hand.palm != wrist:
        has_most = tree.count[hand.palm] > tree.count[wrist] / 2  # or it only cups the hand
        to_knuckles = max(tree.gap(hand.palm, knuckle) for knuckle in hand.knuckles)
        is_whole = tree.says(hand.thumb, "thumb") or tree.says([wrist], "wrist")
        curls = to_knuckles < tree.gap(wrist, hand.palm) and not is_whole
        curls |= tree.says([hand.palm], "finger")
        return hand.palm if has_most and not curls else wrist
    # Metacarpals are called palms too, but there are several.
    named = [joint for joint in tree.bones(tree.children[wrist]) if _is_named_palm(tree, joint)]
    is_only_a_wrist = tree.says([wrist], "wrist") and not tree.says(named, "wrist")
    return named[0] if is_only_a_wrist and named == tree.longest_path(wrist)[1:2] else wrist


def _is_named_palm(tree: Tree, joint: int) -> bool:
    return tree.says([joint], "end") and not tree.says([joint], "finger", "thumb")


def _may_be_digit(tree: Tree, joint: int, child: int, path: list[int]) -> bool:
    is_held = tree.is_kind(joint, *LIMBS) and tree.kinds[child] != tree.kinds[joint]
    if is_held or tree.says([child], "twist", "dressing", "helper", "prop"):
        return False
    is_chain = bool(tree.bones(tree.children[child]))
    onward = path[path.index(joint) + 1]
    is_near_end = tree.reach[joint] < _AT_THE_END * tree.reach[path[0]]
    is_hand = tree.reach[joint] < _LONGEST_HAND * tree.reach[path[0]] and not _fans_out_again(
        tree, onward
    )
    return is_near_end or (
        is_chain and (is_hand or tree.reach[child] > _LIKE_FINGER * tree.reach[onward])
    )


def _fans_out(tree: Tree, joint: int) -> bool:
    return len(tree.bones(tree.children[joint])) > 1


def _fans_out_again(tree: Tree, top: int) -> bool:
    return sum(not tree.children[joint] for joint in tree.below(top)) > _FEW_TIPS


def _tops(tree: Tree, top: int) -> list[int]:
    """One metacarpal may carry several fingers."""
    below = _without_correctives(tree, tree.bones(tree.children[top]))
    may_fork = len(below) > 1 or tree.only_passes_on(top)
    found = [t for child in below for t in _tops(tree, child)] if may_fork else []
    return found if found[1:] else [top]


def _without_metacarpals(tree: Tree, digits: list[list[int]]) -> list[list[int]]:
    """An exporter may leave them beside their fingers. One lone bone may be a thumb."""
    if any(tree.says(digit, "finger") for digit in digits):
        others = [x for x in digits if tree.bones(x)[1:] or not _is_named_palm(tree, x[0])]
        digits = others if others[1:] else digits
    chains = [digit for digit in digits if tree.bones(digit)[1:]]
    if len(chains) < _SURELY_DIGITS or len(digits) == len(chains) + 1:
        return digits
    return [digit for digit in digits if digit in chains or tree.says(digit, "thumb", "finger")]


def _without_correctives(tree: Tree, siblings: list[int]) -> list[int]:
    """Short bones around a wrist or a knuckle only shape its skin. A thumb reaches further out."""
    tips = [tree.longest_path(top)[-1] for top in siblings]
    spans = [tree.gap(tree.parent[top], tip) for top, tip in zip(siblings, tips, strict=True)]
    return [
        top
        for top, span in zip(siblings, spans, strict=True)
        if span >= _STUB_SPAN * max(spans)
        and tree.reach[top] >= _STUB * max(tree.reach[each] for each in siblings)
    ]


def _sort_digits(tree: Tree, palm: int, digits: list[list[int]]) -> Hand:
    points = tree.points
    along = unit(np.mean([points[digit[-1]] for digit in digits], axis=0) - points[palm])

    def thumbness(digit: list[int]) -> float:
        place = points[digit[-_DIGIT_JOINTS:]].mean(axis=0) - points[palm]
        return tree.says(digit, "thumb") + float(place @ (_THUMB_AHEAD * FORWARD - along))

    thumb = max(digits, key=thumbness)
    # A thumb that got no weights is no flesh, but still shows which side it is on.
    named = [
        j for j, hint in enumerate(tree.hints) if hint.says("thumb") and not hint.says("helper")
    ]
    bare = [
        j for j in named if not tree.says(thumb, "thumb") and tree.gap(j, palm) < tree.reach[palm]
    ]
    thumb = [] if bare else thumb
    fingers = [_from_knuckle(tree, palm, digit) for digit in digits if digit is not thumb]
    thumb = thumb[-_DIGIT_JOINTS:]
    if len(fingers) < 2:
        return Hand(palm, thumb, fingers)
    knuckles = points[[finger[0] for finger in fingers]]
    middle = knuckles.mean(axis=0)
    row = principal_axes(reject(knuckles, unit(middle - points[palm])))[:, -1]
    # Only a thumb's base shows its side: in a fist its end lies across the fingers.
    row *= np.copysign(1, row @ (points[(bare or thumb)[:2]].mean(axis=0) - middle))
    fingers.sort(key=lambda finger: -points[finger[0]] @ row)
    return Hand(palm, thumb, fingers, points[fingers[0][0]] - points[fingers[-1][0]])


def _from_knuckle(tree: Tree, palm: int, digit: list[int]) -> list[int]:
    span = tree.gap(palm, digit[-1])
    joints = digit[-_DIGIT_JOINTS:]
    names_tell = not _is_named_palm(tree, tree.bones(digit)[-1])  # as in Hand_pointer3
    while len(joints) > 2:
        is_palm = names_tell and _is_named_palm(tree, joints[0])
        if tree.gap(palm, joints[0]) > _KNUCKLE * span and not is_palm:
            break
        joints = joints[1:]
    return joints

"""Makes one body of a rig's flesh: sheds its roots, and joins loose feet and limbs to it."""

from collections.abc import Mapping

import numpy as np

from ..core.arrays import LEVEL, TINY, length, segment_gaps
from ..core.roles import LIMBS, TRUNK
from .blocks import along_their_blocks
from .ends import on_its_soles, with_ends, without_what_is_held
from .flesh import Flesh
from .labels import is_named_face
from .limb_pieces import (
    AT_THE_END,
    ON_A_JOINT,
    are_named_apart,
    is_named_leg,
    one_to_each,
    with_limbs_made_whole,
)
from .tree import Tree

# In body sizes.
_FOOT_FROM_LEG, _BELOW_THE_KNEE = 0.25, 0.03
_BESIDE_BODY, _LIMB_SIZED = 0.15, 0.25
_HIP_FROM_SPINE = 0.07
_LEAST_BONES = 3  # of a root and the body on it
_MOST_OFFERS = 12  # ends that one piece may choose from
_LOW_SHARE = 0.2  # of the height
_ABOUT_AS_NEAR, _TO_THE_HEAD = 1.5, 0.2  # a ratio of distances, and the weight of a tie-break


def body_root(flesh: Flesh, root: int, kinds: Mapping[int, str]) -> int:
    """The body's first bone, given what the joints of the whole rig were taken for."""
    while kinds[root] == "root":
        bones = [child for child in flesh.children[root] if flesh.counts[child]]
        onward = [top for top in bones if kinds[top] in ("root", *TRUNK)]
        if not onward or flesh.counts[root] < _LEAST_BONES:
            break
        root = flesh.trunk_among(onward)
    return root


def assemble(flesh: Flesh, root: int, kinds: Mapping[int, str]) -> Tree:
    """Z must be up. Pieces of one limb join each other first, and then the body, nearest first."""
    whole, children, tips = flesh.whole(), dict(flesh.children), set(flesh.tips)
    # A face has more loose bones than the labeller is shown.
    kinds = {**kinds, **{j: "face" for j in whole.joints if is_named_face(flesh.hints[j])}}
    line = whole.path(root) + flesh.skeleton.ancestors(whole.root)
    loose = [child for above in line if above != root for child in flesh.skeleton.children[above]]
    loose = [top for top in dict.fromkeys(loose + flesh.roots()) if top not in line]
    body = Tree(root, children, flesh.tips, flesh.points, flesh.hints)
    inside = flesh.rehung.union(body.joints)
    pieces = [p for top in loose if top not in inside for p in _pieces(flesh, body, top)]
    for piece in (piece for piece in pieces if not flesh.counts[piece]):
        tips.update(children[piece])
        children |= {tip: [] for tip in children[piece]}
    joiner = _Joiner(flesh, kinds, whole)
    held = [
        Tree(p, children, frozenset(tips), flesh.points, flesh.hints)
        for p in pieces
        if kinds.get(p) in LIMBS
    ]
    offers = [offer for limb in held for offer in joiner.offers(limb, [each.root for each in held])]
    for piece, end in one_to_each([offer for offer in offers if offer[0] < AT_THE_END]).items():
        if (
            end not in Tree(piece, children, body.tips, body.points, body.hints).joints
        ):  # which would close a loop
            children[end] = [piece]
            pieces.remove(piece)
    while True:
        body = Tree(root, dict(children), frozenset(tips), flesh.points, flesh.hints)
        offers = joiner.offers(body, pieces)
        others = [piece for piece in pieces if piece not in {offer[1] for offer in offers}]
        exact = [offer for offer in offers if offer[0] < AT_THE_END]
        if not exact and (joined := joiner.nearest(body, others)):
            for piece, carrier in joined.items():
                children[carrier] = [*children[carrier], piece]
        elif joined := one_to_each(exact or offers):
            children |= {end: [piece] for piece, end in joined.items()}
        else:
            body = with_ends(with_limbs_made_whole(body, kinds))
            body = without_what_is_held(body, flesh.skeleton, kinds)
            body = along_their_blocks(body, flesh.skeleton, kinds)
            return on_its_soles(body, flesh.skeleton, kinds)
        pieces = [piece for piece in pieces if piece not in joined]


def _pieces(flesh: Flesh, body: Tree, top: int) -> list[int]:
    """The first bones of flesh under a loose joint."""
    if not flesh.counts[top]:
        # Without a mesh, a foot may well be named after the IK target that it is.
        return [top] if not flesh.by_skin and flesh.skeleton.children[top] else []
    below = [child for child in flesh.children[top] if flesh.counts[child]]
    ends = body.points[[tip for tip in body.joints if tip in body.tips] or [body.root]]
    gaps = length(ends[:, None] - flesh.points[[top, *below]]).min(axis=0) / (body.size + TINY)
    # A reversed foot pivots at its toes, and only the control that it hangs from marks the ankle.
    is_ankle = gaps[0] < min(gaps[1:].min(initial=np.inf) - ON_A_JOINT, _BESIDE_BODY)
    if not flesh.is_skinless(top) or is_ankle or (gaps[0] < ON_A_JOINT and len(below) > 1):
        return [top]
    return [piece for child in below for piece in _pieces(flesh, body, child)]


class _Joiner:
    def __init__(self, flesh: Flesh, kinds: Mapping[int, str], whole: Tree) -> None:
        self._flesh, self._kinds = flesh, kinds
        self._points, heights = (
            flesh.points / whole.size,
            flesh.points[whole.joints, 2] / whole.size,
        )
        self._low = heights.min() + _LOW_SHARE * np.ptp(heights)

    def _spread(self, body: Tree, piece: int) -> float:
        return float(np.ptp(self._points[body.below(piece)], axis=0).max())

    def offers(self, body: Tree, pieces: list[int]) -> list[tuple[float, int, int]]:
        """How far each loose foot, hand or forearm is from each last bone that it could follow."""
        points, counts, found = self._points, self._flesh.counts, []
        pieces = [piece for piece in pieces if self._kinds.get(piece) != "face"]
        ends = [j for j in body.joints if pieces and counts[j] and not body.bones(body.children[j])]
        ends = [end for end in ends if self._kinds.get(end) not in ("face", "head", "jaw")]
        tips = points[[(body.children[end] or [end])[0] for end in ends]]
        is_leg = np.array([self._kinds.get(end) == "leg" for end in ends], bool)
        for piece in pieces:
            start, gaps = points[piece], length(tips - points[piece])
            is_low = (
                counts[piece] and start[2] < self._low and self._spread(body, piece) < _LIMB_SIZED
            )
            is_foot = bool(is_low) & (points[ends, 2] > start[2] + _BELOW_THE_KNEE)
            if self._kinds.get(piece) == "leg":  # a shin's tip may point anywhere
                under = AT_THE_END + length((points[ends] - start) * LEVEL)
                gaps = np.where(is_foot & is_leg, np.minimum(gaps, under), gaps)
            near = np.flatnonzero(gaps < np.where(is_foot, _FOOT_FROM_LEG, AT_THE_END)).tolist()
            found += [
                (float(gaps[place]), piece, ends[place])
                for place in sorted(near, key=gaps.__getitem__)[:_MOST_OFFERS]
                if not are_named_apart(
                    body.hints[piece], body.hints[ends[place]], is_foot=bool(is_foot[place])
                )
                # A control may sit on a joint that the limb has already.
                if length(points[body.path(ends[place])] - start).min() > ON_A_JOINT
            ]
        return found

    def nearest(self, body: Tree, pieces: list[int]) -> dict[int, int]:
        """The flesh that lies nearest to the body, with its bone. A prop far off stays loose."""
        flesh, kinds, points = self._flesh, self._kinds, self._points
        joints = [joint for joint in body.joints[1:] if kinds.get(body.parent[joint]) != "face"]
        if not (joints and (pieces := [piece for piece in pieces if flesh.counts[piece]])):
            return {}
        owners = [body.parent[joint] for joint in joints]
        gaps = segment_gaps(points[pieces], points[owners], points[joints])
        costs = gaps + _TO_THE_HEAD * length(points[pieces][:, None] - points[owners])
        legs = [is_named_leg(body.hints[piece]) for piece in pieces]
        costs += np.outer(legs, [body.hints[owner].says("arm", "wing") for owner in owners])
        to_a_limb = [  # one side of the pelvis starts at the hip, and a pauldron further out
            _HIP_FROM_SPINE * hint.says("spine")
            if (hint := body.hints[piece]).side
            else float(hint.says("spine") or kinds.get(piece) in TRUNK)
            for piece in pieces
        ]
        costs += np.outer(to_a_limb, [abs(body.hints[owner].side) for owner in owners])
        heads, found = [owner for owner in owners if kinds.get(owner) == "head"], {}
        for piece, gap, cost in zip(pieces, gaps.min(axis=1), costs, strict=True):
            is_chain = flesh.counts[piece] > 1 and (
                gap < ON_A_JOINT or self._spread(body, piece) > _LIMB_SIZED
            )
            if kinds.get(piece) == "face" and heads and flesh.by_skin:
                found[piece] = heads[0], 0.0
            elif kinds.get(piece) in (*LIMBS, *TRUNK) or (
                gap < _BESIDE_BODY and (flesh.by_skin or is_chain)
            ):
                found[piece] = owners[int(cost.argmin())], gap
        near = _ABOUT_AS_NEAR * min((gap for _, gap in found.values()), default=0) + ON_A_JOINT / 2
        return {piece: owner for piece, (owner, gap) in found.items() if gap <= near}

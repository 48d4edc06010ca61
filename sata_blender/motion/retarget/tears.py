"""Whether the skin tears where a rig's hierarchy is in pieces.

A reading joins those pieces as it thinks best. The skin that they share shows where they do meet.
"""

import numpy as np

from ..body.rig import Rig
from ..core import quat
from ..core.arrays import Ints, length, segment_gaps
from ..core.clip import Clip

_SHARED, _LEAST_VERTICES = 0.15, 4  # the first is a weight
_ON_IT = 0.04  # in body sizes


def skin_seams(rig: Rig) -> tuple[Ints, Ints]:
    """Joints [S, 2] of different pieces that meet and share skin, and those pieces [S, 2]."""
    tree, skin, pieces = rig.anatomy.tree, rig.original.skin, np.full(len(rig.skeleton), -1)
    pieces[tree.root] = tree.root
    for joint, parent in tree.parent.items() if skin else ():
        pieces[joint] = pieces[parent] if _lies_on(rig, joint, parent) else joint
    pairs = skin.joints[skin.weights[:, 1] > _SHARED, :2] if skin else np.zeros((0, 2), int)
    pairs = pairs[(pieces[pairs] >= 0).all(axis=1) & (np.ptp(pieces[pairs], axis=1) > 0)]
    joints, counts = np.unique(np.sort(pairs, axis=1), axis=0, return_counts=True)
    meet = [_lies_on(rig, a, b) or _lies_on(rig, b, a) for a, b in joints.tolist()]
    return (kept := joints[(counts >= _LEAST_VERTICES) & np.array(meet, bool)]), pieces[kept]


def _lies_on(rig: Rig, joint: int, bone: int) -> bool:
    """Whether the rig itself joins the two, by its hierarchy or by their places."""
    rest, ends = rig.skeleton.rest, rig.skeleton.children[bone] or [bone]
    if joint in ends:
        return True
    return bool(segment_gaps(rest[[joint]], rest[[bone]], rest[ends]).min() < _ON_IT * rig.scale)


def worst_tear(clip: Clip, joints: Ints, pieces: Ints) -> tuple[float, int, int]:
    """The widest gap that a piece hangs by, with its frame and its seam.

    Two bones hold together while either keeps its joint on the other. Stray weights, as between
    two feet, part harmlessly if a tighter seam holds each piece.
    """
    rest, others = clip.skeleton.rest, joints[:, ::-1]
    offsets = quat.rotate(clip.rotations[:, joints], rest[others] - rest[joints])
    gaps = length(clip.positions[:, joints] + offsets - clip.positions[:, others]).min(axis=2)
    groups, worst = np.arange(len(rest)), (0.0, 0, 0)
    for seam in gaps.max(axis=0).argsort().tolist():  # Kruskal's algorithm
        one, other = groups[pieces[seam]]
        if one != other:
            groups[groups == one], frame = other, int(gaps[:, seam].argmax())
            worst = float(gaps[frame, seam]), frame, seam
    return worst

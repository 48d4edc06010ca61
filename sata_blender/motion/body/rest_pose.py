"""A rest pose for rigs whose own is no standing body, taken from their frames.

Many BVH files lay every bone along one axis, or rest with Y up and move with Z up.
"""

from dataclasses import replace

import numpy as np

from ...errors import SataError
from ..anatomy import analyse
from ..core import quat
from ..core.arrays import UP, Floats, angle_between, length, unit
from ..core.clip import Clip, Skeleton

_SAMPLE = 400


def standing_rest_pose(clip: Clip) -> tuple[Skeleton, Floats]:
    """A skeleton that stands, and the rotations [J, 4] that take the clip's own rest pose to it."""
    skeleton, sample = clip.skeleton, clip.thinned(_SAMPLE)
    fork = _first_fork(skeleton)
    if _lies_along_one_axis(skeleton) and _leaves_the_axis(sample, fork):
        return _usual_standing_pose(sample, fork)
    up = quat.rotate(quat.inverse(sample.rotations[:, fork]), UP).mean(axis=0)
    if up[2] < 0.5 and np.abs(up).max() > 0.6:
        axis = np.abs(up).argmax()
        rotation = quat.between(np.eye(3)[axis] * np.sign(up[axis]), UP)
        turned = replace(skeleton, rest=quat.rotate(rotation, skeleton.rest), floor=0.0)
        if _standing(turned) > 2 * _standing(skeleton) + 0.1:
            return turned, np.tile(rotation, (len(skeleton), 1))
    return skeleton, quat.identity(len(skeleton))


def is_no_body(skeleton: Skeleton) -> bool:
    """Whether limbs, trunk and all lie in one bundle, so that nothing can be told from them."""
    extents = np.sort(np.ptp(skeleton.rest, axis=0))
    return _lies_along_one_axis(skeleton) and bool(extents[1] < 0.3 * extents[2])


def uprightness(clip: Clip) -> float:
    """How much the clip looks like a body on a floor, if Z is up. For comparing two axes."""
    skeleton, _ = standing_rest_pose(clip)
    lowest = clip.positions[..., 2].min(axis=1) / max(np.ptp(skeleton.rest, axis=0).max(), 1e-9)
    on_floor = np.exp(-(abs(np.median(lowest)) + lowest.std()) / 0.1)
    return _standing(skeleton) + 0.08 * float(on_floor) + 0.02 * (skeleton is clip.skeleton)


def _standing(skeleton: Skeleton) -> float:
    """High where limbs reach straight down to the floor; without legs, where the body lies flat."""
    try:
        anatomy = analyse(skeleton)
    except SataError:
        return 0.0
    tree = anatomy.tree
    score = -0.2 * float(np.ptp(tree.points[tree.joints, 2]))
    for joint in anatomy.bearing:
        bone = tree.points[anatomy.aims[joint][0]] - tree.points[joint]
        score -= bone[2] * abs(unit(bone)[2])
    if heads := [joint for joint in tree.joints if tree.says([joint], "head")]:
        score += 0.4 * min(tree.points[heads, 2].mean() - tree.points[tree.root, 2], 0)
    return score + 0.2


def _first_fork(skeleton: Skeleton) -> int:
    """The first joint from which two real branches leave: the hips, on most rigs."""
    counts = np.ones(len(skeleton), dtype=int)
    for joint in reversed(range(len(skeleton))):
        counts[joint] += counts[skeleton.children[joint]].sum()
    forks = (j for j, below in enumerate(skeleton.children) if np.sum(counts[below] > 2) > 1)
    return next(forks, 0)


def _lies_along_one_axis(skeleton: Skeleton) -> bool:
    reach, size = np.zeros(len(skeleton)), np.ptp(skeleton.rest, axis=0).max()
    for joint in reversed(range(len(skeleton))):
        reach[joint] = length(skeleton.offsets[joint]) + reach[skeleton.children[joint]].max(
            initial=0
        )
    is_jointed = [any(skeleton.children[c] for c in below) for below in skeleton.children]
    is_limb = (reach >= 0.2 * size) & is_jointed
    if sum(max(np.sum(is_limb[below]) - 1, 0) for below in skeleton.children) < 3:
        return False  # a snake does, and so does a whale with its fins laid back
    only = [below[0] for below in skeleton.children if len(below) == 1]
    bones = skeleton.offsets[only]
    bones = bones[length(bones) > 1e-3 * size]
    return not len(bones) or (np.abs(unit(bones)) > 0.985).mean(axis=0).max() > 0.85


def _leaves_the_axis(clip: Clip, fork: int) -> bool:
    """Whether some bones are always far from their rest, as seen from the hips."""
    skeleton = clip.skeleton
    bones = np.flatnonzero(skeleton.parents >= fork)
    moving = clip.positions[:, bones] - clip.positions[:, skeleton.parents[bones]]
    moving = quat.rotate(quat.inverse(clip.rotations[:, [fork]]), moving)
    away = np.median(angle_between(moving, skeleton.offsets[bones]), axis=0) > np.radians(65)
    return bool(away.sum() >= 4 or not np.ptp(skeleton.rest, axis=0).any())


def _usual_standing_pose(clip: Clip, fork: int) -> tuple[Skeleton, Floats]:
    """The mean of the frames in which the hips are highest above the lowest joint."""
    heights = clip.positions[:, fork, 2] - clip.positions[:, fork:, 2].min(axis=1)
    clip = clip.frames(np.flatnonzero(heights >= 0.9 * np.percentile(heights, 90)))
    hips = clip.rotations[:, fork]
    up = quat.rotate(quat.inverse(hips), UP).mean(axis=0)
    level = quat.mul(quat.between(quat.rotate(hips[0], up), UP), hips[0])
    rotations = quat.mul(level, quat.mean(quat.relative(hips[:, None], clip.rotations)))
    rotations[:fork] = clip.rotations[0, :fork]
    skeleton = clip.skeleton
    offsets = np.median(clip.to_local()[1], axis=0)
    rest = np.zeros((len(skeleton), 3))
    for joint, parent in enumerate(skeleton.parents.tolist()):
        if parent >= 0:
            rest[joint] = rest[parent] + quat.rotate(rotations[parent], offsets[joint])
    lowest = float(np.median(clip.positions[..., 2].min(axis=1)))
    rest += (skeleton.rest[fork] - rest[fork]) * [1, 1, 0] + UP * (lowest - rest[:, 2].min())
    return replace(skeleton, rest=rest), rotations

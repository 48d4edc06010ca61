"""A pose that the user names as the one in which a body stands."""

from dataclasses import replace

import numpy as np

from ...errors import SataError
from ..core import quat
from ..core.arrays import UP, Floats, angle_between, length, unit
from ..core.body_choice import BodyChoice
from ..core.choice_axes import numbers
from ..core.clip import Clip, Skeleton

_SHARED_BONES = 0.5  # of the smaller rig's
_SAME_AXES, _SQUARE = np.radians([3, 25])
_NO_LENGTH = 1e-3  # in body sizes
_SPREAD = 0.05  # the least ratio of a fork's width to its length that shows its roll


def frame_as_reference(clip: Clip, frame: int, name: str) -> BodyChoice:
    return _choice(clip.skeleton, clip.rotations[frame], name)


def rig_as_reference(skeleton: Skeleton, other: Skeleton, name: str) -> BodyChoice:
    """The rest pose of another rig with the same bones, facing as this one does."""
    theirs = {bone.rpartition(":")[2]: joint for joint, bone in enumerate(other.names)}
    twins = np.array([theirs.get(bone.rpartition(":")[2], -1) for bone in skeleton.names])
    if np.sum(twins >= 0) < _SHARED_BONES * min(len(skeleton), len(other)):
        raise SataError(
            f"{name} cannot be the reference pose of {skeleton.name}: its bones have other names."
        )
    parents = skeleton.parents
    links = np.flatnonzero((parents >= 0) & (twins >= 0) & (twins[parents] >= 0))
    links = links[
        length(skeleton.offsets[links]) > _NO_LENGTH * np.ptp(skeleton.rest, axis=0).max()
    ]
    wanted = other.rest[twins[links]] - other.rest[twins[parents[links]]]
    rotations = _by_axes(skeleton, other, twins)
    if (
        rotations is None
        or not len(links)
        or np.median(
            angle_between(quat.rotate(rotations[parents[links]], skeleton.offsets[links]), wanted)
        )
        > _SAME_AXES
    ):
        rotations = _by_joints(skeleton, dict(zip(links.tolist(), unit(wanted), strict=True)))
    hips = next(
        (j for j, below in enumerate(skeleton.children) if np.isin(below, links).sum() > 1), 0
    )
    yaw = float(quat.twist(rotations[hips], UP))
    square = np.round(yaw / (np.pi / 2)) * np.pi / 2  # in a stride, the hips are a little turned
    back = quat.yaw(-(square if abs(yaw - square) < _SQUARE else yaw))
    return _choice(skeleton, quat.mul(back, rotations), name)


def _by_axes(skeleton: Skeleton, other: Skeleton, twins: Floats) -> Floats | None:
    """[J, 4], which is exact if the bones of both have the same own axes."""
    if skeleton.axes is None or other.axes is None:
        return None
    rotations = quat.mul(other.axes[twins], quat.inverse(skeleton.axes))
    for joint in np.flatnonzero(twins < 0):
        parent = skeleton.parents[joint]
        rotations[joint] = rotations[parent] if parent >= 0 else quat.IDENTITY
    return rotations


def _by_joints(skeleton: Skeleton, wanted: dict[int, Floats]) -> Floats:
    """[J, 4] that turn each joint's offset the `wanted` way, with no more roll than forks show."""
    rotations = quat.identity(len(skeleton))
    for joint, parent in enumerate(skeleton.parents.tolist()):
        rotations[joint] = carried = rotations[parent] if parent >= 0 else quat.IDENTITY
        if below := [child for child in skeleton.children[joint] if child in wanted]:
            ours = unit(quat.rotate(carried, skeleton.offsets[below]))
            theirs = np.array([wanted[child] for child in below])
            u, spread, vt = np.linalg.svd(theirs.T @ ours)
            fit = quat.from_matrix(u * [1, 1, np.linalg.det(u @ vt)] @ vt)
            swing = fit if spread[1] > _SPREAD * spread[0] else quat.between(ours[0], theirs[0])
            rotations[joint] = quat.mul(swing, carried)
    return rotations


def _choice(skeleton: Skeleton, rotations: Floats, name: str) -> BodyChoice:
    bones = [joint for joint, below in enumerate(skeleton.children) if below]
    pose = {skeleton.names[joint]: numbers(rotations[joint]) for joint in bones}
    return replace(skeleton.choice, reference=pose, reference_name=name)

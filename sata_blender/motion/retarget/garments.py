"""Clothes on an armature of their own take the body's result, joint for joint."""

from dataclasses import replace

import numpy as np

from ..core import quat
from ..core.arrays import Ints, length
from ..core.clip import Clip, Skeleton
from .checks import no_expectations
from .measurement import no_feet
from .report import ReportDraft, no_chains
from .result import Result

_SAME_JOINT = 0.01  # in body sizes
_SHARED = 0.5  # of the garment's bones with skin
_LEAST_SHARED = 2


def _namesakes(garment: Skeleton, body: Skeleton) -> Ints:
    """[J] the body's joint that has the same name, or -1."""
    by_name = {name.rpartition(":")[2]: joint for joint, name in enumerate(body.names)}
    return np.array([by_name.get(name.rpartition(":")[2], -1) for name in garment.names])


def shared_joints(garment: Skeleton, body: Skeleton) -> Ints:
    """[J] the body's joint that has the same name and place, or -1."""
    twins = _namesakes(garment, body)
    gaps = length(garment.rest - body.rest[twins]) / np.ptp(body.rest, axis=0).max()
    return np.where((gaps < _SAME_JOINT) & [bool(below) for below in garment.children], twins, -1)


def is_worn_by(garment: Skeleton, body: Skeleton) -> bool:
    """Only a mesh can be a garment. Its skirt or hood may have bones that the body lacks."""
    if garment.skinned is None:
        return False
    shared, skinned = shared_joints(garment, body) >= 0, garment.skinned
    is_named = skinned & (_namesakes(garment, body) >= 0)
    if (shared & skinned).sum() <= _SHARED * is_named.sum():  # another build on the same spot
        return False
    is_held = shared.copy()
    for joint, parent in enumerate(garment.parents.tolist()):
        is_held[joint] |= parent >= 0 and is_held[parent]
    return bool((shared & skinned).sum() >= _LEAST_SHARED and is_held[skinned].mean() > _SHARED)


def worn(result: Result, garment: Skeleton) -> Result:
    clip, twins = result.clip, shared_joints(garment, result.clip.skeleton)
    leads = twins.copy()
    for joint, parent in enumerate(garment.parents.tolist()):
        if leads[joint] < 0 <= parent:
            leads[joint] = leads[parent]
    rotations = np.where(leads[:, None] < 0, quat.IDENTITY, clip.rotations[:, leads])
    offsets = quat.rotate(rotations, garment.rest - clip.skeleton.rest[leads])
    positions = np.where(leads[:, None] < 0, garment.rest, clip.positions[:, leads] + offsets)
    kinds, opening = [""] * len(garment), [f"It follows {result.target}, bone for bone"]
    return replace(
        result,
        take=replace(result.take, clip=Clip(garment, rotations, positions, clip.fps)),
        driven=(twins >= 0) & result.driven[twins],
        core=(twins >= 0) & result.core[twins],
        draft=ReportDraft([], opening, [], kinds, None, no_chains(), no_feet(), no_expectations()),
    ).measured()

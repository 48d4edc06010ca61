"""Many rigs weight no joint of a limb, but skin and twist bones that lie on it."""

from dataclasses import replace

import numpy as np

from ..core.arrays import Floats, distance, segment_gaps
from ..core.clip import Skeleton
from .copies import SAME_SPOT
from .names import read_names

_ON_THE_BONE, _SHORTEST_BONE = 0.015, 0.02  # in body sizes
_HABIT = 3  # bones of limbs that stand in for their joints


def with_skin_on_its_joints(skeleton: Skeleton) -> Skeleton:
    """Such a joint counts as skinned, and takes the skin of any bone that only stands in for it."""
    if skeleton.skinned is None or skeleton.flesh is None:
        return skeleton
    rest, hints = skeleton.rest, read_names(skeleton.names)
    skinned, flesh, owners = skeleton.skinned.copy(), skeleton.flesh.copy(), np.arange(len(rest))
    below, size = _skinned_below(skeleton), np.ptp(rest[skinned], axis=0).max()
    stand_ins: dict[int, int] = {}
    for joint in np.flatnonzero(~skinned).tolist():
        branches = {top: below[top] for top in skeleton.children[joint] if below[top]}
        if len(branches) < 2 or hints[joint].says("root", "helper"):
            continue
        for own in _on_the_bone(rest, joint, branches, size):
            is_aside = any(hints[each].side not in (0, hints[joint].side) for each in own)
            if is_aside or any(hints[each].says("prop", "dressing", "face") for each in own):
                continue
            is_alone = not own[1:] and not hints[own[0]].says("twist")
            if is_alone and distance(rest[own[0]], rest[joint]) < SAME_SPOT * size:
                stand_ins[own[0]] = joint
            else:
                skinned[joint] = True
    # In the trunk alone they are a rigger's pelvis or ribcage, with keys of their own.
    is_habit = sum(not hints[joint].says("spine") for joint in stand_ins.values()) >= _HABIT
    for bone, joint in stand_ins.items() if is_habit else ():
        skinned[bone], skinned[joint], owners[bone] = False, True, joint
        flesh[joint], flesh[bone] = flesh[bone], 0
    skin = skeleton.skin and replace(skeleton.skin, joints=owners[skeleton.skin.joints])
    return replace(skeleton, skinned=skinned, flesh=flesh, skin=skin)


def _skinned_below(skeleton: Skeleton) -> list[list[int]]:
    """For each joint, those with skin at and below it."""
    skinned = [] if skeleton.skinned is None else skeleton.skinned.tolist()
    below = [[joint] * has_skin for joint, has_skin in enumerate(skinned)]
    for joint, parent in reversed(list(enumerate(skeleton.parents.tolist()))):
        if parent >= 0:
            below[parent] += below[joint]
    return below


def _on_the_bone(
    rest: Floats, joint: int, branches: dict[int, list[int]], size: float
) -> list[list[int]]:
    """The skinned joints of each branch that lies wholly between this joint and the next."""
    onward = max(branches, key=lambda top: len(branches[top]))
    if distance(rest[joint], rest[onward]) < _SHORTEST_BONE * size:
        return []
    return [
        own
        for top, own in branches.items()
        if top != onward
        and segment_gaps(rest[own], rest[[joint]], rest[[onward]]).max() < _ON_THE_BONE * size
    ]

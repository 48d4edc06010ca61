"""Between rigs of one family, ears, feathers and the like follow the bones of the same name."""

import re

from ...body.rig import Rig
from ...core import quat
from ...core.arrays import Floats

_MEANINGLESS = re.compile(r"(bone|joint)?[\W_]*\d*", re.IGNORECASE)


def match_by_name(
    source: Rig, posed: Floats, target: Rig, rotations: Floats, done: set[int]
) -> set[int]:
    """Edit the target's `rotations` [F, J, 4], given the source's. Returns the joints posed."""
    ours, theirs = target.anatomy.tree, source.anatomy.tree
    names = target.skeleton.names
    by_name = {source.skeleton.names[joint]: joint for joint in theirs.bones(theirs.joints[1:])}
    facing = quat.yaw(target.anatomy.facing - source.anatomy.facing)
    followed = set()
    for joint in ours.bones(ours.joints[1:]):
        other, role = by_name.get(names[joint]), target.anatomy.roles[joint]
        is_free = done.isdisjoint(ours.below(joint)) and role.chain != "finger"
        if other is None or not is_free or _MEANINGLESS.fullmatch(names[joint]):
            continue
        if source.anatomy.roles[other] == role and other not in source.bone_of:
            own = quat.relative(posed[:, theirs.parent[other]], posed[:, other])
            own = quat.mul(quat.mul(facing, own), quat.inverse(facing))
            if other in _past_the_wrist(source, other) and joint in _past_the_wrist(target, joint):
                # The wrist was given the rotation of the whole hand, and passes this share on.
                above = ours.path(joint, int(target.joints[target.driver(joint)]))[:-1]
                rotations[:, above] = quat.mul(rotations[:, above], quat.inverse(own)[:, None])
            turned = quat.mul(rotations[:, ours.parent[joint]], own)
            rotations[:, ours.below(joint)] = turned[:, None]
            followed.add(joint)
    return followed


def _past_the_wrist(rig: Rig, joint: int) -> list[int]:
    """The joints after the bone that this one rides on, as far as the palm."""
    bone = rig.driver(joint)
    return rig.anatomy.tree.path(int(rig.turning_joints[bone]), int(rig.joints[bone]))[1:]

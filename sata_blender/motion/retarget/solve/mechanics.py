"""Solves again on the rig's own joints, where those are limited. A hip may be three of them."""

import numpy as np

from ...body.body import Motion
from ...body.rig import Rig
from ...core import quat
from ...core.annotations import Annotation
from ...core.arrays import Bools, Floats, Ints, angle_between, smooth
from ...core.mechanics import Mechanics
from .linkage import Linkage, ball_joints
from .solver import minimise
from .terms.joint_limits import JointLimit, JointLimits
from .terms.world_pose import WorldPose

_WITHIN, _TURN = np.radians([0.2, 60])  # the first is a miss that needs no solve
_HELD = np.radians(15)
_SHIFT = 0.01  # in body sizes
_LETS_GO_SECONDS = 0.05
_LIFTED = 0.4  # the cube of this holds a lifted foot, which must still clear the floor


def within_limits(rig: Rig, motion: Motion, rotations: Floats, planted: Bools) -> Motion:
    """Edit the rig's `rotations` [F, J, 4]. `planted` [F, legs] are the feet that must stay."""
    if not (limits := _limits(rig)):
        return motion
    linkage = Linkage.of(rig, rig.joints.tolist(), motion, rotations)
    # An annotation's limit asks for less motion, so only a leg makes up for it.
    mended = [j for j in linkage.joints if j in limits and _is_mended(rig, j, limits[j])]
    if any(quat.angle(_change(rig, rotations, j, limits[j])).max() > _WITHIN for j in mended):
        solved = linkage.solved(
            lambda whole, rows: _solve(
                linkage, whole, {j: limits[j] for j in mended}, planted[rows]
            )
        )
        linkage.apply(solved, rotations)
        bones = [linkage.joints.index(joint) for joint in rig.joints]
        motion = motion.shifted(
            rig.body.root_weights @ (solved.starts - linkage.motion.starts)[:, bones]
        )
    outward = {joint: place for place, joint in enumerate(rig.anatomy.inward)}
    for joint, limit in sorted(limits.items(), key=lambda each: outward.get(each[0], 0)):
        below = _bending_at(rig, joint, limit)[1]
        rotations[:, below] = quat.mul(
            _change(rig, rotations, joint, limit)[:, None], rotations[:, below]
        )
    return motion


def held_notes(rig: Rig, meant: Floats, rotations: Floats) -> list[str]:
    """On the bone that its rig's limits keep furthest from the pose [F, J, 4] that was meant."""
    if not (mechanics := rig.original.mechanics):
        return []
    placing = [bone for limb in rig.body.limbs for bone in limb.girdle]
    bones = np.setdiff1d(np.flatnonzero(mechanics.is_limited[rig.joints]), placing)
    joints, vectors = (
        rig.joints[bones],
        quat.rotate(quat.inverse(rig.stance), rig.body.vectors)[bones],
    )
    swings = angle_between(
        *(quat.rotate(each[:, joints], vectors) for each in (meant, rotations))
    ).max(axis=0)
    return (
        [
            f"Check {rig.bone_name(bones[swings.argmax()])}: its locks or constraints hold it "
            f"up to {np.degrees(swings.max()):.0f}° off"
        ]
        if swings.max(initial=0) > _HELD
        else []
    )


def _limits(rig: Rig) -> dict[int, JointLimit]:
    """Parents first."""
    skeleton, tree, found = rig.original, rig.anatomy.tree, {}
    free = Mechanics.free(len(skeleton))
    mechanics = skeleton.mechanics or free
    is_limited = mechanics.is_limited
    for joint in tree.bones(tree.joints[1:]):
        degrees = _most_degrees(skeleton.annotations.get(skeleton.names[joint], Annotation()))
        is_own = is_limited[joint] and skeleton.parents[joint] == tree.parent[joint]
        if is_own or np.isfinite(degrees):
            own = mechanics if is_own else free
            axes = quat.IDENTITY if skeleton.axes is None else skeleton.axes[joint]
            found[joint] = JointLimit.of(
                axes, own.ranges[joint], own.orders[joint], np.radians(degrees)
            )
    return found


def _most_degrees(note: Annotation) -> float:
    if note.left_out:
        return 0.0
    return np.inf if note.limit is None else note.limit


def _is_mended(rig: Rig, joint: int, limit: JointLimit) -> bool:
    is_leg = rig.body.bears_weight[rig.driver(joint)] and limit.cone > 0
    return bool(is_leg or np.isfinite(limit.ranges).any())


def _bending_at(rig: Rig, joint: int, limit: JointLimit) -> tuple[int, list[int]]:
    """What a bone bends against, and all that goes with it. The rig's limits keep its parents."""
    tree, tail = rig.anatomy.tree, rig.anatomy.inward[1:]
    if joint not in tail or np.isfinite(limit.ranges).any():
        return tree.parent[joint], tree.below(joint)
    whole = tree.below(tail[-1])
    if joint == tail[0]:
        return tree.parent[tail[-1]], whole
    inner = tail[tail.index(joint) - 1]
    return inner, sorted({*whole} - {*tree.below(inner)})


def _change(rig: Rig, rotations: Floats, joint: int, limit: JointLimit) -> Floats:
    """[F, 4] in the world, which brings the joint within its limit."""
    pair = [_bending_at(rig, joint, limit)[0], joint]
    carrier, own = quat.mul(rotations[:, pair], rig.rest_correction[pair]).swapaxes(0, 1)
    return quat.mul(
        quat.mul(carrier, limit.clamped(quat.relative(carrier, own))), quat.inverse(own)
    )


def _solve(
    linkage: Linkage, wanted: Motion, limits: dict[int, JointLimit], planted: Bools
) -> Motion:
    rig, body, tree = linkage.rig, linkage.rig.body, linkage.rig.anatomy.tree
    index = {joint: bone for bone, joint in enumerate(linkage.joints)}
    tops = set(limits)
    for limb in body.limbs:  # a thigh rolls for its knee, and both legs follow the hips' shift
        path = tree.path(rig.joints[limb.bones[-1]], rig.joints[limb.carrier])[1:]
        if limb.bears_weight or limits.keys() & path:
            tops.add(rig.joints[limb.segments[0]])
    moving = sorted({index[j] for top in tops for j in tree.below(top) if j in index})
    own: Ints = np.array([index[joint] for joint in rig.joints])
    segments = [own[bone] for limb in body.limbs for bone in limb.segments]
    placing = {own[bone] for limb in body.limbs for bone in limb.girdle}
    kept = [bone for bone in moving if bone in own and bone not in placing]
    down = np.maximum(
        planted, smooth(1.0 * planted, _LETS_GO_SECONDS * wanted.fps).clip(_LIFTED, 1) ** 3
    )
    soles = [own[leg.sole[:2][-1]] for leg in body.legs]
    pose = WorldPose(
        wanted,
        [bone for bone in kept if bone not in segments],
        [bone for bone in kept if bone in segments],
        {bone: (wanted.ends[:, bone], down[:, leg]) for leg, bone in enumerate(soles)},
    )
    terms = pose, JointLimits({index[joint]: limit for joint, limit in limits.items()})
    return minimise(ball_joints(wanted, moving, _SHIFT, _TURN), terms)

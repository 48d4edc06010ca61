"""The body that a rig's anatomy gives, in the rig's rest pose."""

from dataclasses import replace

import numpy as np

from ..anatomy import Anatomy
from ..core import quat
from ..core.arrays import UP, Floats, angle_between, distance, unit
from .body import Body

_SHORTEST_SEGMENT = 1e-4  # in body sizes
_FLAT_FOOT = 0.4  # its height over its width
_STRAIGHT, _OFF_THE_FLESH = np.radians([8, 15])


def body_at_rest(anatomy: Anatomy) -> tuple[Body, list[int]]:
    """The bones that the network moves, and the skeleton's joint for each."""
    tree = anatomy.tree
    joints = [joint for joint in tree.joints if joint in anatomy.aims]
    above = {
        joint: next((j for j in tree.path(joint)[-2::-1] if j in anatomy.aims), -1)
        for joint in joints
    }
    if tail := anatomy.inward_bones:  # in the body it runs outward, like any other
        first = joints.index(tail[-1])
        joints[first:] = tail + [joint for joint in joints[first:] if joint not in tail]
        above |= dict(zip(tail, [above[tail[-1]], *tail], strict=False))
    for jaw, skull in _jaws_beside_the_skull(anatomy, above).items():
        carried = set(tree.below(jaw))
        joints.sort(key=carried.__contains__)  # parents stay first
        above[jaw] = skull
    bone_of = {-1: -1} | {joint: bone for bone, joint in enumerate(joints)}
    heads = tree.points[joints]
    aims = np.array([tree.points[anatomy.aims[joint]].mean(axis=0) for joint in joints])
    is_inward = np.isin(joints, tail)[:, None]
    at_rest = Body(
        np.array([bone_of[above[joint]] for joint in joints]),
        np.where(is_inward, aims, heads),
        np.where(is_inward, heads, aims),
        tuple(anatomy.roles[joint] for joint in joints),
        np.array([joint in anatomy.bearing for joint in joints]),
        said_plan=anatomy.skeleton.choice.plan,
    )
    for limb in at_rest.legs:  # a tip that was placed in the flesh belongs down on the sole
        for toe in limb.foot[-1:]:
            at_rest.ends[toe, 2] = min(at_rest.ends[toe, 2], at_rest.starts[toe, 2])
        if not limb.foot:
            last = limb.bones[-1]
            at_rest.ends[last, 2] = tree.points[tree.below(joints[last]), 2].min()
    for bone in (bone for limb in at_rest.limbs for bone in limb.segments):
        if distance(at_rest.ends[bone], at_rest.starts[bone]) < _SHORTEST_SEGMENT:
            at_rest.ends[bone] = at_rest.starts[bone] - _SHORTEST_SEGMENT * UP  # for a direction
    _follow_the_flesh(at_rest, anatomy, joints)
    return replace(at_rest), joints


def _jaws_beside_the_skull(anatomy: Anatomy, above: dict[int, int]) -> dict[int, int]:
    """Many riggers hang the jaw from the neck, and key it along with the skull."""
    chains = {joint: anatomy.roles[joint].chain for joint in above}
    skulls = {above[joint]: joint for joint in above if chains[joint] == "head"}
    return {
        joint: skulls[parent]
        for joint, parent in above.items()
        if chains[joint] == "jaw" and parent in skulls and chains.get(parent) != "head"
    }


def palms_of(anatomy: Anatomy, joints: list[int]) -> dict[int, Floats]:
    """By the bone of each hand that has fingers, the direction from little finger to index."""
    hands = anatomy.hands.items()
    return {joints.index(j): hand.across for j, hand in hands if hand.across is not None}


def is_only_a_foot(anatomy: Anatomy, joint: int) -> bool:
    """Whether it is a whole leg that is named as a foot, or whose skin is as flat as one."""
    if anatomy.roles[joint].part != "whole":
        return False
    skin = anatomy.skeleton.skin
    own = skin.around(joint) if skin else np.zeros((0, 3))
    is_flat = len(own) and np.ptp(own[:, 2]) < _FLAT_FOOT * np.ptp(own[:, :2], axis=0).min()
    return bool(is_flat) or anatomy.tree.says([joint], "end")


def _follow_the_flesh(body: Body, anatomy: Anatomy, joints: list[int]) -> None:
    """An arm whose skin runs straight starts in line with that, wherever its pivot lies."""
    if (flesh := anatomy.skeleton.flesh) is None:
        return
    for limb in (limb for limb in body.limbs if limb.segments[1:] and not limb.bears_weight):
        upper, lower = limb.segments[:2]
        offset = quat.rotate(quat.yaw(-anatomy.facing), flesh[joints[upper]]) / anatomy.size
        bone, onward = (body.ends[each] - body.starts[each] for each in (upper, lower))
        along = bone - offset
        is_straight = angle_between(along, onward) < _STRAIGHT
        if offset.any() and is_straight and angle_between(along, bone) > _OFF_THE_FLESH:
            body.starts[upper] = body.ends[upper] - unit(along) * (unit(along) @ bone)

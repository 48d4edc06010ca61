"""Fingers take the source's directions, as each hand sees them."""

import numpy as np

from ...anatomy.hands import Hand
from ...body.body import Limb, Motion
from ...body.matching import counterpart
from ...body.rig import Rig
from ...core import quat
from ...core.arrays import Floats, angle_between

_BENT_TIP = np.radians(30)


def pose_fingers(
    source: Rig, posed: Floats, theirs: Motion, target: Rig, ours: Motion, rotations: Floats
) -> set[int]:
    """Edit the target's `rotations` [F, J, 4], given the source's. Returns the joints posed."""
    done: set[int] = set()
    tree = target.anatomy.tree
    for limb in target.body.limbs:
        other = counterpart(source.body, limb)
        hand, their_hand = _hand(target, limb), other and _hand(source, other)
        if not (other and hand and their_hand and _has_real_fingers(their_hand)):
            continue
        wrist, their_wrist = limb.bones[-1], theirs.rotations[:, other.bones[-1]]
        # Where there is no hand bone, the first bones of the digits do the wrist's work.
        palm_rotation = ours.rotations[:, wrist] if limb.foot else their_wrist
        carry = quat.mul(palm_rotation, quat.inverse(their_wrist))
        for digit, their_digit in _pair_digits(hand, their_hand):
            rotation = quat.mul(palm_rotation, target.stance[wrist])
            palm = [] if limb.foot else tree.path(digit[0], hand.palm)[1:-1]
            rotations[:, palm] = rotation[:, None]
            for index, joint in enumerate(digit[:-1]):
                place = int((index + 0.5) * (len(their_digit) - 1) / (len(digit) - 1))
                lead = their_digit[place]
                direction = quat.rotate(posed[:, lead], _bone(source, lead, their_digit[place + 1]))
                now = quat.rotate(rotation, _bone(target, joint, digit[index + 1]))
                rotation = quat.mul(quat.between(now, quat.rotate(carry, direction)), rotation)
                rotations[:, tree.below(joint)] = rotation[:, None]
            done.update(palm, digit[:-1])
    return done


def hands_at_their_lowest(
    source: Rig, posed: Floats, theirs: Motion, target: Rig
) -> tuple[Floats, Floats]:
    """Rotations [J, 4] for each rig, in which its hands have the shape that nears the floor."""
    ours = Motion(target.body, quat.identity(1, len(target.body)), np.zeros((1, 3)), theirs.fps)
    shapes = posed[0].copy(), target.rotations(ours)[0]
    for limb in target.body.limbs:
        if (other := counterpart(source.body, limb)) and _hand(source, other):
            lowest = np.array([theirs.starts[:, other.bones[-1], 2].argmin()])
            rotations = target.rotations(ours)
            pose_fingers(source, posed[lowest], theirs.frames(lowest), target, ours, rotations)
            for rig, arm, shape, pose in zip(
                (source, target), (other, limb), shapes, (posed[lowest], rotations), strict=True
            ):
                below = rig.anatomy.tree.below(int(rig.joints[arm.bones[-1]]))
                shape[below] = pose[0, below]
    return shapes


def _hand(rig: Rig, limb: Limb) -> Hand | None:
    return rig.anatomy.hands.get(int(rig.joints[limb.bones[-1]]))


def _has_real_fingers(hand: Hand) -> bool:
    """Motion capture often has one stub for all fingers, which never moves."""
    return len(hand.fingers) > 1 or len(hand.fingers[0]) > 2


def _bone(rig: Rig, joint: int, following: int) -> Floats:
    """At rest. The skin shows a fingertip's direction only roughly, so a small bend is none."""
    tree, skeleton = rig.anatomy.tree, rig.skeleton
    before, own = np.diff(tree.points[[tree.parent[joint], joint, following]], axis=0)
    is_guess = skeleton.flesh is not None and not skeleton.children[following]
    is_finger = rig.anatomy.roles[tree.parent[joint]].chain == "finger"
    is_straight = is_guess and is_finger and before.any() and angle_between(before, own) < _BENT_TIP
    return quat.rotate(quat.yaw(rig.anatomy.facing), before if is_straight else own)


def _pair_digits(hand: Hand, theirs: Hand) -> list[tuple[list[int], list[int]]]:
    """Thumb with thumb, and the fingers spread evenly; a mitten follows the middle finger."""
    count, last = len(hand.fingers), len(theirs.fingers) - 1
    places = np.linspace(0, last, count) if count > 1 else np.array([last / 2])
    pairs = [(f, theirs.fingers[int(p + 0.49)]) for f, p in zip(hand.fingers, places, strict=True)]
    return pairs + [(hand.thumb, theirs.thumb)] * bool(hand.thumb and theirs.thumb)

"""Weapons, sockets and a game's IK bones go with the hand or foot that they belong to."""

import re
from dataclasses import dataclass, replace

import numpy as np

from .. import quat
from ..arrays import Floats, length
from ..clip import Clip
from ..rig import Rig

_PROP = re.compile(r"weapon|prop|socket|slot|sword|shield|gun|item|attach|grip", re.IGNORECASE)
_ON_THE_JOINT, _IN_THE_HAND = 0.01, 0.12  # in body sizes


@dataclass(frozen=True)
class _Held:
    joint: int
    holder: int  # a bone of the body
    label: str  # of the holder's limb
    is_prop: bool


def carry_props(source: Rig, theirs: Clip, target: Rig, ours: Clip) -> tuple[Clip, set[int]]:
    """The target's clip with its props posed, and the joints that this moved."""
    rotations, positions = target.settled(ours), ours.positions.copy()
    rest, leads, posed = target.skeleton.rest, _held(source, theirs), set()
    for held in _held(target, None):
        if (
            note := target.skeleton.annotations.get(target.skeleton.names[held.joint])
        ) and note.left_out:
            continue
        hand, lead = int(target.joints[held.holder]), _lead(source, leads, target, held)
        turn, offset = quat.identity(1), rest[held.joint] - rest[hand]
        if lead:
            turn, shift = _in_hand(source, theirs, lead)
            from_stance = quat.inverse(target.stance[held.holder])
            turn = quat.mul(quat.mul(from_stance, turn), quat.inverse(from_stance))
            offset = offset + quat.rotate(from_stance, shift) * target.scale
        is_still = quat.angle(turn).max() < 1e-3 and np.ptp(np.atleast_2d(offset), 0).max() < 1e-4
        if is_still and hand in target.skeleton.ancestors(held.joint):
            continue
        start = positions[:, hand] + quat.rotate(rotations[:, hand], offset)
        turn = quat.mul(rotations[:, hand], turn)[:, None]
        below = [j for j in range(len(rest)) if held.joint in (j, *target.skeleton.ancestors(j))]
        rotations[:, below] = turn
        positions[:, below] = start[:, None] + quat.rotate(turn, rest[below] - rest[held.joint])
        posed.add(held.joint)
    if not posed:
        return ours, posed
    return replace(ours, rotations=quat.mul(rotations, target.settling), positions=positions), posed


def _held(rig: Rig, clip: Clip | None) -> list[_Held]:
    """Parents first. Without a clip, the rest pose shows which hand holds a loose prop."""
    skeleton, limbs, found = rig.skeleton, rig.body.limbs, []
    holders = {limb.foot[0] if limb.foot else limb.bones[-1]: limb.label for limb in limbs}
    bones = list(holders)
    places = clip.thinned(50).positions if clip else skeleton.rest[None]
    for joint, role in enumerate(rig.anatomy.roles if bones else []):
        is_prop = bool(_PROP.search(skeleton.names[joint]))
        if role.chain not in ("helper", "other") or not skeleton.children[joint]:
            continue
        above = [rig.bone_of[j] for j in skeleton.ancestors(joint) if j in rig.bone_of]
        gaps = np.median(length(places[:, rig.joints[bones]] - places[:, [joint]]), axis=0)
        if above:
            holder = above[0] if is_prop and above[0] in holders else None
        else:
            is_near = gaps.min() < rig.scale * (_IN_THE_HAND if is_prop else _ON_THE_JOINT)
            holder = bones[int(gaps.argmin())] if is_near and skeleton.can_move(joint) else None
        if holder is not None:
            found.append(_Held(joint, holder, holders[holder], is_prop))
    return found


def _lead(source: Rig, leads: list[_Held], target: Rig, held: _Held) -> _Held | None:
    """The source's prop in the same hand; of several, the one with the same name."""
    same = [lead for lead in leads if held.is_prop and lead.is_prop and lead.label == held.label]
    name = target.skeleton.names[held.joint]
    return max(same, key=lambda lead: source.skeleton.names[lead.joint] == name, default=None)


def _in_hand(rig: Rig, clip: Clip, held: _Held) -> tuple[Floats, Floats]:
    """How a prop has turned [F, 4] and moved [F, 3] in its hand, seen from the stance."""
    hand, stance = rig.joints[held.holder], rig.stance[held.holder]
    rotations = rig.settled(clip)
    back = quat.mul(stance, quat.inverse(rotations[:, hand]))
    turn = quat.mul(quat.mul(back, rotations[:, held.joint]), quat.inverse(stance))
    place = quat.rotate(back, clip.positions[:, held.joint] - clip.positions[:, hand])
    home = quat.rotate(stance, rig.skeleton.rest[held.joint] - rig.skeleton.rest[hand])
    if length(home) > _IN_THE_HAND * rig.scale:  # it rests somewhere else, and was picked up
        home, turn = np.median(place, axis=0), quat.mul(turn, quat.inverse(quat.mean(turn)))
    return turn, (place - home) / rig.scale

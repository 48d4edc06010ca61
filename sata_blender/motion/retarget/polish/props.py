"""Weapons, sockets and a game's IK bones go with the hand or foot that they belong to."""

from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

import numpy as np

from ...body.rig import Rig
from ...core import quat
from ...core.arrays import Floats, Ints, length
from ...core.clip import Clip
from ...core.words import mentions

_PROPS = ("weapon", "prop", "socket", "slot", "sword", "shield", "gun", "item", "attach", "grip")
_ON_THE_JOINT, _IN_THE_HAND = 0.01, 0.12  # in body sizes


@dataclass(frozen=True)
class _Held:
    joint: int
    holder: int  # a bone of the body
    label: str  # of the holder's limb
    is_prop: bool
    is_picked_up: bool = False  # it rests aside, and the rig's own frames hold it


_owned: WeakKeyDictionary[Rig, list[_Held]] = WeakKeyDictionary()


def is_socket(name: str) -> bool:
    return mentions(name, *_PROPS)


def prop_motion(source: Rig, clip: Clip, target: Rig) -> tuple[Floats, Floats]:
    """How each of the target's props rotations [F, P, 4] and moves [F, P, 3] in its hand."""
    leads, props = _held(source, clip), _own(target)
    rotations, shifts = quat.identity(len(clip), len(props)), np.zeros((len(clip), len(props), 3))
    for index, held in enumerate(props):
        rotation, shift = quat.IDENTITY, np.zeros(3)
        if held.is_picked_up:
            rotation, shift = _grip(*_in_hand(target, target.sample, held))
        if lead := _lead(source, leads, target, held):
            their_rotation, their_shift = _from_its_grip(source, clip, lead)
            rotation, shift = quat.mul(their_rotation, rotation), shift + their_shift
        from_stance = quat.inverse(target.stance[held.holder])
        rotations[:, index] = quat.conjugated(rotation, from_stance)
        shifts[:, index] = quat.rotate(from_stance, shift) * target.scale
    return rotations, shifts


def prop_holders(rig: Rig) -> Ints:
    """[P] the bone of the body that each prop goes with."""
    return np.array([held.holder for held in _own(rig)], int)


def keyed_props(source: Rig, clip: Clip, target: Rig) -> set[int]:
    """The joints that need keys: all but those that follow nothing, and that their hand carries.

    A pose that is left on a loose prop's parents, such as a heel roll, would take it away.
    """
    skeleton, leads, found = target.skeleton, _held(source, clip), set()
    for held in _own(target):
        note = skeleton.annotations.get(skeleton.names[held.joint])
        is_carried = target.joints[held.holder] in skeleton.ancestors(held.joint)
        if (_lead(source, leads, target, held) or not is_carried) and not (note and note.left_out):
            found |= {held.joint, *([] if is_carried else skeleton.ancestors(held.joint))}
    return found


def carry_props(
    target: Rig, clip: Clip, bone_rotations: Floats, shifts: Floats, driven: set[int]
) -> Clip:
    """The clip with each prop among `driven` posed as `prop_motion` says."""
    props = [(i, held) for i, held in enumerate(_own(target)) if held.joint in driven]
    if not props:
        return clip
    rotations, positions, rest = (
        target.corrected_rotations(clip),
        clip.positions.copy(),
        target.skeleton.rest,
    )
    for index, held in props:
        hand = int(target.turning_joints[held.holder])
        offset = rest[held.joint] - rest[hand] + shifts[:, index]
        start = positions[:, hand] + quat.rotate(rotations[:, hand], offset)
        rotation = quat.mul(rotations[:, hand], bone_rotations[:, index])[:, None]
        below = [j for j in range(len(rest)) if held.joint in (j, *target.skeleton.ancestors(j))]
        rotations[:, below] = rotation
        positions[:, below] = start[:, None] + quat.rotate(rotation, rest[below] - rest[held.joint])
    return replace(clip, rotations=quat.mul(rotations, target.rest_correction), positions=positions)


def _own(rig: Rig) -> list[_Held]:
    """Kept for each rig, since a blend's preview asks at every change."""
    if rig not in _owned:
        _owned[rig] = _find_own(rig)
    return _owned[rig]


def _find_own(rig: Rig) -> list[_Held]:
    """What it holds at rest, and the props that it picks up in its own frames."""
    found = {held.joint: held for held in _held(rig, Clip.at_rest(rig.skeleton))}
    for held in _held(rig, rig.sample) if any(map(is_socket, rig.skeleton.names)) else []:
        is_part = not found.keys().isdisjoint(rig.skeleton.ancestors(held.joint))
        if held.is_prop and not is_part and _rests_aside(rig, held) and _has_left(rig, held.joint):
            found[held.joint] = replace(held, is_picked_up=True)
    return [found[joint] for joint in sorted(found)]


def _has_left(rig: Rig, joint: int) -> bool:
    """Whether the rig's own frames take it from its place on its parent, as they do no table."""
    moved = rig.sample.to_local()[1][:, joint] - rig.original.offsets[joint]
    return bool(np.median(length(moved)) > _IN_THE_HAND * rig.scale)


def _held(rig: Rig, clip: Clip) -> list[_Held]:
    """Parents first. The clip shows which hand holds a loose prop."""
    skeleton, limbs, found = rig.skeleton, rig.body.limbs, []
    holders = {limb.foot[0] if limb.foot else limb.bones[-1]: limb.label for limb in limbs}
    bones = list(holders)
    places = clip.thinned(50).positions
    for joint, role in enumerate(rig.anatomy.roles if bones else []):
        is_prop = is_socket(skeleton.names[joint])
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
    hand, stance = rig.turning_joints[held.holder], rig.stance[held.holder]
    rotations = rig.corrected_rotations(clip)
    back = quat.mul(stance, quat.inverse(rotations[:, hand]))
    rotation = quat.mul(quat.mul(back, rotations[:, held.joint]), quat.inverse(stance))
    place = quat.rotate(back, clip.positions[:, held.joint] - clip.positions[:, hand])
    return rotation, (place - _at_rest(rig, held)) / rig.scale


def _at_rest(rig: Rig, held: _Held) -> Floats:
    """[3] its place from the hand, seen from the stance."""
    rest, hand = rig.skeleton.rest, rig.turning_joints[held.holder]
    return quat.rotate(rig.stance[held.holder], rest[held.joint] - rest[hand])


def _rests_aside(rig: Rig, held: _Held) -> bool:
    return bool(length(_at_rest(rig, held)) > _IN_THE_HAND * rig.scale)


def _grip(rotations: Floats, shifts: Floats) -> tuple[Floats, Floats]:
    """The usual rotation and shift of a prop in its hand."""
    return quat.mean(rotations), np.median(shifts, axis=0)


def _from_its_grip(rig: Rig, clip: Clip, held: _Held) -> tuple[Floats, Floats]:
    """As `_in_hand`, without what only takes it there from where it rests."""
    rotations, shifts = _in_hand(rig, clip, held)
    if not _rests_aside(rig, held):
        return rotations, shifts
    rotation, shift = _grip(rotations, shifts)
    return quat.mul(rotations, quat.inverse(rotation)), shifts - shift

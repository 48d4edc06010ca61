"""Finds the human in a rest pose that misled the reading.

One who crawls or lies looks like an animal, and crossed or tucked legs are divided wrongly. So the
rig is stood up as if it were a human, and read again.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

import numpy as np

from ....errors import SataError
from ...anatomy import Anatomy, analyse
from ...core import quat
from ...core.arrays import FORWARD, UP, Floats, length
from ...core.body_choice import BodyChoice
from ...core.choice_axes import numbers
from ...core.clip import Clip, Skeleton
from ..at_rest import body_at_rest
from .human_frames import HumanFrames
from .standing import stood_up

_LIMBS = ["left arm", "left leg", "right arm", "right leg"]
_HUMAN_ARM, _HUMAN_TRUNK, _HUMAN_FOOT = (0.45, 0.9), (0.35, 0.9), (0.0, 0.45)  # in leg lengths
_TRIED_FRAMES = 3


def as_a_human(anatomy: Anatomy, clip: Clip) -> Anatomy | None:
    body, first = body_at_rest(anatomy)[0], anatomy.reading
    if body.chain("tail") or len(_LIMBS) - len(body.limbs) not in (0, 1):
        return None
    for each in chain([anatomy], _in_stretched_frames(anatomy, clip)):
        if (again := _read_standing(each, clip)) and (body.upright or _has_human_build(again)):
            kept = replace(again.reading, choice=first.choice, score=first.score)
            return replace(again, reading=kept)
    return None


def _in_stretched_frames(anatomy: Anatomy, clip: Clip) -> Iterator[Anatomy]:
    """Read from the frames in which its legs are straightest, in each part of the clip."""
    tree = anatomy.tree
    legs = [joint for joint in tree.joints if tree.is_kind(joint, "leg")]
    spans = length(clip.positions[:, legs] - clip.positions[:, [tree.root]]).sum(axis=1)
    for part in np.array_split(np.arange(len(clip)), min(len(clip), _TRIED_FRAMES)):
        frame = part[spans[part].argmax()]
        posed = clip.skeleton.resting_as(clip.rotations[frame], clip.positions[frame])
        if found := _read(posed, clip.rotations[frame], BodyChoice()):
            yield found


def _read_standing(anatomy: Anatomy, clip: Clip) -> Anatomy | None:
    if sorted(limb.label for limb in body_at_rest(anatomy)[0].limbs) != _LIMBS:
        return None
    first = stood_up(anatomy, clip)
    ways = BodyChoice(front=numbers(quat.rotate(quat.yaw(first.facing), FORWARD)), up=numbers(UP))
    again = _read(first.skeleton, first.correction, ways)
    is_human = again and HumanFrames.of(again.reading, *body_at_rest(again), clip).is_upright_human
    return again if is_human else None


def _read(skeleton: Skeleton, correction: Floats, choice: BodyChoice) -> Anatomy | None:
    """A rig in another rest pose, which `correction` [J, 4] has taken it to."""
    try:
        found = analyse(
            replace(skeleton, choice=replace(choice, confirmed=skeleton.choice.confirmed))
        )
    except SataError:
        return None
    reading = replace(
        found.reading,
        skeleton=replace(found.skeleton, choice=skeleton.choice),
        correction=quat.mul(found.reading.correction, correction),
    )
    return replace(found, reading=reading)


def _has_human_build(anatomy: Anatomy) -> bool:
    """An ape's or a bear's arms are as long as its legs, and a frog's or a hare's feet are long."""
    body = body_at_rest(anatomy)[0]
    leg = body.legs[0]
    lengths = [
        body.lengths[body.limbs_of("arm")[0].segments].sum(),
        length(body.shoulders - body.root_position),
        body.lengths[leg.foot].sum(),
    ] / body.lengths[leg.segments].sum()
    least, most = np.transpose([_HUMAN_ARM, _HUMAN_TRUNK, _HUMAN_FOOT])
    has_thumbs = any(anatomy.tree.says(hand.thumb, "thumb") for hand in anatomy.hands.values())
    return bool(np.all((least <= lengths) & (lengths <= most)) or (has_thumbs and lengths[0] < 1))

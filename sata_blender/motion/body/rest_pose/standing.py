"""Stands a human up: its pose, the way that it faces, and its floor."""

from dataclasses import replace

import numpy as np

from ...anatomy import Anatomy
from ...anatomy.hands import palm_of
from ...anatomy.readings import Reading
from ...core import quat
from ...core.arrays import FORWARD, UP, Floats
from ...core.choice_axes import numbers
from ...core.clip import Clip
from ..at_rest import body_at_rest, palms_of
from ..poses import facing_yaw
from .evening import halfway_to_mirrored, twins
from .human_frames import HumanFrames
from .reposing import reposed

_SIDE_ON, _NEARLY_SQUARE = np.radians([65, 25])
_AS_UPRIGHT = 0.1  # as a cosine
_GROUNDED = 20  # per cent of the frames
_ON_FLOOR, _DUG_IN, _ALOFT = 0.03, -0.15, 1.5  # in body sizes
_STANDS = 0.7  # the hip over the ankle, in leg lengths


def stood_up(anatomy: Anatomy, clip: Clip) -> Reading:
    body, joints = body_at_rest(anatomy)
    palms = palms_of(anatomy, joints)
    for bone in (bone for arm in body.limbs_of("arm") for bone in arm.foot[-1:]):
        # A wrist before the hand rides on the forearm.
        joints[bone] = palm_of(anatomy.tree, joints[bone], anatomy.hands.get(joints[bone]))
        body.starts[bone] = anatomy.tree.points[joints[bone]]
    frames = HumanFrames.of(anatomy.reading, body := replace(body), joints, clip)
    rotations = frames.standing(palms)
    for left, right in twins(body):
        for pair in map(list, zip(left.girdle, right.girdle, strict=False)):
            ways = quat.rotate(rotations[pair], body.vectors[pair])
            rotations[pair] = quat.mul(halfway_to_mirrored(ways), rotations[pair])
    turned = dict(zip(joints, rotations, strict=True))
    if clip.skeleton.skinned is not None:  # it was modelled where it is to stand
        return reposed(anatomy.reading, turned, anatomy.facing)
    facing, front = _facing(frames, rotations), clip.skeleton.choice.front
    rests_upright = body.upright and anatomy.reading.pose == "rest"
    if front and rests_upright:
        facing = float(np.arctan2(front[0], -front[1]))
    reading = reposed(anatomy.reading, turned, facing)
    if rests_upright:  # so that confirming it changes nothing
        ahead = numbers(quat.rotate(quat.yaw(facing), FORWARD))
        reading = replace(reading, choice=replace(reading.choice, front=ahead))
    return reading if clip.skeleton.floor is not None else _on_its_floor(reading, frames, clip)


def _facing(frames: HumanFrames, standing: Floats) -> float:
    """Once it is upright. Most files face -Y, and a stance may be side-on to that."""
    body, world = frames.body, quat.mul(frames.rotations, quat.inverse(standing))
    upright = quat.rotate(world[:, body.chest], UP)[:, 2]
    first = np.flatnonzero(upright > upright.max() - _AS_UPRIGHT)[:1]
    yaw = facing_yaw(world[first][:, [body.pelvis, body.chest, *body.chain("head")[:1]]])[0]
    square = np.round(yaw / (np.pi / 2)) * np.pi / 2
    return float(
        0 if abs(yaw) < _SIDE_ON else square if abs(yaw - square) < _NEARLY_SQUARE else yaw
    )


def _on_its_floor(reading: Reading, frames: HumanFrames, clip: Clip) -> Reading:
    """The frame that it rested in may be in the air. If it never stands, z = 0 is likeliest."""
    skeleton, joints, leg = reading.skeleton, reading.tree.joints, frames.body.limbs_of("leg")[0]
    floor = np.percentile(clip.positions[:, joints, 2].min(axis=1), _GROUNDED)
    drops = -quat.rotate(frames.rotations[:, leg.segments], frames.body.vectors[leg.segments])
    stands = drops[..., 2].sum(axis=1).max() > _STANDS * frames.body.lengths[leg.segments].sum()
    height = floor / reading.size
    floor = 0 if not stands and abs(height) > _ON_FLOOR and _DUG_IN < height < _ALOFT else floor
    rest = skeleton.rest.copy()
    is_root = np.isin(np.arange(len(rest)), skeleton.ancestors(reading.tree.root))
    rest[~is_root, 2] += floor - rest[joints, 2].min()
    return replace(reading, skeleton=replace(skeleton, rest=rest))

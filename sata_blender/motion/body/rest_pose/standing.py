"""Stands a human up: its pose, the way that it faces, and its floor."""

from dataclasses import replace

import numpy as np

from ...anatomy import Anatomy
from ...anatomy.hands import palm_of
from ...anatomy.readings import Reading
from ...core import quat
from ...core.arrays import UP, Floats
from ...core.clip import Clip
from ..at_rest import body_at_rest, palms_of
from ..poses import facing_yaw
from .evening import halfway_to_mirrored, twins
from .human_frames import HumanFrames
from .reposing import reposed

_NEARLY_SQUARE = np.radians(30)
_AS_UPRIGHT = 0.1  # as a cosine
_GROUNDED = 20  # per cent of the frames
_ON_FLOOR, _DUG_IN, _ALOFT = 0.03, -0.15, 0.4  # in body sizes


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
    reading = reposed(anatomy.reading, turned, _facing(frames, rotations))
    has_floor = clip.skeleton.skinned is not None or clip.skeleton.floor is not None
    return reading if has_floor else _on_its_floor(reading, clip)


def _facing(frames: HumanFrames, standing: Floats) -> float:
    """That of its head once it is upright, or the world's axis near that. Hips may be side-on."""
    body, world = frames.body, quat.mul(frames.rotations, quat.inverse(standing))
    upright = quat.rotate(world[:, body.chest], UP)[:, 2]
    first = np.flatnonzero(upright > upright.max() - _AS_UPRIGHT)[:1]
    yaw = facing_yaw(world[first][:, (body.chain("head") or [body.chest])[:1]])[0]
    square = np.round(yaw / (np.pi / 2)) * np.pi / 2
    return float(square if abs(yaw - square) < _NEARLY_SQUARE else yaw)


def _on_its_floor(reading: Reading, clip: Clip) -> Reading:
    """The frame that it rested in may be in the air, or on a chair. Most floors are at z = 0."""
    skeleton, joints = reading.skeleton, reading.tree.joints
    lowest = clip.positions[:, joints, 2].min(axis=1)
    floor = np.percentile(lowest, _GROUNDED)
    height = floor / reading.size
    floor = 0 if abs(height) > _ON_FLOOR and _DUG_IN < height < _ALOFT else floor
    rest = skeleton.rest.copy()
    is_root = np.isin(np.arange(len(rest)), skeleton.ancestors(reading.tree.root))
    rest[~is_root, 2] += floor - rest[joints, 2].min()
    return replace(reading, skeleton=replace(skeleton, rest=rest))

"""Seats a body on its own skin, with room for its folded hind legs."""

from dataclasses import replace

import numpy as np

from ..body.body import Motion
from ..body.ik import reach
from ..body.matching import places
from ..body.skin_proxy import SkinProxy
from ..core import quat
from ..core.arrays import FORWARD, LEFT, UP, Floats, length, ramp
from .cues import trunk_rotations
from .grounding import line_of_its_back, pitch_to, resting_bones
from .layers import Layer, weight_of
from .primitive import bent

_STEEPEST_SIT, _ON_TWO_LEGS, _SPRAWLING, _CURL = np.radians([50, 25, 35, 40])
_LOOKS_AHEAD = 0.8  # the share of its head's pitch that a sitting body takes back
_FORWARD, _HIGHER = np.linspace(-0.3, 1.0, 27), np.linspace(0, 0.4, 17)  # tried, in leg lengths
_HOCK_RADIUS = 0.03  # in leg lengths
_RISING_COSTS, _DIGGING_COSTS = 3.0, 10.0  # against moving as far along the floor


def seated(
    motion: Motion, yaw: Floats, skin: SkinProxy, layers: list[Layer], rest: Floats
) -> Motion:
    body, sits = motion.body, weight_of(layers, "sit", len(motion))
    if not sits.any():
        return motion
    room = np.zeros((len(motion), 3))
    for layer in (each for each in layers if each.kind == "sit"):
        # From the drawn pose alone, so that sitting down, sitting and getting up agree.
        bends, shift = layer.played.bends[-1:], layer.played.shift[-1:]
        pose = Motion(body, bent(body, rest, bends), body.root_position + shift, motion.fps)
        room[layer.span] += np.outer(layer.weight, _room_for_its_hocks(_lowered(pose, skin, 1)))
    motion = _lowered(motion, skin, sits).shifted(quat.rotate(quat.yaw(yaw), room))
    return _sitting_up(motion, yaw, sits)


def _lowered(motion: Motion, skin: SkinProxy, shares: Floats | float) -> Motion:
    seat = skin.lowest_of(skin.patch_clearances(motion.matrices), resting_bones(skin))
    return motion.shifted(np.outer(-shares * seat, UP))


def _room_for_its_hocks(pose: Motion) -> Floats:
    """[3] the least shift of its hips. A hock that dug in would lever the foot off the floor."""
    body = pose.body
    if len(body.legs) > 4 or len((leg := body.legs[0]).segments) < 2:
        return np.zeros(3)
    ahead, up = (each.ravel() for each in np.meshgrid(_FORWARD, _HIGHER))
    shifts = (np.outer(ahead, FORWARD) + np.outer(up, UP)) * body.leg_length
    hips, ankle = pose.starts[0, leg.segments[0]] + shifts, body.ends[leg.segments[-1]]
    folded = reach(body, leg, pose.rotations.repeat(len(hips), axis=0), ankle - hips)
    joints = hips[:, None] + np.cumsum(quat.rotate(folded, body.vectors[leg.segments]), axis=1)
    depths = (_HOCK_RADIUS * body.leg_length - joints[:, :-1, 2].min(axis=1)).clip(min=0)
    misses = (depths + length(joints[:, -1] - ankle)) / body.leg_length
    return shifts[np.argmin(np.abs(ahead) + _RISING_COSTS * up + _DIGGING_COSTS * misses)]


def _sitting_up(motion: Motion, yaw: Floats, sits: Floats) -> Motion:
    """Pitch it about its hips: on four legs, until its shoulders are as high as they stand."""
    body, turn = motion.body, quat.yaw(yaw)
    trunk = trunk_rotations(body, motion.rotations)
    now = np.arcsin(quat.rotate(trunk, FORWARD)[:, 2].clip(-1, 1))
    wanted = sits * (_ON_TWO_LEGS * (not body.upright) if len(body.legs) <= 2 else _SPRAWLING)
    if len(body.legs) == 4:
        back, standing = line_of_its_back(motion)
        raised = pitch_to(back, standing - motion.root_position[:, 2])
        wanted = np.minimum(now + raised, _STEEPEST_SIT)
    pitch = quat.about(quat.rotate(turn, LEFT), -ramp(sits, 0, 0.3) * (wanted - now))
    rotations = quat.mul(pitch[:, None], motion.rotations)
    # Its tail lies along the floor, and it goes on looking ahead.
    tail = body.chain("tail")
    curled = quat.mul(
        quat.yaw(_CURL * places(body, tail)), quat.between(body.vectors[tail], -FORWARD)
    )
    rotations[:, tail] = quat.blend(
        motion.rotations[:, tail],
        quat.mul(turn[:, None], curled),
        sits[:, None] * (len(body.legs) <= 4),
    )
    for bone in body.chain("head")[:1]:
        droop = np.arcsin(quat.rotate(rotations[:, bone], FORWARD)[:, 2].clip(-1, 1))
        droop = droop.clip(max=0) if body.upright else droop  # a human may look up for a howl
        level, head = (
            quat.about(quat.rotate(turn, LEFT), _LOOKS_AHEAD * sits * droop),
            body.ancestry[:, bone] > 0,
        )
        rotations[:, head] = quat.mul(level[:, None], rotations[:, head])
    return replace(motion, rotations=rotations)

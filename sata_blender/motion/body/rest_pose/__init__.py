"""The body's true rest pose, where the file's is lopsided or is just a frame of its animation."""

from dataclasses import replace

import numpy as np

from ...anatomy import Anatomy, anatomy_of
from ...core import quat
from ...core.arrays import MIRROR, UP, angle_between, length, unit
from ...core.clip import Clip
from ..at_rest import body_at_rest
from ..body import Body, Limb
from .evening import evened, twins
from .human_frames import HumanFrames
from .rereading import as_a_human
from .standing import stood_up

_SYMMETRIC, _LOPSIDED, _BENT, _RAISED, _SAME_POSE = np.radians([3, 12, 25, 110, 2])
_A_JUMP, _FAR_FASTER = np.radians(30), 3  # the second is times the clip's usual step
_ARM_OUT = 0.5  # as a sine
_EVEN_FLESH = 0.12  # in leg lengths
_FRAMES = 100


def in_true_rest_pose(anatomy: Anatomy, whole: Clip) -> Anatomy:
    """A human is stood up, and any other lopsided body is made the same on both sides."""
    reading, (body, joints), clip = anatomy.reading, body_at_rest(anatomy), whole.thinned(_FRAMES)
    if reading.pose == "reference":
        return anatomy
    has_no_skin = reading.skeleton.skinned is None
    is_lopsided = _is_lopsided(body) and not _has_even_flesh(anatomy, body, joints)
    if not (has_no_skin or is_lopsided or reading.pose == "frames"):  # as most characters are
        return anatomy
    is_a_frame = has_no_skin and (reading.pose == "frames" or _rests_in_a_frame(whole, joints))
    if (frames := HumanFrames.of(reading, body, joints, clip)).is_upright_human:
        is_posed = reading.pose == "frames" or (is_a_frame and not _is_as_modelled(body))
        if not (is_posed or is_lopsided or (has_no_skin and _straightens(frames))):
            return anatomy
        return replace(anatomy_of(stood_up(anatomy, clip)), doubts=anatomy.doubts)
    may_be_human = is_a_frame and reading.skeleton.choice.plan in ("", "biped")
    if may_be_human and (again := as_a_human(anatomy, clip)):
        return replace(anatomy_of(stood_up(again, clip)), doubts=again.doubts)
    if reading.pose == "frames" or not is_lopsided:
        return anatomy
    return replace(anatomy_of(evened(reading, body, joints)), doubts=anatomy.doubts)


def _rests_in_a_frame(clip: Clip, joints: list[int]) -> bool:
    """A bind pose may be one of the frames too, but then the clip jumps away from it."""
    angles = quat.angle(clip.rotations[:, joints]).max(axis=1)
    frame, steps = angles.argmin(), quat.speed(clip.rotations[:, joints]).max(axis=1)
    beside = np.delete(angles[max(frame - 1, 0) : frame + 2], min(frame, 1))
    is_apart = beside.min(initial=np.inf) > max(_A_JUMP, _FAR_FASTER * np.median(steps))
    return bool(angles[frame] < _SAME_POSE and angles.max() > 0 and not is_apart)


def _asymmetry(body: Body, pairs: list[tuple[Limb, Limb]]) -> list[float]:
    return [
        angle_between(body.vectors[a.segments], body.vectors[b.segments] * MIRROR).mean()
        for a, b in pairs
    ]


def _is_lopsided(body: Body) -> bool:
    gaps = _asymmetry(body, [pair for pair in twins(body) if pair[0].bears_weight])
    return bool(gaps and np.mean(gaps) > _LOPSIDED)


def _has_even_flesh(anatomy: Anatomy, body: Body, joints: list[int]) -> bool:
    """An automatic rigger scatters its joints in a mesh that stands square."""
    if (flesh := anatomy.skeleton.flesh) is None:
        return False
    middles = body.starts + quat.rotate(quat.yaw(-anatomy.facing), flesh[joints]) / anatomy.size
    gaps = [
        length(middles[one] - middles[other] * MIRROR) / body.lengths[a.segments].sum()
        for a, b in twins(body)
        for one, other in zip(a.bones, b.bones, strict=False)
        if a.bears_weight and flesh[joints[one]].any() and flesh[joints[other]].any()
    ]
    return bool(gaps and np.max(gaps) < _EVEN_FLESH)


def _is_as_modelled(body: Body) -> bool:
    """It stands straight or, whatever its legs, is in a T-pose or an A-pose."""
    arms, pairs = body.limbs_of("arm"), twins(body)
    if max(angle_between(body.vectors[x.segments], -UP).max() for x in arms) > _RAISED:
        return False
    knees = [angle_between(*body.vectors[leg.segments]) for leg in body.legs]
    legs = _asymmetry(body, [pair for pair in pairs if pair[0].bears_weight])
    is_spread = all(abs(unit(body.vectors[x.segments].sum(axis=0))[0]) > _ARM_OUT for x in arms)
    is_straight = max(legs, default=0) < _SYMMETRIC and max(knees) < _BENT
    return bool(is_straight or (is_spread and max(_asymmetry(body, pairs), default=0) < _SYMMETRIC))


def _straightens(frames: HumanFrames) -> bool:
    """Whether both knees rest bent, though its own frames show that they need not be."""
    body = frames.body
    resting = np.array([angle_between(*body.vectors[leg.segments]) for leg in body.legs])
    least = np.array([length(frames.bends(leg)).min() for leg in body.legs])
    return bool(np.all((resting > _BENT) & (least < np.sin(resting) / 2)))

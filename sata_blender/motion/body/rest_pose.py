"""The body's true rest pose, where the file's is lopsided or is just a frame of its animation."""

from dataclasses import replace

import numpy as np

from ..anatomy import Anatomy
from ..anatomy.readings import Reading
from ..core import quat
from ..core.arrays import (
    FORWARD,
    LEFT,
    MIRROR,
    UP,
    Floats,
    angle_between,
    cross,
    length,
    ramp,
    unit,
)
from ..core.clip import Clip
from .body import Body, Limb

_LOPSIDED, _BENT, _CLEARLY_BENT = np.radians([12, 25, 8])
_FOOT_SLOPE = np.radians(30)  # from the ankle down to the ball, where nothing shows it
_NECK_LEAN = np.radians(12)
_MOST_TWIST, _NARROW = np.radians(50), 0.03  # the latter in body sizes
_SHOWS_ITS_WAY = 0.05, 0.12  # a trunk's length in body sizes; a spider's points anywhere
_FRAMES = 100


def evened(anatomy: Anatomy, body: Body, joints: list[int], clip: Clip) -> Reading | None:
    """The reading in a pose that is the same on both sides; None if it has one already.

    `body` is in the reading's own pose, and `joints` are its bones' in the skeleton.
    """
    reading, twins = anatomy.reading, _twins(body)
    frames = clip.thinned(_FRAMES).rotations[:, joints]
    frames = quat.mul(frames, quat.inverse(reading.correction[joints]))
    frames = quat.mul(frames, quat.yaw(reading.facing))  # [F, B, 4] from the body as it rests
    humanlike = [leg for leg in body.legs if _is_human_leg(body, leg, frames)]
    is_human = len(humanlike) == len(body.legs) == 2 and _has_arms(body)
    is_crouched = is_human and reading.skeleton.skinned is None and _straightens(body, frames)
    gaps = [
        angle_between(body.vectors[left.segments], body.vectors[right.segments] * MIRROR).mean()
        for left, right in twins
        if left.bears_weight
    ]
    if reading.pose in ("frames", "reference") or not (
        is_crouched or (gaps and np.mean(gaps) > _LOPSIDED)
    ):
        return None
    rotations = _squared_trunk(body, twins, erect=is_human)
    if is_human:
        _straighten_back(body, rotations)
    for left, right in twins:
        _even_out(body, left, right, rotations)
    for leg in body.legs if is_human else []:
        _stand_straight(body, leg, frames, rotations)
    return _reposed(reading, dict(zip(joints, rotations, strict=True)))


def _twins(body: Body) -> list[tuple[Limb, Limb]]:
    by_role = {limb.role: limb for limb in body.limbs}
    pairs = [(x, by_role.get(x.role.mirrored())) for x in body.limbs if x.sign > 0]
    return [(a, b) for a, b in pairs if b and len(a.segments) == len(b.segments)]


def _has_arms(body: Body) -> bool:
    return body.upright and any(limb.role.chain == "arm" for limb in body.limbs)


def _folds(body: Body, leg: Limb, frames: Floats) -> Floats:
    """[F + 1, 3]: the knee's axis times the sine of its bend, as the resting thigh sees it."""
    thigh, shin = leg.segments
    on_thigh = np.vstack([quat.IDENTITY, quat.relative(frames[:, thigh], frames[:, shin])])
    return cross(unit(body.vectors[thigh]), quat.rotate(on_thigh, unit(body.vectors[shin])))


def _is_human_leg(body: Body, leg: Limb, frames: Floats) -> bool:
    return len(leg.segments) == 2 and _folds(body, leg, frames)[:, 0].mean() > -np.sin(
        _CLEARLY_BENT
    )


def _straightens(body: Body, frames: Floats) -> bool:
    """Whether both knees rest bent, though its own frames show that they need not be."""
    bends = np.array([length(_folds(body, leg, frames)) for leg in body.legs])
    return bool(np.all((bends[:, 0] > np.sin(_BENT)) & (bends.min(axis=1) < bends[:, 0] / 2)))


def _squared_trunk(body: Body, twins: list[tuple[Limb, Limb]], *, erect: bool) -> Floats:
    """[B, 4] that put each pair's tops straight across, and the trunk on the mirror plane."""
    line = body.shoulders + body.starts[body.chest] * LEFT - body.root_position
    whole = quat.between(line, UP if erect else line * (1 - LEFT))
    whole = quat.scale(whole, ramp(length(line), *_SHOWS_ITS_WAY))
    rotations, squared = np.tile(whole, (len(body), 1)), set[int]()
    for left, right in twins:
        tops = body.starts[[left.segments[0], right.segments[0]]] - body.starts[left.carrier]
        across, is_alike = quat.rotate(whole, tops[0] - tops[1]), np.ptp(length(tops)) < _NARROW
        if is_alike and length(across) > _NARROW and angle_between(across, LEFT) < _MOST_TWIST:
            rotations[left.carrier] = quat.mul(quat.between(across, LEFT), whole)
            squared.add(left.carrier)
    for bone, role in enumerate(body.roles):
        if role.chain in ("head", "jaw"):  # a runner looks ahead
            rotations[bone] = quat.IDENTITY
        elif role.chain == "neck":
            rotations[bone] = quat.scale(whole, 0.5)
        elif bone not in squared and (role.chain != "spine" or bone < min(squared, default=0)):
            rotations[bone] = rotations[body.parents[bone] if bone else min(squared, default=0)]
    return rotations


def _straighten_back(body: Body, rotations: Floats) -> None:
    """A runner's back is curled, which is part of the run."""
    for bone in body.chain("spine") + body.chain("neck"):
        way = quat.rotate(rotations[bone], body.vectors[bone])
        wanted = UP + np.tan(_NECK_LEAN) * FORWARD * (body.roles[bone].chain == "neck")
        if angle_between(way, wanted) < _MOST_TWIST:
            rotations[bone] = quat.mul(quat.between(way, wanted), rotations[bone])


def _even_out(body: Body, left: Limb, right: Limb, rotations: Floats) -> None:
    """Turn each bone halfway to the mirror image of its twin."""
    carried = rotations[[left.carrier, right.carrier]]
    for part in ("girdle", "segments", "foot"):
        for twins in zip(getattr(left, part), getattr(right, part), strict=False):
            ways = unit(quat.rotate(carried, body.vectors[list(twins)]))
            middle = ways[0] + ways[1] * MIRROR
            carried = quat.mul(quat.between(ways, np.array([middle, middle * MIRROR])), carried)
            for bone, rotation in zip(twins, carried, strict=True):
                rotations[body.ancestry[:, bone] > 0] = rotation


def _stand_straight(body: Body, leg: Limb, frames: Floats, rotations: Floats) -> None:
    """Straight down, with the knee's hinge across and the foot ahead."""
    thigh, shin = leg.segments
    hinge = _folds(body, leg, frames).mean(axis=0)
    hinge = unit(hinge) if length(hinge) > np.sin(_CLEARLY_BENT) else LEFT
    for bone in (thigh, shin):
        rotations[bone] = _turned_to(body.vectors[bone], hinge, -UP)
    ahead = np.cos(_FOOT_SLOPE) * FORWARD - np.sin(_FOOT_SLOPE) * UP
    for place, bone in enumerate(leg.foot):
        rotations[bone] = _turned_to(body.vectors[bone], hinge, FORWARD if place else ahead)


def _turned_to(vector: Floats, hinge: Floats, way: Floats) -> Floats:
    swing = quat.between(vector, way)
    roll = quat.twist(quat.between(cross(way, quat.rotate(swing, hinge)), cross(way, LEFT)), way)
    return quat.mul(quat.about(way, roll), swing)


def _reposed(reading: Reading, turned: dict[int, Floats]) -> Reading:
    """With some of its joints turned as the body sees it. The others ride on them."""
    tree, skeleton, facing = reading.tree, reading.skeleton, quat.yaw(reading.facing)
    parents, rotations = skeleton.parents, quat.identity(len(skeleton))
    points = tree.points.copy()
    for joint in tree.joints:
        parent = tree.parent.get(joint, joint)
        rotations[joint] = turned.get(joint, rotations[parent])
        offset = tree.points[joint] - tree.points[parent]
        points[joint] = points[parent] + quat.rotate(rotations[parent], offset)
    for joint, parent in enumerate(parents.tolist()):
        if joint not in tree.kinds and parent >= 0:
            rotations[joint] = rotations[parent]
    points[:, 2] -= points[tree.joints, 2].min()
    rotations = quat.conjugated(rotations, facing)
    rest = skeleton.rest.copy()
    rest[tree.root, 2] += reading.size * (points[tree.root, 2] - tree.points[tree.root, 2])
    for joint in tree.joints[1:]:  # by the body's own parents, which loose feet have not
        parent = tree.parent[joint]
        offset = skeleton.rest[joint] - skeleton.rest[parent]
        rest[joint] = rest[parent] + quat.rotate(rotations[parent], offset)
    for joint, parent in enumerate(parents.tolist()):
        if joint not in tree.kinds and parent >= 0:
            rest[joint] = rest[parent] + quat.rotate(rotations[parent], skeleton.offsets[joint])
    size = float(np.ptp(points[tree.joints], axis=0).max())
    return replace(
        reading,
        skeleton=skeleton.resting_as(rotations, rest),
        correction=quat.mul(rotations, reading.correction),
        pose="evened",
        tree=tree.moved(points / size),
        size=reading.size * size,
    )

"""The body's true rest pose, where the file's is lopsided or is just a frame of its animation."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

import numpy as np

from ...errors import SataError
from ..anatomy import Anatomy, analyse, anatomy_of
from ..anatomy.hands import palm_of
from ..anatomy.poses import OwnFrames
from ..anatomy.readings import Reading
from ..core import quat
from ..core.arrays import FORWARD, LEFT, MIRROR, UP, Floats, angle_between, length, ramp, unit
from ..core.body_choice import BodyChoice
from ..core.choice_axes import numbers
from ..core.clip import Clip, Skeleton
from .at_rest import body_at_rest, palms_of
from .body import Body, Limb
from .human_pose import HumanFrames
from .poses import facing_yaw

_SYMMETRIC, _LOPSIDED, _BENT, _RAISED, _SAME_POSE = np.radians([3, 12, 25, 110, 2])
_MOST_TWIST, _NARROW = np.radians(50), 0.03  # the latter in body sizes
_SHOWS_ITS_WAY = 0.05, 0.12  # a trunk's length in body sizes; a spider's points anywhere
_NEARLY_SQUARE = np.radians(30)
_HUMAN_ARM, _HUMAN_TRUNK, _HUMAN_FOOT = (0.45, 0.9), (0.35, 0.9), (0.0, 0.45)  # in leg lengths
_AS_UPRIGHT = 0.1  # as a cosine
_GROUNDED = 20  # per cent of the frames
_ON_FLOOR, _ALOFT = 0.03, 0.4  # in body sizes
_FRAMES, _TRIED_FRAMES = 100, 3
_HUMAN_LIMBS_LABELS = ["left arm", "left leg", "right arm", "right leg"]
_HUMAN_LIMBS = 4


def in_true_rest_pose(anatomy: Anatomy, clip: Clip) -> Anatomy:
    """A human is stood up, and any other lopsided body is made the same on both sides."""
    reading, (body, joints) = anatomy.reading, body_at_rest(anatomy)
    if reading.pose == "reference":
        return anatomy
    frames = _frames(anatomy, body, joints, clip)
    has_no_skin, is_lopsided = reading.skeleton.skinned is None, _is_lopsided(body)
    is_a_frame = has_no_skin and (reading.pose == "frames" or _rests_in_a_frame(clip, joints))
    if _stands_as_a_human(frames):
        is_posed = reading.pose == "frames" or (is_a_frame and not _is_as_modelled(body))
        is_crouched = has_no_skin and _straightens(frames)
        if not (is_posed or is_crouched or is_lopsided):
            return anatomy
        return replace(anatomy_of(_stood_up(anatomy, clip)), doubts=anatomy.doubts)
    may_be_human = is_a_frame and reading.skeleton.choice.plan in ("", "biped")
    if may_be_human and (again := _as_a_human(anatomy, clip)):
        return replace(anatomy_of(_stood_up(again, clip)), doubts=again.doubts)
    if reading.pose == "frames" or not is_lopsided:
        return anatomy
    rotations = _squared_trunk(body)
    for left, right in _twins(body):
        _even_out(body, left, right, rotations)
    evened = _reposed(reading, dict(zip(joints, rotations, strict=True)), reading.facing)
    return replace(anatomy_of(evened), doubts=anatomy.doubts)


def _frames(anatomy: Anatomy, body: Body, joints: list[int], clip: Clip) -> HumanFrames:
    reading, clip = anatomy.reading, clip.thinned(_FRAMES)
    facing = quat.yaw(reading.facing)
    rotations = quat.mul(clip.rotations[:, joints], quat.inverse(reading.correction[joints]))
    # Bones that all lie along one axis have the world's axes at rest.
    is_no_body = OwnFrames.of(clip).replace_the_rest_pose
    axes = reading.correction if is_no_body else reading.skeleton.axes
    if axes is not None:
        axes = quat.rotate(quat.relative(facing, axes[joints])[:, None], np.eye(3))
    starts = clip.positions[:, joints] / reading.size
    return HumanFrames(body, quat.mul(rotations, facing), starts, axes)


def _rests_in_a_frame(clip: Clip, joints: list[int]) -> bool:
    angles = quat.angle(clip.rotations[:, joints]).max(axis=1)
    return bool(len(clip) > 1 and angles.min() < _SAME_POSE and angles.max() > 0)


def _asymmetry(body: Body, pairs: list[tuple[Limb, Limb]]) -> list[float]:
    return [
        angle_between(body.vectors[a.segments], body.vectors[b.segments] * MIRROR).mean()
        for a, b in pairs
    ]


def _is_lopsided(body: Body) -> bool:
    gaps = _asymmetry(body, [pair for pair in _twins(body) if pair[0].bears_weight])
    return bool(gaps and np.mean(gaps) > _LOPSIDED)


def _is_as_modelled(body: Body) -> bool:
    """Such as a T-pose or an A-pose, with which many clips open."""
    knees = [angle_between(*body.vectors[leg.segments]) for leg in body.legs]
    arms = [angle_between(body.vectors[x.segments], -UP).max() for x in _limbs(body, "arm")]
    is_even = max(_asymmetry(body, _twins(body)), default=0) < _SYMMETRIC
    return bool(is_even and max(knees) < _BENT and max(arms) < _RAISED)


def _limbs(body: Body, chain: str) -> list[Limb]:
    return [limb for limb in body.limbs if limb.role.chain == chain]


def _stands_as_a_human(frames: HumanFrames) -> bool:
    body = frames.body
    has_limbs = len(body.legs) == 2 and all(map(frames.has_human_knee, body.legs))
    return has_limbs and body.upright and bool(_limbs(body, "arm"))


def _straightens(frames: HumanFrames) -> bool:
    """Whether both knees rest bent, though its own frames show that they need not be."""
    body = frames.body
    resting = np.array([angle_between(*body.vectors[leg.segments]) for leg in body.legs])
    least = np.array([length(frames.bends(leg)).min() for leg in body.legs])
    return bool(np.all((resting > _BENT) & (least < np.sin(resting) / 2)))


def _as_a_human(anatomy: Anatomy, clip: Clip) -> Anatomy | None:
    """One who crawls or lies looks like an animal, and crossed or tucked legs are misread.

    So it is read again once it is stood up, if need be from a frame in which it is stretched out.
    """
    body = body_at_rest(anatomy)[0]
    if body.chain("tail") or not 2 < len(body.limbs) <= _HUMAN_LIMBS:
        return None
    for first in chain([anatomy], _in_stretched_frames(anatomy, clip)):
        if (again := _read_standing(first, clip)) and (body.upright or _has_human_build(again)):
            kept = replace(
                again.reading, choice=anatomy.reading.choice, score=anatomy.reading.score
            )
            return replace(again, reading=kept)
    return None


def _in_stretched_frames(anatomy: Anatomy, clip: Clip) -> Iterator[Anatomy]:
    clip, tree = clip.thinned(_FRAMES), anatomy.tree
    legs = [joint for joint in tree.joints if tree.is_kind(joint, "leg")]
    spans = length(clip.positions[:, legs] - clip.positions[:, [tree.root]]).sum(axis=1)
    for part in np.array_split(np.arange(len(clip)), min(len(clip), _TRIED_FRAMES)):
        rotations, points = (
            x[part[spans[part].argmax()]] for x in (clip.rotations, clip.positions)
        )
        if found := _read(clip.skeleton.resting_as(rotations, points), rotations, BodyChoice()):
            yield found


def _read_standing(anatomy: Anatomy, clip: Clip) -> Anatomy | None:
    body = body_at_rest(anatomy)[0]
    if sorted(limb.label for limb in body.limbs) != _HUMAN_LIMBS_LABELS:
        return None
    first = _stood_up(anatomy, clip)
    front = numbers(quat.rotate(quat.yaw(first.facing), FORWARD))
    again = _read(first.skeleton, first.correction, BodyChoice(front=front, up=numbers(UP)))
    return (
        again if again and _stands_as_a_human(_frames(again, *body_at_rest(again), clip)) else None
    )


def _read(skeleton: Skeleton, correction: Floats, choice: BodyChoice) -> Anatomy | None:
    """A rig in another rest pose, which `correction` [J, 4] has taken it to."""
    try:
        found = analyse(replace(skeleton, choice=choice))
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
        body.lengths[_limbs(body, "arm")[0].segments].sum(),
        length(body.shoulders - body.root_position),
        body.lengths[leg.foot].sum(),
    ] / body.lengths[leg.segments].sum()
    least, most = np.transpose([_HUMAN_ARM, _HUMAN_TRUNK, _HUMAN_FOOT])
    has_thumbs = any(anatomy.tree.says(hand.thumb, "thumb") for hand in anatomy.hands.values())
    return bool(np.all((least <= lengths) & (lengths <= most)) or (has_thumbs and lengths[0] < 1))


def _stood_up(anatomy: Anatomy, clip: Clip) -> Reading:
    body, joints = body_at_rest(anatomy)
    palms = palms_of(anatomy, joints)
    for bone in (bone for arm in _limbs(body, "arm") for bone in arm.foot[-1:]):
        # A wrist before the hand rides on the forearm.
        joints[bone] = palm_of(anatomy.tree, joints[bone], anatomy.hands.get(joints[bone]))
        body.starts[bone] = anatomy.tree.points[joints[bone]]
    frames = _frames(anatomy, body := replace(body), joints, clip)
    rotations = frames.standing(palms)
    for left, right in _twins(body):
        _even_out_girdles(body, left, right, rotations)
    turned = dict(zip(joints, rotations, strict=True))
    reading = _reposed(anatomy.reading, turned, _facing(frames, rotations))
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
    floor = 0 if _ON_FLOOR < floor / reading.size < _ALOFT else floor
    rest = skeleton.rest.copy()
    is_root = np.isin(np.arange(len(rest)), skeleton.ancestors(reading.tree.root))
    rest[~is_root, 2] += floor - rest[joints, 2].min()
    return replace(reading, skeleton=replace(skeleton, rest=rest))


def _even_out_girdles(body: Body, left: Limb, right: Limb, rotations: Floats) -> None:
    for twins in map(list, zip(left.girdle, right.girdle, strict=False)):
        ways = unit(quat.rotate(rotations[twins], body.vectors[twins]))
        middle = ways[0] + ways[1] * MIRROR
        halfway = quat.between(ways, np.array([middle, middle * MIRROR]))
        rotations[twins] = quat.mul(halfway, rotations[twins])


def _twins(body: Body) -> list[tuple[Limb, Limb]]:
    by_role = {limb.role: limb for limb in body.limbs}
    pairs = [(x, by_role.get(x.role.mirrored())) for x in body.limbs if x.sign > 0]
    return [(a, b) for a, b in pairs if b and len(a.segments) == len(b.segments)]


def _squared_trunk(body: Body) -> Floats:
    """[B, 4] that put each pair's tops straight across, and the trunk on the mirror plane."""
    line = body.shoulders + body.starts[body.chest] * LEFT - body.root_position
    whole = quat.between(line, line * (1 - LEFT))
    whole = quat.scale(whole, ramp(length(line), *_SHOWS_ITS_WAY))
    rotations, squared = np.tile(whole, (len(body), 1)), set[int]()
    for left, right in _twins(body):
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


def _reposed(reading: Reading, turned: dict[int, Floats], facing: float) -> Reading:
    """With some of its joints turned as the body sees it. The others ride on them."""
    tree, skeleton = reading.tree, reading.skeleton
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
    rotations = quat.mul(quat.mul(quat.yaw(facing), rotations), quat.yaw(-reading.facing))
    rotations[skeleton.ancestors(tree.root)] = quat.IDENTITY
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
        facing=facing,
        tree=tree.moved(points / size),
        size=reading.size * size,
    )

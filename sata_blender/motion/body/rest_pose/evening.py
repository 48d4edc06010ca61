"""Makes a lopsided body the same on both sides."""

import numpy as np

from ...anatomy.readings import Reading
from ...core import quat
from ...core.arrays import LEFT, MIRROR, Floats, angle_between, length, ramp, unit
from ..body import Body, Limb
from .reposing import reposed

_MOST_TWIST, _NARROW = np.radians(50), 0.03  # the latter in body sizes
_SHOWS_ITS_WAY = 0.05, 0.12  # a trunk's length in body sizes; a spider's points anywhere


def evened(reading: Reading, body: Body, joints: list[int]) -> Reading:
    """`body` is in the reading's own pose, and `joints` are its bones' in the skeleton."""
    rotations = _squared_trunk(body)
    for left, right in twins(body):
        _even_out(body, left, right, rotations)
    return reposed(reading, dict(zip(joints, rotations, strict=True)), reading.facing)


def twins(body: Body) -> list[tuple[Limb, Limb]]:
    by_role = {limb.role: limb for limb in body.limbs}
    pairs = [(x, by_role.get(x.role.mirrored())) for x in body.limbs if x.sign > 0]
    return [(a, b) for a, b in pairs if b and len(a.segments) == len(b.segments)]


def halfway_to_mirrored(ways: Floats) -> Floats:
    """[2, 4] that turn a left and a right direction [2, 3] to be each other's mirror images."""
    middle = unit(ways[0]) + unit(ways[1]) * MIRROR
    return quat.between(ways, np.array([middle, middle * MIRROR]))


def _squared_trunk(body: Body) -> Floats:
    """[B, 4] that put each pair's tops straight across, and the trunk on the mirror plane."""
    line = body.shoulders + body.starts[body.chest] * LEFT - body.root_position
    whole = quat.between(line, line * (1 - LEFT))
    whole = quat.scale(whole, ramp(length(line), *_SHOWS_ITS_WAY))
    rotations, squared = np.tile(whole, (len(body), 1)), set[int]()
    for left, right in twins(body):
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
    carried = rotations[[left.carrier, right.carrier]]
    for part in ("girdle", "segments", "foot"):
        for pair in zip(getattr(left, part), getattr(right, part), strict=False):
            ways = quat.rotate(carried, body.vectors[list(pair)])
            carried = quat.mul(halfway_to_mirrored(ways), carried)
            for bone, rotation in zip(pair, carried, strict=True):
                rotations[body.ancestry[:, bone] > 0] = rotation

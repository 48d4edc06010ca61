"""What a mesh has besides flesh, told by its shape: a cape, a pack, a shield or a sword.

Flesh goes all the way round its bone. An attachment stands far out on one side.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..core import quat
from ..core.arrays import UP, Bools, Floats, Ints, length, unit
from .body import Body, Limb

_SECTORS, _FEWEST_SECTORS = 12, 4  # round an axis; the second is how many a box has corners in
_FRONT = slice(2, 4)  # the sectors that face -Y
_BESIDE = range(-2, 3)  # in sectors: a pair of wings meets between those that their tips are in
_USUAL = 1 / 3  # the quantile of the sectors' radii, since a cape covers up to half of them
_STANDS_OFF, _HANGS_OVER = 2.0, 1.5  # in usual radii: from the axis, and past the end of the flesh
_BESIDE_A_BELLY, _BESIDE_A_SOCKET = 1.4, 1.15  # times their distances from the axis
# In body sizes.
_SMALLEST = 0.1  # what stands out less does no harm, and may be an elbow or an ear
_SHORTEST_TRUNK = 0.05  # so that a ball with limbs has an upright axis
# In arm lengths.
_LONGEST_CUFF, _FIST_LENGTH, _FIST_RADIUS = 0.35, 0.3, 0.12


class _Part(NamedTuple):
    bones: list[int]
    start: Floats
    end: Floats
    sockets: Floats  # [n, 3] where limbs join it
    has_front: bool  # a belly or a snout, which may stand as far out as it likes


def is_attachment(body: Body, owners: Ints, points: Floats) -> Bools:
    """[V] for points [V, 3] in the stance. A creature's fins, plates and horns are its own."""
    found = np.zeros(len(points), bool)
    for arm in (x for x in body.limbs if x.role.chain == "arm" and x.foot and not x.bears_weight):
        rows = np.isin(owners, arm.foot)
        found[rows] = _is_held(body, arm, points[rows])
    for part in _parts(body) if body.plan == "biped" else ():
        rows = np.isin(owners, part.bones)
        found[rows] = _stands_off(part, points[rows])
    return found


def _is_held(body: Body, arm: Limb, points: Floats) -> Bools:
    """A weapon reaches further from the wrist than any hand, and a shield further back."""
    offsets = (points - body.starts[arm.foot[0]]) / body.lengths[arm.bones].sum()
    along = offsets @ (axis := unit(body.vectors[arm.segments[-1]]))
    holds = ((length(offsets) > 1) | (along < -_LONGEST_CUFF)).any()
    is_fist = length(offsets - np.outer(along, axis)) < _FIST_RADIUS
    return holds & ~(is_fist & (along > -_FIST_RADIUS) & (along < _FIST_LENGTH))


def _parts(body: Body) -> Iterator[_Part]:
    limbs = [limb for limb in body.limbs if limb.role.chain in ("arm", "leg")]
    trunk = body.chain("spine") + [bone for limb in limbs for bone in limb.girdle]
    sockets, none = body.starts[[limb.segments[0] for limb in limbs]], np.zeros((0, 3))
    top = body.shoulders.copy()
    top[2] = max(top[2], body.root_position[2] + _SHORTEST_TRUNK)
    yield _Part(trunk, body.root_position, top, sockets, has_front=True)
    if head := body.chain("head"):
        start = body.starts[head[0]]
        yield _Part(head, start, start + UP * body.lengths[head[0]], none, has_front=True)
    # A calf, a buttock or a shoulder stands out on one side as well, so those are left alone.
    for bone in (limb.segments[-1] for limb in limbs if limb.role.chain == "arm"):
        yield _Part([bone], body.starts[bone], body.ends[bone], none, has_front=False)


def _stands_off(part: _Part, points: Floats) -> Bools:
    to_axis = quat.between(unit(part.end - part.start), UP)
    local, sockets = (quat.rotate(to_axis, each - part.start) for each in (points, part.sockets))
    turns = np.arctan2(local[:, 1], local[:, 0]) / (2 * np.pi) + 0.5
    sectors, radii = (turns * _SECTORS).astype(int) % _SECTORS, length(local[:, :2])
    if len(np.unique(sectors)) < _FEWEST_SECTORS:
        return np.zeros(len(points), bool)

    def reaches(distances: Floats) -> tuple[Floats, float, float]:
        """Those of each sector, the usual one, and that of the front."""
        each = np.full(_SECTORS, -np.inf)
        np.maximum.at(each, sectors, distances)
        usual = float(np.quantile(each[np.isfinite(each)], _USUAL))
        return each, usual, each[_FRONT].max(initial=0) * part.has_front

    widest, radius, belly = reaches(radii)
    socket = length(sockets[:, :2]).max(initial=0)
    most = max(_STANDS_OFF * radius, _BESIDE_A_BELLY * belly, _BESIDE_A_SOCKET * socket, _SMALLEST)
    is_covered, is_outside = widest > most, radii > radius
    for past in (-local[:, 2], local[:, 2] - length(part.end - part.start)):
        furthest, *flesh = reaches(past)
        is_covered |= furthest > max(flesh) + max(_HANGS_OVER * radius, _SMALLEST)
        is_outside |= past > max(flesh)
    # Where something stands off, the rest of it is nearer, and goes too.
    is_covered = np.any([np.roll(is_covered, step) for step in _BESIDE], axis=0)
    is_covered[_FRONT] &= not part.has_front
    return is_covered[sectors] & is_outside

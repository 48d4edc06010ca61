"""What a mesh has besides flesh, told by its shape: a cape, a skirt, a sword or a stray vertex.

Flesh goes all the way round its bone, or else is bulky. Points are [V, 3] in the stance.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..core import quat
from ..core.arrays import TINY, UP, Bools, Floats, Ints, length, principal_axes, segment_gaps, unit
from .body import Body, Limb

_SECTORS = 12  # round an axis
_FRONT = slice(2, 4)  # the sectors that face -Y
# Quantiles of the sectors' reaches: a cape covers half of them, and a robe more of a leg's.
_USUAL, _USUAL_OF_A_LIMB = 1 / 3, 1 / 6
_STANDS_OFF, _HANGS_OVER = 2.0, 1.5  # in usual radii: from the axis, and past the end of the flesh
_BESIDE_A_BELLY, _BESIDE_A_SOCKET = 1.4, 1.15  # times their distances from the axis
_THIN, _LONG = 1 / 6, 1.25  # a sheet's or a rod's thickness to its length, and that to its bone's
_BULKY = 1 / 4  # the same, for what is too solid to give way
_TIP = 0.7  # of those distances: thickness is measured from nearer in, since any tip is thin
_HEM, _FLARE = 0.8, 0.9  # the depth where it starts and its radius, of a skirt's greatest
_CLOAK = 1 / 3  # of the sectors
_THICKEST_LEG = 1.3  # times the trunk's radius
_SEAT = np.array([1.6, 1.3, 0.7])  # its semi-axes from the hips, in that radius
_STRAY = 3.0  # times the usual distance from its bone, and that from the nearest bone
# In body sizes.
_SMALLEST = 0.1  # what stands out less does no harm, and may be a calf or an ear
_SHORTEST_SHEET = 0.3
_SHORTEST_TRUNK = 0.05  # so that a ball with limbs has an upright axis
_SHORTEST_SKIRT, _SHORTEST_CLOAK = 0.125, 0.25  # under the hips
_PUT_AWAY = 1.0  # from its bone
# In arm lengths.
_LONGEST_CUFF, _FIST_LENGTH, _FIST_RADIUS = 0.35, 0.3, 0.12


@dataclass(frozen=True, eq=False)
class _Sectors:
    """Points as they are seen along an axis."""

    local: Floats  # [V, 3] with z along it, from its start
    span: float

    @classmethod
    def of(cls, points: Floats, start: Floats, end: Floats) -> "_Sectors":
        to_axis = quat.between(unit(end - start), UP)
        return cls(quat.rotate(to_axis, points - start), float(length(end - start)))

    @property
    def along(self) -> Floats:
        return self.local[:, 2]

    @cached_property
    def radii(self) -> Floats:
        return length(self.local[:, :2])

    @cached_property
    def sectors(self) -> Ints:
        turns = np.arctan2(self.local[:, 1], self.local[:, 0]) / (2 * np.pi) + 0.5
        return (turns * _SECTORS).astype(int) % _SECTORS

    def reaches(self, distances: Floats) -> Floats:
        """[_SECTORS] the greatest in each. A box has corners in only a third of them."""
        each = np.zeros(_SECTORS)
        np.maximum.at(each, self.sectors, distances)
        return np.where(each > 0, each, _widened(each, 1))

    def stands_off(self, surely_flesh: float, *, is_limb: bool) -> Bools:
        """[V] thin, and on one side. A belly or a snout may stand as far out as it likes."""
        has_front, share = not is_limb, _USUAL_OF_A_LIMB if is_limb else _USUAL
        least, widest = max(surely_flesh, _SMALLEST), self.reaches(self.radii)
        radius, belly = np.quantile(widest, share), has_front * widest[_FRONT].max()
        far = max(_STANDS_OFF * radius, _BESIDE_A_BELLY * belly, least)
        is_outside, is_measured = self.radii > radius, self.radii > max(_TIP * far, surely_flesh)
        hangs, low = np.zeros(_SECTORS, bool), max(_HANGS_OVER * radius, _SMALLEST)
        for past in (-self.along, self.along - self.span):
            furthest = self.reaches(past)
            flesh = max(np.quantile(furthest, share), has_front * furthest[_FRONT].max())
            hangs |= self._holds(past > flesh + low)
            is_outside |= past > flesh
            is_measured |= past > flesh + (1 - _TIP) * low
        lengths, thicknesses = self.extents(is_measured, 2)
        is_bulky = thicknesses > _THIN * lengths
        is_long = self.extents(is_measured, 3)[0] > max(_LONG * self.span, _SHORTEST_SHEET)
        # The wall of a box is as thin as a cape, but has no skin under it.
        has_skin = self._holds(~is_measured & (self.along > 0) & (self.along < self.span))
        is_sheet = (hangs | (self._holds(self.radii > far) & is_long)) & has_skin & ~is_bulky
        # The rest of it is nearer, and goes too. A pair of wings meets far from its tips.
        is_covered = _widened(is_sheet, 2) & ~is_bulky
        is_covered[_FRONT] &= is_limb
        return is_covered[self.sectors] & is_outside

    def _holds(self, rows: Bools) -> Bools:
        """[_SECTORS] any of those points."""
        return np.isin(range(_SECTORS), self.sectors[rows])

    def extents(self, rows: Bools, width: int) -> Floats:
        """[2, _SECTORS] the greatest length and thickness of those points, in so many sectors.

        One sector alone may hold only one wall of what is solid.
        """
        runs = np.zeros((_SECTORS, 2))
        for sector in range(_SECTORS):
            points = self.local[rows & ((self.sectors - sector) % _SECTORS < width)]
            if len(points) > 1:
                runs[sector] = _length_and_thickness(points)
        return np.max([np.roll(runs, step, axis=0) for step in range(width)], axis=0).T


def is_attachment(body: Body, owners: Ints, points: Floats) -> Bools:
    """[V] by the bone that each has most weight on. A creature's fins and horns are its own."""
    found = _is_stray(body, owners, points)
    for arm in (x for x in body.limbs if x.role.chain == "arm" and x.foot and not x.bears_weight):
        rows = np.isin(owners, arm.foot) & ~found
        found[rows] = _is_held(body, arm, points[rows])
    if body.plan == "biped":
        # A stray vertex distorts a shape, but a hem beside a leg looks like one.
        for kept in (~found, np.ones_like(found)):
            found[kept] |= _is_worn(body, owners[kept], points[kept])
    return found


def is_shell(by_bone: list[Floats]) -> bool:
    """It is bulky as a whole, as a whip is not, and no bone has a sheet, as a blanket's do."""
    if not (parts := [points for points in by_bone if len(points) > 3]):
        return False
    return _thickness(np.vstack(parts)) > _BULKY and min(map(_thickness, parts)) > _THIN


def _thickness(points: Floats) -> float:
    """As a share of their length."""
    longest, thinnest = _length_and_thickness(points)
    return thinnest / max(longest, TINY)


def _length_and_thickness(points: Floats) -> tuple[float, float]:
    extents = np.ptp(points @ principal_axes(points), axis=0)
    return float(extents.max()), float(extents.min())


def _is_stray(body: Body, owners: Ints, points: Floats) -> Bools:
    """It has weight on a distant bone by mistake, or was put out of sight."""
    gaps, usual = np.zeros((2, len(points)))
    for bone in np.unique(owners):
        rows = owners == bone
        gaps[rows] = segment_gaps(points[rows], body.starts[[bone]], body.ends[[bone]])[:, 0]
        usual[rows] = np.quantile(gaps[rows], _USUAL)
    found = gaps > np.maximum(_STRAY * usual, _SMALLEST)
    nearest = segment_gaps(points[found], body.starts, body.ends).min(axis=1)
    found[found] = gaps[found] > _STRAY * nearest
    return found | (gaps > max(_PUT_AWAY, _STRAY * np.median(gaps if len(gaps) else 0)))


def _is_held(body: Body, arm: Limb, points: Floats) -> Bools:
    """A weapon reaches further from the wrist than any hand, and a shield further back."""
    offsets = (points - body.starts[arm.foot[0]]) / body.lengths[arm.bones].sum()
    along = offsets @ (axis := unit(body.vectors[arm.segments[-1]]))
    holds = ((length(offsets) > 1) | (along < -_LONGEST_CUFF)).any()
    is_fist = length(offsets - np.outer(along, axis)) < _FIST_RADIUS
    return holds & ~(is_fist & (along > -_FIST_RADIUS) & (along < _FIST_LENGTH))


def _is_worn(body: Body, owners: Ints, points: Floats) -> Bools:
    found, arms = np.zeros(len(points), bool), body.limbs_of("arm")
    limbs, hips = arms + body.legs, body.starts[[leg.segments[0] for leg in body.legs]].mean(axis=0)
    top = np.r_[body.shoulders[:2], max(body.shoulders[2], hips[2] + _SHORTEST_TRUNK)]
    sockets = _Sectors.of(body.starts[[limb.segments[0] for limb in limbs]], hips, top).radii

    rows = np.isin(owners, body.chain("spine") + [bone for x in limbs for bone in x.girdle])
    trunk = _Sectors.of(points[rows], hips, top)
    radius = float(np.quantile(trunk.reaches(trunk.radii * (trunk.along > 0)), _USUAL))
    found[rows] = _is_skirt(_Sectors.of(points[rows], hips, hips + UP), radius)
    found[rows] |= trunk.stands_off(_BESIDE_A_SOCKET * sockets.max(), is_limb=False)

    if head := body.chain("head"):
        rows, neck = np.isin(owners, head), body.starts[head[0]]
        skull = _Sectors.of(points[rows], neck, neck + UP * body.lengths[head[0]])
        found[rows] = skull.stands_off(0, is_limb=False)

    # A shoulder stands out on one side as well, so an upper arm is left alone.
    thickest = {bone: 0.0 for arm in arms for bone in arm.segments[-1:]}
    thickest |= {bone: _THICKEST_LEG * radius for leg in body.legs for bone in leg.segments}
    for bone, most in thickest.items():
        limb = _Sectors.of(points[owners == bone], body.starts[bone], body.ends[bone])
        found[owners == bone] = limb.stands_off(most, is_limb=True)
    return found


def _is_skirt(trunk: _Sectors, radius: float) -> Bools:
    """It hangs lower than a trunk of that radius would, and its hem is wide.

    It goes all the way round or, as a cloak does, is thin and goes a good part of it.
    """
    depths = -trunk.along
    depth = np.quantile(trunk.reaches(depths), 1 - _CLOAK)
    hem, widest = (trunk.reaches(trunk.radii * (depths > least)) for least in (_HEM * depth, 0))
    is_wide = hem > np.maximum(_FLARE * widest, radius)
    is_low = (depths > 0) & (length(trunk.local / _SEAT) > radius)
    lengths, thicknesses = trunk.extents(is_low, 1)
    is_cloth = is_wide & (thicknesses < _THIN * lengths)
    is_cloak = is_cloth.mean() >= _CLOAK and depth > _SHORTEST_CLOAK
    hangs = depth > max(_HANGS_OVER * radius, _SHORTEST_SKIRT)
    return is_low & (hangs and (is_cloak or is_wide.mean() > 1 - _USUAL_OF_A_LIMB))


def _widened(by_sector: np.ndarray, steps: int) -> np.ndarray:
    return np.max([np.roll(by_sector, step) for step in range(-steps, steps + 1)], axis=0)

"""The trunk, the head and the limbs as stacks of convex slices, which need no watertight mesh."""

from dataclasses import dataclass

import numpy as np

from ..core import quat
from ..core.arrays import TINY, UP, Floats, Ints, length, unit
from .body import Body
from .surface import Surface

_SLICES, _SIDES = 20, 16
_ANGLES = np.arange(_SIDES) * 2 * np.pi / _SIDES
_NORMALS = np.stack([np.cos(_ANGLES), np.sin(_ANGLES)], axis=1)
_SLOPES = np.tan(np.radians(np.linspace(-75, 75, 11)))
_SHARED = 0.3  # the weight from which skin counts as a bone's
_THINNEST = 0.003  # in body sizes
_STEEPEST = 1.5  # of a side, as a slope
_CAP_GAIN = 3.0  # what is inside leaves through a side, unless an end is this much nearer
_ROUNDING = 0.1  # of the radius: the corners between a slice's sides


@dataclass(frozen=True, eq=False)
class Volumes:
    """One for each thick bone. Those of the spine are sections of one stack."""

    bones: Ints  # [V]
    axes: Floats  # [V, 3, 3] rows x, y and z in the stance; z runs through the slices
    origins: Floats  # [V, 3] the middle of the first slice, from the bone's start
    lengths: Floats  # [V] of the whole stack
    sections: Floats  # [V, 2] where along z this bone carries it; infinite at the stack's ends
    reaches: Floats  # [V, _SLICES, _SIDES] how far out each side lies

    @classmethod
    def of(cls, body: Body, surface: Surface) -> "Volumes":
        spine, head = body.chain("spine"), body.chain("head")[:1]
        trunk = [[bone] for bone in spine] + [limb.girdle for limb in body.limbs if limb.girdle]
        along = body.ends[body.chest] - body.root_position
        rows = _stack(body, surface, spine, trunk, UP if body.upright else along)
        rows += _stack(
            body, surface, head, [head], UP if body.upright else body.vectors[head].sum(0)
        )
        for limb in (limb for limb in body.limbs if limb.role.chain in ("arm", "leg")):
            for bone in limb.segments + limb.foot[:1]:
                rows += _stack(body, surface, [bone], [[bone]], body.vectors[bone])
        shapes = (), (3, 3), (3,), (), (2,), (_SLICES, _SIDES)
        bones, *others = (np.reshape([r[i] for r in rows], (-1, *s)) for i, s in enumerate(shapes))
        return cls(bones.astype(int), *others)

    def sphere(self, volume: int, share: float) -> tuple[Floats, float]:
        """The middle, from the bone's start, and the radius of a slice so far along the stack."""
        reaches = self.reaches[volume, round(share * (_SLICES - 1))]
        middle = [*2 * reaches @ _NORMALS / _SIDES, share * self.lengths[volume]]
        widths = (reaches + np.roll(reaches, _SIDES // 2)) / 2
        radius = float(min(widths.mean(), 1.25 * widths.min()))
        return self.origins[volume] + middle @ self.axes[volume], radius

    def bounds(self) -> Floats:
        """[V, 2, 3] the corners of a box around each section."""
        most = self.reaches.max(axis=1)[:, :: _SIDES // 4]
        ends = np.clip(self.sections, 0, self.lengths[:, None])
        return np.stack([np.c_[-most[:, 2:], ends[:, 0]], np.c_[most[:, :2], ends[:, 1]]], axis=1)

    def distances(self, volumes: Ints, points: Floats) -> tuple[Floats, Floats]:
        """[N] negative inside, and gradients [N, 3], for points [N, 3] in the volumes' axes."""
        lengths, z = self.lengths[volumes], points[:, 2]
        step = lengths / (_SLICES - 1)
        place = np.clip(z / step, 0, _SLICES - 1 - 1e-3)
        below, share = place.astype(int), (place % 1)[:, None]
        lower, upper = self.reaches[volumes, below], self.reaches[volumes, below + 1]
        reaches = lower + (upper - lower) * share
        gaps = points[:, :2] @ _NORMALS.T - reaches
        side = gaps.max(axis=1)
        rounding = _ROUNDING * np.maximum(reaches.mean(axis=1, keepdims=True), _THINNEST)
        weights = np.exp((gaps - side[:, None]) / rounding)
        weights /= weights.sum(axis=1, keepdims=True)
        slope = np.clip(((lower - upper) * weights).sum(axis=1) / step, -_STEEPEST, _STEEPEST)
        slant = np.hypot(1, slope)
        normals, side = np.c_[weights @ _NORMALS, slope] / slant[:, None], side / slant
        cap, outward = np.abs(z - lengths / 2) - lengths / 2, np.outer(np.sign(z - lengths / 2), UP)
        beyond = np.maximum(np.c_[side, cap], 0)
        outside = length(beyond)
        by_cap = np.where(outside > 0, beyond[:, 1] / (outside + TINY), _CAP_GAIN * cap > side)
        normals = normals * np.sqrt(1 - by_cap**2)[:, None] + outward * by_cap[:, None]
        return np.where(outside > 0, outside, np.maximum(side, _CAP_GAIN * cap)), normals


def _stack(
    body: Body, surface: Surface, carriers: list[int], pieces: list[list[int]], along: Floats
) -> list[tuple[object, ...]]:
    """The fields of `Volumes` for each carrier. Each of the pieces is taken to be convex."""
    members = [np.flatnonzero(surface.weights_on(piece) > _SHARED) for piece in pieces]
    if not (carriers and (members := [rows for rows in members if len(rows)])):
        return []
    axes, every = quat.to_matrix(quat.between(UP, unit(along))).T, np.concatenate(members)
    points, radii = surface.points @ axes.T, surface.radii
    first, last = (points[:, 2] - radii)[every].min(), (points[:, 2] + radii)[every].max()
    origin = np.array([*points[every, :2].mean(axis=0), first])
    levels = np.linspace(0, last - first, _SLICES)
    reaches = np.max([_sliced(points[r] - origin, radii[r], levels) for r in members], axis=0)
    known = np.isfinite(reaches[:, 0])
    reaches = np.stack([np.interp(levels, levels[known], own[known]) for own in reaches.T], axis=1)
    reaches = np.maximum(reaches, _oval(reaches))
    if min(last - first, reaches.mean()) < _THINNEST:
        return []
    middles = (body.starts + body.ends)[carriers] @ axes[2] / 2 - first
    order = np.argsort(middles, kind="stable")
    borders = [-np.inf, *(middles[order][1:] + middles[order][:-1]) / 2, np.inf]
    return [
        (bone, axes, origin @ axes - body.starts[bone], last - first, borders[i : i + 2], reaches)
        for i, bone in enumerate(np.array(carriers)[order])
    ]


def _oval(reaches: Floats) -> Floats:
    """The best fit to each slice. An arm that swung along a flat side would bump at its corners."""
    return np.fft.irfft(np.fft.rfft(reaches)[:, :3], _SIDES)


def _sliced(points: Floats, radii: Floats, levels: Floats) -> Floats:
    """[_SLICES, _SIDES] of the spheres' convex hull, and minus infinity past its ends."""
    sides = (points[:, :2] @ _NORMALS.T).astype("f4")
    tilts = (np.outer(radii, np.hypot(1, _SLOPES)) - np.outer(points[:, 2], _SLOPES)).astype("f4")
    planes = (sides[:, :, None] + tilts[:, None]).max(axis=0)
    reaches = (planes + levels[:, None, None] * _SLOPES).min(axis=2)
    half = (levels[1] - levels[0]) / 2 + TINY
    low, high = (points[:, 2] - radii).min() - half, (points[:, 2] + radii).max() + half
    return np.where(((low <= levels) & (levels <= high))[:, None], reaches, -np.inf)

"""Array types, and small functions on vectors and on curves whose first axis is time."""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

Floats = NDArray[Any]  # of floats, or of whatever numpy makes of them
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]

LEFT = np.array([1.0, 0.0, 0.0])
FORWARD = np.array([0.0, -1.0, 0.0])
UP = np.array([0.0, 0.0, 1.0])
MIRROR = np.array([-1.0, 1.0, 1.0])
LEVEL = np.array([1.0, 1.0, 0.0])
TINY = 1e-12


def joined(*parts: Floats) -> Floats:
    """`np.stack` on a new last axis, without the overhead that dominates on small arrays."""
    whole = np.empty((*parts[0].shape, len(parts)), parts[0].dtype)
    for index, part in enumerate(parts):
        whole[..., index] = part
    return whole


def dot(a: Floats, b: Floats) -> Floats:
    return np.einsum("...i,...i->...", a, b)


def cross(a: Floats, b: Floats) -> Floats:
    """`np.cross`, without the overhead that dominates on small arrays."""
    ax, ay, az = a[..., 0], a[..., 1], a[..., 2]
    bx, by, bz = b[..., 0], b[..., 1], b[..., 2]
    return joined(ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx)


def length(vectors: Floats) -> Floats:
    return np.sqrt(dot(vectors, vectors))


def distance(a: Floats, b: Floats) -> float:
    return float(length(a - b))


def unit(vectors: Floats) -> Floats:
    """Vectors of length one; a zero vector stays zero."""
    return vectors / np.maximum(length(vectors), TINY)[..., None]


def reject(vectors: Floats, axis: Floats) -> Floats:
    """The part of `vectors` at right angles to the unit `axis`."""
    return vectors - dot(vectors, axis)[..., None] * axis


def angle_between(a: Floats, b: Floats) -> Floats:
    return np.arctan2(length(cross(a, b)), dot(a, b))


def nearest_on_segments(points: Floats, starts: Floats, ends: Floats) -> tuple[Floats, Floats]:
    """[N, S] how far along each line segment [S, 3] each point [N, 3] lies, and how far off it."""
    spans, offsets = ends - starts, points[:, None] - starts
    along = np.clip(dot(offsets, spans) / np.maximum(dot(spans, spans), TINY), 0, 1)
    return along, length(offsets - along[..., None] * spans)


def principal_axes(points: Floats) -> Floats:
    """[3, 3] as columns, from the way in which points [V, 3] spread least to that of the most."""
    return np.linalg.eigh(np.cov(points.T))[1]


def segment_gaps(points: Floats, starts: Floats, ends: Floats) -> Floats:
    return nearest_on_segments(points, starts, ends)[1]


def ancestry_of(parents: Ints) -> Floats:
    """[J, J], 1 where the column is the row or one of its ancestors. The only root comes first."""
    ancestry = np.eye(len(parents))
    for joint, parent in enumerate(parents[1:].tolist(), start=1):
        ancestry[joint] += ancestry[parent]
    return ancestry


def ramp(values: Floats | float, start: float, end: float) -> Floats:
    """A smooth step from 0 at `start` to 1 at `end`, which may be the smaller."""
    t = np.clip((np.asarray(values) - start) / (end - start), 0.0, 1.0)
    return t * t * (3 - 2 * t)


def smooth(curve: Floats, sigma: float) -> Floats:
    """Gaussian blur over `sigma` frames. Ends keep their value, and a straight line stays one."""
    radius = int(3 * sigma + 0.5)
    if radius < 1 or len(curve) < 3:
        return curve
    kernel = np.exp(-0.5 * (np.arange(-radius, radius + 1) / sigma) ** 2)
    padding = [(radius, radius)] + [(0, 0)] * (curve.ndim - 1)
    padded = np.pad(curve, padding, mode="reflect", reflect_type="odd")
    return _blurred(padded, kernel)


def envelope(curve: Floats, sigma: float) -> Floats:
    """A smooth curve that is nowhere below `curve`."""
    radius = max(1, int(2 * sigma + 0.5))
    peaks = sliding_maximum(curve, radius)
    return _blurred(_held(peaks, radius), np.hanning(2 * radius + 3)[1:-1])


def sliding_maximum(curve: Floats, radius: int) -> Floats:
    return _windows(_held(curve, radius), radius).max(axis=-1)


def opening(curve: Floats, frames: float) -> Floats:
    """[F] without the peaks that are narrower than `frames`. Steps and slopes stay as they are."""
    radius = round(frames / 2)
    lows = _windows(np.pad(curve, 2 * radius, mode="edge"), radius).min(axis=-1)
    return _windows(lows, radius).max(axis=-1)


def velocity(curve: Floats) -> Floats:
    """Change per frame, by central differences."""
    return np.gradient(curve, axis=0) if len(curve) > 1 else np.zeros_like(curve)


def runs(flags: Bools) -> list[tuple[int, int]]:
    """The (start, stop) of every stretch of True."""
    edges = np.flatnonzero(np.diff(flags.astype(np.int8), prepend=0, append=0))
    return list(zip(edges[::2].tolist(), edges[1::2].tolist(), strict=True))


def bridge(values: Floats, known: Bools, fps: float, *, coast: bool = False) -> Floats:
    """Fill the gaps of [F, n]: ease across a short one, and fade to zero in a long one.

    With `coast`, the curve leaves each known stretch at the speed that it had.
    """
    values = values * known[:, None]
    gaps, edges = np.flatnonzero(~known), np.r_[-1, np.flatnonzero(known), len(known)]
    before, after = edges[np.searchsorted(edges, gaps) + np.array([[-1], [0]])]
    is_short = (before >= 0) & (after < len(known)) & (after - before < 2 * fps)
    padded, is_known = np.pad(values, [(2, 2), (0, 0)]), np.pad(known, 2)
    for edge, way in ((before + 2, 1), (after + 2, -1)):  # as rows of `padded`
        away = np.abs(gaps + 2 - edge)
        fade = ramp(away / np.where(is_short, after - before, 0.25 * fps), 1, 0)
        values[gaps] += fade[:, None] * padded[edge]
        if coast:
            run_on = away * np.exp(-away / (0.05 * fps)) * fade * is_known[edge - way]
            values[gaps] += run_on[:, None] * (padded[edge] - padded[edge - way])
    return values


def sample(curve: Floats, times: Floats) -> Floats:
    """The curve at fractional frames, interpolated linearly and held at its ends."""
    times = np.clip(times, 0, len(curve) - 1)
    before = times.astype(int)
    after = np.minimum(before + 1, len(curve) - 1)
    share = (times - before).reshape(-1, *[1] * (curve.ndim - 1))
    return curve[before] * (1 - share) + curve[after] * share


def spline(knots: Ints, values: Floats, frames: Floats) -> Floats:
    """[F, n] at these frames, on a Catmull-Rom spline through values [K, n] at rising knots."""
    if len(knots) < 2:
        return values.repeat(len(frames), axis=0)
    slopes = np.gradient(values, knots, axis=0).astype(values.dtype)
    left = (np.searchsorted(knots, frames, side="right") - 1).clip(0, len(knots) - 2)
    span = np.diff(knots)[left, None].astype(values.dtype)
    t = ((frames - knots[left])[:, None] / span).clip(0, 1).astype(values.dtype)
    rise = values[left + 1] - values[left]
    bulge = (1 - t) * (span * slopes[left] - rise) - t * (span * slopes[left + 1] - rise)
    return values[left] + t * (rise + (1 - t) * bulge)


def convolved(curve: Floats, kernel: Floats) -> Floats:
    """`np.convolve` in its mode "valid", for a curve of any shape."""
    # Each window is a matrix as it lies in memory, which numpy multiplies far faster.
    windows = sliding_window_view(curve.reshape(len(curve), -1), len(kernel), axis=0)
    return (kernel[::-1].copy() @ windows.swapaxes(1, 2)).reshape(len(windows), *curve.shape[1:])


def _blurred(padded: Floats, kernel: Floats) -> Floats:
    return convolved(padded, kernel / kernel.sum())


def _held(curve: Floats, frames: int) -> Floats:
    """`np.pad` with its edges, without the overhead that dominates on small arrays."""
    return curve[np.arange(-frames, len(curve) + frames).clip(0, len(curve) - 1)]


def _windows(padded: Floats, radius: int) -> Floats:
    return sliding_window_view(padded, 2 * radius + 1, axis=0)

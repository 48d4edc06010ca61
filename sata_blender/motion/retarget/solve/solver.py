"""Gauss-Newton over the whole clip. Each step is solved by preconditioned conjugate gradients.

The unknowns are in units of their tolerances, so staying near the reference is the identity matrix.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from typing import NamedTuple

import numpy as np

from ...body.body import Motion
from ...core.arrays import Floats, Ints, dot, envelope, length, sample
from .freedoms import Freedoms
from .rows import Rows, Term
from .terms.smoothness import SECONDS, Smoothness

_COARSE_STEPS, _FINE_STEPS, _LAST_STEPS, _ITERATIONS = 12, 4, 2, 12
_FINE_FPS = 32.0  # a faster clip gets only its last steps at its own rate
_AT_REST_PACE = 0.1  # the share of its time that counts on the coarse level
_STIFFEST = 1e5  # a row's weight over the diagonal's, which single precision can still factor
_BLOCK = 256  # frames that are linearised at once
_STEP_SECONDS = 0.05  # over which a shortened step is eased in
_REACH_SECONDS = 0.15  # around a frame that has not settled, the others are solved with it
_SETTLED, _LONGEST_STEP = 0.035, 0.6  # in radians or body sizes


def minimise(freedoms: Freedoms, terms: Sequence[Term], at_rest: Floats | float = 0.0) -> Motion:
    """From coarse to fine in time, since conjugate gradients are slow to find slow changes.

    `at_rest` [F - 1] is how far the correction is to stay as it is from one frame to the next.
    """
    fps, rests = freedoms.reference.fps, at_rest * np.ones(len(freedoms.reference) - 1)
    found, before = np.zeros((1, len(freedoms.tolerances)), "f4"), np.zeros(1, int)
    caution = np.ones(1)
    for level in _levels(fps, rests):
        places = np.interp(level.frames, before, np.arange(len(before)))
        start, before = (_resampled(found, places), sample(caution, places)), level.frames
        found, caution = _descend(freedoms, terms, level, start)
    return freedoms.corrected(found * freedoms.tolerances)[0]


class _Level(NamedTuple):
    frames: Ints
    fps: float  # of those frames, where the body moves
    smoothness: Smoothness
    steps: int


def _levels(fps: float, rests: Floats) -> Iterator[_Level]:
    """The coarsest has few frames in a long rest, which would be slow to move as a whole."""
    fine, rested = max(round(fps / _FINE_FPS), 1), np.r_[0, np.cumsum(rests)]
    coarse, every = fine * max(round(SECONDS * fps / fine), 1), np.arange(len(rested))
    clock = every - (1 - _AT_REST_PACE) * rested
    sparse = np.flatnonzero(np.diff(clock // coarse, prepend=-1))
    plans = [(sparse, coarse, _COARSE_STEPS), (every[::fine], fine, _FINE_STEPS)]
    for frames, stride, steps in plans + [(every, 1, _LAST_STEPS)] * (fine > 1):
        at_rest = np.diff(rested[frames]) * stride / np.diff(frames) ** 2
        yield _Level(frames, fps / stride, Smoothness.at(fps / stride, at_rest), steps)


def _descend(
    freedoms: Freedoms, terms: Sequence[Term], level: _Level, start: tuple[Floats, Floats]
) -> tuple[Floats, Floats]:
    """From a correction, and the caution [F] by which each frame's step is divided."""
    (found, caution), last = start, np.zeros_like(start[0])
    (frames, fps, smoothness, steps), tolerances = level, freedoms.tolerances.astype("f4")
    active = np.arange(len(frames))  # the others have settled, and stay as they are
    for _ in range(steps):
        parts = np.array_split(active, -(-len(active) // _BLOCK))
        blocks = [
            _Block.of(
                freedoms.frames(frames[part]),
                terms,
                frames[part],
                found[part] * tolerances,
                1 + smoothness.diagonal[part],
            )
            for part in parts
        ]
        gradient = (
            np.vstack([each.gradient for each in blocks]) + (found + smoothness(found))[active]
        )
        step = np.zeros_like(found)
        step[active] = _conjugate_gradients(blocks, smoothness.among(active), -gradient)
        change = np.abs(step * tolerances).max(axis=1)
        # Not every term has an energy to search along. A frame that turns back has overshot.
        turns_back = (dot(step, last) < -0.5 * length(step) * length(last)) & (change > _SETTLED)
        caution = np.where(turns_back, 2 * caution, np.maximum(caution / 1.2, 1))
        divisor = envelope(np.maximum(change / _LONGEST_STEP, caution), _STEP_SECONDS * fps)
        last = step / divisor.astype("f4")[:, None]
        found = found + last
        is_near = envelope(1.0 * (change > _SETTLED), _REACH_SECONDS * fps / 4) > 0
        if not len(active := np.flatnonzero(is_near)):
            break
    return found, caution


@dataclass(frozen=True, eq=False)
class _Block:
    """Some frames' share of the normal equations, d I + JᵀJ, inverted by the Woodbury identity."""

    gradient: Floats  # [F, D]
    factor: Floats  # [F, R, D] such that the inverse is (I - factorᵀ factor) / d
    diagonal: Floats  # [F, 1]

    @classmethod
    def of(
        cls,
        part: Freedoms,
        terms: Sequence[Term],
        frames: Ints,
        correction: Floats,
        diagonal: Floats,
    ) -> "_Block":
        pose, axes = part.corrected(correction)
        found = [rows for term in terms for rows in term.rows(pose, frames) if len(rows.errors)]
        if not found:
            return cls(0 * correction, 0 * correction[:, None], diagonal)
        rows = Rows(*(np.concatenate([getattr(r, f.name) for r in found]) for f in fields(Rows)))
        jacobian, errors = part.jacobian(pose, axes, rows)
        scales = 1 / np.sqrt(np.maximum(dot(jacobian, jacobian) / (_STIFFEST * diagonal), 1))
        if scales.min() < 1:
            jacobian, errors = jacobian * scales[..., None], errors * scales
        gram = jacobian @ jacobian.swapaxes(1, 2)
        lower = np.linalg.cholesky(gram + diagonal[..., None] * np.eye(gram.shape[1], dtype="f4"))
        return cls((errors[:, None] @ jacobian)[:, 0], _inverted(lower) @ jacobian, diagonal)

    def solve(self, vectors: Floats) -> Floats:
        projected = (self.factor @ vectors[..., None]).swapaxes(1, 2) @ self.factor
        return (vectors - projected[:, 0]) / self.diagonal


def _inverted(lower: Floats) -> Floats:
    """numpy's own inverse does not know that the matrices [F, R, R] are triangular."""
    lower = np.ascontiguousarray(lower.transpose(1, 2, 0))
    inverse = np.zeros_like(lower)
    for row, own in enumerate(lower):
        inverse[row, row] = 1 / own[row]
        inverse[row, :row] = np.einsum("kf,kcf->cf", own[:row], inverse[:row, :row]) / -own[row]
    return np.ascontiguousarray(inverse.transpose(2, 0, 1))


def _conjugate_gradients(blocks: list[_Block], smoothness: Smoothness, residual: Floats) -> Floats:
    """The preconditioner is the matrix's own blocks, so their product comes for nothing."""
    found, direction, by_blocks = (np.zeros_like(residual) for _ in range(3))
    before, borders = np.inf, np.cumsum([len(block.gradient) for block in blocks])[:-1]
    for _ in range(_ITERATIONS):
        solved = np.vstack(list(map(_Block.solve, blocks, np.split(residual, borders))))
        if (size := float(np.vdot(residual, solved))) < 1e-12:
            break
        direction = solved + size / before * direction
        by_blocks = residual + size / before * by_blocks
        product = by_blocks + smoothness(direction) - smoothness.diagonal * direction
        rate = size / float(np.vdot(direction, product))
        found, residual, before = found + rate * direction, residual - rate * product, size
    return found


def _resampled(values: Floats, times: Floats) -> Floats:
    """At fractional rows, by Catmull-Rom splines."""
    padded = np.pad(values, [(1, 2), (0, 0)], mode="edge")
    rows, t = times.astype(int), (times % 1).astype("f4")[:, None]
    a, b, c, d = (padded[rows + offset] for offset in range(4))
    return b + t / 2 * (c - a + t * (2 * a - 5 * b + 4 * c - d + t * (3 * (b - c) + d - a)))

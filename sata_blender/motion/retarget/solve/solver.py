"""Gauss-Newton over the whole clip. Each step is solved by preconditioned conjugate gradients.

The unknowns are in units of their tolerances, so staying near the reference is the identity matrix.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from ...body.body import Motion
from ...core.arrays import Floats, Ints, dot, envelope, length, sample
from .freedoms import SHIFTS, Freedoms
from .rows import Rows, Term
from .terms.smoothness import SECONDS, Smoothness

_COARSE_STEPS, _FINE_STEPS, _ITERATIONS = 12, 3, 12
_FINE_FPS = 32.0  # a faster clip gets only its last step at its own rate
_BLOCK = 256  # frames that are linearised at once
_LONGEST_TURN = 0.6  # in radians, in one step
_STEP_SECONDS = 0.05  # over which a shortened step is eased in
_SETTLED = 0.02  # in radians or body sizes, in one step


def minimise(freedoms: Freedoms, terms: Sequence[Term]) -> Motion:
    """From coarse to fine in time, since conjugate gradients are slow to find slow changes."""
    count, fps = len(freedoms.reference), freedoms.reference.fps
    fine = max(round(fps / _FINE_FPS), 1)
    factor = max(round(SECONDS * fps / fine), 1)
    levels = [(fine * factor, _COARSE_STEPS), (fine, _FINE_STEPS)] + [(1, 1)] * (fine > 1)
    found, before = np.zeros((count, len(freedoms.tolerances)), "f4"), 1
    caution = np.ones(count)
    for stride, steps in levels:
        frames = np.arange(0, count, stride)
        start = _resampled(found, frames / before), sample(caution, frames / before)
        found, caution = _descend(freedoms, terms, frames, start, steps)
        before = stride
    return freedoms.corrected(found * freedoms.tolerances)[0]


def _descend(
    freedoms: Freedoms,
    terms: Sequence[Term],
    frames: Ints,
    start: tuple[Floats, Floats],
    steps: int,
) -> tuple[Floats, Floats]:
    """From a correction, and the caution [F] by which each frame's step is divided."""
    (found, caution), last = start, np.zeros_like(start[0])
    fps = freedoms.reference.fps / (frames[1] - frames[0] if len(frames) > 1 else 1)
    smoothness, tolerances = Smoothness.at(fps), freedoms.tolerances.astype("f4")
    spans = [slice(first, first + _BLOCK) for first in range(0, len(frames), _BLOCK)]
    parts = [freedoms.frames(frames[span]) for span in spans]
    for _ in range(steps):
        blocks = [
            _Block.of(part, terms, frames[span], found[span] * tolerances, 1 + smoothness.diagonal)
            for part, span in zip(parts, spans, strict=True)
        ]
        gradient = np.vstack([block.gradient for block in blocks]) + found + smoothness(found)
        step = _conjugate_gradients(list(zip(spans, blocks, strict=True)), smoothness, -gradient)
        change = np.abs(step * tolerances)
        excess = np.maximum(change[:, SHIFTS:].max(axis=1, initial=0) / _LONGEST_TURN, 1)
        # Not every term has an energy to search along. A frame that turns back has overshot.
        turns_back = dot(step, last) < -0.5 * length(step) * length(last)
        turns_back &= change.max(axis=1) > _SETTLED
        caution = np.where(turns_back, 2 * caution, np.maximum(caution / 1.2, 1))
        last = (
            step / envelope(np.maximum(excess, caution), _STEP_SECONDS * fps).astype("f4")[:, None]
        )
        found = found + last
        if np.abs(last * tolerances).max() < _SETTLED:
            break
    return found, caution


@dataclass(frozen=True, eq=False)
class _Block:
    """Some frames' share of the normal equations, d I + JᵀJ, inverted by the Woodbury identity."""

    gradient: Floats  # [F, D]
    factor: Floats  # [F, R, D] such that the inverse is (I - factorᵀ factor) / d
    diagonal: float

    @classmethod
    def of(
        cls,
        part: Freedoms,
        terms: Sequence[Term],
        frames: Ints,
        correction: Floats,
        diagonal: float,
    ) -> "_Block":
        pose, axes = part.corrected(correction)
        found = [rows for term in terms for rows in term.rows(pose, frames) if len(rows.errors)]
        if not found:
            return cls(0 * correction, 0 * correction[:, None], diagonal)
        rows = Rows(*(np.concatenate([getattr(r, f.name) for r in found]) for f in fields(Rows)))
        jacobian, errors = part.jacobian(pose, axes, rows)
        gram = jacobian @ jacobian.swapaxes(1, 2)
        lower = np.linalg.cholesky(gram + np.float32(diagonal) * np.eye(gram.shape[1], dtype="f4"))
        return cls((errors[:, None] @ jacobian)[:, 0], _forward_solved(lower, jacobian), diagonal)

    def solve(self, vectors: Floats) -> Floats:
        projected = (self.factor @ vectors[..., None]).swapaxes(1, 2) @ self.factor
        return (vectors - projected[:, 0]) / self.diagonal


def _forward_solved(lower: Floats, right: Floats) -> Floats:
    """In place. numpy's own solver does not know that the matrices [F, R, R] are triangular."""
    for row in range(lower.shape[1]):
        right[:, row] -= (lower[:, row, None, :row] @ right[:, :row])[:, 0]
        right[:, row] /= lower[:, row, row, None]
    return right


def _conjugate_gradients(
    blocks: list[tuple[slice, _Block]], smoothness: Smoothness, residual: Floats
) -> Floats:
    """The preconditioner is the matrix's own blocks, so their product comes for nothing."""
    found, direction, by_blocks = (np.zeros_like(residual) for _ in range(3))
    before = np.inf
    for _ in range(_ITERATIONS):
        solved = np.vstack([block.solve(residual[span]) for span, block in blocks])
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

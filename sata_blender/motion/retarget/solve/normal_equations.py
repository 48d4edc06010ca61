"""One Gauss-Newton step, by conjugate gradients that each frame's own terms precondition."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from ...core.arrays import Floats, Ints, dot
from .freedoms import Freedoms
from .rows import Rows, Term
from .terms.smoothness import Smoothness

_ITERATIONS = 12
_CONVERGED = 0.01  # in squared tolerances for each frame
_STIFFEST = 1e5  # a row's weight over the diagonal's, which single precision can still factor
_THREADS = 2  # more would only wait for the interpreter's lock
_FEWEST_SHARED, _MOST_AT_ONCE, _IN_A_BLOCK = 200, 512, 256  # frames
_BLOCK_PRICE = 20_000  # in frames times rows squared


@dataclass(frozen=True, eq=False)
class Block:
    """Some frames' share of the equations, d I + JᵀJ, inverted by the Woodbury identity."""

    places: Ints  # [F] among the frames that are solved
    gradient: Floats  # [F, D]
    factor: Floats  # [F, R, D] such that the inverse is 1 / d - factorᵀ factor
    diagonal: Floats  # [F, D]

    @classmethod
    def of(cls, places: Ints, jacobian: Floats, errors: Floats, diagonal: Floats) -> "Block":
        eased = jacobian / diagonal[:, None]
        scales = 1 / np.sqrt(np.maximum(dot(jacobian, eased) / _STIFFEST, 1))
        if scales.min(initial=1) < 1:
            jacobian, eased = jacobian * scales[..., None], eased * scales[..., None]
            errors = errors * scales
        gram = jacobian @ eased.swapaxes(1, 2)
        np.einsum("fii->fi", gram)[:] += 1
        lower = np.linalg.cholesky(gram)
        gradient = (errors[:, None] @ jacobian)[:, 0]
        return cls(places, gradient, _inverted(lower) @ eased, diagonal)

    def solve(self, vectors: Floats) -> Floats:
        projected = (self.factor @ vectors[..., None]).swapaxes(1, 2) @ self.factor
        return vectors / self.diagonal - projected[:, 0]


def linearised(
    freedoms: Freedoms, terms: Sequence[Term], frames: Ints, correction: Floats, diagonal: Floats
) -> list[Block]:
    """At a correction [F, D] of these frames. The machine has no say in how they are divided."""

    def blocks(places: Ints) -> list[Block]:
        part = freedoms.frames(frames[places])
        pose, axes = part.corrected(correction[places])
        rows = Rows.joined([rows for term in terms for rows in term.rows(pose, frames[places])])
        jacobian = part.jacobian(pose, axes, rows)
        return [
            Block.of(places[own], *jacobian.of(own), diagonal[places[own]])
            for own in _alike(jacobian.counts)
        ]

    if len(frames) < _FEWEST_SHARED:
        return blocks(np.arange(len(frames)))
    count = _THREADS * -(-len(frames) // (_THREADS * _MOST_AT_ONCE))
    with ThreadPoolExecutor(_THREADS) as pool:
        found = pool.map(blocks, np.array_split(np.arange(len(frames)), count))
        return [block for some in found for block in some]


def _alike(counts: Ints) -> Iterator[Ints]:
    """Frames with about as many rows. A block is padded to its fullest, and costs the square."""
    order = np.argsort(counts, kind="stable")
    costs = counts[order] ** 2
    while len(order):
        # What splitting off the frames up to each would save, against the price of a block.
        savings = (costs[-1] - costs) * np.arange(1, len(order) + 1)
        stop = int(savings.argmax()) + 1 if savings.max() > _BLOCK_PRICE else len(order)
        yield from np.array_split(order[:stop], -(-stop // _IN_A_BLOCK))
        order, costs = order[stop:], costs[stop:]


def solved(blocks: list[Block], smoothness: Smoothness, gradient: Floats) -> Floats:
    """The step [F, D]. `gradient` is that of all but the blocks' own terms.

    The preconditioner is the matrix's own blocks, so their product comes for nothing.
    """
    residual, before = -gradient, np.inf
    # The preconditioner understates a slow change by as much as its diagonal.
    enough = _CONVERGED * len(residual) / (1 + smoothness.diagonal.min(axis=1).max())
    for block in blocks:
        residual[block.places] -= block.gradient
    found, direction, by_blocks, eased = (np.zeros_like(residual) for _ in range(4))
    for _ in range(_ITERATIONS):
        for block in blocks:
            eased[block.places] = block.solve(residual[block.places])
        if (size := float(np.vdot(residual, eased))) < enough:
            break
        direction = eased + size / before * direction
        by_blocks = residual + size / before * by_blocks
        product = by_blocks + smoothness(direction) - smoothness.diagonal * direction
        rate = size / float(np.vdot(direction, product))
        found, residual, before = found + rate * direction, residual - rate * product, size
    return found


def _inverted(lower: Floats) -> Floats:
    """numpy's own inverse does not know that the matrices [F, R, R] are triangular."""
    lower = np.ascontiguousarray(lower.transpose(1, 2, 0))
    inverse = np.zeros_like(lower)
    for row, own in enumerate(lower):
        inverse[row, row] = 1 / own[row]
        inverse[row, :row] = np.einsum("kf,kcf->cf", own[:row], inverse[:row, :row]) / -own[row]
    return np.ascontiguousarray(inverse.transpose(2, 0, 1))

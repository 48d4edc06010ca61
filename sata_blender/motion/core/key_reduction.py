"""Drops the keys that straight lines between the others can stand for."""

import numpy as np

from .arrays import Floats, Ints, length


def keys_needed(times: Floats, values: Floats, tolerance: float) -> Ints:
    """The rows of [F, n] to keep: Ramer-Douglas-Peucker, on all stretches at once."""
    kept = np.unique([0, len(times) - 1])
    while True:
        lines = np.stack([np.interp(times, times[kept], v[kept]) for v in values.T], axis=1)
        errors = length(lines - values)
        stretch = np.searchsorted(kept, np.arange(len(times)), side="right") - 1
        # Ties go to the middle of a stretch, or a steady sway would cost one pass for each key.
        middles = (kept + np.append(kept[1:], kept[-1])) / 2
        half = np.maximum(middles - kept, 1)[stretch]
        bias = 1 - 0.1 * np.abs(np.arange(len(times)) - middles[stretch]) / half
        scores = np.where(errors > tolerance, errors * bias, 0)
        worst = (scores > 0) & (scores == np.maximum.reduceat(scores, kept)[stretch])
        if not worst.any():
            return kept
        kept = np.union1d(kept, np.flatnonzero(worst))

"""Finds one cycle of a gait or a wingbeat in a real clip, and the order of its footfalls."""

import numpy as np

from ..body.body import Body
from ..core.arrays import Floats
from .cues import UNDER_WAY, Cues, parts
from .primitive import SAMPLES, Example

_SHORTEST, _LONGEST = 0.2, 3.0  # of a cycle, in seconds
_REPEATS = 0.75  # the least correlation of a curve with itself, a cycle on
_STEP, _BEAT = 0.25, 0.35  # the least sweep: of a foot in leg lengths, of a wing in its own length


def footfall_order(body: Body, ends: Floats) -> Floats:
    """[legs] when each foot is in the middle of its push, in cycles, from one cycle's `ends`."""
    return _rising(ends[:-1, [leg.sole[-1] for leg in body.legs], 1])


def _rising(curves: Floats) -> Floats:
    """The phase from 0 to 1 at which the first harmonic of each of [K, n] rises through zero."""
    return (-np.angle(np.fft.rfft(curves, axis=0)[1]) / (2 * np.pi) - 0.25) % 1


def gait_cycle(cues: Cues) -> Example | None:
    """It starts in the middle of the first leg's push."""
    motion, body = cues.motion, cues.motion.body
    if not body.legs or np.median(cues.travels) < UNDER_WAY:
        return None
    swing = (cues.motion.ends[:, body.legs[0].sole[-1]] - motion.root_position)[:, :2]
    behind = swing[:, 1] * np.cos(cues.facing) - swing[:, 0] * np.sin(cues.facing)
    return _cycle(cues, behind, _STEP * body.leg_length)


def wingbeat(cues: Cues) -> Example | None:
    """It starts in the middle of the downstroke."""
    motion, body = cues.motion, cues.motion.body
    wing = next((part.bones for part in parts(body) if part.kind == "wing"), None)
    if not wing or cues.contacts.any(axis=1).mean() > 0.5:
        return None
    drop = motion.starts[:, wing[0], 2] - motion.ends[:, wing[-1], 2]
    return _cycle(cues, drop, _BEAT * float(body.lengths[wing].sum()))


def _cycle(cues: Cues, curve: Floats, least: float) -> Example | None:
    period = _period(cues, curve)
    if not period or np.ptp(curve) < least:
        return None
    first = max((len(cues) - 2 * period) // 2, 0)
    start = first + _rising(curve[first : first + period, None])[0] * period
    start -= period * (start + period >= len(cues) and start >= period)
    return Example.at(cues, start + np.linspace(0, period, 2 * SAMPLES + 1), is_gait=True)


def _period(cues: Cues, curve: Floats) -> int:
    """In frames, or 0 if it does not repeat."""
    if np.ptp(curve) < 1e-6:
        return 0
    lags = np.arange(2, min(cues.frames(_LONGEST), len(curve) * 2 // 3))
    centred = curve - curve.mean()
    alike = np.array([np.mean(centred[lag:] * centred[:-lag]) for lag in lags]) / centred.var()
    is_peak = (alike[1:-1] >= alike[:-2]) & (alike[1:-1] >= alike[2:]) & (alike[1:-1] > _REPEATS)
    found = lags[1:-1][is_peak]
    return int(next((lag for lag in found if lag >= cues.frames(_SHORTEST)), 0))

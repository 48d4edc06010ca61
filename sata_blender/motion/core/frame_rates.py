"""The frame rates that people work at, found again after a format has lost or rounded them."""

import numpy as np

from .arrays import Floats

_USUAL = (30, 24, 25, 60, 50, 48, 120, 100, 90, 240, 30 / 1.001, 24 / 1.001, 60 / 1.001)
_ROUNDING = 0.005  # as a ratio: a frame time of 0.0083 seconds is 120 fps
_ON_A_FRAME = 0.02  # in frames


def usual_rate(fps: float) -> float:
    nearest = min((*_USUAL, max(round(fps), 1)), key=lambda rate: abs(rate - fps))
    return nearest if abs(nearest / fps - 1) < _ROUNDING else fps


def rate_of_keys(seconds: Floats) -> float | None:
    """The first usual rate at which all the keys are a whole number of frames apart."""
    times = seconds - seconds.min()
    fits = (r for r in _USUAL if np.abs(times * r - np.round(times * r)).max() < _ON_A_FRAME)
    return next(fits, None)

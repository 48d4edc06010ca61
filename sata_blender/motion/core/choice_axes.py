"""A `BodyChoice` in other axes. It is apart from that, which loads without numpy."""

from dataclasses import replace

import numpy as np

from .arrays import Floats, unit
from .body_choice import BodyChoice, Numbers

_DIGITS = 6


def numbers(vector: Floats) -> Numbers:
    """At unit length, and short enough to store."""
    return tuple((np.round(unit(vector), _DIGITS) + 0.0).tolist())


def transformed(choice: BodyChoice, matrix: Floats) -> BodyChoice:
    """Through a matrix [3, 3], which may scale and mirror."""
    front, up = (way and numbers(matrix @ way) for way in (choice.front, choice.up))
    u, _, vt = np.linalg.svd(matrix)
    axes = u @ vt * np.sign(np.linalg.det(u @ vt))
    reference = {
        name: numbers(np.array([q[0], *axes @ q[1:]])) for name, q in choice.reference.items()
    }
    return replace(choice, front=front, up=up, reference=reference)

"""To lift both forelimbs, a body on four legs has to rear."""

from dataclasses import replace

import numpy as np

from ...body.body import Body
from ...core.arrays import LEFT, TINY, Floats, length
from ..cues import forelimbs
from ..primitive import Primitive, bent
from ..repertoire import Repertoire

_PITCH, _NOD = np.radians(42), 0.6  # the second is the share that the neck takes back
_LONGEST_TRUNK = 1.3  # in leg lengths: a longer one lifts its shoulders no higher


def rears(body: Body) -> bool:
    """Whether it has to, if both its forelimbs are to leave the floor."""
    return len(body.legs) == 4 and all(limb.bears_weight for limb in forelimbs(body))


def pitch_share(body: Body) -> float:
    """How much of a pitch suits a body on four legs."""
    trunk = float(length(body.shoulders - body.root_position))
    return min(_LONGEST_TRUNK * body.leg_length / max(trunk, TINY), 1.0)


def reared(played: Primitive, repertoire: Repertoire, high: Floats) -> Primitive:
    """Up about its hips by `high` [n], from 0 to 1. Its head looks on, and its tail stays level."""
    body, bends = repertoire.body, played.bends.copy()
    hips = [leg.segments[0] for leg in body.legs[:2]]
    pitch = np.outer(high, LEFT) * _PITCH * pitch_share(body)
    bends[:, 0] -= pitch
    neck = body.chain("neck") + body.chain("head")[:1]
    bends[:, neck] += _NOD * pitch[:, None] / max(len(neck), 1)
    bends[:, body.chain("tail")[:1] + hips] += pitch[:, None]
    before, after = (
        body.place(bent(body, repertoire.rest, each), body.root_position)[0][:, hips].mean(axis=1)
        for each in (played.bends, bends)
    )
    return replace(played, bends=bends, shift=played.shift + before - after)

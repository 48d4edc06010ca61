"""Gives a drawn movement the size of real ones, part by part.

Whatever its examples disagree on shrinks in a fitted model, and the decoder shrinks it again.
"""

from dataclasses import replace

import numpy as np

from ..body.body import Body
from ..body.stature import stature
from ..core import quat
from ..core.arrays import Floats, length, unit
from .cues import forelimbs
from .primitive import Primitive, bent

_LEAST_GAIN = 0.6
_ROOM_TO_RISE = (-0.8, 0.0), (1.0, 0.35)  # a tail's slope as a sine, and its share of the rise
# In the order of `amplitudes`. A limb has many joints to go wrong in.
_MOST_GAINS = 4.0, 4.0, 2.0, 2.5, 3.0, 2.0, 1.5, 4.0


def _groups(body: Body) -> list[tuple[list[int], list[int], int | None]]:
    """The bones of each part, those whose rotation shows its size, and the bone that carries it."""
    head = body.chain("neck") + body.chain("head")
    fore = forelimbs(body)
    wings = body.limbs_of("wing")
    groups = [
        ([0, *body.chain("spine")], [body.pelvis, body.chest], None),
        (head, head, body.chest),
        (body.chain("jaw"), body.chain("jaw")[:1], (head or [body.chest])[-1]),
        (body.chain("tail"), body.chain("tail"), body.pelvis),
    ]
    for limbs in (fore, [leg for leg in body.legs if leg not in fore], wings):
        bones = [bone for x in limbs for bone in x.bones]
        shown = [bone for x in limbs for bone in x.segments]
        groups.append((bones, shown, limbs[0].carrier if limbs else 0))
    return groups


def amplitudes(body: Body, primitive: Primitive) -> Floats:
    """How far each part turns in radians, NaN for one that it lacks, and last its shift."""
    rotations, found = bent(body, quat.identity(len(body)), primitive.bends), []
    for _, shown, carrier in _groups(body):
        own = rotations[:, shown]
        own = own if carrier is None else quat.relative(rotations[:, [carrier]], own)
        turns = quat.to_vector(own)
        found.append(length(turns[:, None] - turns).max(axis=(0, 1)).mean() if shown else np.nan)
    return np.r_[found, length(np.ptp(primitive.shift[:, :2], axis=0)) / stature(body)]


def with_amplitudes(
    body: Body, primitive: Primitive, wanted: Floats, *, is_cycle: bool
) -> Primitive:
    """Where `wanted` is NaN, the part stays as it is."""
    gains = np.nan_to_num(wanted / (amplitudes(body, primitive) + 1e-9), nan=1).clip(
        _LEAST_GAIN, _MOST_GAINS
    )
    by_bone = np.ones(len(body))
    for (bones, _, _), gain in zip(_groups(body), gains, strict=False):
        by_bone[bones] = gain
    shift = primitive.shift * [gains[-1], gains[-1], 1]
    usual = primitive.bends.mean(axis=0) if is_cycle else 0
    bends = usual + (primitive.bends - usual) * by_bone[:, None]
    if tail := body.chain("tail"):  # most real tails hang, and so have far to rise
        chord = unit(body.ends[tail[-1]] - body.starts[tail[0]])
        bends[:, tail, 0] *= np.interp(chord[2], *_ROOM_TO_RISE)
    return replace(primitive, bends=bends, shift=shift)

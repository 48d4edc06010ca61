"""A body without legs gets along by its tentacles, which wave in time with the source's steps."""

from dataclasses import replace

import numpy as np

from ..body.body import Motion
from ..body.matching import places
from ..core import quat
from ..core.arrays import FORWARD, LEFT, UP, Floats, sample, unit
from .cues import Cues, slowly

_SWING, _AT_THE_BASE = np.radians(45), 0.4  # at the tip, for a full stride; and a share of that
_WAVE_SECONDS, _LAG_SECONDS = 0.8, 0.08  # from base to tip, and from one pair to the next
_STANCE_SECONDS = 1.0
_LONG_STRIDE = 0.35  # between the feet, in leg lengths
_HANGS = 0.7  # the cosine of its direction from straight down


def with_waving_tentacles(cues: Cues, motion: Motion, strength: Floats) -> Motion:
    """`strength` [F] is from 0 to 1."""
    body, frames = motion.body, np.arange(len(motion))
    tentacles = body.limbs_of("tentacle")
    if body.legs or not tentacles or len(cues.motion.body.legs) < 2:
        return motion
    rotations, strides = motion.rotations.copy(), _strides(cues)
    for limb in tentacles:
        hangs = abs(unit(body.vectors[limb.bones].sum(axis=0))[2]) > _HANGS
        # Either way one side goes ahead as the other goes back, and neighbours do not cross.
        sign, lag = limb.sign if hangs else 1, limb.role.number * _LAG_SECONDS
        for bone, place in zip(limb.bones, places(body, limb.bones), strict=True):
            wave = sample(strides, frames - (lag + place * _WAVE_SECONDS) * motion.fps)
            share = sign * strength * cues.travels * np.interp(place, [0, 1], [_AT_THE_BASE, 1])
            turn = quat.about(LEFT if hangs else UP, _SWING * share * wave)
            rotations[:, bone] = quat.mul(rotations[:, bone], turn)
    return replace(motion, rotations=rotations)


def _strides(cues: Cues) -> Floats:
    """[F] how far one foot is ahead of the other, from -1 to 1."""
    source = cues.motion
    one, other = (source.ends[:, leg.bones[-1]] for leg in source.body.legs[:2])
    ahead = ((one - other) * quat.rotate(quat.yaw(cues.facing), FORWARD)).sum(axis=1)
    ahead -= slowly(ahead, _STANCE_SECONDS * source.fps)
    return np.tanh(ahead / (_LONG_STRIDE * source.body.leg_length))

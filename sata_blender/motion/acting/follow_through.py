"""A tail trails behind what carries it. An abdomen is carried stiffly."""

from dataclasses import replace

import numpy as np

from ..body.body import Motion
from ..body.matching import places
from ..core import quat

_LAG_SECONDS, _TRAILS = 0.12, 0.6  # at its tip; the share of that lag which shows
_STIFF = 0.15  # of the swing that an abdomen keeps


def follow_through(motion: Motion, strength: float) -> Motion:
    body, tail = motion.body, motion.body.chain("tail")
    if not (tail and body.legs):
        return motion
    rotations, carrier = motion.rotations.copy(), motion.rotations[:, body.parents[tail[0]]]
    if len(body.legs) > 4:
        own = quat.relative(carrier[:, None], rotations[:, tail])
        stiff = quat.blend(own, quat.IDENTITY, strength * (1 - _STIFF))
        rotations[:, tail] = quat.mul(carrier[:, None], stiff)
        return replace(motion, rotations=rotations)
    calm = quat.smooth(carrier, _LAG_SECONDS * motion.fps / 3)
    for bone, place in zip(tail, places(body, tail), strict=True):
        earlier = quat.sample(calm, np.arange(len(motion)) - place * _LAG_SECONDS * motion.fps)
        behind = quat.scale(quat.mul(earlier, quat.inverse(carrier)), strength * _TRAILS)
        rotations[:, bone] = quat.mul(behind, rotations[:, bone])
    return replace(motion, rotations=rotations)

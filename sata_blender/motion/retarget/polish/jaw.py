"""A source that was modelled with its mouth open shuts it. That must not crush a shut one."""

from dataclasses import replace

import numpy as np

from ...body.body import Motion
from ...body.skin_proxy import SkinProxy
from ...core import quat
from ...core.arrays import LEFT

_LIPS = 0.65  # of the jaw's reach: nearer to the hinge, cheeks join it to the skull
_FACING_LIP = np.radians([-30, 120])  # the skull's skin that counts, as angles over the chin


def with_jaw_out_of_the_skull(motion: Motion, skin: SkinProxy) -> Motion:
    """Where it is mostly held further shut than it can be, its whole movement is opened as far."""
    body, jaw = motion.body, motion.body.chain("jaw")
    if not jaw or skin.surface.is_standard:
        return motion
    skull = motion.rotations[:, body.parents[jaw[0]]]
    gapes = quat.twist(quat.relative(skull, motion.rotations[:, jaw[0]]), LEFT) + _room(skin)
    opened = np.maximum(-gapes, max(-np.median(gapes), 0))
    rotations = motion.rotations.copy()
    turns = quat.about(quat.rotate(skull, LEFT), opened)
    rotations[:, jaw] = quat.mul(turns[:, None], rotations[:, jaw])
    return replace(motion, rotations=rotations)


def _room(skin: SkinProxy) -> float:
    """The angle between its lips in the stance, at most: a coarse mesh has gaps in a shut mouth."""
    body, surface, jaw = skin.body, skin.surface, skin.body.chain("jaw")
    _, back, up = (surface.points - body.starts[jaw[0]]).T
    profile = -back + 1j * up
    own = profile[np.isin(surface.owners, jaw)]
    skull = profile[np.isin(surface.owners, [*body.chain("head"), body.parents[jaw[0]]])]
    if not np.abs(own).max(initial=0):  # it moves no skin
        return np.pi
    chin = own[np.abs(own).argmax()]
    lower, upper = (np.angle(x[np.abs(x) > _LIPS * np.abs(chin)] / chin) for x in (own, skull))
    upper = upper[(upper > _FACING_LIP[0]) & (upper < _FACING_LIP[1])]
    return max(float(upper.min(initial=np.pi) - lower.max()), 0.0)

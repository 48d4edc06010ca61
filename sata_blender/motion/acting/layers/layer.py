"""A primitive as it is played over the literal pose, with an event's or a gait's timing."""

from dataclasses import dataclass

import numpy as np

from ...core.arrays import Floats, ramp
from ..primitive import Primitive
from ..repertoire import Repertoire

FOOT_LAG = 0.35  # how much later the second foot of a pair steps, in phase
_RAISED = 0.1, 0.3  # in leg lengths


@dataclass(frozen=True, eq=False)
class Layer:
    """Its curves cover the n frames of `span`."""

    kind: str  # an event's, "gait", "arms" or "wings"
    span: slice
    played: Primitive  # one sample for each frame
    weight: Floats  # [n]
    lifted: Floats | float = 0.0  # [n, legs] how far each foot goes with the pose
    stepped: Floats | float = 0.0  # [n, legs] how far each has stepped to under its hip
    bones: Floats | float = 1.0  # [n, B] the share of the weight that each bone takes
    name: str = ""  # for the report
    adds: bool = False  # to the literal pose of the trunk, head and tail, and does not replace it


def weight_of(layers: list[Layer], kind: str, frames: int) -> Floats:
    total = np.zeros(frames)
    for layer in (each for each in layers if each.kind == kind):
        total[layer.span] += layer.weight
    return total.clip(max=1)


def raised_feet(played: Primitive, repertoire: Repertoire, *, is_own: bool) -> Floats:
    """[n, legs] from 0 to 1. In a draw, only forefeet leave the floor on purpose."""
    body = repertoire.body
    soles = played.ends(body, repertoire.rest)[..., 2] / body.leg_length
    lifts = np.reshape([soles[:, leg.sole].min(axis=1) for leg in body.legs], (-1, len(soles))).T
    return ramp(lifts, *_RAISED) * [is_own or leg in body.legs[2:][-2:] for leg in body.legs]

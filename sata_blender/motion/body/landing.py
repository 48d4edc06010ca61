"""A standing pose for a flier that was modelled in the air."""

from dataclasses import replace

import numpy as np

from ..anatomy.segments import TRAILS
from ..core import quat
from ..core.arrays import FORWARD, LEVEL, UP, Floats, angle_between, length, unit
from .body import Body, Limb
from .ik import reach

_TUCKED, _STANDING = 0.45, 0.88  # a leg's span over its whole length
_STRAIGHT = np.radians(11)


def is_in_flight(body: Body) -> bool:
    """Whether its hind legs trail or are tucked up, so that it has no height to walk at."""
    if not body.has_wings or body.upright or len(body.legs) not in (2, 4):
        return False
    spans = [_span(body, leg) / body.lengths[leg.segments].sum() for leg in body.legs[:2]]
    return all(length(span) < _TUCKED or unit(span) @ -FORWARD > TRAILS for span in spans)


def with_legs_lowered(body: Body) -> tuple[Body, Floats]:
    """The body with its feet flat under its hips, and the rotations [B, 4] that take it there."""
    rotations = quat.identity(len(body))
    floor = max(
        body.starts[leg.segments[0], 2] - _STANDING * body.lengths[leg.segments].sum()
        for leg in body.legs
    )
    for leg in body.legs:
        wanted = UP * (floor - body.starts[leg.segments[0], 2])
        if len(body.legs) == len(leg.segments) == 2 and _is_straight(body, leg):  # as a hock does
            rotations[leg.segments[1]] = quat.about(body.hinges(leg)[0], -2 * _STRAIGHT)
        rotations[leg.segments] = reach(body, leg, rotations[None], wanted[None])[0]
        carried = rotations[leg.segments[-1]]
        for bone in leg.foot:
            toe = quat.rotate(carried, body.vectors[bone])
            ahead = unit(toe * (LEVEL - FORWARD**2) + FORWARD * length(toe[1:]))
            # By way of straight down, or a toe that points back would turn over.
            lowered = quat.mul(quat.between(toe, -UP), carried)
            rotations[bone] = carried = quat.mul(quat.between(-UP, ahead), lowered)
    starts, ends = body.place(rotations, body.root_position)
    return replace(body, starts=starts, ends=ends), rotations


def _is_straight(body: Body, leg: Limb) -> bool:
    return bool(angle_between(*body.vectors[leg.segments]) < _STRAIGHT)


def _span(body: Body, leg: Limb) -> Floats:
    return np.asarray(body.vectors[leg.segments].sum(axis=0))

"""A *stature* is the root's height plus its distance from the tip of the head. Unlike the body's
size, it does not grow with a wingspan or a tail.
"""

from ..core.arrays import length
from .body import Body

_SHORTEST_STATURE = 0.25  # in body sizes
_SPRAWL = 1.2  # a spider's stature is so many times the length of its legs


def stature(body: Body) -> float:
    head = body.ends[head_bones(body)[-1]] - body.root_position
    legs = (_SPRAWL * float(body.lengths[leg.bones].sum()) for leg in body.legs[4:])
    return max(float(length(head) + body.root_position[2]), _SHORTEST_STATURE, *legs)


def head_bones(body: Body) -> list[int]:
    front = int(body.ends[:, 1].argmin())
    return body.chain("neck") + body.chain("head")[:1] or [
        body.chest if body.upright or body.legs else front
    ]

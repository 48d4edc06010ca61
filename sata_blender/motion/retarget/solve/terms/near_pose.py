"""Stay near the exact pose, or the network's: what may move at all, and how readily."""

import numpy as np

from ....body.body import Body, Motion
from ....core import quat
from ....core.arrays import LEFT, UP, Bools, Floats, cross, envelope, ramp, unit
from ..freedoms import Freedoms

_SHIFT = np.array([0.04, 0.04, 0.08])  # in leg lengths
# In degrees, for a whole chain. Its bones share that.
_TRUNK = {"spine": 4.0, "neck": 10.0, "head": 10.0, "jaw": 6.0, "tail": 45.0}
_LIMB = {"girdle": 4.0, "upper": 10.0, "whole": 10.0, "end": 25.0, "toe": 30.0, "feather": 25.0}
_FIRST_BONE, _HINGE, _FREE_CHAIN, _LEG_GIRDLE = 3.0, 16.0, 25.0, 1.0
_NETWORK_LIMB = 2.0  # times as much, since the network's pose is a proposal
_ROLLING, _ROLL_SECONDS = np.radians([450, 1200]), 0.06  # the first is a rate, in a second
_NO_LENGTH = 1e-4  # in body sizes


def freedoms(
    reference: Motion, exact: Bools, hinges: dict[int, Floats], *, moves_body: bool
) -> Freedoms:
    """Without `moves_body`, the trunk keeps its place and its angles."""
    body, bones, axes, degrees = reference.body, list[int](), [], list[float]()
    for bone, role in enumerate(body.roles):
        if bone and body.lengths[bone] < _NO_LENGTH:
            continue
        if (role.chain == "spine" or not bone) and not moves_body:
            continue
        if bone in hinges:
            own, tolerance = hinges[bone][:, None], _HINGE
            if not body.bears_weight[bone]:
                own = own * _steadiness(reference, int(body.parents[bone]))[:, None, None]
        elif role.part == "toe":
            across = toe_axis(body, bone)
            own, tolerance = quat.rotate(reference.rotations[:, [bone]], across), _LIMB["toe"]
        elif role.part in ("upper", "whole"):
            # As the trunk sees it. What holds an arm out must not turn round as the arm rolls.
            own = reference.matrices[:, body.parents[bone], :, :3].swapaxes(1, 2)
            tolerance = _tolerance(body, bone)
        else:
            along = quat.to_matrix(quat.between(UP, body.vectors[bone])) if bone else np.eye(3)
            own = (reference.matrices[:, bone, :, :3] @ along.astype("f4")).swapaxes(1, 2)
            # A roll moves nothing but a bent limb, a foot or a hand.
            rolls = role.part not in ("girdle", "feather") and role.chain not in (
                "tail",
                "jaw",
            )
            own, tolerance = own[:, : 2 + rolls], _tolerance(body, bone)
        is_proposed = role.side != "centre" and not exact[bone]
        bones += [bone] * own.shape[1]
        degrees += [tolerance * (_NETWORK_LIMB if is_proposed else 1)] * own.shape[1]
        axes.append(own)
    shifts = _SHIFT * body.leg_length * moves_body
    stacked = np.hstack([np.zeros((len(reference), 0, 3)), *axes], dtype="f4")
    return Freedoms(reference, np.array(bones, int), stacked, np.r_[shifts, np.radians(degrees)])


def toe_axis(body: Body, bone: int) -> Floats:
    """In the stance."""
    return unit(cross(body.vectors[bone], UP) - 1e-6 * LEFT)


def _steadiness(motion: Motion, bone: int) -> Floats:
    """[F] from 0 to 1. An elbow that the solve had bent would whip round as its arm rolls."""
    turns = quat.to_vector(quat.relative(motion.rotations[:-1, bone], motion.rotations[1:, bone]))
    rolls = np.r_[np.abs(turns @ unit(motion.body.vectors[bone])), 0] * motion.fps
    return 1 - envelope(ramp(rolls, *_ROLLING), _ROLL_SECONDS * motion.fps)


def _tolerance(body: Body, bone: int) -> float:
    role = body.roles[bone]
    if not bone:
        return _FIRST_BONE
    if role.side == "centre":
        return _TRUNK[role.chain] / np.sqrt(len(body.chain(role.chain)))
    if role.part == "girdle" and role.chain == "leg":
        return _LEG_GIRDLE
    return _LIMB[role.part] if role.chain in ("arm", "leg") else _FREE_CHAIN

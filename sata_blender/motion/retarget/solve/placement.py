"""Where the solve starts: the pose as it is, raised or lowered onto what carries it."""

import numpy as np

from ...body.body import Motion
from ...body.skin_proxy import SkinProxy
from ...core.arrays import UP, Floats, bridge, envelope, ramp, smooth
from ..footsteps import Steps
from .terms.floor_contact import FloorContact

_EXACT_SECONDS, _NETWORK_SECONDS, _TRUNK_SECONDS = 0.1, 0.15, 0.08
_ON_ITS_FEET = 0.25, 0.5  # the hips over the soles, as a share of that in the stance
_TRUNK_WEIGHT = 10.0  # against that of one foot


def lift_onto_supports(
    motion: Motion, clear: Floats, steps: list[Steps], contact: FloorContact | None
) -> Floats:
    """[F] what its planted feet, seat and back agree on. A straight knee pops for a centimetre.

    `clear` [F, B] is the height of each bone's skin.
    """
    body = motion.body
    lifts, weights = [np.zeros(len(motion))], [np.zeros(len(motion))]
    for leg, plan in zip(body.legs, steps, strict=True):
        sole = clear[:, leg.sole].min(axis=1)
        # Where the source's own foot digs in, the leg lifts it out, and the hips keep their height.
        lifts.append((miss := plan.level - sole) - miss.clip(0, plan.dig))
        stands = ramp(
            (motion.starts[:, leg.segments[0], 2] - sole) / body.root_height, *_ON_ITS_FEET
        )
        lifts[-1] *= stands
        weights.append(plan.planted * (stands + 0.01))
    for part, bones in enumerate(contact.parts[:2] if contact else []):
        if contact and contact.weights[:, part].any():
            gap = clear[:, bones].min(axis=1)
            lifts.append(np.minimum(contact.ceilings[:, part] - gap, 0))
            weights.append(_TRUNK_WEIGHT * contact.weights[:, part] ** 2)
    total = np.sum(weights, axis=0)
    lift = np.sum(np.multiply(lifts, weights), axis=0) / np.maximum(total, 1e-9)
    seconds = _EXACT_SECONDS if all(plan.is_exact for plan in steps) else _NETWORK_SECONDS
    lift = smooth(bridge(lift[:, None], total > 0, motion.fps)[:, 0], seconds * motion.fps)
    depth = (-lift - clear[:, [0, *body.chain("spine")]].min(axis=1)).clip(min=0)
    return lift + envelope(depth, _TRUNK_SECONDS * motion.fps)


def clear_of_floor(motion: Motion, skin: SkinProxy, *, bends_legs: bool) -> Motion:
    """What swims or flies is raised as a whole, so that it does not bump along the floor."""
    clear: Floats = skin.clearances(motion.matrices)[:, ~(motion.body.bears_weight & bends_legs)]
    return motion.shifted(UP * max(-clear.min(), 0))

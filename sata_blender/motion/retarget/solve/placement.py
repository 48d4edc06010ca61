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
    motion: Motion, skin: SkinProxy, clear: Floats, steps: list[Steps], contact: FloorContact | None
) -> Floats:
    """[F] what its planted feet, seat and back agree on. A straight knee pops for a centimetre.

    `clear` is as `SkinProxy.patch_clearances` gives it.
    """
    body = motion.body
    lifts, weights = [np.zeros(len(motion))], [np.zeros(len(motion))]
    for leg, plan in zip(body.legs, steps, strict=True):
        sole = skin.lowest_of(clear, leg.sole)
        # Where the source's own foot digs in, the leg lifts it out, and the hips keep their height.
        lifts.append((miss := plan.level - sole) - miss.clip(0, plan.dig))
        stands = ramp(
            (motion.starts[:, leg.segments[0], 2] - sole) / body.root_height, *_ON_ITS_FEET
        )
        lifts[-1] *= stands
        weights.append(plan.planted * (stands + 0.01))
    for touch in (each for each in (contact.touches if contact else []) if each.kind == "trunk"):
        lifts.append(np.minimum(touch.ceilings - clear[:, touch.patches].min(axis=1), 0))
        weights.append(_TRUNK_WEIGHT * touch.weights**2)
    total = np.sum(weights, axis=0)
    lift = np.sum(np.multiply(lifts, weights), axis=0) / np.maximum(total, 1e-9)
    seconds = _EXACT_SECONDS if all(plan.is_exact for plan in steps) else _NETWORK_SECONDS
    lift = smooth(bridge(lift[:, None], total > 0, motion.fps)[:, 0], seconds * motion.fps)
    depth = (-lift - skin.lowest_of(clear, [0, *body.chain("spine")])).clip(min=0)
    return lift + envelope(depth, _TRUNK_SECONDS * motion.fps)


def clear_of_floor(motion: Motion, skin: SkinProxy, *, bends_legs: bool) -> Motion:
    """What swims or flies is raised as a whole, so that it does not bump along the floor."""
    bones = np.flatnonzero(~(motion.body.bears_weight & bends_legs)).tolist()
    lowest = skin.lowest_of(skin.patch_clearances(motion.matrices), bones).min()
    return motion.shifted(UP * max(-lowest, 0))

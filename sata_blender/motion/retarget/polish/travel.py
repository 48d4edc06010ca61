"""How far the target travels for each of the source's steps."""

import numpy as np

from ...body.body import Motion
from ...core.arrays import LEVEL, Floats, length, ramp, runs
from ...gait.contacts import GroundedMotion, pivot_steps
from ...gait.footfalls import leading_leg

_LONGEST_STEP, _WITHOUT_KNEES = 0.85, 1.0  # in leg lengths; a longer step would lock a knee
_WIDER_SWING = 1.1  # times: in the corpus's walks, legs without knees swing further
_SHOWS_ITS_STEP = 0.1, 0.4  # in leg lengths: how far planted feet must have carried the body


def travel_scale(source: GroundedMotion, posed: Motion, *, is_exact: bool) -> float:
    """The target's units of travel for one of the source's. `posed` has the final leg angles."""
    theirs, body = source.motion, posed.body
    by_legs = body.leg_length / theirs.body.leg_length
    if not body.legs or not source.contacts.any():
        return by_legs
    if is_exact:
        return by_legs * _fit_to_feet(source, posed, by_legs)
    # Another species is never asked for a step that it cannot take.
    steps = [
        length((theirs.root_position[stop - 1] - theirs.root_position[start]) * LEVEL)
        / theirs.body.leg_length
        for flags in source.contacts.T
        for start, stop in runs(flags)
    ]
    steps = [step for step in steps if step > 0.3]
    gain, longest = (1.0, _LONGEST_STEP) if body.has_knees else (_WIDER_SWING, _WITHOUT_KNEES)
    return by_legs * min(gain, longest / float(np.percentile(steps, 75))) if steps else by_legs


def _fit_to_feet(source: GroundedMotion, posed: Motion, by_legs: float) -> float:
    """The same angles give another step where thigh, shin and foot are in other ratios."""
    theirs, agreement, total, covered = source.motion, 0.0, 0.0, 0.0
    for limb in posed.body.legs:
        if lead := leading_leg(theirs.body, posed.body, limb):
            down = source.contacts[:, theirs.body.legs.index(lead)]
            their_push = (pivot_steps(theirs, lead) - _root_steps(theirs))[down] * by_legs
            agreement += np.sum(their_push * (pivot_steps(posed, limb) - _root_steps(posed))[down])
            total += np.sum(their_push**2)
            covered += length(their_push).sum() / posed.body.leg_length
    trust = float(ramp(covered, *_SHOWS_ITS_STEP))
    return 1 + trust * (float(np.clip(agreement / total, 0.75, 1.3)) - 1) if trust else 1.0


def _root_steps(motion: Motion) -> Floats:
    return np.diff(motion.root_position * LEVEL, axis=0, prepend=motion.root_position[:1] * LEVEL)

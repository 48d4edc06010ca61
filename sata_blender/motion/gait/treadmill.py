"""Recovers the travel of a walk or run that was made in place."""

import numpy as np

from ..body.body import Motion
from ..core import quat
from ..core.arrays import FORWARD, LEVEL, Floats, length, sample, unit, velocity

_FAR_END, _FAR_REACH = 0.5, 1.0  # in body sizes
_ONE_STEP = 0.5  # in leg lengths
_STILL, _PAUSES = 0.12, 0.3  # of the feet's top speed; of the frames, in which all are that slow
_MORE_SLIDE = 1.75  # times that of low feet without travel: they step back and forth, as in a throw


def travels(motion: Motion) -> bool:
    """Whether it goes somewhere. A lunge, a dodge or a fall stays where the character stands."""
    path = motion.root_position * LEVEL
    way = path[-1] - path[0]
    if length(way) > _FAR_END or np.ptp(path, axis=0).max() > _FAR_REACH:
        return True
    quarters = np.diff(sample(path, np.linspace(0, len(path) - 1, 5)), axis=0) @ unit(way)
    is_steady = quarters.min() > 0.5 * quarters.mean()
    return bool(is_steady and length(way) > _ONE_STEP * motion.body.leg_length)


def _stays_in_place(motion: Motion) -> bool:
    path = motion.root_position * LEVEL / motion.body.leg_length
    return bool(length(path[-1] - path[0]) < 0.2 and np.ptp(path, axis=0).max() < 0.7)


def foot_lifts(motion: Motion) -> Floats:
    """[F, legs] in leg lengths. Keyed toes often dig into the floor as they swing, so this is the
    height of the middle of the sole and not of its lowest point.
    """
    soles = [motion.sole_clearance(limb) for limb in motion.body.legs]
    return (
        np.stack([(s.min(axis=1) + s.max(axis=1)) / 2 for s in soles], axis=1)
        / motion.body.leg_length
    )


def foot_places(motion: Motion) -> Floats:
    """[F, legs, 3] in leg lengths, over the ground."""
    places = [motion.ends[:, limb.sole].mean(axis=1) for limb in motion.body.legs]
    return np.stack(places, axis=1) * LEVEL / motion.body.leg_length


def recover_travel(motion: Motion) -> Floats:
    """The travel per frame [3] that would keep the planted feet still; zero if it does not step."""
    body = motion.body
    if not body.legs or len(motion) < 5 or not _stays_in_place(motion):
        return np.zeros(3)
    lifts, places = foot_lifts(motion), foot_places(motion)
    steps = velocity(places)
    speeds = length(steps).max(axis=1)
    if np.mean(speeds < _STILL * np.percentile(speeds, 95)) > _PAUSES:  # a lunge and its return
        return np.zeros(3)
    way = _way_of_travel(motion, lifts, steps)
    swings = np.ptp(places @ way, axis=0)
    if lifts.min() > 0.3 or np.percentile(swings, 25) < max(0.12, 0.3 * swings.max()):
        return np.zeros(3)
    back = steps @ -way
    is_low = (
        lifts
        <= np.percentile(lifts, 10, axis=0) + np.minimum(0.4 * np.ptp(lifts, axis=0), 0.1) + 0.01
    )
    pushes = is_low & (back > 0.15 * np.percentile(back, 90))
    if pushes.mean() < 0.05:
        return np.zeros(3)
    travel = way * back[pushes].mean()
    slides = length(steps + travel)[is_low].sum() > _MORE_SLIDE * length(steps)[is_low].sum()
    return travel * body.leg_length * (not slides)


def _way_of_travel(motion: Motion, lifts: Floats, steps: Floats) -> Floats:
    """Feet that walk are higher on their way forward than on their way back."""
    raised = lifts - lifts.mean(axis=0)
    spread = np.linalg.norm(raised, axis=0) * np.linalg.norm(steps, axis=(0, 2))
    circling = (np.einsum("fl,fli->li", raised, steps) / np.maximum(spread, 1e-9)[:, None]).mean(
        axis=0
    )
    body = motion.body
    ahead = unit(quat.rotate(motion.rotations[:, body.pelvis], FORWARD).mean(axis=0) * LEVEL)
    if length(circling) > 0.3 and np.ptp(lifts, axis=0).max() > 0.01:
        moves = steps.reshape(-1, 3)
        axis = np.linalg.eigh(moves.T @ moves)[1][:, -1]
        axis = ahead if abs(axis @ ahead) > 0.985 else axis
        return axis * np.sign(axis @ circling) * (abs(axis @ unit(circling)) > 0.7)
    # Stiff legs, and a cartoon's run, swing to and fro on one arc. They travel if they alternate.
    one, other = (steps[:, :2] @ ahead).T if len(body.legs) > 1 else np.zeros((2, 1))
    alternate = one @ other < -0.7 * np.linalg.norm(one) * np.linalg.norm(other)
    is_stiff = not any(limb.foot and len(limb.segments) > 1 for limb in body.legs)
    return ahead * bool(alternate and (is_stiff or np.ptp(np.cumsum(one)) > 1))

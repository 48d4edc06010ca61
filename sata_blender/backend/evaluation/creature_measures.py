"""What is measured on a creature's motion. None of it is used in acting, or in its training."""

import numpy as np

from ...motion.body.body import Motion
from ...motion.body.poses import heading
from ...motion.core import quat
from ...motion.core.arrays import UP, Floats, angle_between, length, sample

_OFF_ITS_FEET = np.radians(60)
_ON_THE_FLOOR = 0.06  # its lowest joint, in body sizes
_COMPARED = 24  # moments of a clip


def shapes(motion: Motion) -> Floats:
    """[F, B, 3] the bones' ends without the travel, as the body faces in its first frame."""
    return quat.rotate(quat.yaw(-heading(motion)[0]), motion.ends_in_place)


def efforts(motion: Motion) -> Floats:
    """[F - 1] the joints' mean speed, in body sizes a second."""
    return length(np.diff(shapes(motion), axis=0)).mean(axis=1) * motion.fps


def width(motion: Motion) -> float:
    """How far the joints range, in body sizes."""
    return float(length(np.ptp(shapes(motion), axis=0)).mean())


def ends_lying(motion: Motion) -> bool:
    """Off its feet, on the floor, and lower than it stands."""
    body, heights = motion.body, motion.ends[-1, :, 2]
    trunk = [0, *body.chain("spine")]
    is_lower = heights[trunk].mean() < body.ends[trunk, 2].mean()
    return bool(_tilts(motion)[-1] > _OFF_ITS_FEET and heights.min() < _ON_THE_FLOOR and is_lower)


def _tilts(motion: Motion) -> Floats:
    return angle_between(quat.rotate(motion.rotations[:, motion.body.pelvis], UP), UP)


def fidelity(sources: list[Motion], results: list[Motion]) -> float:
    """The correlation of the distances among the sources with those among their results."""
    return correlation(*(_distances(list(map(_outline, each))) for each in (sources, results)))


def _outline(motion: Motion) -> Floats:
    """Where each part has gone from its place in the stance, which any two bodies can compare."""
    moved = sample(shapes(motion), np.linspace(0, len(motion) - 1, _COMPARED)) - motion.body.ends
    return np.ravel([moved[:, bones].mean(axis=1) for bones in _parts(motion)])


def _distances(rows: list[Floats]) -> Floats:
    first, second = np.triu_indices(len(rows), 1)
    return np.array([np.linalg.norm(rows[a] - rows[b]) for a, b in zip(first, second, strict=True)])


def correlation(one: Floats, other: Floats) -> float:
    is_flat = len(one) < 3 or min(one.std(), other.std()) < 1e-9
    return np.nan if is_flat else float(np.corrcoef(one, other)[0, 1])


def _parts(motion: Motion) -> list[list[int]]:
    """Head, trunk, tail, and each side's fore and hind limbs. The trunk stands in for any other."""
    body, trunk = motion.body, [0, *motion.body.chain("spine")]
    found = [body.chain("head") + body.chain("jaw"), trunk, body.chain("tail")[-2:]]
    for sign in (1, -1):
        own = [limb for limb in body.limbs if limb.sign == sign]
        own.sort(key=lambda limb: body.starts[limb.segments[0]] @ [0, 1, -body.upright])
        found += [own[end].bones[-2:] if own else [] for end in (0, -1)]
    return [bones or trunk for bones in found]


def action_features(motion: Motion) -> Floats:
    """How far, how fast and how evenly each part moves. A clip's length is left out."""
    places, tilts, work = shapes(motion), _tilts(motion), efforts(motion)
    tracks = np.array([places[:, bones].mean(axis=1) for bones in _parts(motion)])
    speeds = length(np.diff(tracks, axis=1)) * motion.fps
    amounts = np.c_[
        np.ptp(tracks, axis=1),
        length(tracks[:, -1] - tracks[:, 0]),
        speeds.mean(axis=1),
        np.percentile(speeds, 95, axis=1),
    ]
    amounts = np.vstack([amounts[:3], amounts[3:5] / 2 + amounts[5:] / 2])
    heights = motion.root_position[:, 2] - motion.body.root_position[2]
    return np.r_[
        np.log(amounts.ravel() + 0.005),
        [tilts.max(), tilts[-1], heights.min(), heights.max(), heights[-1]],
        [work.std() / (work.mean() + 1e-3), work[-3:].mean() / (work.max() + 1e-3)],
        np.clip(places[..., 2].min(axis=1).mean(), -0.3, 0.3),
    ]

"""Gives made-up poses the travel that their own feet push them along by."""

from dataclasses import replace

import numpy as np

from ..body.poses import Poses
from ..core.arrays import LEVEL, UP, Floats, cross, dot, smooth

_SECONDS = 0.12
_ONE_FOOT = 0.06  # in leg lengths: points closer together than this say nothing about turning


def root_from_feet(poses: Poses, fps: float) -> Poses:
    """Take out of the root's turn and steps whatever would slide the planted feet."""
    body, tips = poses.body, [leg.sole[-2:][0] for leg in poses.body.legs]
    down = (poses.contacts[1:, tips] > 0.5) & (poses.contacts[:-1, tips] > 0.5)
    stands = np.flatnonzero(down.any(axis=1))
    if len(stands) < 2:
        return poses
    feet, root = poses.ends[:, tips] * LEVEL / body.leg_length, poses.root[1:]
    steps = np.pad(root[:, None, 1:3], ((0, 0), (0, 0), (0, 1)))
    slides = np.diff(feet, axis=0) * fps + root[:, :1, None] * cross(UP, feet[1:]) + steps
    shares = down / np.maximum(down.sum(axis=1, keepdims=True), 1)

    def mean(values: Floats) -> Floats:
        return np.einsum("fl,fl...->f...", shares, values)

    levers = cross(UP, feet[1:] - mean(feet[1:])[:, None])
    spin = mean(dot(levers, slides)) / (mean(dot(levers, levers)) + _ONE_FOOT**2)
    drift = mean(slides) - spin[:, None] * cross(UP, mean(feet[1:]))
    frames = np.arange(len(poses.root)) - 1
    errors = [np.interp(frames, stands, each[stands]) for each in (spin, *drift.T[:2])]
    mend = smooth(np.stack(errors, axis=1), _SECONDS * fps)
    return replace(poses, root=poses.root - np.pad(mend, ((0, 0), (0, 1))))

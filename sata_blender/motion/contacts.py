"""When feet are planted, and where the floor is. Lengths are in strides."""

from dataclasses import dataclass, replace

import numpy as np

from . import quat
from .arrays import LEVEL, UP, Bools, Floats, dot, envelope, length, runs, smooth, unit, velocity
from .body import Limb, Motion
from .treadmill import foot_lifts, foot_places, recover_travel

_NEAR_FLOOR = 0.1


@dataclass(frozen=True, eq=False)
class Grounded:
    """A motion that stands on z = 0 and travels as its feet say."""

    motion: Motion
    contacts: Bools  # [F, legs]
    treadmill: Floats  # [3] the travel per frame that was added to an in-place clip
    skates: bool  # its feet push back without keeping pace, as keyed feet often do
    cycle: int  # the frames after which a loop repeats, or 0
    floor: float  # the height that the floor had, in the body's units
    pinned: Bools  # [F, legs] stretches that an animator has set, which hold without any slip

    def with_contacts(self, contacts: Bools) -> "Grounded":
        pinned = contacts != self.contacts
        for flags, changed in zip(contacts.T, pinned.T, strict=True):
            for start, stop in runs(flags):
                changed[start:stop] = changed[max(start - 1, 0) : stop + 1].any()
        return replace(self, contacts=contacts, pinned=pinned)


def ground(motion: Motion, origin: int = 0, cycle: int = 0, *, has_floor: bool = True) -> Grounded:
    """For a repeated loop, `origin` is the frame where the clip itself starts.

    Without a floor, z = 0 is the lowest that a foot gets, and one may be planted at any height.
    """
    none = np.zeros((len(motion), len(motion.body.legs)), bool)
    if not motion.body.legs:
        floor = 0.0 if motion.body.has_wings else np.percentile(motion.ends[..., 2].min(axis=1), 10)
        return Grounded(motion.shifted(-UP * floor), none, np.zeros(3), False, cycle, floor, none)
    treadmill = recover_travel(
        motion.frames(slice(origin, origin + cycle + 1)) if cycle else motion
    )
    motion = motion.shifted((np.arange(len(motion))[:, None] - origin) * treadmill)
    heights, still, pushes = foot_heights(motion), _is_still(motion), _pushes_back(motion)
    covered = length(np.diff(motion.hub * LEVEL, axis=0))[pushes[1:].any(axis=1)].sum()
    slides = (still & pushes).sum() < 0.5 * pushes.sum() and covered > 1.5 * motion.body.stride
    skates = bool(treadmill.any() or (slides and np.median(heights[pushes]) < 0.25))
    floor = (
        float(np.median(heights[pushes]))
        if skates and pushes.any()
        else _floor(motion, heights, still)
    )
    if not (has_floor or skates):
        floor = float(heights.min())
    elif floor < 0 and _only_digs_in(motion, heights, floor):
        floor = 0.0
    heights = heights - floor
    contacts = still & (heights < _NEAR_FLOOR + _stairs(motion, still, heights)[:, None])
    if not has_floor and not skates:
        contacts = _stands_anywhere(motion, still)
    if skates:
        contacts |= pushes & (heights < 2 * _NEAR_FLOOR)
    elif _flies(motion, heights):
        contacts[:] = False
    _tidy(contacts, motion.fps, skates=skates)
    floor *= motion.body.stride
    return Grounded(motion.shifted(-UP * floor), contacts, treadmill, skates, cycle, floor, none)


def foot_heights(motion: Motion) -> Floats:
    """[F, legs] of the lowest point of each sole."""
    heights = [motion.sole_clearance(limb).min(axis=1) for limb in motion.body.legs]
    return np.stack(heights, axis=1) / motion.body.stride


def pivot_steps(motion: Motion, limb: Limb) -> Floats:
    """[F, 3] in the body's units: how far the sole's lowest point has slid since the last frame."""
    clearance = motion.sole_clearance(limb) / motion.body.stride
    clearance = np.maximum(clearance[1:], clearance[:-1])
    weights = np.exp((clearance.min(axis=1, keepdims=True) - clearance) / 0.01)
    weights /= weights.sum(axis=1, keepdims=True)
    steps = np.diff(motion.ends[:, limb.sole], axis=0) * weights[..., None]
    return np.vstack([np.zeros(3), steps.sum(axis=1) * LEVEL])


def _is_still(motion: Motion) -> Bools:
    """Measured against the swinging feet nearby, so that slow motion has the same contacts."""
    soles = [smooth(motion.ends[:, limb.sole], motion.fps / 90) for limb in motion.body.legs]
    speeds = np.stack([length(velocity(sole)).min(axis=1) for sole in soles], axis=1)
    speeds *= motion.fps / motion.body.stride
    swing = envelope(speeds.max(axis=1), 0.3 * motion.fps)
    return speeds < np.maximum(0.13 * swing, 0.1)[:, None]


def _pushes_back(motion: Motion) -> Bools:
    """Whether each foot is low and falls behind the travelling body."""
    travel = velocity(smooth(motion.hub * LEVEL, 0.15 * motion.fps)) / motion.body.stride
    pace, lifts = length(travel)[:, None], foot_lifts(motion)
    lags = dot(velocity(foot_places(motion)), unit(travel)[:, None]) < 0.75 * pace
    room = np.clip(0.6 * np.ptp(lifts, axis=0), 0.05, 0.12)
    return lags & (lifts < np.percentile(lifts, 10, axis=0) + room) & (pace * motion.fps > 0.15)


def _floor(motion: Motion, heights: Floats, still: Bools) -> float:
    body, lowest = motion.body, heights.min(axis=1)
    levels = np.where(still, heights, np.inf).min(axis=1)
    levels = levels[levels < lowest + 0.02]
    if len(levels) < 0.1 * len(motion):  # swimming or falling: only a floor too high is wrong
        return min(float(np.percentile(lowest, 5)), 0.0)
    level = float(np.median(levels[levels < np.percentile(levels, 15) + _NEAR_FLOOR]))
    if level > (reached := float(np.percentile(lowest, 10))) + _NEAR_FLOOR:
        level = reached  # what stood still was a pose held in the air
    hovers = level > 0.05 and body.has_wings
    is_lying = level > 0 and np.median(motion.hub[:, 2]) - level * body.stride < 0.3 * body.rise
    return 0.0 if hovers or is_lying else level


def _only_digs_in(motion: Motion, heights: Floats, level: float) -> bool:
    """Keyed feet often sink through the rig's own floor as it lunges, falls or lies."""
    body, hips = motion.body, motion.hub[:, 2] / motion.body.rise
    stands_on_own = (np.abs(heights) < 0.02).all(axis=1).any()
    lies_on_own = hips.min() > 0 and np.median(hips) < 0.55
    depth = level * body.stride / body.rise
    is_standing_tall = (hips - depth > 0.85) & (hips < 1 + depth / 2)
    has_stepped_down = (is_standing_tall & (heights < level + 0.06).all(axis=1)).any()
    return bool((stands_on_own or lies_on_own) and not has_stepped_down)


def _flies(motion: Motion, heights: Floats) -> bool:
    """Flight is often keyed in place, with the legs just off the floor and the wings through it."""
    tips = [limb.bones[-1] for limb in motion.body.limbs if limb.role.chain == "wing"]
    beats_through = bool(tips) and np.mean(motion.ends[:, tips, 2] < -0.05) > 0.1
    return bool(beats_through or (tips and heights.min() > 0.05))


def _stairs(motion: Motion, still: Bools, heights: Floats) -> Floats:
    """[F] the height of the stair or the box that the lowest foot rests on."""
    level = np.zeros(len(motion))
    resting = np.take_along_axis(still, heights.argmin(axis=1)[:, None], axis=1)[:, 0]
    for start, stop in [] if motion.body.has_wings else runs(resting):
        if stop - start > 0.25 * motion.fps:  # longer than the top of a jump
            level[start:stop] = heights[start:stop].min(axis=1).clip(min=0)
    return level


def _stands_anywhere(motion: Motion, still: Bools) -> Bools:
    """Feet that hold still, for longer than a turning point, under an upright trunk."""
    stands = still & (quat.rotate(motion.turns[:, [motion.body.pelvis]], UP)[..., 2] > 0.6)
    for flags in stands.T:
        _flip_short(flags, runs(flags), 0.2 * motion.fps)
    return stands


def _tidy(contacts: Bools, fps: float, *, skates: bool) -> None:
    """Close gaps, and then drop touches, that are too short to be real."""
    for flags in contacts.T:
        _flip_short(flags, runs(~flags), 0.07 * fps)
        spans = runs(flags)
        # A keyed toe that digs in as it swings is no step.
        usual = np.percentile([b - a for a, b in spans], 75) if skates and spans else 0.0
        _flip_short(flags, spans, max(0.03 * fps, 0.35 * float(usual)))


def _flip_short(flags: Bools, spans: list[tuple[int, int]], least: float) -> None:
    for start, stop in spans:
        if start and stop < len(flags) and stop - start < least:
            flags[start:stop] = ~flags[start:stop]

"""When feet are planted, and where the floor is. Lengths are in leg lengths."""

from dataclasses import dataclass, replace

import numpy as np

from ..body.body import Limb, Motion
from ..core import quat
from ..core.arrays import (
    LEVEL,
    UP,
    Bools,
    Floats,
    dot,
    envelope,
    length,
    runs,
    smooth,
    unit,
    velocity,
)
from .elevation import FLAT_SOLE, SOLE_OFFSET, elevation, foot_heights, sole_tilts
from .treadmill import foot_lifts, foot_places, recover_travel

_NEAR_FLOOR = 0.1
_SKATING_HEIGHT, _OVER_A_STAIR = 0.25, 0.25
_PIVOT_SOFTNESS = 0.01
_LEAST_TRAVEL = 1.5


@dataclass(frozen=True, eq=False)
class GroundedMotion:
    """A motion that stands on z = 0 and travels as its feet say."""

    motion: Motion
    contacts: Bools  # [F, legs]
    treadmill: Floats  # [3] the travel per frame that was added to an in-place clip
    skates: bool  # its feet push back without keeping pace, as keyed feet often do
    cycle: int  # the frames after which a loop repeats, or 0
    elevation: Floats  # [F] in the body's units: the height of that plane over the rig's floor
    sole_offset: float  # how far over that plane this rig's soles stood, in the body's units
    pinned: Bools  # [F, legs] stretches that an animator has set, which hold without any slip

    def with_contacts(self, contacts: Bools) -> "GroundedMotion":
        pinned = contacts != self.contacts
        for flags, changed in zip(contacts.T, pinned.T, strict=True):
            for start, stop in runs(flags):
                changed[start:stop] = changed[max(start - 1, 0) : stop + 1].any()
        return replace(self, contacts=contacts, pinned=pinned)


def ground(
    motion: Motion, origin: int = 0, cycle: int = 0, *, has_floor: bool = True
) -> GroundedMotion:
    """For a repeated loop, `origin` is the frame where the clip itself starts.

    Without a floor, z = 0 is the lowest that the body gets, and a foot may stand at any height.
    """
    body, none = motion.body, np.zeros((len(motion), len(motion.body.legs)), bool)
    deepest = (
        foot_heights(motion).min() * body.leg_length if body.legs else motion.ends[..., 2].min()
    )
    raised = elevation(motion) if has_floor else np.full(len(motion), deepest)
    motion = motion.shifted(-np.outer(raised, UP))
    if not body.legs:
        lowest = 0.0 if body.has_wings else np.percentile(motion.ends[..., 2].min(axis=1), 10)
        offset = float(lowest * (abs(lowest) < SOLE_OFFSET * body.leg_length))
        motion = motion.shifted(-UP * offset)
        return GroundedMotion(motion, none, np.zeros(3), False, cycle, raised, offset, none)
    treadmill = recover_travel(
        motion.frames(slice(origin, origin + cycle + 1)) if cycle else motion
    )
    motion = motion.shifted((np.arange(len(motion))[:, None] - origin) * treadmill)
    heights, still, pushes = foot_heights(motion), _is_still(motion), _pushes_back(motion)
    slides = (still & pushes).sum() < 0.5 * pushes.sum() and _gets_anywhere(motion, pushes)
    skates = bool(treadmill.any() or (slides and np.median(heights[pushes]) < _SKATING_HEIGHT))
    offset = _sole_offset(motion, heights, pushes if skates else None, still)
    offset *= has_floor or skates
    heights = heights - offset
    contacts = still & (heights < _NEAR_FLOOR + _stairs(motion, still, heights)[:, None])
    if not has_floor and not skates:
        contacts = _stands_anywhere(motion, still)
    elif np.ptp(raised):  # a foot stays on the upper stair while the elevation follows the other
        in_world = motion.shifted(np.outer(raised, UP))
        contacts |= _stands_anywhere(in_world, _is_still(in_world)) & (raised != 0)[:, None]
    if skates:
        contacts |= pushes & (heights < 2 * _NEAR_FLOOR)
    elif _flies(motion, heights):
        contacts[:] = False
    _tidy(contacts, motion.fps, skates=skates)
    offset *= body.leg_length
    motion = motion.shifted(-UP * offset)
    return GroundedMotion(motion, contacts, treadmill, skates, cycle, raised, offset, none)


def pivot_steps(motion: Motion, limb: Limb) -> Floats:
    """[F, 3] in the body's units: how far the sole's lowest point has slid since the last frame."""
    return sole_steps(
        motion.ends[:, limb.sole], motion.sole_clearance(limb) / motion.body.leg_length
    )


def sole_steps(points: Floats, clearance: Floats) -> Floats:
    """The same from a sole's points [F, P, 3], and their clearance [F, P] in leg lengths."""
    weights = pivot_shares(np.maximum(clearance[1:], clearance[:-1]))
    steps = np.diff(points, axis=0) * weights[..., None]
    return np.vstack([np.zeros(3), steps.sum(axis=1) * LEVEL])


def pivot_shares(clearance: Floats) -> Floats:
    """[F, P] how much a sole stands on each of its points, from their clearance in leg lengths."""
    weights = np.exp((clearance.min(axis=1, keepdims=True) - clearance) / _PIVOT_SOFTNESS)
    return weights / weights.sum(axis=1, keepdims=True)


def _is_still(motion: Motion) -> Bools:
    """Measured against the swinging feet nearby, so that slow motion has the same contacts."""
    soles = [smooth(motion.ends[:, limb.sole], motion.fps / 90) for limb in motion.body.legs]
    speeds = np.stack([length(velocity(sole)).min(axis=1) for sole in soles], axis=1)
    speeds *= motion.fps / motion.body.leg_length
    swing = envelope(speeds.max(axis=1), 0.3 * motion.fps)
    return speeds < np.maximum(0.13 * swing, 0.1)[:, None]


def _pushes_back(motion: Motion) -> Bools:
    """Whether each foot is low and falls behind the travelling body."""
    travel = (
        velocity(smooth(motion.root_position * LEVEL, 0.15 * motion.fps)) / motion.body.leg_length
    )
    pace, lifts = length(travel)[:, None], foot_lifts(motion)
    lags = dot(velocity(foot_places(motion)), unit(travel)[:, None]) < 0.75 * pace
    room = np.clip(0.6 * np.ptp(lifts, axis=0), 0.05, 0.12)
    return lags & (lifts < np.percentile(lifts, 10, axis=0) + room) & (pace * motion.fps > 0.15)


def _gets_anywhere(motion: Motion, pushes: Bools) -> bool:
    """By pushing with its feet. The hips of a body that spins on the spot only go round."""
    path = motion.root_position * LEVEL / motion.body.leg_length
    covered = length(np.diff(path, axis=0))[pushes[1:].any(axis=1)].sum()
    return bool(covered > _LEAST_TRAVEL and length(np.ptp(path, axis=0)) > _LEAST_TRAVEL)


def _sole_offset(motion: Motion, heights: Floats, pushes: Bools | None, still: Bools) -> float:
    """The height at which the soles stand, where that misses the floor a little all the time.

    `pushes` takes the place of `still` for feet that skate.
    """
    lowest = heights.min(axis=1)
    if pushes is not None and pushes.any():
        level = float(np.median(heights[pushes]))
        return level if abs(level) < _SKATING_HEIGHT else 0.0
    levels = np.where(still, heights, np.inf).min(axis=1)
    dangles = (lowest > _NEAR_FLOOR / 2) & (sole_tilts(motion).min(axis=1) > FLAT_SOLE)
    levels = levels[(levels < lowest + 0.02) & ~dangles]
    if len(levels) < 0.1 * len(motion):  # it swims or falls
        return 0.0
    level = float(np.median(levels[levels < np.percentile(levels, 15) + _NEAR_FLOOR]))
    only_digs_in = level < 0 and (np.abs(heights) < 0.02).all(axis=1).any()
    is_lying = (
        np.median(motion.root_position[:, 2]) - level * motion.body.leg_length
        < 0.3 * motion.body.root_height
    )
    hovers = level > _NEAR_FLOOR / 2 and motion.body.has_wings
    has_left = level > np.percentile(lowest, 10) + _NEAR_FLOOR  # and holds a pose in the air
    is_meant = abs(level) > SOLE_OFFSET or only_digs_in or is_lying or hovers or has_left
    return 0.0 if is_meant else level


def _flies(motion: Motion, heights: Floats) -> bool:
    """Flight is often keyed in place, with the legs just off the floor and the wings through it."""
    tips = [limb.bones[-1] for limb in motion.body.limbs_of("wing")]
    beats_through = bool(tips) and np.mean(motion.ends[:, tips, 2] < -0.05) > 0.1
    return bool(beats_through or (tips and heights.min() > 0.05))


def _stairs(motion: Motion, still: Bools, heights: Floats) -> Floats:
    """[F] the height of the stair or the box that the lowest foot rests on."""
    level = np.zeros(len(motion))
    lowest = np.arange(len(motion)), heights.argmin(axis=1)
    resting, is_flat = still[lowest], sole_tilts(motion)[lowest] < FLAT_SOLE
    hips = motion.root_position[:, 2] / motion.body.leg_length
    is_flat &= hips > heights.min(axis=1) + _OVER_A_STAIR  # or it flies or floats at full stretch
    for start, stop in [] if motion.body.has_wings else runs(resting):
        # Longer than the top of a jump, and not a foot that dangles.
        if stop - start > 0.25 * motion.fps and is_flat[start:stop].any():
            level[start:stop] = heights[start:stop].min(axis=1).clip(min=0)
    return level


def _stands_anywhere(motion: Motion, still: Bools) -> Bools:
    """Feet that hold still, for longer than a turning point, under an upright trunk."""
    stands = still & (quat.rotate(motion.rotations[:, [motion.body.pelvis]], UP)[..., 2] > 0.6)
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

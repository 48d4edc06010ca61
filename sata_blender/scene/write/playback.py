"""Plays a result in Blender, so that its report is of what the animator will see."""

from collections.abc import Generator
from dataclasses import replace
from typing import Any

import numpy as np

from ...motion.core import quat
from ...motion.core.arrays import Bools, Floats, Ints, angle_between, length
from ...motion.core.clip import Clip
from ...motion.retarget.checks import Spot
from ...motion.retarget.measurement import Playback
from ...motion.retarget.result import Result
from ..read import sampling
from ..read.constraints import what_holds
from ..tasks import Handle, in_thread
from .riders import Riders
from .target import KeyedMotion, Target

_MOST_BONE_FRAMES = 150_000  # about half a second of Blender's time
_WINDOW_FRAMES = 20
_HELD_ANGLE, _HELD_DISTANCE = np.radians(5), 0.02  # the latter in body sizes
_SHORTEST, _EVEN_SCALE = 0.005, 1.05  # in body sizes, and as a ratio
_MOST_NAMED = 4
_FAILS = 30.0  # in degrees or per cent, for the spine or a limb


def measure(
    target: Target, action: Handle, result: Result, keyed: KeyedMotion, *, is_alone: bool
) -> Generator[float, None, Result]:
    """With the NLA that the armature has, unless it `is_alone`."""
    times = result.take.to_clip_frames(keyed.frames)
    rows = _rows(len(times), len(target.find().pose.bones))
    riders = Riders.of(target.find(), target.bones)
    places, poses = yield from sampling.read_poses(
        lambda: (target.check(), action(), target.scene()),
        keyed.frames[rows],
        [*target.bones.names, *riders.names],
        as_assigned=not is_alone,
    )
    body = poses[:, : len(target.bones.names)]
    played = yield from in_thread(
        lambda: target.bones.clip(np.matmul(places[:, None], body), 1), 1.0
    )
    result = result.measured(Playback(played, rows, times, keyed.joints))
    held = _held(target, played, keyed.clip.frames(rows), keyed.joints, times[rows])
    names = np.array(target.bones.skeleton.names)
    main = {
        *names[result.core],
        *names[result.draft.chains.joints[result.draft.chains.axes.any(axis=1)]],
    }
    failures = [spot for spot, score in held if spot.bone in main and score > _FAILS][:1]
    failures = [] if result.failures else failures + riders.come_away(poses, times[rows])
    lines = [
        f"Check {result.described(spot)}" for spot, _ in held[:_MOST_NAMED] if spot not in failures
    ]
    if held and not result.failures:
        result = replace(result, worst=held[0][0])
    lines += [f"And {len(held) - _MOST_NAMED} more bones are off"] * (len(held) > _MOST_NAMED)
    score = result.error_score + sum(score for _, score in held)
    result = replace(result, report=result.report + lines + keyed.report, error_score=score)
    return result.failing(failures)


def _rows(frames: int, bones: int) -> Ints:
    """All frames or, of a long clip on a large rig, stretches from all over it."""
    windows = max(_MOST_BONE_FRAMES // bones // _WINDOW_FRAMES, 3)
    if frames <= windows * _WINDOW_FRAMES:
        return np.arange(frames)
    starts = np.linspace(0, frames - _WINDOW_FRAMES, windows).astype(int)
    return np.unique(starts[:, None] + np.arange(_WINDOW_FRAMES))


def _held(
    target: Target, played: Clip, meant: Clip, keyed: Bools, times: Floats
) -> list[tuple[Spot, float]]:
    """With a score, each bone that is off its keys, but not for what it carries."""
    skeleton, layout = target.bones.skeleton, target.bones.layout
    ends = [below[0] if below else joint for joint, below in enumerate(skeleton.children)]
    swings = angle_between(*(clip.positions[:, ends] - clip.positions for clip in (played, meant)))
    swings *= length(skeleton.offsets[ends]) > _SHORTEST * np.ptp(skeleton.rest, axis=0).max()
    wholes = quat.angle(quat.relative(played.rotations, meant.rotations))
    stretch = np.linalg.svd(target.bones.to_world[:3, :3], compute_uv=False)
    wholes *= stretch.max() < _EVEN_SCALE * stretch.min()  # or its bones shear, and have none
    # IK rolls a limb's bones onto their hinge, and a control rig spreads roll in its own way.
    may_roll = (
        np.isin(skeleton.names, [name for pair in layout.hinges for name in pair])
        | layout.is_whole_body
    )
    angles = np.where(may_roll | (swings.max(axis=0) > _HELD_ANGLE), swings, wholes)
    gaps = length(played.positions - meant.positions) / np.ptp(skeleton.rest, axis=0).max()
    armature: Any = target.find()
    found, is_off = [], np.zeros(len(skeleton), bool)
    for joint, name in enumerate(target.bones.names):
        parent, angle, gap = skeleton.parents[joint], angles[:, joint], gaps[:, joint]
        is_off[joint] = parent >= 0 and is_off[parent]
        is_turned = angle.max() > _HELD_ANGLE
        is_shifted = skeleton.can_move(joint) and gap.max() > _HELD_DISTANCE and not layout.hinges
        is_seen = (
            name in target.bones.deforming or not target.bones.deforming or layout.is_whole_body
        )
        if is_off[joint] or not (keyed[joint] and is_seen) or not (is_turned or is_shifted):
            continue
        is_off[joint] = True
        score = float(np.degrees(angle.max()) if is_turned else 100 * gap.max())
        amount = f"{score:.0f}°" if is_turned else f"{score:.0f}% of the body's size"
        controls = {name, *(c for c, link in layout.links.items() if link.leader == name)}
        cause = what_holds(armature, controls) or "it plays"
        time = float(times[(angle if is_turned else gap).argmax()])
        found.append((Spot(name, f"{cause} {amount} off", time), score))
    return sorted(found, key=lambda each: -each[1])

"""How good a motion is. The paper's measures are in cm, on a body scaled to 170 cm."""

import numpy as np

from ..body.body import Motion
from ..body.matching import counterpart
from ..core import quat
from ..core.arrays import LEVEL, Bools, Floats, angle_between, length, runs, unit
from ..gait.contacts import pivot_steps

BODY_CM = 170.0
_SKATING_HEIGHT_CM = 3.0


def joint_rotation_error(motion: Motion, truth: Motion) -> float:
    """JR: the mean angle, in radians, between local rotations."""
    parents = truth.body.parents

    def local(rotations: Floats) -> Floats:
        return quat.relative(
            np.where(parents[:, None] < 0, quat.IDENTITY, rotations[:, parents]), rotations
        )

    return float(quat.angle(quat.relative(local(motion.rotations), local(truth.rotations))).mean())


def root_error(motion: Motion, truth: Motion) -> float:
    """RT: the mean distance between the roots over the ground."""
    return BODY_CM * float(length((motion.root_position - truth.root_position) * LEVEL).mean())


def _joints_in_place(motion: Motion) -> Floats:
    """Every bone's start, and the tips, with the travel left out."""
    leaves = np.setdiff1d(np.arange(len(motion.body)), motion.body.parents)
    return (
        np.hstack([motion.starts, motion.ends[:, leaves]]) - (motion.root_position * LEVEL)[:, None]
    )


def joint_position_error(motion: Motion, truth: Motion) -> float:
    """JP, with the roots' ground positions aligned."""
    return BODY_CM * float(length(_joints_in_place(motion) - _joints_in_place(truth)).mean())


def retarget_error(motion: Motion, truth: Motion) -> float:
    """1000 times the mean squared coordinate error over the squared height, travel left out."""
    height = truth.body.ends[:, 2].max()
    return 1000 * float(
        np.mean((_joints_in_place(motion) - _joints_in_place(truth)) ** 2) / height**2
    )


def foot_skating(motion: Motion) -> float:
    """FS: the soles' speed in cm a frame at 30 fps, weighted by how near the floor they are."""
    skating = []
    for limb in motion.body.legs if len(motion) > 1 else []:
        speeds = length(np.diff(motion.ends[:, limb.sole], axis=0)) * BODY_CM * motion.fps / 30
        heights = motion.ends[1:, limb.sole, 2] * BODY_CM
        skating.append(np.mean(speeds * np.clip(2 - 2 ** (heights / _SKATING_HEIGHT_CM), 0, 1)))
    return float(np.mean(skating)) if skating else 0.0


def ground_penetration(motion: Motion) -> float:
    """GP: the mean depth of the joints under the floor."""
    return BODY_CM * float(np.maximum(-_joints_in_place(motion)[..., 2], 0).mean())


def swing_ratio(motion: Motion, truth: Motion) -> float:
    """How widely the limbs' ends move on the trunk, against the truth's; NaN if those barely do."""

    def swing(each: Motion) -> float:
        tips = [limb.bones[-1] for limb in each.body.limbs]
        back = quat.inverse(each.rotations[:, [each.body.pelvis]])
        return float(
            length(
                quat.rotate(back, each.ends[:, tips] - each.root_position[:, None]).std(axis=0)
            ).sum()
        )

    expected = swing(truth)
    return swing(motion) / expected if expected > 0.01 * max(len(truth.body.limbs), 1) else np.nan


def third_differences(points: Floats) -> Floats:
    """[F - 3] their mean length, over the points [F, n, 3]."""
    return length(np.diff(points, n=3, axis=0)).mean(axis=1)


def directions(motion: Motion) -> Floats:
    """[F, n, 3] of each limb's first and last segment or, without limbs, of all bones."""
    bones = [limb.segments[end] for limb in motion.body.limbs for end in (0, -1)]
    return unit(motion.ends - motion.starts)[:, bones or slice(None)]


def jerk(motion: Motion) -> float:
    """The joints' mean third difference, in cm at 30 fps."""
    changes = third_differences(_joints_in_place(motion))
    return BODY_CM * (motion.fps / 30) ** 3 * float(changes.mean()) if len(changes) else np.nan


def limb_jerk(motion: Motion) -> float:
    """That of the limbs' directions, in degrees at 30 fps, which no limb's length changes."""
    changes = third_differences(directions(motion)) * (motion.fps / 30) ** 3
    return float(np.degrees(changes.mean())) if len(changes) else np.nan


def limb_angle_error(motion: Motion, source: Motion) -> float:
    """The mean angle, in degrees, between the segments of arms and legs and the source's."""
    angles = []
    for limb in motion.body.limbs:
        other = counterpart(source.body, limb)
        if other and len(other.segments) == len(limb.segments):
            ours = (motion.ends - motion.starts)[:, limb.segments]
            angles.append(angle_between(ours, (source.ends - source.starts)[:, other.segments]))
    return float(np.degrees(np.hstack(angles).mean())) if angles else float("nan")


def planted_slide(motion: Motion, planted: list[Bools]) -> float:
    """How far a foot slides while it is down, on average, in leg lengths."""
    slides = []
    for limb, flags in zip(motion.body.legs, planted, strict=True):
        steps = length(pivot_steps(motion, limb))
        slides += [steps[start + 1 : stop].sum() for start, stop in runs(flags)]
    return float(np.mean(slides)) / motion.body.leg_length if slides else 0.0


def planted_height(motion: Motion, planted: list[Bools]) -> float:
    """How far a planted sole is from the floor, on average, in leg lengths."""
    heights = [
        np.abs(motion.sole_clearance(limb).min(axis=1)[flags])
        for limb, flags in zip(motion.body.legs, planted, strict=True)
    ]
    every = np.concatenate([np.zeros(0), *heights])
    return float(every.mean()) / motion.body.leg_length if len(every) else 0.0

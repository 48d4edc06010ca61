"""A draw may miss its action, such as a jump that stays on the floor. It is then drawn again."""

import numpy as np

from ...motion.acting.cues import Cues
from ...motion.acting.events import find_events
from ...motion.acting.strokes import BlowClassifier
from ...motion.body.poses import NETWORK_FPS, Poses, to_motion
from ...motion.core.arrays import length
from ...motion.core.roles import SIDES
from ...motion.gait.root_from_feet import root_from_feet

MOST_DRAWS, PASSABLE = 5, 0.6
_STRIKES = ("attack", "punch", "slash", "throw", "bite")
_PACES = {"walk": 0.6, "run": 2.2}  # in leg lengths a second
_LOWEST_JUMP, _HIGHEST_JUMP = 0.2, 1.3  # in leg lengths
_RAISED = 0.5  # of the frames, in which a hand is over the chest
_SINKS = {"die": 0.7, "sit": 0.35, "duck": 0.3}  # of the hips' height


def action_score(poses: Poses, kind: str, way: str) -> float:
    """How plainly the poses show what was asked for. From 1 on, they will do."""
    body, heights = poses.body, poses.ends[..., 2]
    starts_in_the_air = bool(body.legs) and heights[0].min() > 0.2 * body.leg_length
    if starts_in_the_air and kind in ("jump", "kick", *_STRIKES, *_SINKS):
        return 0.0
    if way in SIDES:
        turned = poses.root[:, 0].sum() / NETWORK_FPS
        return float(turned if way == "left" else -turned) / 1.1
    if kind in _PACES and not way:
        return -float(root_from_feet(poses, NETWORK_FPS).root[:, 2].mean()) / _PACES[kind]
    if kind in ("jump", "hurdle"):
        lowest = heights.min(axis=1) / body.leg_length
        clearance = float(lowest.max() - max(lowest[0], lowest[-1], 0))
        share = min(clearance / _LOWEST_JUMP, _HIGHEST_JUMP / max(float(lowest.max()), 1e-6))
        return max(share, 0) ** 4  # steep, since a near miss either way is no jump to keep
    if kind in _SINKS:
        return float(min(poses.root[0, 3], 1) - poses.root[:, 3].min()) / _SINKS[kind]
    if kind == "kick" and body.legs:
        return float(heights[:, [leg.sole[-1] for leg in body.legs]].max()) / (
            0.6 * body.leg_length
        )
    arms = [x for x in body.limbs if x.role.chain == "arm" and not x.bears_weight]
    if kind in ("wave", "cheer") and arms:
        hands = heights[:, [arm.bones[-1] for arm in arms]].max(axis=1)
        return float(np.mean(hands > heights[:, body.chest])) / _RAISED
    if kind in _STRIKES:
        ends = poses.ends[:, [role.chain != "tail" for role in body.roles]]
        speed = length(np.diff(ends, axis=0)).max() * NETWORK_FPS
        return float(min(speed / 2.5, length(ends - ends[0]).max() / 0.35))
    return 1.0


def event_score(
    poses: Poses, event: str, kind: str, classifier: BlowClassifier, score: float
) -> float:
    """For a human's draw that a creature is to act out: it does if it finds that event in it."""
    yaw = np.cumsum(poses.root[:, 0]) / NETWORK_FPS
    motion = to_motion(root_from_feet(poses, NETWORK_FPS), yaw, NETWORK_FPS)
    found = [each for each in find_events(Cues.of(motion), classifier) if each.kind == event]
    if not found or found[0].phase[0] > 0:
        return min(score, PASSABLE) / 2
    if not found[0].stroke:
        return score
    is_swing = any(each.stroke and each.stroke.is_swing for each in found)
    return PASSABLE if kind == "bite" and is_swing else 1.0

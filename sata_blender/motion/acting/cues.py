"""What any body does, as curves that do not depend on its skeleton."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..body import loops
from ..body.body import Body, Limb, Motion
from ..body.poses import facing_yaw, heading
from ..body.stature import head_bones, stature
from ..core import quat
from ..core.arrays import (
    LEVEL,
    UP,
    Bools,
    Floats,
    angle_between,
    envelope,
    length,
    ramp,
    sliding_maximum,
    smooth,
    velocity,
)
from ..gait.contacts import ground

_PATH_SECONDS, _FACING_SECONDS, _GAZE_SECONDS = 0.3, 0.4, 2.0
_TRAVELS = 0.35, 0.8  # in leg lengths a second
UNDER_WAY = 0.5  # of `Cues.travels`
_GETS_AWAY = 0.7, 1.2  # in leg lengths, within two seconds
_LYING = np.radians([45, 80])
_ALOFT, _RISEN = (0.3, 0.1), (1.6, 1.25)  # in leg lengths, and of the hips' standing height
_WIDEST_GAZE, _TURNS, _ON_AXIS = np.radians([75, 25, 35])
_SPINS, _SPIN_SECONDS, _QUICK_SECONDS = np.radians([100, 150]), 1.0, 0.1
_HUMAN_LIMBS = {"forelimb": 0.37, "foot": 0.58}  # in statures


class Part(NamedTuple):
    """An end of the body that may lead a movement."""

    kind: str  # "jaws", "forelimb", "foot", "tail" or "wing"
    sign: int  # 1 on the left, -1 on the right, 0 on the midline
    bones: list[int]  # from the trunk to its tip


def is_humanoid(body: Body) -> bool:
    """In whole or in part. A cobra stands upright too."""
    return body.has_upright_chest or body.plan == "biped"


def forelimbs(body: Body) -> list[Limb]:
    """Its first pair of free arms or, without one, the front pair of several that it stands on."""
    free = [x for x in body.limbs if x.role.chain in ("arm", "tentacle") and not x.bears_weight]
    return sorted(free, key=lambda limb: limb.role.number)[:2] or body.legs[2:][-2:]


def parts(body: Body) -> list[Part]:
    wings = body.limbs_of("wing")
    pairs = {"forelimb": forelimbs(body), "foot": body.legs[:2], "wing": wings[:2]}
    found = [Part("jaws", 0, head_bones(body))]
    found += [Part(kind, x.sign, x.bones) for kind, limbs in pairs.items() for x in limbs]
    return found + [Part("tail", 0, body.chain("tail"))] * bool(body.chain("tail"))


def effort(motion: Motion) -> Floats:
    """[F] the joints' mean speed in body sizes a second, with travel left out."""
    return length(velocity(motion.ends_in_place)).mean(axis=1) * motion.fps


def trunk_rotations(body: Body, rotations: Floats) -> Floats:
    """[..., 4] halfway between those of the pelvis and the chest."""
    return quat.blend(rotations[..., body.pelvis, :], rotations[..., body.chest, :], 0.5)


def slowly(curve: Floats, sigma: float) -> Floats:
    """A wide blur that, unlike `smooth`, does not keep the values at the ends."""
    margin = int(3 * sigma) + 1
    padded = np.pad(curve, [(margin, margin)] + [(0, 0)] * (curve.ndim - 1), mode="symmetric")
    return smooth(padded, sigma)[margin:-margin]


@dataclass(frozen=True, eq=False)
class Cues:
    """Each is a curve over the frames."""

    motion: Motion  # on the floor, with its travel
    contacts: Bools  # [F, legs]
    origin: int = 0  # the frame where the clip itself starts, if it is a loop that runs on
    cycle: int = 0  # the frames after which that repeats

    @classmethod
    def of(cls, motion: Motion) -> "Cues":
        """Of a whole clip. A loop runs on past both its ends, as it does in a retarget."""
        cycle = loops.cycle_length(motion)
        margin = loops.margin_frames(motion.fps) if cycle else 0
        whole = loops.repeat(motion, cycle, -margin, cycle + margin + 1) if cycle else motion
        grounded = ground(whole, margin, cycle)
        return cls(grounded.motion, grounded.contacts, margin, cycle)

    def __len__(self) -> int:
        return len(self.motion)

    def frames(self, seconds: float) -> int:
        return max(round(seconds * self.motion.fps), 1)

    def is_own(self, frame: int) -> bool:
        """Whether the frame is the clip's, and not a copy from before or after it."""
        return not self.cycle or 0 <= frame - self.origin < self.cycle

    def lap(self, frame: int) -> tuple[int, int]:
        """The first and last frames of the clip, or of the copy of it that holds this frame."""
        if not self.cycle:
            return 0, len(self) - 1
        first = frame - (frame - self.origin) % self.cycle
        return first, first + self.cycle

    @cached_property
    def effort(self) -> Floats:
        return effort(self.motion) / stature(self.motion.body)

    @cached_property
    def path(self) -> Floats:
        """[F, 3] its way over the ground, without the sway."""
        return smooth(self.motion.root_position * LEVEL, _PATH_SECONDS * self.motion.fps)

    @cached_property
    def speed(self) -> Floats:
        """In leg lengths a second."""
        return length(velocity(self.path)) * self.motion.fps / self.motion.body.leg_length

    @cached_property
    def travels(self) -> Floats:
        """From 0 on the spot to 1 under way. A lunge or a stagger is no travel."""
        steps = slowly(velocity(self.path), _FACING_SECONDS * self.motion.fps)
        around = np.add.outer(np.arange(len(self)), [-self.frames(1), self.frames(1)])
        covered = np.diff(self.path[around.clip(0, len(self) - 1)], axis=1)[:, 0]
        pace, far = (
            length(np.array([steps * self.motion.fps, covered])) / self.motion.body.leg_length
        )
        return ramp(pace, *_TRAVELS) * ramp(far, *_GETS_AWAY)

    @cached_property
    def stands(self) -> Floats:
        """From 0 under way or in the air, to 1 on the spot."""
        near = ramp(self.clearance, *_ALOFT) * ramp(self.hips, *_RISEN)
        near = slowly(near, _QUICK_SECONDS * self.motion.fps)
        return (1 - self.travels) * (near if self.motion.body.legs else 1)

    @cached_property
    def facing(self) -> Floats:
        """The yaw that it attends to. In a spin, that goes round with its hips."""
        hips, fps = heading(self.motion), self.motion.fps
        steady, radius = self._steady_facing(hips), self.frames(_SPIN_SECONDS / 2)
        turns = sliding_maximum(hips, radius) + sliding_maximum(-hips, radius)
        spins = envelope(ramp(turns, *_SPINS), _FACING_SECONDS * fps / 2)
        return steady + spins * (smooth(hips, _QUICK_SECONDS * fps) - steady)

    def _steady_facing(self, hips: Floats) -> Floats:
        """A boxer's hips stand side-on, and swing with each punch."""
        motion = self.motion
        steady = slowly(hips, _FACING_SECONDS * motion.fps)
        gaze = facing_yaw(motion.rotations[:, head_bones(motion.body)[-1:]]) - steady
        gaze = np.arctan2(np.sin(gaze), np.cos(gaze)).clip(-_WIDEST_GAZE, _WIDEST_GAZE)
        gaze = slowly(gaze * (1 - self.travels), _GAZE_SECONDS * motion.fps) * motion.body.upright
        # Clips that meet lying down must agree there, whatever comes before or after.
        tilts = angle_between(quat.rotate(motion.rotations[:, motion.body.pelvis], UP), UP)
        lies = ramp(tilts, *_LYING) * motion.body.upright
        facing = steady + gaze + np.maximum(self.travels, lies) * (hips - steady - gaze)
        turned = hips[self.origin + self.cycle if self.cycle else -1] - hips[self.origin]
        if self.travels.max() > UNDER_WAY or abs(turned) > _TURNS or np.ptp(facing) > _WIDEST_GAZE:
            return facing
        # A clip on the spot is keyed to face along an axis, and so are the clips around it.
        axis = np.round(facing.mean() / (np.pi / 2)) * np.pi / 2
        return np.full(len(self), axis if abs(axis - facing.mean()) < _ON_AXIS else facing.mean())

    @cached_property
    def trunk(self) -> Floats:
        """[F, 4] its rotation, as seen from where it faces."""
        rotations = trunk_rotations(self.motion.body, self.motion.rotations)
        return quat.mul(quat.yaw(-self.facing), rotations)

    @cached_property
    def tilt(self) -> Floats:
        return angle_between(quat.rotate(self.trunk, UP), UP)

    @cached_property
    def hips(self) -> Floats:
        """Their height, which is 1 in the stance."""
        body = self.motion.body
        return 1 + (self.motion.root_position[:, 2] - body.root_position[2]) / body.root_height

    @cached_property
    def shoulders(self) -> Floats:
        """Their height, which is 1 in the stance."""
        body, chest = self.motion.body, self.motion.body.chest
        offset = quat.rotate(self.motion.rotations[:, chest], body.shoulders - body.starts[chest])
        rise = self.motion.starts[:, chest, 2] + offset[:, 2] - body.shoulders[2]
        return 1 + rise / max(float(body.shoulders[2]), body.root_height / 2)

    @cached_property
    def clearance(self) -> Floats:
        """The height of all but its tail and wings, in leg lengths."""
        body = self.motion.body
        bones = [role.chain not in ("tail", "wing") or not body.legs for role in body.roles]
        return self.motion.ends[:, bones, 2].min(axis=1) / body.leg_length

    @cached_property
    def feet(self) -> Floats:
        """[F, 3] the middle of its ankles from the root, in leg lengths, as the body faces."""
        motion, ankles = self.motion, [leg.segments[-1] for leg in self.motion.body.legs]
        feet = (
            motion.ends[:, ankles].mean(axis=1) - motion.root_position if ankles else 0 * self.path
        )
        return quat.rotate(quat.yaw(-self.facing), feet) / motion.body.leg_length

    def places(self, part: Part) -> Floats:
        """[F, 3] the part's tip from its place in the stance, in statures, as the body faces."""
        body, tip = self.motion.body, part.bones[-1]
        seen = quat.rotate(quat.yaw(-self.facing), self.motion.ends[:, tip] - self.path)
        unit = stature(body)
        if body.upright and part.kind in _HUMAN_LIMBS:  # a short arm's blow is no smaller a blow
            unit = max(body.lengths[part.bones].sum() / _HUMAN_LIMBS[part.kind], unit / 3)
        return (seen - body.ends[tip]) / unit

"""A movement primitive: how a body does one thing, as a function of phase and not of time."""

from dataclasses import dataclass, replace

import numpy as np

from ..body.body import Body
from ..body.poses import Poses, to_poses
from ..core import quat
from ..core.arrays import LEFT, LEVEL, MIRROR, Floats, length, sample, smooth
from .cues import Cues, trunk_rotations
from .events import STAGES, Event

SAMPLES = 8  # in each stage
_ROUNDING = 0.6  # in samples
_SPREAD = 0.7  # a wing's width over its length


def local_rotations(body: Body, rotations: Floats) -> Floats:
    """[..., B, 4] each bone's rotation on its parent's, from those in the world."""
    local = body.on_parents(rotations)
    local[..., 0, :] = rotations[..., 0, :]
    return local


def world_rotations(body: Body, local: Floats) -> Floats:
    rotations = local.copy()
    for bone, parent in enumerate(body.parents[1:].tolist(), start=1):
        rotations[..., bone, :] = quat.mul(rotations[..., parent, :], local[..., bone, :])
    return rotations


def added_rotations(body: Body, rest: Floats, rotations: Floats) -> Floats:
    """[F, B, 4] what each joint adds to the pose `rest` [B, 4]."""
    local, resting = (local_rotations(body, each) for each in (rotations, rest))
    return quat.mul(local, quat.inverse(resting))


def bends_between(body: Body, rest: Floats, rotations: Floats) -> Floats:
    """[F, B, 3] the same as rotation vectors, which go on growing past half a turn."""
    return quat.to_path(added_rotations(body, rest, rotations))


def bent(body: Body, rest: Floats, bends: Floats) -> Floats:
    """The rotations in the world that `bends_between` was given."""
    return world_rotations(body, quat.mul(quat.from_vector(bends), local_rotations(body, rest)))


@dataclass(frozen=True, eq=False)
class Primitive:
    """K samples, evenly spaced in phase, of how a body departs from standing. It faces -Y."""

    bends: Floats  # [K, B, 3] see `bends_between`
    tilt: Floats  # [K, 3] a rotation vector for the whole body, which only a fall has
    shift: Floats  # [K, 3] of the root, in the body's units

    def at(self, phase: Floats) -> "Primitive":
        curves = (smooth(each, _ROUNDING) for each in (self.bends, self.tilt, self.shift))
        return Primitive(*(sample(curve, phase * SAMPLES) for curve in curves))

    def in_cycles(self, cycles: Floats) -> "Primitive":
        """For one that repeats, and whose last sample is its first."""
        curves, count = (self.bends, self.tilt, self.shift), len(self.tilt) - 1
        laps = Primitive(*(np.concatenate([curve[:-1]] * 3) for curve in curves))
        return laps.at((cycles % 1 + 1) * count / SAMPLES)

    def scaled(self, gains: Floats | float) -> "Primitive":
        """By one gain, or by one for each sample."""
        column = np.reshape(gains, (-1, 1))
        return replace(self, bends=column[:, None] * self.bends, shift=column * self.shift)

    def mirrored(self) -> "Primitive":
        """From a body's mirror image to the body."""
        return Primitive(-MIRROR * self.bends, -MIRROR * self.tilt, MIRROR * self.shift)

    def ends(self, body: Body, rest: Floats) -> Floats:
        """[K, B, 3] without the tilt."""
        return body.place(bent(body, rest, self.bends), body.root_position + self.shift)[1]


@dataclass(frozen=True, eq=False)
class Example:
    """What a real clip does at K even steps of phase."""

    poses: Poses  # in a fall they are level, and `tilt` has the trunk's rotation
    tilt: Floats
    shift: Floats

    @classmethod
    def of(cls, cues: Cues, event: Event) -> "Example":
        phase = event.phase[: int(event.phase.argmax()) + 1]
        wanted = np.linspace(0, STAGES[event.kind], STAGES[event.kind] * SAMPLES + 1)
        times = event.first + np.interp(wanted, phase, np.arange(len(phase)))
        example = cls.at(cues, times, is_gait=False)
        if event.kind != "fall":
            return example
        poses = example.poses
        trunk = trunk_rotations(poses.body, poses.rotations)
        tilt = quat.to_path(np.vstack([np.tile(trunk[0], (len(trunk), 1)), trunk]))[len(trunk) :]
        level = quat.relative(trunk[:, None], poses.rotations)
        root = np.tile([0.0, 0, 0, 1], (len(times), 1))
        return cls(Poses(poses.body, level, root, 0 * poses.contacts), tilt, example.shift)

    @classmethod
    def at(cls, cues: Cues, times: Floats, *, is_gait: bool) -> "Example":
        """A gait keeps its speed and loses its travel. All else is seen from where it began."""
        motion, first = cues.motion, int(times[0])
        yaw = cues.facing if is_gait else np.full(len(cues), cues.facing[first])
        poses = to_poses(motion, cues.contacts, yaw).at(times)
        poses.root[:, :3] *= is_gait
        shift = sample(motion.root_position, times) - motion.root_position[first] * LEVEL
        shift = quat.rotate(quat.yaw(-yaw[first]), shift) - motion.body.root_position
        return cls(poses, 0 * shift, shift * ([0, 0, 1] if is_gait else 1))

    def primitive(self, rest: Floats) -> Primitive:
        bends = bends_between(self.poses.body, rest, self.poses.rotations)
        return Primitive(bends, self.tilt, self.shift)

    def later_by(self, cycles: float) -> "Example":
        """For one that repeats: begun at another point."""
        count = len(self.tilt) - 1
        times = (np.arange(count + 1) + cycles * count) % count
        return Example(self.poses.at(times), self.tilt, self.shift[times.round().astype(int)])

    def mirrored(self) -> "Example":
        return Example(self.poses.mirrored(), -MIRROR * self.tilt, MIRROR * self.shift)


def rests_spread(body: Body) -> bool:
    wings = [limb.bones for limb in body.limbs_of("wing")]
    chords = [body.ends[bones[-1]] - body.starts[bones[0]] for bones in wings]
    return bool(chords) and all(abs(chord @ LEFT) > _SPREAD * length(chord) for chord in chords)

"""What a style learns from: the rig's own and likely poses, and a human's walk in its manner."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from ...errors import SataError
from ...motion.acting.repertoire import Teachers
from ...motion.body.body import Motion
from ...motion.body.loops import cycle_length, repeat
from ...motion.body.poses import NETWORK_FPS, Poses
from ...motion.body.rig import Rig
from ...motion.core import quat
from ...motion.core.arrays import Bools, Floats, Ints, length
from ...motion.core.clip import Clip
from ...motion.files.corpus import Entry
from ...motion.gait.footfalls import leading_leg
from ...motion.gait.strides import Strides, strides, strides_of_swing
from ...motion.procedural.gaits import Gait, animate_gait
from ...motion.procedural.skeletons import human
from ..training.autoencoder.pseudo_targets import TrainingTarget, pseudo_target
from ..training.data import augment
from ..training.data.contortion import contort
from ..training.data.dataset import prepare, subject
from .likely_poses import LikelyPoses

_HELD_SHARE, _HELD_EVERY = 0.15, 45  # one stretch in so many frames, or in each lap of a loop
_BENT = 0.1, 0.05, 0.15  # amounts for `perturb`: its own poses, likely ones and contorted ones
_OWN_SHARE, _TUMBLED = 0.125, 0.1  # as shares of a batch
_FRAMES = 1  # of a training window, after its lead-in
_FEWEST_FRAMES = 8
_VALIDATION_FRAMES = 24
_HUMAN_WALKS, _VALIDATION_WALKS = 12, 12


@dataclass(frozen=True, eq=False)
class StyleBatch:
    """Windows [W, T + 1] to encode, and what to decode from them on the rig, [W, T]."""

    source: Poses
    goal: TrainingTarget


def own_motions(clips: list[Clip]) -> list[Motion]:
    """Those that are long enough, all on one body."""
    first = clips[0].skeleton
    if other := next((c.skeleton for c in clips if c.skeleton.names != first.names), None):
        raise SataError(f"{other.name} has other bones than {first.name}: a style is for one rig.")
    rig = Rig.of(clips[0])
    motions = [_read(rig, clip) for clip in clips]
    if not (motions := [m for m in motions if len(m) * NETWORK_FPS / m.fps >= _FEWEST_FRAMES]):
        raise SataError(f"A style needs a clip of at least {_FEWEST_FRAMES} frames at 30 fps.")
    return motions


class StyleDataset:
    def __init__(self, clips: list[Clip], teachers: Teachers | None, rng: Generator) -> None:
        motions = own_motions(clips)
        self.rng, self.body = rng, motions[0].body
        self.likely = (
            LikelyPoses(self.body, teachers, rng)
            if teachers and self.body.plan in teachers.prior.poses
            else None
        )
        whole = [prepare(_in_several_laps(motion)) for motion in motions]
        laps = [cycle_length(motion) * NETWORK_FPS / motion.fps for motion in motions]
        held = [_held(len(poses.root), lap) for poses, lap in zip(whole, laps, strict=True)]
        seen, self.validation = (
            list(map(_bridged, whole, held)),
            _validation_windows(whole, held, rng),
        )
        # Of its gaits, the one nearest to a walk's pace shows how it walks.
        gaits = [
            poses for poses in seen if self.body.legs and _pace(poses) > 0.2 and _strides(poses, 0)
        ]
        self.walk = min(gaits, key=lambda poses: abs(_pace(poses) - 1.2), default=None)
        entries = [Entry("", "", "walk" if poses is self.walk else "") for poses in seen]
        self.own = subject(
            list(zip(entries, seen, strict=True)), [len(p.root) ** 0.5 for p in seen]
        )
        self.humans = [_human_walker(rng) for _ in range(_HUMAN_WALKS)]
        stranger = _human_walker(rng)
        times = rng.integers(len(stranger.root) - 4, size=(_VALIDATION_WALKS, 1)) + np.arange(5)
        self.validation_walk = (
            StyleBatch(stranger.frames(times), self._answer(self.walk, stranger, times))
            if self.walk
            else None
        )

    def own_batch(self, windows: int) -> StyleBatch:
        """Its own poses and likely ones, of which half are contorted, since it will do more."""
        rng, count = self.rng, round(_OWN_SHARE * windows)
        own, rest = self.own.windows(rng, count, _FRAMES + 1), windows - count
        others = (
            self.likely.windows(rest) if self.likely else self.own.windows(rng, rest, _FRAMES + 1)
        )
        groups = own, others.frames(np.s_[::2]), others.frames(np.s_[1::2])
        *plain, far = (
            augment.perturb(group, rng, amount) for group, amount in zip(groups, _BENT, strict=True)
        )
        poses = augment.tumble(Poses.joined([*plain, contort(far, rng)]), rng, _TUMBLED)
        return StyleBatch(poses, TrainingTarget.exactly(poses.without_lead_in()))

    def human_batch(self, windows: int) -> StyleBatch:
        rng, walker = self.rng, self.humans[self.rng.integers(len(self.humans))]
        times = rng.integers(len(walker.root) - _FRAMES, size=(windows, 1)) + np.arange(_FRAMES + 1)
        source = walker.frames(times)
        if self.walk is None or rng.random() < 0.25:
            source = augment.perturb(source, rng, 0.4)
            return StyleBatch(
                source, pseudo_target(source.without_lead_in(), self.body, self.own.mean_posture)
            )
        # People walk in many ways, which must all be answered with this one.
        source = augment.perturb(source, rng, rng.uniform(0, 0.3))
        return StyleBatch(source, self._answer(self.walk, walker, times))

    def _answer(self, walk: Poses, walker: Poses, times: Ints) -> TrainingTarget:
        """Its own walk at the human's pace, for those frames [W, T + 1] without their lead-in."""
        source = walker.frames(times).without_lead_in()
        goal = pseudo_target(source, self.body, self.own.mean_posture).poses
        rotations, height = self._own_walk(walk, walker, times[:, 1:])
        root = np.concatenate([goal.root[..., :3], height], axis=-1)
        return TrainingTarget.exactly(replace(goal, rotations=rotations, root=root))

    def _own_walk(self, walk: Poses, walker: Poses, times: Floats) -> tuple[Floats, Floats]:
        """Its rotations and height in step with the human. Each leg keeps time with its lead."""

        def moments(index: int, usual: Floats) -> Floats:
            lead = leading_leg(walker.body, self.body, self.body.legs[index]) or walker.body.legs[0]
            ours, theirs = _strides(walk, index), _strides(walker, walker.body.legs.index(lead))
            if not (ours and theirs):
                return usual
            phase = np.interp(times, theirs.frames, theirs.phases)
            return ours.frames_at(ours.phases[0] + (phase - ours.phases[0]) % 1).ravel()

        usual = moments(0, times.ravel() % len(walk.root))
        trunk = walk.at(usual)
        for index, leg in enumerate(self.body.legs):
            bones = leg.girdle + leg.bones
            trunk.rotations[:, bones] = quat.sample(walk.rotations[:, bones], moments(index, usual))
        return trunk.rotations.reshape(*times.shape, -1, 4), trunk.root[:, 3].reshape(
            *times.shape, 1
        )


def _pace(poses: Poses) -> float:
    """In leg lengths a second."""
    return float(length(poses.root[:, 1:3]).mean())


def _strides(poses: Poses, leg: int) -> Strides | None:
    """By the leg's stands or, where keyed feet stand unevenly, by its swing."""
    body, tip = poses.body, poses.body.legs[leg].sole[-1]
    by_stands = strides(poses.contacts[:, [tip]] > 0.5, is_loop=False)
    return by_stands or strides_of_swing(poses.ends[:, tip, 1] / body.leg_length, is_loop=False)


def _read(rig: Rig, clip: Clip) -> Motion:
    """Another file, or an action that turns the object, may rest in another pose or place."""
    own = rig if np.allclose(clip.skeleton.rest, rig.original.rest) else Rig.of(clip)
    if own.body.roles != rig.body.roles:
        raise SataError(f"{clip.skeleton.name} is built unlike the first clip's rig.")
    return replace(own.read(clip), body=rig.body)


def _in_several_laps(motion: Motion) -> Motion:
    """A gait shows its strides only over a few of them."""
    cycle = cycle_length(motion)
    return repeat(motion, cycle, 0, 3 * cycle + 1) if 0 < cycle < 3 * motion.fps else motion


def _held(frames: int, lap: float) -> Bools:
    """The frames that training never sees. In a repeated loop they are the same in every lap."""
    every = lap / max(round(lap / _HELD_EVERY), 1) if lap else min(_HELD_EVERY, frames)
    return np.abs(np.arange(frames) / every % 1 - 0.6) <= max(_HELD_SHARE / 2, 0.5 / every)


def _validation_windows(clips: list[Poses], held: list[Bools], rng: Generator) -> Poses:
    """Windows [W, 4], each with a validation frame in its third place."""
    asked = [
        (p, frame) for p, flags in zip(clips, held, strict=True) for frame in np.flatnonzero(flags)
    ]
    chosen = [asked[index] for index in rng.permutation(len(asked))[:_VALIDATION_FRAMES]]
    return Poses.joined(
        [p.frames((f + np.arange(-2, 2)).clip(0, len(p.root) - 1)[None]) for p, f in chosen]
    )


def _bridged(poses: Poses, held: Bools) -> Poses:
    """With a straight line in place of each validation stretch."""
    kept = np.flatnonzero(~held)
    places = np.interp(np.arange(len(held)), kept, np.arange(len(kept)))
    return replace(poses.frames(kept).at(places), contacts=poses.contacts)


def _human_walker(rng: Generator) -> Poses:
    body = augment.restructure(Rig.of(human()).body, rng)
    gait = Gait(
        frames=int(rng.integers(26, 42)),
        step=rng.uniform(0.6, 0.95),
        lift=rng.uniform(0.06, 0.16),
        crouch=rng.uniform(0, 0.04),
        arm_swing=rng.uniform(0.1, 0.5),
    )
    return prepare(animate_gait(body, gait, 4))

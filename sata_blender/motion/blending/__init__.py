"""Blends two clips on one target, in the latent space.

Each end is retargeted in full. Between them, the pose is the decoded mix of their latents, with the
mix of what polish did to either end. So 0 and 1 are the plain retargets.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ..acting.prior import Autoencoder
from ..acting.repertoire import Teachers
from ..body import loops
from ..body.body import Body, Motion
from ..body.poses import NETWORK_FPS, Poses, from_network_rate, to_network_rate
from ..body.rig import Rig
from ..body.rig_skin import skin_of
from ..core import quat
from ..core.arrays import LEVEL, UP, Floats, ramp, sample
from ..core.clip import Clip
from ..core.options import Options
from ..core.take import Take
from ..retarget.checks import Expected
from ..retarget.footsteps import Steps, planted_feet, steps_as_they_are
from ..retarget.joints import pose_rig
from ..retarget.measurement import Feet
from ..retarget.placing import Retargeting, needs_legs
from ..retarget.polish.loose_feet import with_feet_shifted
from ..retarget.polish.props import carry_props
from ..retarget.report import ReportDraft, bone_kinds, doubts, no_chains
from ..retarget.result import Correctable, Result
from ..retarget.root_motion import carried, derived_root, travel_note
from ..retarget.solve import Problem, solve
from ..retarget.solve.mechanics import within_limits
from .alignment import Timing, align
from .inputs import BlendInput, NetworkPass
from .mixing import Blend, Mixed
from .parts import Parts

_NEAR_AN_END = 0.08


@dataclass(frozen=True, eq=False)
class LatentBlend:
    blend: Blend
    passes: tuple[NetworkPass, NetworkPass]
    decode: Callable[[Floats, Body], Poses]
    target: Rig
    options: Options
    sources: list[Rig]

    @classmethod
    def of(
        cls,
        clips: list[Clip],
        target: Rig,
        autoencoder: Autoencoder,
        options: Options,
        teachers: Teachers | None = None,
        parts: Parts | None = None,
    ) -> "LatentBlend":
        def network(poses: Poses, body: Body) -> Poses:
            return autoencoder.decode(autoencoder.encode(poses), body)

        parts = parts or {}
        sources, takes = list(map(Rig.of, clips)), [Take("", c, 1, len(c)) for c in clips]
        jobs = [
            Retargeting(*each, target, network, options, {}, teachers)
            for each in zip(takes, sources, strict=True)
        ]
        target = target.landed if any(map(needs_legs, jobs)) else target
        (a, pass_a), (b, pass_b) = (_end(replace(job, target=target), autoencoder) for job in jobs)
        alignment = align(a, b, (pass_a.latents, pass_b.latents), by_parts=bool(parts))
        blend = Blend(target.body, a, b, alignment, parts)
        return cls(blend, (pass_a, pass_b), autoencoder.decode, target, options, sources)

    def residual(self, timing: Timing, fps: float) -> Floats:
        """[F, B + 1, 4]: how the decoded mix differs from the mix of the decoded ends.

        The rows are each bone's rotation, and last the root's height.
        """
        frames, body = len(timing.mix), self.blend.body
        slow = np.arange(np.ceil((frames - 1) * NETWORK_FPS / fps - 1e-6) + 1) * fps / NETWORK_FPS
        mix, (a, b) = sample(timing.mix, slow)[:, None], self._passes(sample(timing.seconds, slow))
        decoded = self.decode(a.latents + mix * (b.latents - a.latents), body)
        decoded = from_network_rate(decoded, fps, frames)
        mix, (a, b) = timing.mix[:, None], self._passes(timing.seconds)
        between = self.blend.bones_way.blend(a.rotations, b.rotations, mix)
        rotations = quat.mul(decoded.rotations, quat.inverse(between))
        rise = decoded.root_position[:, 2:] - (a.heights + mix * (b.heights - a.heights))
        share = _away_from_the_ends(mix)  # there, only the network's rounding is left of it
        share = share * (1 - np.maximum(a.down, b.down))  # the network never saw such a posture
        return np.hstack([quat.scale(rotations, share), np.tile(rise * share, 4)[:, None]])

    def _passes(self, seconds: Floats) -> list[NetworkPass]:
        ends = self.blend.a, self.blend.b
        return [
            i.at(end.frames_at(s)[1])
            for i, end, s in zip(self.passes, ends, seconds.T, strict=True)
        ]

    def bake(self, mix: Floats, fps: float) -> Result:
        """`mix` is one value, or one for each frame, for as long as loops are to go on."""
        alignment, target, cycle = self.blend.alignment, self.target, 0
        timing, kept = self.blend.timing(mix, fps), slice(None)
        if alignment.is_loop and len(mix) == 1:
            cycle, margin = len(timing.mix) - 1, loops.margin_frames(fps)
            timing = self.blend.timing(mix, fps, np.arange(-margin, cycle + margin + 1))
            kept = slice(margin, margin + cycle + 1)
        # A latent is of the whole body, so parts are mixed as rotations.
        residual = (
            None
            if self.blend.parts or not _away_from_the_ends(timing.mix).any()
            else self.residual(timing, fps)
        )
        mixed = self.blend.mixed(timing, residual, fps, kept.start or 0)
        steps = self.blend.steps(timing)
        motion = self._planted(mixed, steps, timing, cycle) if steps else mixed.motion
        if cycle:
            travel = (
                np.diff(mixed.motion.root_position[[margin, margin + cycle]], axis=0)[0] * LEVEL
            )
            motion = loops.close(motion, margin, cycle, travel)
        motion, carrier = motion.shifted(-mixed.treadmill).frames(kept), self.options.root_motion
        rotations = quat.mul(target.rotations(motion), mixed.details[kept])
        planted = planted_feet(steps, mixed.motion)[kept]
        motion = motion if self.options.raw else within_limits(target, motion, rotations, planted)
        written = carried(target, motion, rotations, self.options, derived_root(target, motion))
        driven = self.blend.driven
        feet = Feet.of(target, planted, mixed.treadmill[kept] + written.dropped)
        clip = with_feet_shifted(target, written.clip, written.travel, feet, cycle)
        clip = carry_props(target, clip, mixed.props[0][kept], mixed.props[1][kept], driven)
        opening, closing = [f"Blend, aligned {alignment.method}"], travel_note(target, carrier)
        # The mix has no source to be held to, so it must play as it was made.
        expected = Expected.of(target, motion, np.zeros(len(motion), bool), target.floor_point[2])
        kinds, unsure = bone_kinds(target), doubts(*self.sources, target)
        draft = ReportDraft(unsure, opening, closing, kinds, None, no_chains(), feet, expected)
        return Result.of(
            target,
            replace(written, clip=clip),
            driven,
            self.options,
            Correctable({}, [], []),
            draft,
        )

    def _planted(self, mixed: Mixed, steps: list[Steps], timing: Timing, cycle: int) -> Motion:
        """A mix of two planted feet slides a little. At either end there is nothing to mend."""
        motion, mixes = mixed.motion, self.blend.bone_mixes(timing)
        share = ramp(np.minimum(mixes.max(axis=1), 1 - mixes.min(axis=1)), 0, _NEAR_AN_END)[:, None]
        if not share.any():
            return motion
        raised, exact = np.outer(mixed.elevation, UP), np.ones(len(motion.body), bool)
        skin, strength = skin_of(self.target), self.options.avoid_skin
        grounded = motion.shifted(-raised)
        soles = [leg.sole[-1] for leg in motion.body.legs]
        if np.unique(mixes[:, motion.body.ancestry[soles].any(axis=0)]).tolist() in ([0], [1]):
            steps = steps_as_they_are(grounded, planted_feet(steps, motion), skin)
        planted = solve(Problem(grounded, exact, steps, skin, None, strength, cycle=cycle))
        planted = planted.shifted(raised)
        rotations = quat.blend(motion.rotations, planted.rotations, share)
        return replace(motion, rotations=rotations).shifted(
            share * (planted.root_position - motion.root_position)
        )


def _away_from_the_ends(mix: Floats) -> Floats:
    return ramp(np.minimum(mix, 1 - mix), 0, _NEAR_AN_END)


def _end(job: Retargeting, autoencoder: Autoencoder) -> tuple[BlendInput, NetworkPass]:
    done = pose_rig(job)
    latents = autoencoder.encode(to_network_rate(done.placed.main.poses, done.motion.fps))
    decoded = autoencoder.decode(latents, done.motion.body)
    return BlendInput.of(done, job.target), NetworkPass.of(done, latents, decoded)

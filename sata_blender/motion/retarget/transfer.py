"""Moves one stretch of motion from body to body: through the network, and then polish."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ..acting.cues import Cues
from ..acting.repertoire import Teachers
from ..body import loops
from ..body.body import Body, Motion
from ..body.poses import Poses, from_network_rate, heading, to_motion, to_network_rate, to_poses
from ..body.skin_proxy import Skins
from ..body.stepped import with_inbetweens
from ..core import quat
from ..core.arrays import LEVEL, UP, Bools, Floats, Ints, runs
from ..core.options import DEFAULTS, Contacts, Options
from ..gait.contacts import GroundedMotion, ground
from ..gait.jump_height import with_jumps_for
from ..gait.undulation import with_travel_of_its_waves
from .footsteps import Steps, planted_feet
from .polish import Polished, polish
from .polish.exact_angles import exact_bones

Network = Callable[[Poses, Body], Poses]


@dataclass(frozen=True, eq=False)
class Transfer:
    """One stretch of motion on both bodies, frame for frame."""

    source: GroundedMotion
    poses: Poses  # the source's, as the network sees them
    motion: Motion  # still with the travel that an in-place clip was given
    treadmill: Floats  # [3] that travel, in each frame
    elevation: Floats  # [F] the height over the target's floor that is still to be added
    yaw: Floats  # [F] the heading of both
    travel_scale: float  # the target's units of travel for one of the source's
    polished: Polished | None
    kept: slice  # the frames that were asked for; a loop has more on either side

    @property
    def steps(self) -> list[Steps]:
        return self.polished.steps if self.polished else []

    @property
    def matched(self) -> Floats:
        """[F, B, 4] for the kept frames: see `Polished.matched`."""
        return (self.polished.matched if self.polished else self.motion.rotations)[self.kept]

    def planted(self, lead_in: int) -> Bools:
        """[F, legs] of the target, for the kept frames and so many before them."""
        return np.pad(planted_feet(self.steps, self.motion)[self.kept], [(lead_in, 0), (0, 0)])

    def contacts(self) -> Contacts:
        legs, flags = self.source.motion.body.legs, self.source.contacts[self.kept].T
        return {leg.label: runs(down) for leg, down in zip(legs, flags, strict=True)}

    def result(self) -> Motion:
        frames = np.arange(len(self.motion))[:, None] - self.kept.start
        shift = np.outer(self.elevation, UP) - frames * self.treadmill
        return self.motion.shifted(shift).frames(self.kept)


def transfer(
    motion: Motion,
    body: Body,
    network: Network,
    skins: Skins | None = None,
    options: Options = DEFAULTS,
    *,
    contacts: Contacts | None = None,
    is_own_rig: bool = False,
    teachers: Teachers | None = None,
) -> Transfer:
    """Without `skins`, both bodies get standard flesh.

    On its own rig a clip keeps its height, since its animator set that with the mesh in view.
    """
    skins = skins or Skins.standard(motion.body, body)
    exact = exact_bones(motion.body, body)
    if options.raw or exact[body.pelvis]:  # a copy keeps the source's own steps and seam
        cycle = loops.cycle_length(motion)
    else:
        cycle = loops.rough_cycle_length(motion := with_inbetweens(motion))
    frames, fps = len(motion), motion.fps
    margin = loops.margin_frames(fps) if cycle else 0
    if cycle:
        motion = loops.repeat(motion, cycle, -margin, cycle + margin + 1)
    source = ground(motion, origin=margin, cycle=cycle, has_floor=options.has_floor)
    if contacts:
        own_frames = (np.arange(len(motion)) - margin) % (cycle or frames)
        source = source.with_contacts(_flags(source, contacts, own_frames))
    if exact.any():
        source = _clear_of_floor(source)
    steps = bool(body.legs) and not options.raw
    source = with_travel_of_its_waves(source, margin) if steps else source
    actor = (Cues(source.motion, source.contacts, margin, cycle), teachers) if teachers else None
    source = with_jumps_for(body, source) if steps else source
    if is_own_rig:
        source = _at_its_own_height(source)
    yaw = heading(source.motion)
    poses = to_poses(source.motion, source.contacts, yaw)
    if options.raw or options.style or not exact.all():
        decoded = from_network_rate(network(to_network_rate(poses, fps), body), fps, len(motion))
    else:  # no bone would take the network's result
        shape = len(motion), len(body)
        decoded = Poses(body, quat.identity(*shape), poses.root, np.zeros(shape))
    polished = (
        None
        if options.raw
        else polish(source, poses, yaw, decoded, skins, options, is_own_rig=is_own_rig, actor=actor)
    )
    scale = polished.travel_scale if polished else body.leg_length / motion.body.leg_length
    path = source.motion.root_position * LEVEL * scale
    result = polished.motion if polished else to_motion(decoded, yaw, fps)
    if options.raw:  # it starts on the path, and a loop also ends there
        start, end = (path - result.root_position * LEVEL)[[margin, margin + cycle]]
        laps = (np.arange(len(result)) - margin) / (cycle or 1)
        result = result.shifted(start + np.outer(laps, end - start))
    if cycle:
        result = loops.close(result, margin, cycle, path[margin + cycle] - path[margin])
    elevation = source.elevation * body.leg_length / motion.body.leg_length
    kept = slice(margin, margin + frames)
    return Transfer(
        source, poses, result, source.treadmill * scale, elevation, yaw, scale, polished, kept
    )


def _at_its_own_height(source: GroundedMotion) -> GroundedMotion:
    """Soles that stood over the floor stay there, and those that dug in are left to the legs."""
    return replace(
        source,
        motion=source.motion.shifted(UP * min(source.sole_offset, 0)),
        elevation=source.elevation + max(source.sole_offset, 0),
    )


def _clear_of_floor(source: GroundedMotion) -> GroundedMotion:
    """Flight and swimming are keyed with no thought of a floor. Its own kind may dip as deep."""
    body = source.motion.body
    if source.contacts.any() or not (body.has_wings or body.plan == "fish"):
        return source
    depth = min(source.motion.ends[..., 2].min(), 0)
    return replace(
        source, motion=source.motion.shifted(-UP * depth), elevation=source.elevation + depth
    )


def _flags(source: GroundedMotion, contacts: Contacts, frames: Ints) -> Bools:
    """[F, legs] for these frames of the clip. A leg that is not named keeps what was detected."""
    flags = source.contacts.copy()
    for index, leg in enumerate(source.motion.body.legs):
        if leg.label in contacts:
            flags[:, index] = False
            for start, stop in contacts[leg.label]:
                flags[:, index] |= (start <= frames) & (frames < stop)
    return flags

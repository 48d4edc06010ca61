"""The way of one retarget, from clip to clip. The network is passed in."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ..errors import SataError
from . import loops, quat
from .anatomy.heeding import notes_of
from .arrays import LEVEL, UP, Bools, Floats, Ints, length, runs
from .body import Body, Motion
from .clip import Clip
from .contacts import Grounded, ground
from .mirroring import mirrored
from .options import NOTHING, USUAL, Contacts, Options
from .polish import Polished, polish
from .polish.fingers import pose_fingers
from .polish.limits import keep_to_limits
from .polish.namesakes import follow_namesakes
from .polish.props import carry_props
from .polish.steps import Steps
from .polish.twist import spread_twist
from .poses import Poses, from_network_rate, heading, to_motion, to_network_rate, to_poses
from .report import Findings, report, trouble
from .rig import Rig
from .root_motion import travel_note, write_with_travel
from .treadmill import stays_in_place

Network = Callable[[Poses, Body], Poses]
_LOOP_MARGIN_SECONDS = 1.0


@dataclass(frozen=True, eq=False)
class Result:
    clip: Clip
    travel: Floats | None  # [F, 3] in the world, if the object is to carry it
    driven: Bools  # [J] the joints to key; the others keep whatever pose they have
    core: Bools  # [J] the spine and the legs
    findings: Findings


@dataclass(frozen=True, eq=False)
class Transfer:
    """One stretch of motion on both bodies, frame for frame."""

    source: Grounded
    motion: Motion  # still with the travel that an in-place clip was given
    treadmill: Floats  # [3] that travel, in each frame
    yaw: Floats  # [F] the heading of both
    polished: Polished | None
    kept: slice  # the frames that were asked for; a loop has more on either side

    @property
    def steps(self) -> list[Steps]:
        return self.polished.steps if self.polished else []

    def contacts(self) -> Contacts:
        legs, flags = self.source.motion.body.legs, self.source.contacts[self.kept].T
        return {leg.label: runs(down) for leg, down in zip(legs, flags, strict=True)}

    def result(self) -> Motion:
        frames = np.arange(len(self.motion))[:, None] - self.kept.start
        return self.motion.shifted(-frames * self.treadmill).frames(self.kept)


def retarget(clip: Clip, target: Rig, network: Network, options: Options = USUAL) -> Result:
    source = Rig.of(clip)
    if options.mirror:
        source, clip = mirrored(source, clip)
    theirs = source.read(clip)
    leads = {each.chain: each.driver for each in options.corrections if each.driver}
    if unknown := set(leads.values()) - {NOTHING, *(chain.label for chain in theirs.body.chains)}:
        raise SataError(f"{clip.skeleton.name} has no {min(unknown)}: choose another driver.")
    body = replace(target.body, leads=leads)
    lead_in = int(_starts_with_reference_pose(theirs))
    move = partial(transfer, body=body, network=network, riders=target.riders)
    later = replace(options, contacts=_shifted(options.contacts, -lead_in))
    main = move(theirs.frames(slice(lead_in, None)), options=later)
    ours = main.result()
    if lead_in:
        first = move(theirs.frames(slice(1)), options=replace(options, contacts={})).result()
        ours = replace(
            ours, turns=np.vstack([first.turns, ours.turns]), hub=np.vstack([first.hub, ours.hub])
        )
    facing = quat.yaw(
        (target.anatomy.facing - source.anatomy.facing) * _is_made_in_place(theirs, source)
    )
    ours = replace(ours, turns=quat.mul(facing, ours.turns), hub=quat.rotate(facing, ours.hub))
    if options.has_floor and options.floor is not None:
        ours = ours.shifted(UP * (options.floor - target.home[2]) / target.scale)
    rotations, driven = target.rotations(ours), target.leading_joints()
    if main.polished:
        posed = quat.mul(facing, source.settled(clip))
        theirs = replace(theirs, turns=quat.mul(facing, theirs.turns))
        driven |= pose_fingers(source, posed, theirs, target, ours, rotations)
        driven |= spread_twist(source, target, rotations)
        if main.polished.exact.any():
            driven |= follow_namesakes(source, posed, target, rotations, driven)
        keep_to_limits(target, rotations)
    written, travel = write_with_travel(target, ours, rotations, options.root_motion)
    written, props = carry_props(source, clip, target, written) if main.polished else (written, ())
    for chain in body.chains:
        if leads.get(chain.label) == NOTHING:
            driven -= target.joints_of(chain) - {target.anatomy.tree.root}
    driven.update(props)
    notes = notes_of(target.skeleton)
    driven -= {j for j, note in notes.items() if note.left_out and j != target.anatomy.tree.root}
    core = [chain for chain in body.chains if chain.label == "spine" or body.bears[chain.main[0]]]
    joints = np.arange(len(target.skeleton))
    return Result(
        written,
        travel,
        np.isin(joints, list(driven)),
        np.isin(joints, [target.joints[bone] for chain in core for bone in chain.bones]),
        Findings(
            report(source, target, main.source, main.motion, main.polished, driven)
            + travel_note(target, options.root_motion),
            trouble(main.source, main.motion, main.polished),
            _shifted(main.contacts(), lead_in),
            *(list(dict.fromkeys(c.label for c in each.chains)) for each in (source.body, body)),
        ),
    )


def transfer(
    motion: Motion,
    body: Body,
    network: Network,
    riders: list[Floats] | None = None,
    options: Options = USUAL,
) -> Transfer:
    """`riders` are as `Rig.riders`; without them, only the bones themselves keep off the floor."""
    riders = riders or list(body.vectors[:, None])
    frames, fps, cycle = len(motion), motion.fps, loops.cycle_length(motion)
    margin = round(_LOOP_MARGIN_SECONDS * fps) if cycle else 0
    if cycle:
        motion = loops.repeat(motion, cycle, -margin, cycle + margin + 1)
    source = ground(motion, origin=margin, cycle=cycle, has_floor=options.has_floor)
    if options.contacts:
        own_frames = (np.arange(len(motion)) - margin) % (cycle or frames)
        source = source.with_contacts(_flags(source, options.contacts, own_frames))
    yaw = heading(source.motion)
    poses = to_poses(source.motion, source.contacts, yaw)
    decoded = from_network_rate(network(to_network_rate(poses, fps), body), fps, len(motion))
    polished = None if options.raw else polish(source, poses, yaw, decoded, riders, options)
    scale = polished.travel_scale if polished else body.stride / motion.body.stride
    path = source.motion.hub * LEVEL * scale
    result = polished.motion if polished else to_motion(decoded, yaw, fps)
    if options.raw:
        result = result.shifted(path[margin] - result.hub[margin] * LEVEL)
    if cycle:
        result = loops.close(result, margin, cycle, path[margin + cycle] - path[margin])
    return Transfer(
        source, result, source.treadmill * scale, yaw, polished, slice(margin, margin + frames)
    )


def _flags(source: Grounded, contacts: Contacts, frames: Ints) -> Bools:
    """[F, legs] for these frames of the clip. A leg that is not named keeps what was detected."""
    flags = source.contacts.copy()
    for index, leg in enumerate(source.motion.body.legs):
        if leg.label in contacts:
            flags[:, index] = False
            for start, stop in contacts[leg.label]:
                flags[:, index] |= (start <= frames) & (frames < stop)
    return flags


def _shifted(contacts: Contacts, frames: int) -> Contacts:
    return {leg: [(a + frames, b + frames) for a, b in spans] for leg, spans in contacts.items()}


def _starts_with_reference_pose(motion: Motion) -> bool:
    """Motion capture often opens with one frame of T-pose, which is no part of the motion."""
    if len(motion) < 4:
        return False
    steps = length(np.diff(motion.frames(slice(4)).ends, axis=0)).mean(axis=1)
    return bool(steps[0] > max(0.04, 8 * steps[1:].max()))


def _is_made_in_place(motion: Motion, rig: Rig) -> bool:
    """Such a clip plays in the target's own facing. Any other keeps its way through the world."""
    return stays_in_place(motion) and np.cos(heading(motion) - rig.anatomy.facing).mean() > 0.5

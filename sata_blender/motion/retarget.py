"""The way of one retarget, from clip to clip. The network is passed in."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ..errors import SataError
from . import quat
from .anatomy.heeding import notes_of
from .arrays import UP, Bools, Floats, length
from .body import Body, Motion
from .clip import Clip
from .matching import counterpart
from .mirroring import mirrored
from .options import NOTHING, USUAL, Contacts, Correction, Options
from .polish.exact import exact_bones
from .polish.fingers import pose_fingers
from .polish.limits import keep_to_limits
from .polish.namesakes import follow_namesakes
from .polish.props import carry_props
from .polish.twist import spread_twist
from .poses import heading
from .report import Findings, report, trouble
from .rig import Rig
from .root_motion import travel_note, write_with_travel
from .transfer import Network, Transfer, transfer
from .treadmill import stays_in_place


@dataclass(frozen=True, eq=False)
class Result:
    clip: Clip
    travel: Floats | None  # [F, 3] in the world, if the object is to carry it
    driven: Bools  # [J] the joints to key; the others keep whatever pose they have
    core: Bools  # [J] the spine and the legs
    findings: Findings

    @classmethod
    def of(
        cls, target: Rig, written: tuple[Clip, Floats | None], driven: set[int], findings: Findings
    ) -> "Result":
        body, joints = target.body, np.arange(len(target.skeleton))
        core = target.joints[body.bears | [role.chain == "spine" for role in body.roles]]
        return cls(*written, np.isin(joints, list(driven)), np.isin(joints, core), findings)


@dataclass(frozen=True, eq=False)
class Performance:
    """A clip on the target, before its travel is given to a root, the hips or the object."""

    source: Rig
    clip: Clip
    main: Transfer
    lead_in: int  # 1 if the clip opens with a reference pose, which `main` leaves out
    facing: float  # the yaw that turns a clip made in place to the target's own front
    motion: Motion
    rotations: Floats  # [F, J, 4] with the fingers and all other detail
    driven: set[int]


def retarget(clip: Clip, target: Rig, network: Network, options: Options = USUAL) -> Result:
    done = perform(clip, target, network, options)
    source, main, driven = done.source, done.main, done.driven
    written, travel = write_with_travel(target, done.motion, done.rotations, options.root_motion)
    if main.polished:
        written, props = carry_props(source, done.clip, target, written)
        driven = driven | props
    findings = Findings(
        report(source, target, main.source, main.motion, main.polished, driven)
        + travel_note(target, options.root_motion),
        trouble(main.source, main.motion, main.polished),
        _shifted(main.contacts(), done.lead_in),
        _labels(source.body),
        _labels(target.body),
    )
    return Result.of(target, (written, travel), driven, findings)


def perform(clip: Clip, target: Rig, network: Network, options: Options) -> Performance:
    source = Rig.of(clip)
    if options.mirror:
        source, clip = mirrored(source, clip)
    theirs = source.read(clip)
    options = replace(options, corrections=_reassigned(source.body, target) + options.corrections)
    leads = {each.chain: each.driver for each in options.corrections if each.driver}
    if unknown := set(leads.values()) - {NOTHING, *_labels(source.body)}:
        raise SataError(f"{clip.skeleton.name} has no {min(unknown)}: choose another driver.")
    body, lead_in = replace(target.body, leads=leads), int(_starts_with_reference_pose(theirs))
    move = partial(transfer, body=body, network=network, riders=target.riders)
    opening = (
        move(theirs.frames(slice(1)), options=replace(options, contacts={})) if lead_in else None
    )
    later = replace(options, contacts=_shifted(options.contacts, -lead_in))
    main = move(theirs.frames(slice(lead_in, None)), options=later)
    ours = main.result()
    if opening:
        first = opening.result()
        ours = replace(
            ours, turns=np.vstack([first.turns, ours.turns]), hub=np.vstack([first.hub, ours.hub])
        )
    yaw = (target.anatomy.facing - source.anatomy.facing) * _is_made_in_place(theirs, source)
    facing = quat.yaw(yaw)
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
    for chain in (chain for chain in body.chains if leads.get(chain.label) == NOTHING):
        driven -= target.joints_of(chain) - {target.anatomy.tree.root}
    return Performance(
        source, clip, main, lead_in, yaw, ours, rotations, driven - _left_out(target)
    )


def _reassigned(source: Body, target: Rig) -> tuple[Correction, ...]:
    """Across body plans, the network gives a tail that is called an arm a third of the swing."""
    body, exact = target.body, exact_bones(source, target.body)
    return tuple(
        Correction(limb.label, other.label)
        for limb in body.limbs
        if target.joints[limb.segments[0]] in target.anatomy.reassigned
        and (other := counterpart(source, limb))
        and not (limb.bears or other.bears or exact[limb.segments[0]])
    )


def _left_out(rig: Rig) -> set[int]:
    notes = notes_of(rig.skeleton)
    return {joint for joint, note in notes.items() if note.left_out} - {rig.anatomy.tree.root}


def _labels(body: Body) -> list[str]:
    return list(dict.fromkeys(chain.label for chain in body.chains))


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

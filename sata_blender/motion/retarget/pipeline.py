"""The way of one retarget, from clip to clip. The network is passed in."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ...errors import SataError
from ..acting.performance import summary
from ..acting.repertoire import Teachers
from ..anatomy.annotation_hints import notes_of
from ..body.alternatives import alternatives, describe_reading
from ..body.body import Body, Motion
from ..body.matching import counterpart
from ..body.mirroring import mirrored
from ..body.rig import Rig
from ..body.rig_skin import bones_of, skin_of
from ..body.root_path import RootPath
from ..body.skin_proxy import Skins
from ..core import quat
from ..core.arrays import UP, Floats, length
from ..core.clip import Clip
from ..core.options import DEFAULTS, NOTHING, Contacts, Correction, Options
from ..gait.elevation import estimated_floor
from ..gait.treadmill import travels
from .checks import Expected
from .measurement import Chains, Feet
from .metrics import planted_slide
from .polish.exact_angles import exact_bones
from .polish.fingers import hands_at_their_lowest, pose_fingers
from .polish.name_matching import match_by_name
from .polish.props import carry_props, keyed_props, prop_motion
from .polish.trunk_shift import trunk_shift, with_trunk_shifted
from .polish.twist import spread_twist
from .report import ReportDraft, bone_kinds, chain_claims, doubts, pose_notes
from .result import Correctable, Result
from .root_motion import Carried, carried, on_target, own_root, travel_note
from .solve.appendages import fold_appendages
from .solve.mechanics import held_notes, within_limits
from .transfer import Network, Transfer, transfer

_NEXT_READING, _MOST_RETRIES = 6.0, 2  # the first is how much lower its score may be
_ON_THE_FLOOR = 0.05  # in body sizes


@dataclass(frozen=True, eq=False)
class PosedRig:
    """A clip on the target, before its travel is given to a root, the hips or the object."""

    source: Rig
    main: Transfer
    lead_in: int  # 1 if the clip opens with a reference pose, which `main` leaves out
    facing: float  # the yaw that turns a clip made in place to the target's own front
    motion: Motion
    rotations: Floats  # [F, J, 4] with the fingers and all other detail
    props: tuple[Floats, Floats]  # as `prop_motion` gives them
    driven: set[int]
    chains: Chains
    trunk_shift: Floats | None  # [F, 3] in the world: see `trunk_shift`
    notes: list[str]


def retarget(
    clip: Clip,
    target: Rig,
    network: Network,
    options: Options = DEFAULTS,
    contacts: Contacts | None = None,
    teachers: Teachers | None = None,
    object_motion: Clip | None = None,
) -> Result:
    """`contacts` are (start, stop) in the clip's frames, in place of those that are detected.

    Without `teachers` a creature mimics the source. If the result fails its check, the next
    likely readings of each rig are tried.
    """
    source, contacts = Rig.of(clip), contacts or {}
    given = network, options, contacts, teachers, object_motion
    first = _retarget(clip, source, target, *given)
    for place, rig in enumerate((target, source) if first.failures else ()):
        for other in alternatives(rig, _NEXT_READING)[:_MOST_RETRIES]:
            with suppress(SataError):  # a correction may name a chain that this reading lacks
                theirs, ours = (other, target) if place else (source, other)
                if not (result := _retarget(clip, theirs, ours, *given)).failures:
                    return result.doubting(
                        f"Check {rig.skeleton.name}: its likeliest reading failed, "
                        f"so it was read as {describe_reading(other)}"
                    )
    return first


def _retarget(
    clip: Clip,
    source: Rig,
    target: Rig,
    network: Network,
    options: Options,
    contacts: Contacts,
    teachers: Teachers | None,
    object_motion: Clip | None = None,
) -> Result:
    done = pose_rig(clip, source, target, network, options, contacts, teachers)
    if root := own_root(source, clip, object_motion):
        root = on_target(root, source, target, done.main.travel_scale, mirror=options.mirror)
        root = RootPath(quat.rotate(quat.yaw(done.facing), root.shifts), root.yaw + done.facing)
    written = carried(target, done.motion, done.rotations, options, root, done.lead_in)
    shifted = with_trunk_shifted(target, written.clip, done.trunk_shift)
    written = replace(written, clip=carry_props(target, shifted, *done.props, done.driven))
    correctable = Correctable(
        _shifted(done.main.contacts(), done.lead_in),
        _labels(done.source.body),
        _labels(target.body),
    )
    draft = _draft(done, written, target, options)
    unknown = {each.chain for each in options.corrections} - set(correctable.target_chains)
    draft.closing.extend(
        f"Check the corrections: {target.skeleton.name} has no {chain}" for chain in sorted(unknown)
    )
    unknown = set(options.contacts) - set(correctable.contacts)
    draft.closing.extend(
        f"Check the contacts: {clip.skeleton.name} has no {leg}" for leg in sorted(unknown)
    )
    result = Result.of(target, written, done.driven, options, correctable, draft)
    return replace(
        result, solve_seconds=done.main.polished.solve_seconds if done.main.polished else 0
    )


def _draft(done: PosedRig, written: Carried, target: Rig, options: Options) -> ReportDraft:
    main, source, theirs = done.main, done.source, done.main.source
    planted, acted = main.planted(done.lead_in), main.polished and main.polished.acted
    # A creature may topple while a human is still on its knees.
    may_lie = np.pad(acted.down[main.kept], (done.lead_in, 0)) > 0 if acted else False
    belt = np.outer(np.arange(len(done.motion)), quat.rotate(quat.yaw(done.facing), main.treadmill))
    title = f"{source.body.plan.capitalize()} to {target.body.plan}"
    played = theirs.motion.frames(main.kept).shifted(np.outer(theirs.elevation[main.kept], UP))
    played = played.frames(np.arange(-done.lead_in, len(played)).clip(min=0))
    is_level = np.abs(np.pad(main.elevation[main.kept], (done.lead_in, 0))) < _ON_THE_FLOOR
    floor = {"rest": float(target.floor_point[2]), "none": None}.get(
        str(options.floor), options.floor
    )
    return ReportDraft(
        doubts(source, target),
        [
            title + ", in place" * bool(theirs.treadmill.any()),
            *summary(acted.names if acted else []),
        ],
        done.notes + pose_notes(source, target) + travel_note(target, options.root_motion),
        bone_kinds(target),
        planted_slide(theirs.motion.frames(main.kept), list(theirs.contacts[main.kept].T))
        if theirs.contacts.any()
        else None,
        done.chains,
        Feet.of(target, planted, belt + written.dropped),
        Expected.of(_led(target, options), played, planted.any(axis=1) & is_level, floor, may_lie),  # type: ignore[arg-type]
    )


def _led(target: Rig, options: Options) -> Rig:
    """With the chains that the user has taken over."""
    leads = {each.chain: each.driver or NOTHING for each in options.corrections}
    return replace(target, body=replace(target.body, leads=leads)) if leads else target


def pose_rig(
    clip: Clip,
    source: Rig,
    target: Rig,
    network: Network,
    options: Options,
    contacts: Contacts,
    teachers: Teachers | None,
) -> PosedRig:
    is_own = source.body.is_like(target.body) and not _changes_support(target.body, options)
    if options.mirror:
        source, clip = mirrored(source, clip)
    theirs = source.read(clip)
    options = replace(options, corrections=_reassigned(source.body, target) + options.corrections)
    leads = {each.chain: each.driver for each in options.corrections if each.driver}
    if unknown := set(leads.values()) - {NOTHING, *_labels(source.body)}:
        raise SataError(f"{clip.skeleton.name} has no {min(unknown)}: choose another driver.")
    body, lead_in = replace(target.body, leads=leads), int(_starts_with_reference_pose(theirs))
    posed = source.corrected_rotations(clip)
    hands = hands_at_their_lowest(source, posed, theirs, target)
    skins = Skins(
        skin_of(source, hands[0]), bones_of(target) if is_own else skin_of(target, hands[1])
    )
    move = partial(
        transfer,
        body=body,
        network=network,
        skins=skins,
        options=options,
        is_own_rig=is_own,
        teachers=teachers,
    )

    def part(frames: slice) -> Motion:
        motion = theirs.frames(frames)
        return motion.shifted(-UP * estimated_floor(motion)) if clip.skeleton.is_bare else motion

    opening = move(part(slice(1)), teachers=None) if lead_in else None
    main = move(part(slice(lead_in, None)), contacts=_shifted(contacts, -lead_in))
    ours, matched = main.result(), main.matched
    if opening:
        first, matched = opening.result(), np.vstack([opening.matched, matched])
        ours = replace(
            ours,
            rotations=np.vstack([first.rotations, ours.rotations]),
            root_position=np.vstack([first.root_position, ours.root_position]),
        )
    # A clip that travels keeps its way through the world. Any other plays as the target faces.
    is_travel = not options.loop and travels(theirs.frames(slice(lead_in, None)))
    yaw = 0.0 if is_travel else target.anatomy.facing - source.anatomy.facing
    facing = quat.yaw(yaw)
    ours = replace(
        ours,
        rotations=quat.mul(facing, ours.rotations),
        root_position=quat.rotate(facing, ours.root_position),
    )
    raised = (
        0.0
        if isinstance(options.floor, str)
        else (options.floor - target.floor_point[2]) / target.scale
    )
    ours = ours.shifted(UP * raised)
    rotations, driven = target.rotations(ours), target.leading_joints()
    exact = target.rotations(replace(ours, rotations=quat.mul(facing, matched)))
    props, fingers = prop_motion(source, clip, target), set[int]()
    if main.polished:
        posed = quat.mul(facing, posed)
        theirs = replace(theirs, rotations=quat.mul(facing, theirs.rotations))
        fingers = pose_fingers(source, posed, theirs, target, ours, rotations)
        # Fingers are matched as their hand sees them, wherever that has gone.
        digits, plain = sorted(fingers), target.rotations(ours)
        exact[:, digits] = quat.mul(
            exact[:, digits], quat.relative(plain[:, digits], rotations[:, digits])
        )
        driven |= fingers | spread_twist(source, target, rotations)
        if main.polished.exact.any():
            driven |= match_by_name(source, posed, target, rotations, driven)
    # The check excuses what the skin asks for, and not what the rig's limits forbid.
    meant = rotations.copy()
    if main.polished:
        if options.has_floor and not is_own:
            floor = np.pad(main.elevation[main.kept], (lead_in, 0)) + raised + skins.target.floor
            driven |= fold_appendages(target, ours, rotations, floor)
        ours = within_limits(target, ours, rotations, main.planted(lead_in))
    for chain in (chain for chain in body.chains if leads.get(chain.label) == NOTHING):
        driven -= target.joints_of(chain) - {target.anatomy.tree.root}
    driven -= _left_out(target)
    driven |= keyed_props(source, clip, target) if main.polished else set()
    is_exact = main.polished.exact.tolist() if main.polished else None
    held = held_notes(target, meant, rotations)
    exact, meant = (quat.mul(each, target.rest_correction) for each in (exact, meant))
    chains = chain_claims(source.body, target, body, is_exact, (exact, meant), fingers)
    shift = (
        quat.rotate(facing, trunk_shift(source, clip)) * target.scale
        if is_own and main.polished
        else None
    )
    return PosedRig(source, main, lead_in, yaw, ours, rotations, props, driven, chains, shift, held)


def _changes_support(body: Body, options: Options) -> bool:
    """Whether the options can change the height at which the trunk belongs."""
    support = {"spine", *(leg.label for leg in body.legs)}
    return bool(options.style) or any(each.chain in support for each in options.corrections)


def _reassigned(source: Body, target: Rig) -> tuple[Correction, ...]:
    """Across body plans, the network gives a tail that is called an arm a third of the swing."""
    body, exact = target.body, exact_bones(source, target.body)
    return tuple(
        Correction(limb.label, other.label)
        for limb in body.limbs
        if target.joints[limb.segments[0]] in target.anatomy.reassigned
        and (other := counterpart(source, limb))
        and not (limb.bears_weight or other.bears_weight or exact[limb.segments[0]])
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

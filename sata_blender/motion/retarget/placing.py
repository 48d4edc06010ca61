"""The first half of a retarget: the target's body, moving where it is to be in the world."""

from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from ...errors import SataError
from ..acting.repertoire import Teachers
from ..body.body import Body, Motion
from ..body.landing import is_in_flight
from ..body.matching import counterpart
from ..body.mirroring import mirrored
from ..body.rig import Rig
from ..body.rig_skin import bones_of, skin_of
from ..body.root_path import RootPath
from ..body.skin_proxy import Skins
from ..core import quat
from ..core.arrays import UP, Bools, Floats, length
from ..core.clip import Clip
from ..core.options import DEFAULTS, NOTHING, Contacts, Correction, Options
from ..core.take import Take
from ..gait.contacts import ground
from ..gait.elevation import estimated_floor
from ..gait.treadmill import travels
from .directing import Direction
from .measurement import Pins, no_pins
from .polish.exact_angles import exact_bones
from .polish.fingers import hands_at_their_lowest
from .root_motion import derived_root, dropped_travel, on_target, own_root
from .transfer import Network, Transfer, transfer


@dataclass(frozen=True, eq=False)
class Retargeting:
    """All that one retarget is given."""

    take: Take
    source: Rig
    target: Rig
    network: Network
    options: Options = DEFAULTS
    contacts: Contacts = field(default_factory=dict)  # (start, stop) in the clip's frames
    teachers: Teachers | None = None  # without them a creature mimics the source


def needs_legs(job: Retargeting) -> bool:
    """Whether a target that was modelled in flight has to land. Its own gaits stand it up."""
    if not is_in_flight(job.target.body) or is_in_flight(job.source.body):
        return False
    motion = _on_its_floor(job.source.read(job.take.clip), job.take.clip)
    return bool(ground(motion).contacts.any()) and not (job.teachers and job.teachers.own.gaits)


def _on_its_floor(motion: Motion, clip: Clip) -> Motion:
    return motion.shifted(-UP * estimated_floor(motion)) if clip.skeleton.is_bare else motion


@dataclass(frozen=True, eq=False)
class PlacedBody:
    source: Rig  # it and its clip are mirrored, if that was asked for
    clip: Clip
    theirs: Motion
    is_own: bool  # the target is the source's own rig
    skins: Skins
    main: Transfer
    lead_in: int  # 1 if the clip opens with a reference pose, which `main` leaves out
    facing: float  # the yaw that turns a clip made in place to the target's own front
    motion: Motion
    matched: Floats  # [F, B, 4] as `Polished.matched`
    root: RootPath  # in the body's units
    floor: Floats  # [F] the height of what it stands on
    treadmill: Floats  # [F, 3] the travel that a clip made in place leaves out
    planted: Bools  # [F, legs]
    pins: Pins = field(default_factory=no_pins)


def place_body(job: Retargeting) -> PlacedBody:
    clip, source, target, options = job.take.clip, job.source, job.target, job.options
    is_own = source.body.is_like(target.body) and not _changes_support(target.body, options)
    if options.mirror:
        source, clip = mirrored(source, clip)
    theirs = source.read(clip)
    hands = hands_at_their_lowest(source, source.corrected_rotations(clip), theirs, target)
    own_skin = bones_of(target) if is_own else skin_of(target, hands[1])
    skins, lead_in = Skins(skin_of(source, hands[0]), own_skin), _lead_in(theirs)
    main, ours, matched = _transferred(job, theirs, skins, lead_in, is_own=is_own)
    # A clip that travels keeps its way through the world. Any other plays as the target faces.
    is_travel = not options.loop and travels(theirs.frames(slice(lead_in, None)))
    yaw = 0.0 if is_travel else target.anatomy.facing - source.anatomy.facing
    height = target.floor_point[2] if isinstance(options.floor, str) else options.floor
    facing, raised = quat.yaw(yaw), (height - target.floor_point[2]) / target.scale
    root_position = quat.rotate(facing, ours.root_position) + UP * raised
    ours = replace(ours, rotations=quat.mul(facing, ours.rotations), root_position=root_position)
    placed = PlacedBody(
        *(source, clip, theirs, is_own, skins, main, lead_in, yaw, ours),
        matched=quat.mul(facing, matched),
        root=_root(job, ours, main.travel_scale, yaw, lead_in),
        floor=np.pad(main.elevation[main.kept], (lead_in, 0)) + raised,
        treadmill=np.outer(np.arange(len(ours)), quat.rotate(facing, main.treadmill)),
        planted=main.planted(lead_in),
    )
    return _directed(job, placed)


def _transferred(
    job: Retargeting, theirs: Motion, skins: Skins, lead_in: int, *, is_own: bool
) -> tuple[Transfer, Motion, Floats]:
    """The transfer of all but the lead-in, and for all frames its result and its `matched`."""
    skeleton, corrections = job.take.clip.skeleton, job.options.corrections
    options = replace(job.options, corrections=_reassigned(theirs.body, job.target) + corrections)
    leads = {each.chain: each.driver for each in options.corrections if each.driver}
    if unknown := set(leads.values()) - {NOTHING, *theirs.body.labels}:
        raise SataError(f"{skeleton.name} has no {min(unknown)}: choose another driver.")
    body = replace(job.target.body, leads=leads)
    move = partial(
        transfer, body=body, network=job.network, skins=skins, options=options, is_own_rig=is_own
    )

    def part(frames: slice) -> Motion:
        return _on_its_floor(theirs.frames(frames), job.take.clip)

    contacts = shifted_contacts(job.contacts, -lead_in)
    main = move(part(slice(lead_in, None)), contacts=contacts, teachers=job.teachers)
    if not lead_in:
        return main, main.result(), main.matched
    first, ours = (opening := move(part(slice(1)))).result(), main.result()
    rotations = np.vstack([first.rotations, ours.rotations])
    root_position = np.vstack([first.root_position, ours.root_position])
    whole = replace(ours, rotations=rotations, root_position=root_position)
    return main, whole, np.vstack([opening.matched, main.matched])


def _directed(job: Retargeting, placed: PlacedBody) -> PlacedBody:
    options, polished = job.options, placed.main.polished
    if not (polished and (options.pins or options.correction_keys)):
        return placed
    away = np.outer(placed.floor, UP) - placed.treadmill
    timeline = job.take.to_timeline(np.arange(len(away)))
    direction = Direction(
        job.target, options, timeline, away - dropped_travel(placed.root, options.root_motion)
    )
    motion, planted, pins = direction.apply(
        placed.motion.shifted(-away), placed.planted, polished.exact, placed.skins.target
    )
    return replace(placed, motion=motion.shifted(away), planted=planted, pins=pins)


def _root(job: Retargeting, motion: Motion, scale: float, facing: float, lead_in: int) -> RootPath:
    """The source's own, or else one that is derived from the target's `motion`."""
    if not (own := own_root(job.source, job.take.clip, job.take.object_motion)):
        derived = derived_root(job.target, motion.frames(slice(lead_in, None)))
        return derived.at(np.arange(len(motion)) - lead_in)
    own = on_target(own, job.source, job.target, scale, mirror=job.options.mirror)
    return RootPath(quat.rotate(quat.yaw(facing), own.shifts), own.yaw + facing)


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


def shifted_contacts(contacts: Contacts, frames: int) -> Contacts:
    return {leg: [(a + frames, b + frames) for a, b in spans] for leg, spans in contacts.items()}


def _lead_in(motion: Motion) -> int:
    """Motion capture often opens with one frame of T-pose, which is no part of the motion."""
    if len(motion) < 4:
        return 0
    steps = length(np.diff(motion.frames(slice(4)).ends, axis=0)).mean(axis=1)
    return int(steps[0] > max(0.04, 8 * steps[1:].max()))

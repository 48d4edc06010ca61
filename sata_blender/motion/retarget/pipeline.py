"""The way of one retarget, from clip to clip. The network is passed in."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from ...errors import SataError
from ..acting.performance import summary
from ..acting.repertoire import Teachers
from ..body.alternatives import alternatives, describe_reading
from ..body.rig import Rig
from ..core.arrays import UP
from ..core.clip import Clip
from ..core.options import DEFAULTS, NOTHING, Contacts, Options
from ..core.take import Take
from .checks import Expected
from .joints import PosedRig, pose_rig
from .measurement import Feet
from .metrics import planted_slide
from .placing import Retargeting, needs_legs, shifted_contacts
from .polish.loose_feet import with_feet_shifted
from .polish.props import carry_props
from .polish.trunk_shift import with_trunk_shifted
from .report import ReportDraft, bone_kinds, doubts, pose_notes
from .result import Correctable, Result
from .root_motion import (
    carried,
    travel_note,
)
from .transfer import Network

_NEXT_READING, _MOST_RETRIES = 6.0, 2  # the first is how much lower its score may be
_ON_THE_FLOOR = 0.05  # in body sizes


def run(job: Retargeting) -> Result:
    """If the result fails its check, the next likely readings of each rig are tried."""
    first = _retarget(job)
    for name in ("target", "source") if first.failures else ():
        rig = getattr(job, name)
        for other in alternatives(rig, _NEXT_READING)[:_MOST_RETRIES]:
            with suppress(SataError):  # a correction may name a chain that this reading lacks
                reading: dict[str, Any] = {name: other}
                if not (result := _retarget(replace(job, **reading))).failures:
                    return result.doubting(
                        f"Check {rig.skeleton.name}: its likeliest reading failed, "
                        f"so it was read as {describe_reading(other)}"
                    )
    return first


def retarget(
    clip: Clip,
    target: Rig,
    network: Network,
    options: Options = DEFAULTS,
    contacts: Contacts | None = None,
    teachers: Teachers | None = None,
) -> Result:
    """For a bare clip, whose frames count from 1."""
    take = Take(clip.skeleton.name, clip, 1, len(clip))
    return run(Retargeting(take, Rig.of(clip), target, network, options, contacts or {}, teachers))


def _retarget(job: Retargeting) -> Result:
    job = replace(job, target=job.target.landed) if needs_legs(job) else job
    done, target, options, clip = pose_rig(job), job.target, job.options, job.take.clip
    written = carried(target, done.motion, done.rotations, options, done.placed.root)
    shifted = with_trunk_shifted(target, written.clip, done.trunk_shift)
    feet = Feet.of(target, done.placed.planted, done.placed.treadmill + written.dropped)
    cycle = done.placed.main.source.cycle * (not done.placed.lead_in)
    shifted = with_feet_shifted(target, shifted, written.travel, feet, cycle)
    written = replace(written, clip=carry_props(target, shifted, *done.props, done.driven))
    correctable = Correctable(
        shifted_contacts(done.placed.main.contacts(), done.placed.lead_in),
        done.placed.source.body.labels,
        target.body.labels,
    )
    draft = _draft(done, feet, target, options)
    named = [each.chain for each in options.corrections] + [
        k.chain for k in options.correction_keys
    ]
    unknown = set(named) - set(correctable.target_chains)
    draft.closing.extend(
        f"Check the corrections: {target.skeleton.name} has no {chain}" for chain in sorted(unknown)
    )
    unknown = set(options.contacts) - set(correctable.contacts)
    draft.closing.extend(
        f"Check the contacts: {clip.skeleton.name} has no {leg}" for leg in sorted(unknown)
    )
    draft.closing.extend(
        f"Check the pin of {pin.chain}: it holds at the loop's seam, so that may jump"
        for pin in options.pins
        if done.placed.main.source.cycle and pin.crosses_an_end(job.take.start, job.take.end)
    )
    result = Result.of(target, written, done.driven, options, correctable, draft)
    return replace(
        result,
        solve_seconds=done.placed.main.polished.solve_seconds if done.placed.main.polished else 0,
    )


def _draft(done: PosedRig, feet: Feet, target: Rig, options: Options) -> ReportDraft:
    main, source, theirs = done.placed.main, done.placed.source, done.placed.main.source
    planted, acted = done.placed.planted, main.polished and main.polished.acted
    # A creature may topple while a human is still on its knees.
    may_lie = np.pad(acted.down[main.kept], (done.placed.lead_in, 0)) > 0 if acted else False
    title = f"{source.body.plan.capitalize()} to {target.body.plan}"
    played = theirs.motion.frames(main.kept).shifted(np.outer(theirs.elevation[main.kept], UP))
    played = played.frames(np.arange(-done.placed.lead_in, len(played)).clip(min=0))
    is_level = np.abs(np.pad(main.elevation[main.kept], (done.placed.lead_in, 0))) < _ON_THE_FLOOR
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
        feet,
        Expected.of(_led(target, options), played, planted.any(axis=1) & is_level, floor, may_lie),  # type: ignore[arg-type]
        done.placed.pins,
    )


def _led(target: Rig, options: Options) -> Rig:
    """With the chains that the user has taken over."""
    leads = {each.chain: each.driver or NOTHING for each in options.corrections}
    return replace(target, body=replace(target.body, leads=leads)) if leads else target

"""The second half of a retarget: from the body to all of the rig's own joints."""

from dataclasses import dataclass, replace

from ..anatomy.annotation_hints import notes_of
from ..body.body import Motion
from ..body.rig import Rig
from ..core import quat
from ..core.arrays import Floats, envelope
from ..core.options import NOTHING
from .measurement import Chains
from .placing import PlacedBody, Retargeting, place_body
from .polish.fingers import pose_fingers
from .polish.heads import move_further_heads
from .polish.name_matching import match_by_name
from .polish.props import keyed_props, prop_motion
from .polish.toes import bend_toes
from .polish.trunk_shift import trunk_shift
from .polish.twist import spread_twist
from .report import chain_claims
from .solve.appendages import fold_appendages
from .solve.mechanics import held_notes, within_limits

_LETS_GO_SECONDS = 0.1


@dataclass(frozen=True, eq=False)
class PosedRig:
    """A clip on the target, before its travel is given to a root, the hips or the object."""

    placed: PlacedBody
    motion: Motion  # within the rig's limits
    rotations: Floats  # [F, J, 4] with the fingers and all other detail
    props: tuple[Floats, Floats]  # as `prop_motion` gives them
    trunk_shift: Floats | None  # [F, 3] in the world: see `trunk_shift`
    driven: set[int]
    chains: Chains
    notes: list[str]


def pose_rig(job: Retargeting) -> PosedRig:
    placed, target = place_body(job), job.target
    source, clip, ours, polished = placed.source, placed.clip, placed.motion, placed.main.polished
    rotations, driven, fingers = target.rotations(ours), target.leading_joints(), set[int]()
    exact, facing = (
        target.rotations(replace(ours, rotations=placed.matched)),
        quat.yaw(placed.facing),
    )
    meant, shift = rotations, None
    if polished:
        posed, plain = quat.mul(facing, source.corrected_rotations(clip)), rotations.copy()
        theirs = replace(placed.theirs, rotations=quat.mul(facing, placed.theirs.rotations))
        digits = sorted(fingers := pose_fingers(source, posed, theirs, target, ours, rotations))
        # Fingers are matched as their hand sees them, wherever that has gone.
        exact[:, digits] = quat.mul(
            exact[:, digits], quat.relative(plain[:, digits], rotations[:, digits])
        )
        driven |= fingers | spread_twist(source, target, rotations)
        named = set[int]()
        if polished.exact.any():
            named = match_by_name(source, posed, target, rotations, driven)
        driven |= named | bend_toes(target, rotations, named)
        driven |= move_further_heads(target, rotations, named)
        # The check excuses what the skin asks for, and not what the rig's limits forbid.
        meant = rotations.copy()
        if placed.is_own:
            shift = quat.rotate(facing, trunk_shift(source, clip)) * target.scale
            for is_held in placed.pins.held:  # it would take a pinned hand along
                shift *= 1 - envelope(1.0 * is_held, _LETS_GO_SECONDS * ours.fps)[:, None]
        elif job.options.has_floor:
            driven |= fold_appendages(
                target, ours, rotations, placed.floor + placed.skins.target.floor
            )
        ours = within_limits(target, ours, rotations, placed.planted)
    for chain in (
        chain for chain in ours.body.chains if ours.body.leads.get(chain.label) == NOTHING
    ):
        driven -= target.joints_of(chain) - {target.anatomy.tree.root}
    driven -= _left_out(target)
    driven |= keyed_props(source, clip, target) if polished else set()
    held, is_exact = (
        held_notes(target, meant, rotations),
        polished.exact.tolist() if polished else None,
    )
    exact, meant = (quat.mul(each, target.rest_correction) for each in (exact, meant))
    chains = chain_claims(
        source.body, target, ours.body, is_exact, (exact, meant), fingers, job.options.directed
    )
    return PosedRig(
        placed, ours, rotations, prop_motion(source, clip, target), shift, driven, chains, held
    )


def _left_out(rig: Rig) -> set[int]:
    notes = notes_of(rig.skeleton)
    return {joint for joint, note in notes.items() if note.left_out} - {rig.anatomy.tree.root}

"""What an action is told of the result that it holds, beside its keys."""

import numpy as np
from bpy.types import Action

from ...motion.core.arrays import Floats
from ...motion.core.clip_titles import clean_title
from ...motion.core.take import Take
from ...motion.retarget.result import Result
from ..stored.record import Record, contacts_name, store_root
from . import keyframes


def name_of(take: Take) -> str:
    """A file's clips were named as it was read. A rig's action may have an importer's name."""
    is_from_a_rig = take.source and not take.inputs
    return clean_title(take.title, take.source, take.source) if is_from_a_rig else take.title


def record_for(result: Result) -> Record:
    """Without what only its target knows."""
    take, correctable = result.take, result.correctable
    contacts = {
        leg: [[result.frame_at(start), result.frame_at(stop - 1)] for start, stop in spans]
        for leg, spans in correctable.contacts.items()
    }
    return Record(
        source=take.source,
        action=take.action,
        title=take.title,
        clip=contacts_name(take, result.options) if take.source else "",
        earlier="",
        origin=None,
        source_chains=correctable.source_chains,
        target_chains=correctable.target_chains,
        contacts=contacts,
        played=take.played,
        source_digest=take.source_digest,
        file=str(take.inputs[0]) if take.inputs else "",
        name=name_of(take),
        plants=result.plants(),
        is_loop=result.options.loop,
    )


def store(action: Action, result: Result, record: Record, frames: Floats, to_world: Floats) -> None:
    """`frames` are those that have keys, and `to_world` [4, 4] is the armature's matrix."""
    keyframes.write_markers(action, result.take.markers + record.plants * result.options.mark_feet)
    record.store(action)
    rows = np.zeros(0)
    if result.root:
        root = result.root.at(result.take.to_clip_frames(frames))
        shifts = root.shifts @ np.linalg.pinv(to_world[:3, :3]).T
        rows = np.column_stack([frames, shifts, root.yaw])
    store_root(action, rows.ravel().tolist())

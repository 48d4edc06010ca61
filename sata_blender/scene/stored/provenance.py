"""What a result was made from, whatever has been renamed since.

A record holds names. While a file is open they are tied to the data-blocks themselves, and they
are brought up to date when it is saved.
"""

import zlib
from array import array
from dataclasses import replace
from typing import Any

import bpy
from bpy.types import Action, Object

from ..actions import own_actions
from ..tasks import Handle
from .record import Record, record_of

_COLLECTIONS = {"source": "objects", "played": "actions", "earlier": "actions"}
_ties: dict[int, dict[str, Handle]] = {}  # by the result's `session_uid`, and the record's field


def bones_digest(armature: Any) -> str:
    bones = armature.data.bones
    heads = array("f", bytes(12 * len(bones)))
    bones.foreach_get("head_local", heads)
    return f"{zlib.crc32('/'.join(bones.keys()).encode() + heads.tobytes()):08x}"


def tie(result: Action) -> None:
    """Its record's names must be right just now, as they are in a file that was just opened."""
    if record := record_of(result):
        blocks = {field: _by_name(record, field) for field in _COLLECTIONS}
        _ties[result.session_uid] = {
            field: Handle(block, _COLLECTIONS[field]) for field, block in blocks.items() if block
        }


def tie_all() -> None:
    _ties.clear()
    for action in bpy.data.actions:
        tie(action)


def store_names() -> None:
    for action in (a for a in bpy.data.actions if a.session_uid in _ties and not a.library):
        if record := record_of(action):
            blocks = {field: handle.get() for field, handle in _ties[action.session_uid].items()}
            names = {field: block.name for field, block in blocks.items() if block}
            if source := blocks.get("source"):
                names["source_digest"] = bones_digest(source)
            if (current := replace(record, **names)) != record:
                current.store(action)


def origin(result: Any, field: str) -> Any:
    """The data-block that a field of the result's record names, or None."""
    handle, record = _ties.get(result.session_uid, {}).get(field), record_of(result)
    return (handle and handle.get()) or (record and _by_name(record, field))


def source_of(result: Action, target: Object | None, chosen: Object | None) -> Any:
    """One that was imported again, or renamed without the add-on, is known by its bones."""
    source, record = origin(result, "source"), record_of(result)
    if source or not (record and record.source):
        return source
    if not record.source_digest:  # all that an early record says of its source is its action
        played = origin(result, "played")
        return chosen if chosen and played and played in own_actions(chosen) else None
    twins = [each for each in bpy.data.objects if each != target and _fits(each, record)]
    return chosen if chosen in twins else twins[0] if len(twins) == 1 else None


def _by_name(record: Record, field: str) -> Any:
    block = getattr(bpy.data, _COLLECTIONS[field]).get(getattr(record, field))
    return block if block and (field != "source" or _fits(block, record)) else None


def _fits(candidate: Any, record: Record) -> bool:
    is_rig = candidate.pose and candidate.users_collection
    return bool(is_rig) and record.source_digest in ("", bones_digest(candidate))

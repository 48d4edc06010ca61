"""What a result remembers of how it was made, so that it can be corrected and redone.

It is JSON in a custom property of the action. It holds names, since pointers would drag the source
along whenever the action is appended to another file.
"""

import json
from dataclasses import asdict, dataclass, field
from typing import Any

from bpy.types import Action, Object

_PROPERTY = "sata_result"
VERSION = 1


@dataclass(frozen=True)
class Record:
    source: str
    action: str  # the source's, or "" for whatever it played
    title: str  # the name of that action, or else of the one that it played
    clip: str  # the name that its contacts are kept under, or "" if it has no source rig
    earlier: str  # the target's own action, before any result
    origin: list[float] | None  # the object's location, where the result moves the object
    paths: list[str] = field(default_factory=list)  # of the curves that the add-on wrote
    source_chains: list[str] = field(default_factory=list)
    target_chains: list[str] = field(default_factory=list)
    contacts: dict[str, list[list[int]]] = field(default_factory=dict)  # first and last frames

    def store(self, action: Any) -> None:
        action[_PROPERTY] = json.dumps({"version": VERSION, **asdict(self)})


def record_of(action: Action | None) -> Record | None:
    try:
        fields = json.loads(action[_PROPERTY]) if action else {}
        return Record(**fields) if fields.pop("version", None) == VERSION else None
    except (KeyError, TypeError, ValueError, AttributeError):
        return None  # it is a custom property, which anyone may have edited


def playing_record(armature: Object | None) -> Record | None:
    animation = armature.animation_data if armature else None
    return record_of(animation.action) if animation else None

"""What a result remembers of how it was made, so that it can be corrected and redone.

It is JSON in a custom property of the action. It holds names, since pointers would drag the source
along whenever the action is appended to another file.
"""

import json
from dataclasses import asdict, dataclass, field
from functools import lru_cache
from typing import Any

from bpy.types import Object

_PROPERTY = "sata_result"
VERSION = 2


@dataclass(frozen=True)
class Record:
    source: str
    action: str  # the source's, or "" for whatever it played
    title: str  # the clip's name when it was first retargeted
    clip: str  # the name that its contacts are kept under, or "" if it has no source rig
    earlier: str  # the target's own action, before any result
    origin: list[float] | None  # the object's location, where the result moves the object
    paths: list[str] = field(default_factory=list)  # of the curves that the add-on wrote
    source_chains: list[str] = field(default_factory=list)
    target_chains: list[str] = field(default_factory=list)
    contacts: dict[str, list[list[int]]] = field(default_factory=dict)  # first and last frames
    played: str = ""  # the action that the source played, whether or not it was chosen
    source_digest: str = ""  # of its bones
    before: dict[str, list[float]] = field(default_factory=dict)  # see `restoring.own_values`

    def store(self, action: Any) -> None:
        action[_PROPERTY] = json.dumps({"version": VERSION, **asdict(self)})


def record_of(action: Any) -> Record | None:
    text = action.get(_PROPERTY) if action else None
    return _parsed(text) if isinstance(text, str) else None


@lru_cache(maxsize=256)
def _parsed(text: str) -> Record | None:
    try:
        fields = json.loads(text)
        if (version := fields.pop("version")) == 1:
            fields["played"] = fields["title"]
        return Record(**fields) if version in (1, VERSION) else None
    except (KeyError, TypeError, ValueError, AttributeError):
        return None  # it is a custom property, which anyone may have edited


def playing_record(armature: Object | None) -> Record | None:
    animation = armature.animation_data if armature else None
    return record_of(animation.action) if animation else None

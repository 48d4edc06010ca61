"""What a result remembers of how it was made, so that it can be corrected and redone.

It is JSON in a custom property of the action. It holds names, since pointers would drag the source
along whenever the action is appended to another file.
"""

import json
from dataclasses import asdict, dataclass, field
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from bpy.types import Object

from ...errors import SataError
from ...motion.core.options import Options
from ...versions import VERSIONS, upgraded
from .. import compat

if TYPE_CHECKING:
    from ...motion.core.take import Take

_PROPERTY, _ROOT = "sata_result", "sata_root"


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
    file: str = ""  # that the clip was read from, in place of a rig in the scene
    name: str = ""  # the clip's own, without what an importer has added
    plants: list[tuple[str, int]] = field(default_factory=list)  # as markers
    is_loop: bool = False

    def store(self, action: Any) -> None:
        action[_PROPERTY] = json.dumps({"version": VERSIONS["result record"], **asdict(self)})


def contacts_name(take: "Take", options: Options) -> str:
    """What a clip's edited contacts are kept under."""
    span = "as a loop" if options.loop else f"{take.start:g} to {take.end:g}"
    return f"{take.title}, {span}" + ", mirrored" * options.mirror


def store_root(action: Any, rows: list[float]) -> None:
    """For a root bone that an export adds: frame, shift in the armature's space and yaw."""
    action.pop(_ROOT, None)
    if rows:
        action[_ROOT] = rows


def root_of(action: Any) -> list[float]:
    return list(action.get(_ROOT, ()))


def record_of(action: Any) -> Record | None:
    text = action.get(_PROPERTY) if action else None
    return _parsed(text) if isinstance(text, str) else None


@lru_cache(maxsize=256)
def _parsed(text: str) -> Record | None:
    try:
        fields = json.loads(text)
        return Record(**upgraded("result record", fields.pop("version"), fields, "The record"))
    except (KeyError, TypeError, ValueError, AttributeError, SataError):
        return None  # it is a custom property, which anyone may have edited


def playing_result(armature: Object | None) -> Any:
    """Its action or, under a layer of the animator's own, the top strip that is a result."""
    if not (armature and (animation := armature.animation_data)):
        return None
    if record_of(animation.action):
        return animation.action
    is_layer = not animation.action or animation.action_blend_type != "REPLACE"
    below = [strip.action for strip in compat.live_strips(armature)] if is_layer else []
    return next((action for action in reversed(below) if record_of(action)), None)


def playing_record(armature: Object | None) -> Record | None:
    return record_of(playing_result(armature))

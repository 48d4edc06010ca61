"""Reads the corrections that the scene keeps for single sources and clips."""

import math
from collections.abc import Hashable
from typing import Any

from bpy.types import Object

from ..motion.core.direction import MOST_STRENGTH, CorrectionKey, Pin
from ..motion.core.options import Contacts
from ..scene import compat, keyed_settings
from ..scene.stored.profile import corrections_of
from ..scene.stored.provenance import bones_digest
from ..scene.tasks import Handle
from . import lazy

_VALUES = ("strength", "out", "forward", "twist")


def digest_of(pair: Any) -> str:
    is_there = pair.source and pair.source.pose
    return bones_digest(pair.source) if is_there else str(pair.source_digest)


def find_pair(settings: Any, source: Object | None, digest: str, target: Object | None) -> Any:
    """A source that was imported again, or that is a file, is known by its bones."""
    own = [pair for pair in settings.pairs if pair.target == target]
    same = [pair for pair in own if source and pair.source == source]
    return next(iter(same or [pair for pair in own if digest and digest_of(pair) == digest]), None)


def by_source(
    settings: Any, target: Object, source: Object | None, *, as_dragged: bool = False
) -> "dict[str, lazy.SourceCorrections]":
    """By digest. Of sources with the same bones, `source` itself comes first."""
    pairs = [pair for pair in settings.pairs if pair.target == target]
    pairs.sort(key=lambda pair: not source or pair.source != source)
    return {
        digest_of(pair): lazy.SourceCorrections(
            {"NONE": "none", "HEIGHT": pair.floor_height}.get(pair.floor, "rest"),
            corrections_of(pair.chains),
            {clip.name: _of_clip(clip, as_dragged=as_dragged) for clip in pair.clips},
        )
        for pair in reversed(pairs)
    }


def _of_clip(clip: Any, *, as_dragged: bool) -> "lazy.ClipCorrections":
    contacts: Contacts = {
        leg: [(min(c.start, c.end), max(c.start, c.end)) for c in clip.contacts if c.leg == leg]
        for leg in (clip.legs.splitlines() if clip.is_edited else ())
    }
    keys = (key for chain in clip.chains for key in _keys(chain, as_dragged=as_dragged))
    pins = (_pin(each) for each in clip.pins if each.use and each.chain)
    return lazy.ClipCorrections(contacts, tuple(keys), tuple(pins))


def _keys(chain: Any, *, as_dragged: bool) -> list[CorrectionKey]:
    """One for each frame from its first key to its last."""
    curves = [curve for name in _VALUES if (curve := keyed_settings.curve_of(chain, name))]
    if not (curves or corrections_of([chain])):
        return []
    ends = [end for curve in curves for end in curve.range()] or [0]
    frames = range(math.floor(min(ends)), math.ceil(max(ends)) + 1)
    strengths, *angles = (
        keyed_settings.values_over(chain, n, frames, as_dragged=as_dragged) for n in _VALUES
    )
    return [
        CorrectionKey(
            chain.name, frame, min(max(strength, 0), MOST_STRENGTH), *map(math.degrees, own)
        )
        for frame, strength, *own in zip(frames, strengths, *angles, strict=True)
    ]


def _pin(item: Any) -> "lazy.ScenePin":
    first, last = sorted((item.start, item.end))
    pin, holder = Pin(item.chain, first, last, item.ease, bone=item.bone), item.holder
    if not (holder and holder.users_collection):
        return lazy.ScenePin(pin)
    return lazy.ScenePin(pin, Handle(holder, "objects"), (holder.session_uid, _placing(holder)))


def _placing(owner: Any) -> Hashable:
    """Its keys or, without any, where it stands. So for all that it hangs from, but for a bone."""
    keys = tuple(k.co[:] for curve in compat.playing_curves(owner) for k in curve.keyframe_points)
    above = owner.parent_bone or (owner.parent and _placing(owner.parent))
    return keys or tuple(row[:] for row in owner.matrix_basis), above

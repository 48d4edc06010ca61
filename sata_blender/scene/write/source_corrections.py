"""What an animator has corrected for one source on one target, and for single clips of it."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from bpy.types import Object, Scene

from ...motion.core.direction import CorrectionKey, Pin
from ...motion.core.options import Contacts, Correction, Options, overridden
from ...motion.core.take import Take
from ..read.armature import Bones
from ..read.sampling import object_path
from ..skin import holding_bone
from ..stored.record import contacts_name
from ..tasks import Handle


@dataclass(frozen=True)
class ScenePin:
    pin: Pin
    holder: Handle | None = field(default=None, compare=False)  # an object to hold to
    stamp: Hashable = None  # changes when that has been moved

    def placed(self, armature: Any, bones: Bones, scene: Scene) -> Pin:
        """An object that hangs from a bone of the armature is a place on its body."""
        pin, holder = self.pin, self.holder and self.holder()
        name = holding_bone(holder, armature) if holder else pin.bone
        pin = replace(pin, bone=bones.layout.body_bone(name) or name)
        if holder and name:
            bone = armature.pose.bones[name]
            seen = (armature.matrix_world @ bone.matrix).inverted_safe() @ holder.matrix_world
            place = bones.to_world @ np.array(bone.bone.matrix_local @ seen)[:, 3]
            return replace(pin, path=(tuple(place[:3].round(5)),))
        frames = range(pin.first - pin.ease, pin.last + pin.ease + 1)
        return replace(pin, path=object_path(holder, frames, scene)) if holder else pin


@dataclass(frozen=True)
class ClipCorrections:
    contacts: Contacts = field(default_factory=dict)
    keys: tuple[CorrectionKey, ...] = ()
    pins: tuple[ScenePin, ...] = ()


@dataclass(frozen=True)
class SourceCorrections:
    floor: Any = "rest"
    corrections: tuple[Correction, ...] = ()  # in place of the character's own
    clips: Mapping[str, ClipCorrections] = field(default_factory=dict)  # by `contacts_name`

    def applied(
        self, options: Options, take: Take, rig: tuple[Object, Bones, Scene] | None
    ) -> Options:
        """Without the `rig`, it leaves out the pins."""
        take = take.between(*options.frames) if options.frames else take
        clip = self.clips.get(contacts_name(take, options), ClipCorrections())
        return replace(
            options,
            floor=self.floor,
            corrections=overridden(options.corrections, self.corrections),
            contacts=clip.contacts,
            correction_keys=clip.keys,
            pins=tuple(pin.placed(*rig) for pin in clip.pins) if rig else (),
        )

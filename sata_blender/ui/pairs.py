"""The corrections that a scene keeps for each pair of rigs."""

# mypy: disable-error-code="valid-type"
import math
from typing import Any

import bpy
from bpy.app.handlers import persistent
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)
from bpy.types import Context, Object, PropertyGroup

from ..motion.core.options import NOTHING
from ..operators.base import redraw


def _holder(item: Any) -> Any:
    """The group whose collection the item is in."""
    return item.id_data.path_resolve(item.path_from_id().rpartition(".")[0])


def _drivers(chain: Any, _context: Context, _text: str) -> list[str]:
    return [NOTHING, *_holder(chain).source_chains.splitlines()]


def _legs(contact: Any, _context: Context, _text: str) -> list[str]:
    return _holder(contact).legs.splitlines()


def _contact_edited(contact: Any, context: Context) -> None:
    _holder(contact).is_edited = True
    redraw(context, "WINDOW")


def _angle(name: str, description: str) -> Any:
    return FloatProperty(
        name=name, description=description, subtype="ANGLE", min=-math.pi, max=math.pi, step=100,
        options=set(),
    )  # fmt: skip


class SataChain(PropertyGroup):
    driver: StringProperty(
        name="Driven By",
        description="The source's chain that moves this one, mirrored if it is on the other side. "
        "With nothing, this chain gets no keys. Leave it empty for the usual match",
        search=_drivers,
        search_options=set(),
    )
    strength: FloatProperty(
        name="Strength",
        description="How far the chain moves from the rig's neutral stance",
        default=1.0,
        min=0.0,
        max=2.0,
        subtype="FACTOR",
        options=set(),
    )
    out: _angle("Out", "Turn it away from the body; a chain on the midline turns to the left")
    forward: _angle("Forward", "Turn it forward; a chain that lies level turns up")
    twist: _angle("Twist", "Turn it about its own length")

    @property
    def is_set(self) -> bool:
        return bool(self.driver or self.strength != 1 or self.out or self.forward or self.twist)


class SataContact(PropertyGroup):
    leg: StringProperty(
        name="Leg",
        description="The source's leg. The target's feet that follow it are planted with it",
        search=_legs,
        search_options=set(),
        update=_contact_edited,
    )
    start: IntProperty(
        name="Start",
        description="The first frame on the ground",
        options=set(),
        update=_contact_edited,
    )
    end: IntProperty(
        name="End",
        description="The last frame on the ground",
        options=set(),
        update=_contact_edited,
    )


class SataClip(PropertyGroup):
    legs: StringProperty(description="The source's legs, one on each line")
    is_edited: BoolProperty(description="The contacts are the animator's, and not detected ones")
    contacts: CollectionProperty(type=SataContact, description="When each foot is planted")
    active: IntProperty(name="Contact", description="The highlighted contact", options=set())


class SataPair(PropertyGroup):
    source: PointerProperty(type=Object, description="The armature that the motion comes from")
    target: PointerProperty(type=Object, description="The armature that gets it")
    source_chains: StringProperty(description="The source's chains, one on each line")
    chains: CollectionProperty(type=SataChain, description="The target's chains")
    active: IntProperty(name="Chain", description="The highlighted chain", options=set())
    clips: CollectionProperty(type=SataClip, description="The contacts of each clip")
    show_contacts: BoolProperty(
        name="Show in Timeline",
        description="Draw the contacts as bars in the Timeline and the Dope Sheet",
        default=True,
        options=set(),
        update=lambda _, context: redraw(context, "WINDOW"),
    )
    floor: EnumProperty(
        name="Floor",
        description="What the target stands on",
        items=[
            ("REST", "Rest Pose", "The floor is where the target's rest pose stands"),
            ("HEIGHT", "Height", "The floor is at a height in the world"),
            ("NONE", "None", "For stairs, flight and swimming: the body rises and sinks freely"),
        ],
        options=set(),
    )
    floor_height: FloatProperty(
        name="Height", description="The floor's Z in the world", subtype="DISTANCE", options=set()
    )


@persistent  # type: ignore[untyped-decorator]
def forget_deleted_rigs(*_: object) -> None:
    """Or a pair would keep an armature in the saved file that the user has deleted."""
    scene: Any
    for scene in (scene for scene in bpy.data.scenes if not scene.library):
        for index, pair in reversed(list(enumerate(scene.sata.pairs))):
            if not all(rig and rig.users_collection for rig in (pair.source, pair.target)):
                scene.sata.pairs.remove(index)

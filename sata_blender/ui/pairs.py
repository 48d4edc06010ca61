"""The corrections that a scene keeps for one source on one target."""

# mypy: disable-error-code="valid-type"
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
from ..operators.pairs import digest_of
from ..operators.pins import pinnable
from ..scene.keyed_settings import remove_item
from ..scene.stored.profile import chain_fields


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


class SataChain(chain_fields(options=set()), PropertyGroup):  # type: ignore[misc]
    driver: StringProperty(
        name="Driven By",
        description="The source's chain that moves this one, mirrored if it is on the other side. "
        "With nothing, this chain gets no keys. Leave it empty for the usual match",
        search=_drivers,
        search_options=set(),
    )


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


class SataKeyedChain(chain_fields(), PropertyGroup):  # type: ignore[misc]
    """On top of the steady correction. It may be keyed."""


class SataPin(PropertyGroup):
    use: BoolProperty(name="Use", description="Use this pin", default=True, options=set())
    chain: StringProperty(
        name="Chain",
        description="The limb whose wrist or ankle is held, or the head",
        search=lambda _pin, context, _text: pinnable(context),
        search_options=set(),
    )
    holder: PointerProperty(
        type=Object,
        name="Object",
        description="It goes to this object's origin. One that is parented to a bone of the "
        "character is a place on its body. With none, it stays where it is at the start",
    )
    bone: StringProperty(
        name="Bone", description="It rides on this bone from where it is at the start"
    )
    start: IntProperty(name="Start", description="The first frame that it holds", options=set())
    end: IntProperty(name="End", description="The last frame that it holds", options=set())
    ease: IntProperty(
        name="Ease",
        description="The frames before and after in which it arrives and leaves",
        default=8,
        min=0,
        max=1000,
        options=set(),
    )


class SataClip(PropertyGroup):
    chains: CollectionProperty(type=SataKeyedChain, description="Corrections of this clip alone")
    pins: CollectionProperty(type=SataPin, description="What holds to a place, and when")
    active_pin: IntProperty(name="Pin", description="The highlighted pin", options=set())
    legs: StringProperty(description="The source's legs, one on each line")
    is_edited: BoolProperty(description="The contacts are the animator's, and not detected ones")
    contacts: CollectionProperty(type=SataContact, description="When each foot is planted")
    active: IntProperty(name="Contact", description="The highlighted contact", options=set())


class SataPair(PropertyGroup):
    source: PointerProperty(type=Object, description="The armature that the motion comes from")
    source_digest: StringProperty(description="Its bones, by which it is known once it is gone")
    target: PointerProperty(type=Object, description="The armature that gets it")
    source_chains: StringProperty(description="The source's chains, one on each line")
    chains: CollectionProperty(
        type=SataChain, description="In place of the target's own corrections"
    )
    clips: CollectionProperty(type=SataClip, description="What is corrected in single clips")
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
            pair.source_digest = digest_of(pair)
            if pair.source and not pair.source.users_collection:
                pair.source = None
            if not (pair.target and pair.target.users_collection):
                remove_item(scene.sata.pairs, index)

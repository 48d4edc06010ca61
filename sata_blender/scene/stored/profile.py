"""A character's corrections and export settings, on its armature."""

# mypy: disable-error-code="valid-type"
import math
from functools import partial
from pathlib import Path
from typing import Any

import bpy
from bpy.props import (
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)
from bpy.types import PropertyGroup

from ...motion.core.export import Export
from ...motion.core.options import NOTHING, Correction
from ...motion.files.presets import Preset
from .style_path import style_of

_OBJECT: Any = bpy.types.Object
_OVERRIDABLE: Any = {"LIBRARY_OVERRIDABLE"}
_SETTING: dict[str, Any] = {"options": set(), "override": _OVERRIDABLE}
_ANGLES = {
    "out": "Turn it away from the body; a chain on the midline turns to the left",
    "forward": "Turn it forward; a chain that lies level turns up",
    "twist": "Turn it about its own length",
}
_AUTO = "AUTO"


def tag_owner(group: Any, _context: Any) -> None:
    """So that a preview hears of a script's change at once, as it does of a slider's."""
    group.id_data.update_tag()


def chain_fields(**flags: Any) -> Any:
    """A base class with the properties that correct one chain."""
    number: Any = partial(FloatProperty, update=tag_owner, **flags)
    about = "How far the chain moves from the rig's neutral stance"
    strength = {"default": 1.0, "min": 0.0, "max": 2.0, "subtype": "FACTOR"}
    angle = {"subtype": "ANGLE", "min": -math.pi, "max": math.pi, "step": 100}
    fields = {"strength": number(name="Strength", description=about, **strength)}
    fields |= {n: number(name=n.capitalize(), description=d, **angle) for n, d in _ANGLES.items()}
    return type("ChainFields", (), {"__annotations__": fields})


def correction_of(chain: Any) -> Correction:
    angles = (math.degrees(getattr(chain, name)) for name in _ANGLES)
    return Correction(chain.name, getattr(chain, "driver", ""), chain.strength, *angles)


def corrections_of(chains: Any) -> tuple[Correction, ...]:
    return tuple(each for each in map(correction_of, chains) if each != Correction(each.chain))


def chain_named(chains: Any, label: str) -> Any:
    if label not in chains:
        chains.add().name = label
    return chains[label]


class SataOwnChain(chain_fields(**_SETTING), PropertyGroup):  # type: ignore[misc]
    driver: StringProperty(
        name="Driven By",
        description="With nothing, this chain gets no keys. Leave it empty for the usual match",
        search=lambda _chain, _context, _text: [NOTHING],
        search_options=set(),
        **_SETTING,
    )


class SataProfile(PropertyGroup):
    chains: CollectionProperty(
        type=SataOwnChain,
        description="Corrections for every result on this character",
        override=_OVERRIDABLE | {"USE_INSERTION"},
    )
    active: IntProperty(name="Chain", description="The highlighted chain", **_SETTING)
    engine: EnumProperty(
        name="Engine",
        description="What the files are for",
        items=[
            ("GLTF", "glTF", "For any reader of glTF"),
            ("UNREAL", "Unreal", "FBX in centimetres, with the root as the top bone"),
            ("UNITY", "Unity", "FBX in metres, named as character@clip"),
            ("GODOT", "Godot", "glTF, with loops named so that Godot loops them"),
        ],
        **_SETTING,
    )
    files: EnumProperty(
        name="Files",
        description="How the clips are shared out",
        items=[
            (_AUTO, "Automatic", "An FBX file for each clip, or one glTF file for all"),
            ("EACH", "One for Each Clip", "Each clip gets a file of its own"),
            ("ONE", "One for All", "All clips share a file"),
        ],
        **_SETTING,
    )
    mesh: EnumProperty(
        name="Mesh",
        description="Where the character's mesh goes",
        items=[
            (_AUTO, "Once", "In the one file for all clips, or else in a file of its own"),
            ("WITH", "In Every File", "Each file holds the mesh"),
            ("WITHOUT", "Animation Only", "No file holds the mesh"),
        ],
        **_SETTING,
    )
    file_name: StringProperty(
        name="Name", description="What its files are called, if not as the armature is", **_SETTING
    )
    prefix: StringProperty(name="Prefix", description="Goes before each clip's name", **_SETTING)
    suffix: StringProperty(name="Suffix", description="Goes after each clip's name", **_SETTING)


def register() -> None:
    for each in (SataOwnChain, SataProfile):
        bpy.utils.register_class(each)
    _OBJECT.sata_profile = PointerProperty(  # type: ignore[func-returns-value]
        type=SataProfile, description="What SATA keeps about this character", override=_OVERRIDABLE
    )


def unregister() -> None:
    del _OBJECT.sata_profile
    for each in (SataProfile, SataOwnChain):
        bpy.utils.unregister_class(each)


def profile_of(armature: Any) -> Preset:
    """All but what is said of its bones and its body, which its skeleton carries."""
    own, style = armature.sata_profile, style_of(armature)
    choices: dict[str, Any] = {
        name: getattr(own, name).lower()
        for name in ("engine", "files", "mesh")
        if own.is_property_set(name) and getattr(own, name) != _AUTO
    }
    export = Export(**choices, name=own.file_name, prefix=own.prefix, suffix=own.suffix)
    return Preset(
        corrections=corrections_of(own.chains), style=Path(style) if style else None, export=export
    )


def store(armature: Any, preset: Preset) -> None:
    """What the preset does not speak of stays as it is."""
    own = armature.sata_profile
    for each in preset.corrections:
        chain = chain_named(own.chains, each.chain)
        chain.driver, chain.strength = each.driver, each.strength
        for name in _ANGLES:
            setattr(chain, name, math.radians(getattr(each, name)))
    for name, value in preset.export.to_json().items():
        is_choice = name in ("engine", "files", "mesh")
        setattr(own, "file_name" if name == "name" else name, value.upper() if is_choice else value)
    if preset.style:
        armature.sata_style = str(preset.style)

"""The settings of batches, exports, blends, fine-tuning and prompts, saved with the scene."""

# mypy: disable-error-code="valid-type"
from typing import Any

from bpy.props import (
    BoolProperty,
    CollectionProperty,
    FloatProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)
from bpy.types import Action, Object, PropertyGroup

from ..motion.core.prompts import LARGEST_SEED, LONGEST_SECONDS, MOST_TAKES
from ..operators.base import redraw
from ..operators.preview_handlers import refresh_preview
from ..scene.compat import RELATIVE_PATH, moves_bones_of


class SataTicked(PropertyGroup):
    action: PointerProperty(type=Action, description="One of the rig's actions")
    rig: StringProperty(description="The name of the armature that it was listed for")
    doubt: StringProperty(description="Why it may not be that armature's own")
    use: BoolProperty(name="Use", description="Use this action", default=True, options=set())


class SataFile(PropertyGroup):
    path: StringProperty(description="A file of clips, or a folder of them")


class SataExport(PropertyGroup):
    use: BoolProperty(
        name="Export", description="Have each retarget export its results too", options=set()
    )
    folder: StringProperty(
        name="Folder", description="Where the files go", subtype="DIR_PATH", options=RELATIVE_PATH
    )
    overwrite: BoolProperty(
        name="Overwrite", description="Replace the files that are there already", options=set()
    )


def _armature(end: str) -> Any:
    return PointerProperty(
        type=Object,
        name=end.upper(),
        description=f"The armature whose motion a Mix of {'ab'.index(end)} gives",
        poll=lambda _, candidate: getattr(candidate, "type", "") == "ARMATURE",
    )


def _action(end: str) -> Any:
    def suits(settings: Any, candidate: Action) -> bool:
        source = getattr(settings, f"source_{end}")
        return bool(source and source.pose) and moves_bones_of(candidate, source)

    return PointerProperty(
        type=Action,
        name="Action",
        description="One of its actions. Leave it empty for whatever it plays now",
        poll=suits,
    )


class SataPart(PropertyGroup):
    share: FloatProperty(
        name="Share",
        description="How much of Mix this chain takes. At 0 it follows A",
        min=0.0,
        max=1.0,
        subtype="FACTOR",
        options=set(),
        update=lambda _part, _context: refresh_preview(),
    )


class SataBlend(PropertyGroup):
    source_a: _armature("a")
    action_a: _action("a")
    source_b: _armature("b")
    action_b: _action("b")
    mix: FloatProperty(
        name="Mix",
        description="0 is A, and 1 is B. Keyframe it for a transition",
        default=0.5,
        min=0.0,
        max=1.0,
        subtype="FACTOR",
        update=lambda _settings, _context: refresh_preview(),
    )
    use_parts: BoolProperty(
        name="By Body Part", description="Give each chain its own share of the mix", options=set()
    )
    parts: CollectionProperty(type=SataPart, description="The target's chains")
    ghosts: BoolProperty(
        name="Ghosts",
        description="Draw A in blue and B in orange, as skeletons",
        options=set(),
        update=lambda _, context: redraw(context, "WINDOW"),
    )
    pose_before: StringProperty(
        description="While a preview is on, the pose to go back to, in case of a crash",
        options={"HIDDEN"},
    )


class SataLearn(PropertyGroup):
    clips: CollectionProperty(type=SataTicked, description="The actions to learn from")
    active: IntProperty(name="Action", description="The highlighted action", options=set())
    minutes: FloatProperty(
        name="Minutes",
        description="How long to train",
        default=2.0,
        min=0.05,
        max=600.0,
        precision=1,
        step=50,
        options=set(),
    )


class SataGenerate(PropertyGroup):
    prompt: StringProperty(
        name="Prompt", description='What the rig is to do, in English. Join steps with "then"'
    )
    seconds: FloatProperty(
        name="Seconds",
        description="The length of each take. 0 gives every step its usual length",
        min=0.0,
        max=LONGEST_SECONDS,
        precision=1,
        step=50,
        options=set(),
    )
    seed: IntProperty(
        name="Seed",
        description="The same seed gives the same motion. Each further take has the next one",
        min=0,
        max=LARGEST_SEED,
        options=set(),
    )
    takes: IntProperty(
        name="Takes",
        description="How many actions to make, to choose from",
        default=3,
        min=1,
        max=MOST_TAKES,
        options=set(),
    )

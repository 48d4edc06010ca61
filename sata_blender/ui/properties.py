"""Settings that are saved with the scene."""

# mypy: disable-error-code="valid-type"
import math
from typing import Any

from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    IntProperty,
    PointerProperty,
)
from bpy.types import Action, Context, Object, PropertyGroup

from ..motion.core.prompts import LARGEST_SEED
from ..operators.batch import list_actions
from ..operators.preview_handlers import refresh_preview
from ..operators.settings import stamp_version
from ..scene.compat import moves_bones_of
from .joint_fields import SataJoints
from .pairs import SataPair
from .panel_fields import SataBlend, SataExport, SataFile, SataGenerate, SataLearn, SataTicked


def _is_armature(_settings: PropertyGroup, candidate: Object) -> bool:
    return candidate.type == "ARMATURE"


def _suits_source(settings: "SataSettings", candidate: Action) -> bool:
    return bool(settings.source and settings.source.pose) and moves_bones_of(
        candidate, settings.source
    )


def _source_changed(settings: "SataSettings", _context: Context) -> None:
    stamp_version(settings)
    if settings.action and not _suits_source(settings, settings.action):
        settings.action = None
    source = settings.source
    if source and source.pose and any(item.rig not in ("", source.name) for item in settings.batch):
        list_actions(settings.batch, source, ticked=True)


def _root_channel(name: str, automatic: str, with_body: str) -> Any:
    return EnumProperty(
        name=name,
        description=f"What the root's {name.lower()} follows. The pose in the world is the same",
        items=[
            ("AUTO", "Automatic", automatic),
            ("BODY", "Body", with_body),
            ("NONE", "None", "The root leaves it to the hips"),
        ],
        options=set(),
    )


class SataSettings(PropertyGroup):
    version: IntProperty(
        description="The format of these settings, or 0 if none were made",
        options={"HIDDEN"},
    )
    source: PointerProperty(
        type=Object,
        name="Source",
        description="The animated armature to take the motion from",
        poll=_is_armature,
        update=_source_changed,
    )
    action: PointerProperty(
        type=Action,
        name="Action",
        description="One of the source's actions. Leave it empty for whatever the source plays now",
        poll=_suits_source,
        update=lambda _settings, _context: refresh_preview(),
    )
    files: CollectionProperty(
        type=SataFile,
        description="Files and folders whose clips are taken in place of the source's",
    )
    model: EnumProperty(
        name="Model",
        description="The size of the network",
        items=[
            ("AUTO", "Automatic", "Full where there is CUDA, and else Compact"),
            ("COMPACT", "Compact", "Quick on any processor"),
            ("FULL", "Full", "A little more faithful, and about four times the work"),
        ],
        options=set(),
    )
    root_motion: EnumProperty(
        name="Root Motion",
        description="What carries the target over the ground",
        items=[
            ("AUTO", "Automatic", "The root bone if the target has one, and else the hips"),
            ("ROOT", "Root Bone", "The root bone travels, and the hips bounce on it"),
            ("HIPS", "Hips", "The hips travel, and the root bone stays"),
            ("OBJECT", "Object", "The armature object travels"),
            ("IN_PLACE", "In Place", "Nothing travels, and the hips keep their sway and bounce"),
        ],
        options=set(),
    )
    root_translation: _root_channel(
        "Translation",
        "The source's own root path or else a smooth one, which rests when the body stays put",
        "Right under the hips, with all their sway",
    )
    root_turn: _root_channel(
        "Turn",
        "As the source's own root turns, or else smoothly with the body",
        "Exactly as the hips face",
    )
    root_height: _root_channel(
        "Height",
        "As the source's own root rises, or else on the floor",
        "With the body, whenever that leaves the floor",
    )
    loop: BoolProperty(
        name="Loop", description="Trim the take to its best cycle, and close that", options=set()
    )
    mark_feet: BoolProperty(
        name="Foot Markers",
        description="Mark the action wherever a foot comes down. Exports always have the markers",
        options=set(),
    )
    raw: BoolProperty(
        name="Raw", description="Keep the network's own result, without polish", options=set()
    )
    mirror: BoolProperty(name="Mirror", description="Exchange left and right", options=set())
    selected_only: BoolProperty(
        name="Selected Bones Only",
        description="Retarget only the target's selected bones. The rest keep their animation",
        options=set(),
    )
    use_range: BoolProperty(
        name="Frame Range", description="Retarget only some of the frames", options=set()
    )
    frame_start: IntProperty(name="Start", description="The first frame", default=1, options=set())
    frame_end: IntProperty(name="End", description="The last frame", default=250, options=set())
    avoid_skin: FloatProperty(
        name="Avoid Skin",
        description="How far limbs are moved out of the trunk, the head and each other",
        default=1.0,
        min=0.0,
        max=1.0,
        subtype="FACTOR",
        options=set(),
    )
    native: FloatProperty(
        name="Native",
        description="At 0 a creature mimics the source. At 1 it does the same thing in its own way",
        default=1.0,
        min=0.0,
        max=1.0,
        subtype="FACTOR",
        options=set(),
    )
    seed: IntProperty(
        name="Seed",
        description="Another number gives a creature another take of each blow, fall and jump",
        min=0,
        max=LARGEST_SEED,
        options=set(),
    )
    strike: EnumProperty(
        name="Strike With",
        description="What a creature strikes with",
        items=[
            ("AUTO", "Automatic", "A thrust is a bite, and a swing is a blow of a forelimb"),
            ("JAWS", "Jaws", "It bites, pecks or butts"),
            ("FORELIMB", "Forelimb", "A foreleg or an arm takes the way of the source's hand"),
            ("TAIL", "Tail", "It whips its tail"),
            ("WING", "Wing", "A wing takes the way of the source's hand"),
        ],
        options=set(),
    )
    gait: EnumProperty(
        name="Gait",
        description="The order of a creature's footfalls",
        items=[
            ("AUTO", "Automatic", "What suits its body and its speed"),
            ("WALK", "Walk", "One foot after another"),
            ("TROT", "Trot", "Diagonal feet together"),
            ("GALLOP", "Gallop", "The hind feet, and then the front ones"),
            ("HOP", "Hop", "All feet together"),
        ],
        options=set(),
    )
    use_reduction: BoolProperty(
        name="Reduce Keys",
        description="Drop the keys that make no difference, within a tolerance",
        options=set(),
    )
    tolerance: FloatProperty(
        name="Tolerance",
        description="The most that a bone may turn away from the full result, on its parent",
        default=math.radians(0.3),
        min=math.radians(0.001),
        max=math.radians(20),
        subtype="ANGLE",
        options=set(),
    )
    use_batch: BoolProperty(
        name="Batch", description="Retarget all ticked actions in one click", options=set()
    )
    batch: CollectionProperty(type=SataTicked, description="The actions of a batch")
    batch_active: IntProperty(name="Action", description="The highlighted action", options=set())
    stack: BoolProperty(
        name="Stack in the NLA",
        description="Give each result a muted NLA track, named after its source action",
        options=set(),
    )
    joints: PointerProperty(type=SataJoints, description="The fields of the Joints panel")
    blend: PointerProperty(type=SataBlend, description="The two actions of a blend, and their mix")
    learn: PointerProperty(type=SataLearn, description="What a style is to be learned from")
    generate: PointerProperty(type=SataGenerate, description="The prompt to generate from")
    export: PointerProperty(type=SataExport, description="Where results go out to")
    scope: EnumProperty(
        name="For",
        description="What the corrections on show apply to",
        items=[
            ("CHARACTER", "Character", "Every result on this character, whatever its source"),
            ("SOURCE", "Source", "Only this source's clips, in place of the character's own"),
            ("CLIP", "Clip", "Only this clip, on top of the others. These can be keyed over time"),
        ],
        options=set(),
    )
    pairs: CollectionProperty(type=SataPair, description="Corrections for single sources")

"""Settings that are saved with the scene, and the add-on's preferences."""

# mypy: disable-error-code="valid-type"
import math

from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)
from bpy.types import Action, AddonPreferences, Context, Object, PropertyGroup

from ..operators.settings import ADDON
from ..scene.compat import moves_bones_of
from .joint_fields import SataJoints
from .latent_fields import SataBlend, SataGenerate, SataLearn, SataTicked
from .pairs import SataPair

SETTINGS_VERSION = 1


def _is_armature(_settings: PropertyGroup, candidate: Object) -> bool:
    return candidate.type == "ARMATURE"


def _suits_source(settings: "SataSettings", candidate: Action) -> bool:
    return bool(settings.source and settings.source.pose) and moves_bones_of(
        candidate, settings.source
    )


def _source_changed(settings: "SataSettings", _context: Context) -> None:
    settings.version = SETTINGS_VERSION
    if settings.action and not _suits_source(settings, settings.action):
        settings.action = None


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
    pairs: CollectionProperty(type=SataPair, description="Corrections, for each pair of rigs")


class SataPreferences(AddonPreferences):
    bl_idname = ADDON

    backend_python: StringProperty(
        name="Backend Python",
        description="The Python of an environment that has the backend's packages, such as one "
        "with CUDA. Leave it empty for SATA_PYTHON, or else the bundled PyTorch",
        subtype="FILE_PATH",
    )
    t5_folder: StringProperty(
        name="T5 Folder",
        description="A copy of google-t5/t5-base, which reads your own words and prompts. Leave "
        "it empty for SATA_T5, or else to download it once from Hugging Face",
        subtype="DIR_PATH",
    )
    gemini_model: StringProperty(
        name="Gemini Model",
        description="The model that describes joints. Google retires models from time to time",
        default="gemini-4-hydrogen",
    )
    gemini_key_file: StringProperty(
        name="Gemini Key File",
        description="A text file that holds your API key. Leave it empty for GEMINI_API_KEY",
        subtype="FILE_PATH",
    )
    gemini_seconds: FloatProperty(
        name="Gemini Timeout",
        description="How many seconds to wait for an answer",
        default=120.0,
        min=1.0,
        max=900.0,
        precision=0,
    )

    def draw(self, _context: Context) -> None:
        for name in SataPreferences.__annotations__:
            self.layout.prop(self, name)

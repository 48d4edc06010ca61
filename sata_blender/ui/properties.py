"""Settings that are saved with the scene, and the add-on's preferences."""

from bpy.props import IntProperty, PointerProperty, StringProperty
from bpy.types import Action, AddonPreferences, Context, Object, PropertyGroup

from ..operators.settings import ADDON
from ..scene.compat import moves_bones_of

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
    version: IntProperty(  # type: ignore[valid-type]
        description="The format of these settings, or 0 if none were made",
        options={"HIDDEN"},
    )
    source: PointerProperty(  # type: ignore[valid-type]
        type=Object,
        name="Source",
        description="The animated armature to take the motion from",
        poll=_is_armature,
        update=_source_changed,
    )
    action: PointerProperty(  # type: ignore[valid-type]
        type=Action,
        name="Action",
        description="One of the source's actions. Leave it empty for whatever the source plays now",
        poll=_suits_source,
    )


class SataPreferences(AddonPreferences):
    bl_idname = ADDON

    backend_python: StringProperty(  # type: ignore[valid-type]
        name="Backend Python",
        description="The Python of an environment that has the backend's packages, such as one "
        "with CUDA. Leave it empty for SATA_PYTHON, or else the bundled PyTorch",
        subtype="FILE_PATH",
    )

    def draw(self, _context: Context) -> None:
        self.layout.prop(self, "backend_python")

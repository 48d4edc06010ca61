"""Editing the annotations of the active armature's joints."""

# mypy: disable-error-code="valid-type"
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from bpy.props import BoolProperty, StringProperty
from bpy.types import Context, Object, Scene
from bpy_extras.io_utils import ExportHelper, ImportHelper

from ..errors import SataError
from ..motion.core.annotations import MOST_LETTERS, Annotation, Annotations, known_meaning, misfits
from ..motion.files import presets
from ..scene import compat
from ..scene.stored import bone_annotations, profile
from ..scene.tasks import Handle, Task, staged
from . import lazy
from .base import LongOperator, QuickOperator, redraw
from .settings import active_rig, backend, scene_settings, t5_source


def active_armature(context: Context) -> Any:
    if not (armature := active_rig(context)):
        raise SataError("Select an armature.")
    return armature


def analysed(context: Context) -> "tuple[Any, lazy.RigAnalysis]":
    armature = active_armature(context)
    return armature, lazy.analysis_of(cast("Scene", context.scene), armature)


def active_joint(armature: Any, found: "lazy.RigAnalysis") -> str | None:
    """A control stands for the bone that it moves."""
    bone = armature.data.bones.active
    return found.layout.body_bone(bone.name) if bone else None


def chosen_joints(context: Context, *, whole_chain: bool) -> list[str]:
    """The active bone and, in Pose Mode, all selected ones."""
    armature, found = analysed(context)
    selected = compat.selected_bones(armature) if armature.mode == "POSE" else set()
    names = [active_joint(armature, found), *map(found.layout.body_bone, sorted(selected))]
    if not (bones := [name for name in dict.fromkeys(names) if name]):
        raise SataError("Select a bone, in the viewport or in the list.")
    return list(dict.fromkeys(n for b in bones for n in found.chain(b))) if whole_chain else bones


def change(context: Context, names: list[str], **fields: Any) -> None:
    armature = active_armature(context)
    notes = bone_annotations.annotations_of(armature)
    bone_annotations.store(
        armature, {n: replace(notes.get(n, Annotation()), **fields) for n in names}
    )
    redraw(context, "UI", "WINDOW")


def _in_scope(context: Context) -> list[str]:
    return chosen_joints(context, whole_chain=scene_settings(context).joints.scope == "CHAIN")


def _check_editable(context: Context) -> None:
    bone_annotations.check_editable(active_armature(context))


class _StoresWords(LongOperator):
    check_context = staticmethod(_check_editable)

    def understand(self, context: Context, notes: Annotations) -> Task[Annotations]:
        self._armature = Handle(active_armature(context), "objects")
        steps = lazy.understand(notes, backend(context), t5_source(context))
        return staged(steps, 0, 1, "Reading your words (T5 is fetched once)")

    def end(self, context: Context, result: Annotations) -> None:
        bone_annotations.store(self._armature(), result)
        redraw(context, "UI", "WINDOW")


class SATA_OT_annotate(_StoresWords):
    bl_idname = "sata.annotate"
    bl_label = "Describe joints"
    bl_description = "Say what the selected bones, or their whole chains, do"

    text: StringProperty(
        name="Sentence",
        description="What they do, in your own words. Nothing goes back to the automatic guess",
        maxlen=MOST_LETTERS,
    )

    def begin(self, context: Context) -> Task[Annotations]:
        text, notes = self.text.strip(), bone_annotations.annotations_of(active_armature(context))
        said: dict[str, Any] = {"text": text, "role": known_meaning(text), "origin": "user"}
        edited = {
            name: replace(notes.get(name, Annotation()), **said) for name in _in_scope(context)
        }
        return self.understand(context, edited)


class SATA_OT_joints_mirror(QuickOperator):
    bl_idname = "sata.joints_mirror"
    bl_label = "Mirror"
    bl_description = (
        "Give the bones on the other side the same annotations, with the sides exchanged"
    )
    check_context = staticmethod(_check_editable)

    def run(self, context: Context) -> None:
        armature, found = analysed(context)
        mirrored = {}
        for name in _in_scope(context):
            note = found.annotation(name)
            role = note.role.mirrored() if note.role and note.role.side else note.role
            if partner := found.partner(name):
                mirrored[partner] = replace(note, text=lazy.other_side(note.text), role=role)
        if not any(mirrored.values()):
            raise SataError("Select bones that you have annotated, and that have another side.")
        bone_annotations.store(armature, mirrored)


class SATA_OT_joints_reset(QuickOperator):
    bl_idname = "sata.joints_reset"
    bl_label = "Reset"
    bl_description = "Go back to the automatic guess"
    check_context = staticmethod(_check_editable)

    everything: BoolProperty(description="For all bones of the armature", options={"SKIP_SAVE"})

    def run(self, context: Context) -> None:
        armature = active_armature(context)
        names = armature.pose.bones.keys() if self.everything else _in_scope(context)
        bone_annotations.store(armature, dict.fromkeys(names, Annotation()))


class _ChoosesPreset:
    filename_ext = ".json"
    filter_glob: StringProperty(default="*.json", description="Presets", options={"HIDDEN"})


class SATA_OT_annotations_export(_ChoosesPreset, ExportHelper, QuickOperator):  # type: ignore[misc]
    bl_idname = "sata.annotations_export"
    bl_label = "Save profile"
    bl_description = (
        "Save this character's annotations, reference pose, corrections, style and export settings "
        "as a preset, for other files and for `sata`"
    )
    bl_options = set()  # noqa: RUF012
    check_context = staticmethod(active_armature)

    def run(self, context: Context) -> None:
        notes = bone_annotations.annotations_of(armature := active_armature(context))
        body = lazy.choice_in_world(armature)
        preset = replace(profile.profile_of(armature), bones=notes, body=body)
        if preset == presets.Preset():
            raise SataError(f"{armature.name} has no annotations, corrections or settings to save.")
        presets.write_preset(Path(self.filepath), preset)  # type: ignore[attr-defined]


class SATA_OT_annotations_import(_ChoosesPreset, ImportHelper, _StoresWords):  # type: ignore[misc]
    bl_idname = "sata.annotations_import"
    bl_label = "Load profile"
    bl_description = "Give this character all that a preset says. All else stays as it is"

    def begin(self, context: Context) -> Task[Annotations]:
        armature: Object = active_armature(context)
        preset = presets.read_preset(Path(self.filepath))  # type: ignore[attr-defined]
        notes, self._preset = preset.bones, preset
        for line in misfits(notes, tuple(armature.pose.bones.keys()), armature.name):
            self.report({"WARNING"}, line)
        return self.understand(context, notes)

    def end(self, context: Context, result: Annotations) -> None:
        profile.store(armature := self._armature(), self._preset)
        if body := self._preset.body:
            lazy.store_from_world(armature, body.over(lazy.choice_in_world(armature)))
        super().end(context, result)

    def execute(self, context: Context) -> set[Any]:
        """From the file browser it goes on modally, since new words may need a download."""
        return self.start_modal(context) if self.options.is_invoke else super().execute(context)

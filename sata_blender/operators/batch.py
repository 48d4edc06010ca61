"""Choosing the actions or the files of a batch."""

from pathlib import Path
from typing import Any

from bpy.props import BoolProperty, CollectionProperty, StringProperty
from bpy.types import Context, Event, OperatorFileListElement

from ..errors import SataError
from ..motion.files.formats import READ
from ..scene.actions import actions_for
from ..scene.stored.record import record_of
from .base import QuickOperator
from .settings import scene_settings, stamp_version


def list_actions(items: Any, armature: Any, *, ticked: bool) -> None:
    """One that was listed for this rig before keeps its tick. Results start without one, and so do
    actions that may be another rig's.
    """
    ticks = {item.action: item.use for item in items if item.rig in ("", armature.name)}
    items.clear()
    for action, doubt in actions_for(armature).items():
        if ticked or not doubt:
            item = items.add()
            item.action, item.name, item.rig, item.doubt = action, action.name, armature.name, doubt
            item.use = ticks.get(action, ticked and not (doubt or record_of(action)))


def _check_source(context: Context) -> None:
    if not scene_settings(context).source:
        raise SataError("Choose a source armature first.")


class SATA_OT_batch_list(QuickOperator):
    bl_idname = "sata.batch_list"
    bl_label = "List the source's actions"
    bl_description = (
        "List the actions that move the source's bones, and tick those that are its own"
    )
    check_context = staticmethod(_check_source)

    def run(self, context: Context) -> None:
        settings = scene_settings(context)
        list_actions(settings.batch, settings.source, ticked=True)
        settings.use_batch = True


class SATA_OT_batch_tick(QuickOperator):
    bl_idname = "sata.batch_tick"
    bl_label = "Tick"
    bl_description = "Tick all of the source's own actions, or none"
    bl_options = {"UNDO", "INTERNAL"}  # noqa: RUF012

    use: BoolProperty(description="Tick them, or else untick them")  # type: ignore[valid-type]

    def run(self, context: Context) -> None:
        for item in scene_settings(context).batch:
            item.use = self.use and not item.doubt


class SATA_OT_choose_files(QuickOperator):
    bl_idname = "sata.choose_files"
    bl_label = "Use as source"
    bl_description = (
        "Take the clips straight from files. With no file selected, that is all in the folder"
    )

    directory: StringProperty(subtype="DIR_PATH", description="The folder")  # type: ignore[valid-type]
    files: CollectionProperty(  # type: ignore[valid-type]
        type=OperatorFileListElement, description="Files in it", options={"HIDDEN", "SKIP_SAVE"}
    )
    filter_glob: StringProperty(  # type: ignore[valid-type]
        default=";".join(f"*{suffix}" for suffix in READ), description="Clips", options={"HIDDEN"}
    )

    def invoke(self, context: Context, _event: Event) -> set[Any]:
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def run(self, context: Context) -> None:
        if not self.directory:
            raise SataError("Choose a folder, or files in it.")
        stamp_version(settings := scene_settings(context))
        settings.files.clear()
        # With nothing selected, the browser gives the name of the open .blend.
        paths = [Path(self.directory, each.name) for each in self.files]
        for path in list(filter(Path.exists, paths)) or [Path(self.directory)]:
            settings.files.add().path = str(path)


class SATA_OT_clear_files(QuickOperator):
    bl_idname = "sata.clear_files"
    bl_label = "Use an armature as source"
    bl_description = "Forget these files, and take the motion from an armature in the scene"

    def run(self, context: Context) -> None:
        scene_settings(context).files.clear()

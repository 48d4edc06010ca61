"""The operators that make results, redo them and show them."""

from pathlib import Path
from typing import Any, cast

import bpy
from bpy.props import BoolProperty
from bpy.types import Context, Object

from ..errors import SataError
from ..motion.files.formats import clips_in
from ..scene import compat
from ..scene.followers import controlling_armature
from ..scene.stored import provenance
from ..scene.stored.record import Record, playing_record, playing_result
from ..scene.tasks import Handle, Task
from . import lazy
from .base import LongOperator, status
from .corrections import refresh_for, source_of
from .preview_handlers import stop_preview
from .settings import (
    active_rig,
    armature_of,
    backend,
    batch_actions,
    scene_rate,
    scene_settings,
    source_files,
    target_for,
)


def targets(context: Context) -> list[Object]:
    """The selected armatures. Raises with the reason if there is nothing to do."""
    settings = scene_settings(context)
    source = None if source_files(settings) else settings.source
    if settings.use_batch and source and not batch_actions(settings):
        raise SataError("Tick some actions under Batch, or turn Batch off.")
    if not (source_files(settings) or (settings.use_batch and source)):
        lazy.check_readable(source, settings.action, settings.id_data)
    found = selected_rigs(context, source)
    for target in found:
        _check_target(settings, target)
    return found


def selected_rigs(context: Context, source: Object | None = None) -> list[Object]:
    selected = list(context.view_layer.objects.selected)
    meant = list(dict.fromkeys(filter(None, map(armature_of, selected))))
    others = [each for each in meant if each != source]
    # Meshes count only where no armature is selected, since a box selection takes many along.
    found = [each for each in others if each in selected] or others
    found = [each for each in found if controlling_armature(each) not in found]
    if not found and source in meant:
        raise SataError(f"{source.name} is the source: select another armature as the target.")
    if not found:
        raise SataError("Select the armature that is to get the animation.")
    return found


def _check_target(settings: Any, target: Object) -> None:
    lazy.check_writable(target)
    if settings.selected_only and not compat.selected_bones(target):
        raise SataError(f"Select some bones of {target.name}, or turn Selected Bones Only off.")


def retarget_selected(
    context: Context, armatures: list[Object] | None = None, *, raw: bool = False
) -> "Task[lazy.Job]":
    settings, armatures = scene_settings(context), armatures or targets(context)
    scene, source, files = settings.id_data, settings.source, source_files(settings)
    export = folder_export(context, armatures) if settings.export.use else None
    stop_preview()
    rigs = [target_for(settings, each, "retarget", source, raw=raw) for each in armatures]
    actions = batch_actions(settings) if settings.use_batch else [settings.action]
    readers: list[Any] = [
        file_source(context, path)
        for chosen in files
        for path in (clips_in(chosen) if chosen.is_dir() else [chosen])
    ] or [lazy.SourceReader(scene, source, action, rigs[0].options.frames) for action in actions]
    is_batch = settings.use_batch or bool(files)
    transaction = lazy.Transaction(stack=is_batch and settings.stack)
    return lazy.Job(readers, rigs, transaction, is_batch, export).run(backend(context))


def file_source(context: Context, path: Path, action: str | None = None) -> "lazy.FileSource":
    start, fps = context.scene.frame_start, scene_rate(context)
    return lazy.FileSource(path, start, fps, backend(context), action)


def folder_export(context: Context, armatures: list[Object]) -> "lazy.FolderExport":
    settings = scene_settings(context)
    if not (folder := settings.export.folder):
        raise SataError("Choose a folder under Export.")
    if folder.startswith("//") and not bpy.data.filepath:
        raise SataError("The export's folder lies beside this file: save the file first.")
    path = Path(bpy.path.abspath(folder)).resolve()
    export = lazy.FolderExport(Handle(settings.id_data, "scenes"), path, settings.export.overwrite)
    export.check(armatures)
    return export


class MakesResults(LongOperator):
    is_ranked = True  # the worst result is shown first

    def end(self, context: Context, job: "lazy.Job") -> None:
        status.results = sorted(
            job.results, key=lambda result: -result.error_score * self.is_ranked
        )
        status.skipped, status.is_ranked = job.skipped, self.is_ranked
        for title, target, reason in job.skipped:
            self.report({"WARNING"}, f"Skipped {title} on {target}. {reason}")
        for result in status.results:
            armature = bpy.data.objects.get(result.target)  # it may have been renamed meanwhile
            refresh_for(context, armature, bpy.data.actions.get(result.action))
            lines = ". ".join(line.rstrip(".") for line in result.report)
            kind: Any = "WARNING" if result.failures or result.draft.doubts else "INFO"
            self.report({kind}, f"Made {result.action}. {lines}.")
        if job.skipped or len(job.results) > 1:
            text = f"Made {len(job.results)} of {len(job.results) + len(job.skipped)} actions"
            self.report({"WARNING" if job.skipped else "INFO"}, text)
        self.tell(job.export.lines if job.export else [])


class SATA_OT_retarget(MakesResults):
    bl_idname = "sata.retarget"
    bl_label = "Retarget to selected rig"
    bl_description = "Give each selected armature a new action with the source's motion"

    raw: BoolProperty(  # type: ignore[valid-type]
        name="Raw",
        description="Keep the network's own result, without polish",
        options={"SKIP_SAVE"},
    )

    def begin(self, context: Context) -> "Task[lazy.Job]":
        status.clear_results()
        return retarget_selected(context, raw=self.raw)


def result_on_show(context: Context) -> tuple[Object, Record]:
    """The active armature, if it plays a result. Raises with the reason if not."""
    target = active_rig(context)
    if not (target and (record := playing_record(target))):
        raise SataError("Select an armature that plays a result.")
    if not record.clip:
        raise SataError("A blend or a generated take cannot be updated: make it again.")
    return target, record


def _made_from(context: Context, target: Any, record: Record) -> tuple[Any, Any]:
    """The source and its action."""
    if not (source := source_of(context, target)):
        raise SataError(
            f"This result's source, {record.source}, is gone: import it, and choose it as Source."
        )
    action = provenance.origin(playing_result(target), "played")
    playing = source.animation_data and source.animation_data.action
    was_nla = not action and record.played in ("", record.source)
    if not record.action and (not playing if was_nla else action and playing == action):
        return source, None
    if was_nla:
        raise SataError(
            f"This result is of what {source.name} played without an action: "
            f"unlink {playing.name} first."
        )
    if not action:
        raise SataError(f"This result is of {record.played}, which has been renamed or removed.")
    return source, action


def update_result(context: Context, target: Any, *, keep_fixes: bool = True) -> "Task[lazy.Job]":
    settings, result = scene_settings(context), playing_result(target)
    scene, record = settings.id_data, cast("Record", playing_record(target))
    source, action = (None, None) if record.file else _made_from(context, target, record)
    if result.library:
        raise SataError(f"{result.name} is linked from another file, so it cannot be changed.")
    if source:
        lazy.check_readable(source, action, scene)
    _check_target(settings, target)
    stop_preview()
    rig = target_for(settings, target, "retarget", source)
    reader: Any = (
        lazy.SourceReader(scene, source, action, rig.options.frames, record.title)
        if source
        else file_source(context, Path(record.file), record.action)
    )
    transaction = lazy.Transaction(redo=Handle(result, "actions"), keeps_fixes=keep_fixes)
    return lazy.Job([reader], [rig], transaction).run(backend(context))


class SATA_OT_update_result(MakesResults):
    bl_idname = "sata.update_result"
    bl_label = "Update this result"
    bl_description = (
        "Redo the active armature's result in the same action, with the options and corrections "
        "as they are now. Your own edits to its curves stay on top"
    )
    check_context = staticmethod(result_on_show)

    keep_fixes: BoolProperty(  # type: ignore[valid-type]
        description="Keep your edits to its curves", default=True, options={"SKIP_SAVE"}
    )

    @classmethod
    def description(cls, _context: Context, properties: Any) -> str:
        dropping = "Redo the active armature's result, and drop your own edits to its curves"
        return cls.bl_description if properties.keep_fixes else dropping

    def begin(self, context: Context) -> "Task[lazy.Job]":
        return update_result(context, result_on_show(context)[0], keep_fixes=self.keep_fixes)

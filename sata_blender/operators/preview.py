"""Starting, applying and ending the live preview of a retarget."""

from collections.abc import Callable, Hashable
from functools import partial
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Context, Event

from ..errors import SataError
from ..motion.core.options import Job
from ..motion.files.formats import clips_in
from ..scene.tasks import Handle, Task
from . import lazy
from .base import QuickOperator, status
from .pairs import by_source
from .preview_handlers import previews, settle_preview, start_preview, stop_preview
from .retarget import MakesResults, file_source, retarget_selected, targets, update_result
from .settings import backend, options_for, scene_settings, source_files

Asker = Callable[[Any, Any], "lazy.Wanted"]  # from the scene's settings and the armature


def playing_of(source: Any, action: Any) -> tuple[Hashable, ...]:
    """What a source is read as."""
    playing = action or (source.animation_data and source.animation_data.action)
    return lazy.signature(source), bool(action), playing and playing.session_uid


def wanted_of(settings: Any, armature: Any, job: Job, **more: Any) -> "lazy.Wanted":
    options, scene = options_for(settings, armature).only_for(job), settings.id_data
    playing = armature.animation_data and armature.animation_data.action
    is_keyed = settings.root_motion == "OBJECT" or bool(playing and lazy.moves_object(armature))
    place = () if is_keyed else tuple(row[:] for row in armature.matrix_world)
    rig = lazy.signature(armature), place, playing and playing.session_uid
    more["source"] += (scene.render.fps / scene.render.fps_base, scene.frame_start, options.frames)
    return lazy.Wanted(rig, options=options, backend=backend(bpy.context), **more)


def _retarget_wanted(settings: Any, armature: Any) -> "lazy.Wanted":
    """Of a batch, its highlighted action, and of files, the first clip."""
    source, action, files = settings.source, settings.action, source_files(settings)
    own = by_source(settings, armature, source, as_dragged=True)
    wanted = partial(wanted_of, settings, armature, "retarget", by_source=own)
    if files:
        return wanted(source=(files[0],), reader=partial(_first_file, files[0]))
    if settings.use_batch and settings.batch_active < len(settings.batch):
        action = settings.batch[settings.batch_active].action
    if lazy.check_readable(source, action, settings.id_data) == armature:
        raise SataError(f"{armature.name} is the source: choose another.")
    frames = (settings.frame_start, settings.frame_end) if settings.use_range else None
    reader = lazy.SourceReader(settings.id_data, source, action, frames)
    return wanted(source=playing_of(source, action), reader=lambda: reader)


def _first_file(path: Path) -> "lazy.FileSource":
    return file_source(bpy.context, clips_in(path)[0] if path.is_dir() else path)


class StartsPreview(QuickOperator):
    """From a script, it waits until the preview has settled."""

    bl_options = set()  # noqa: RUF012
    _is_clicked = False

    def subject(self, context: Context) -> tuple[Any, Asker]:
        raise NotImplementedError

    def invoke(self, context: Context, _event: Event) -> set[Any]:
        self._is_clicked = not bpy.app.background
        return self.execute(context)

    def run(self, context: Context) -> None:
        (armature, ask), scene = self.subject(context), Handle(context.scene, "scenes")
        rig = Handle(armature, "objects")
        status.clear_results()
        stop_preview()
        start_preview(lazy.Preview(scene(), armature, lambda: ask(scene().sata, rig())))
        try:
            if not self._is_clicked:
                settle_preview()
        except SataError:
            stop_preview()
            raise


class SATA_OT_preview(StartsPreview):
    bl_idname = "sata.preview"
    bl_label = "Live preview"
    bl_description = (
        "Show the retarget on the target as you change the clip, an option or a correction. "
        "It sets no keys until you click Apply"
    )
    check_context = staticmethod(targets)

    def subject(self, context: Context) -> tuple[Any, Asker]:
        found, active = targets(context), context.view_layer.objects.active
        return active if active in found else found[0], _retarget_wanted


def _check_previewing(_context: Context) -> None:
    if not previews:
        raise SataError("No preview is on.")


class SATA_OT_preview_wait(QuickOperator):
    bl_idname = "sata.preview_wait"
    bl_label = "Wait for the preview"
    bl_description = "For a script: return once the preview shows what Apply gives"
    bl_options = {"INTERNAL"}  # noqa: RUF012
    check_context = staticmethod(_check_previewing)

    def run(self, _context: Context) -> None:
        settle_preview()


class EndsPreview(QuickOperator):
    bl_label = "End preview"
    bl_description = "End the preview, and give the armature back the pose that it had"
    bl_options = set()  # noqa: RUF012

    def run(self, _context: Context) -> None:
        stop_preview()


class SATA_OT_preview_stop(EndsPreview):
    bl_idname = "sata.preview_stop"


class SATA_OT_preview_apply(MakesResults):
    bl_idname = "sata.preview_apply"
    bl_label = "Apply"
    bl_description = (
        "Key what the preview shows, and end it. "
        "If the target plays a result of this clip, that result is updated"
    )

    @staticmethod
    def check_context(_context: Context) -> None:
        if not previews or previews[0].wanted.mix:
            raise SataError("No preview of a retarget is on.")

    def begin(self, context: Context) -> "Task[lazy.Job]":
        settings, preview = scene_settings(context), previews[0]
        status.clear_results()
        is_one = not (settings.use_batch or settings.files or settings.export.use)
        if is_one and preview.updates_result and not preview.is_reading:
            return update_result(context, preview.armature())
        return retarget_selected(context, [preview.armature()])

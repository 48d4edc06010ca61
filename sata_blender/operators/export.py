"""Exporting the results that the selected characters have."""

from typing import Any

from bpy.types import Context

from ..errors import SataError
from ..scene.actions import actions_for
from ..scene.stored.record import record_of
from ..scene.tasks import Handle, Task
from .base import LongOperator, status
from .preview_handlers import stop_preview
from .retarget import folder_export, selected_rigs
from .settings import backend


def results_on(armature: Any) -> list[Any]:
    """Of several for one clip, the one that it plays, and else the one with the last name."""
    animation, found = armature.animation_data, {}
    own = [action for action, doubt in actions_for(armature).items() if not doubt]
    for action in sorted(own, key=lambda each: bool(animation) and each == animation.action):
        if (record := record_of(action)) and not action.library:
            found[record.name or record.title, record.clip, record.file] = action
    # Of two clips with one name, the first keeps it. Blender has numbered the newer one.
    newest_first = sorted(found.values(), key=lambda each: each.name, reverse=True)
    return sorted(newest_first, key=lambda each: getattr(record_of(each), "name", ""))


class SATA_OT_export(LongOperator):
    bl_idname = "sata.export"
    bl_label = "Export results"
    bl_description = (
        "Write all results of the selected characters into the folder, as they play now"
    )
    bl_options = set()  # noqa: RUF012

    @staticmethod
    def check_context(context: Context) -> None:
        folder_export(context, selected_rigs(context))

    def begin(self, context: Context) -> Task[None]:
        rigs, status.exported = selected_rigs(context), []
        made = {Handle(r, "objects"): [Handle(a, "actions") for a in results_on(r)] for r in rigs}
        if not (actions := {rig: own for rig, own in made.items() if own}):
            raise SataError(f"{rigs[0].name} has no results to export: retarget some first.")
        stop_preview()
        self._export = folder_export(context, rigs)
        return self._export.run(backend(context), actions)

    def end(self, _context: Context, _result: None) -> None:
        self.tell(self._export.lines)

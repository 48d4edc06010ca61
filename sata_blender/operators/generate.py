"""Generating takes from text."""

from bpy.props import EnumProperty
from bpy.types import Context

from ..motion.core.prompts import EXAMPLES, Prompt
from ..scene.tasks import Task
from . import lazy
from .base import QuickOperator, status
from .joints import active_armature
from .preview_handlers import stop_preview
from .retarget import MakesResults
from .settings import backend, scene_rate, scene_settings, t5_source, target_for


def prompts(context: Context) -> list[Prompt]:
    """One for each take. Raises with the reason if there is nothing to do."""
    settings = scene_settings(context).generate
    lazy.check_writable(active_armature(context))
    return Prompt(settings.prompt, settings.seconds, settings.seed).takes(settings.takes)


class SATA_OT_generate(MakesResults):
    bl_idname = "sata.generate"
    bl_label = "Generate"
    bl_description = "Give the active armature a new action for each take of the prompt"
    check_context = staticmethod(prompts)
    is_ranked = False

    def begin(self, context: Context) -> "Task[lazy.Job]":
        settings, scene = scene_settings(context), scene_settings(context).id_data
        status.clear_results()
        stop_preview()
        target = target_for(settings, active_armature(context), "generate")
        where = backend(context), t5_source(context)
        takes = [
            lazy.GeneratedSource(each, target, scene.frame_start, scene_rate(context), *where)
            for each in prompts(context)
        ]
        return lazy.Job(takes, [target], is_batch=len(takes) > 1).run(where[0])


class SATA_OT_generate_example(QuickOperator):
    bl_idname = "sata.generate_example"
    bl_label = "Examples"
    bl_description = "Fill in a prompt that the generator knows well. These need no download"
    bl_options = {"UNDO", "INTERNAL"}  # noqa: RUF012

    example: EnumProperty(  # type: ignore[valid-type]
        description="The prompt", items=[(text, text, "Use this prompt") for text in EXAMPLES]
    )

    def run(self, context: Context) -> None:
        scene_settings(context).generate.prompt = self.example

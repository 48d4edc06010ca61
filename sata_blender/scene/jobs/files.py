"""Clips straight from a file. Another Blender reads it, so nothing of it comes into the scene."""

from collections.abc import Generator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import bpy

from ...motion.core.take import Take
from ...wire import Message
from .client import Backend, worker_for


def with_this_blender(kind: str, fields: dict[str, Any]) -> Message:
    """A job for which the worker starts a Blender. As a Python module, Blender has no program."""
    return Message(kind, fields=fields | {"blender": bpy.app.binary_path})


@dataclass(frozen=True)
class FileSource:
    path: Path
    start: int  # the frame that its clips start at
    fps: float  # the scene's
    backend: Backend
    action: str | None = None  # if not all

    @property
    def title(self) -> str:
        return self.path.name

    def read(self) -> Generator[Any, None, list[Take]]:
        request = with_this_blender("load", {"path": str(self.path), "action": self.action})
        takes = (yield from worker_for(self.backend).run(request)).takes()
        placed = (t.at_rate(self.fps).starting_at(self.start).on_whole_frames() for t in takes)
        return [replace(t, source=self.title, action=t.title, inputs=(self.path,)) for t in placed]

"""Has the worker learn a style from some of a rig's actions."""

from dataclasses import dataclass, field
from typing import Any

from ...wire import Message
from ..read.takes import SourceReader
from ..tasks import Task, staged
from .client import Backend, worker_for


@dataclass
class FineTuning:
    """What the panel shows of a run."""

    losses: list[float] = field(default_factory=list)
    is_stopping: bool = False

    def run(
        self, readings: list[SourceReader], fields: dict[str, Any], backend: Backend
    ) -> Task[str]:
        """Returns a sentence on how the validation frames came out."""
        worker, request = worker_for(backend), Message("learn", fields=fields)
        takes = []
        for reading in readings:
            takes.append((yield from staged(reading.read(), 0, 0, f"Reading {reading.title}")))  # noqa: PERF401
        request.put_takes(takes)

        def label(done: float) -> str:
            minutes, seconds = divmod(round((1 - done) * fields["seconds"]), 60)
            return "Stopping" if self.is_stopping else f"{minutes}:{seconds:02} left"

        reply = yield from staged(worker.run(request, self._watch), 0, 1, label)
        return reply.fields["summary"]

    def _watch(self, progress: dict[str, Any]) -> bool:
        self.losses += progress.get("losses", [])
        return self.is_stopping

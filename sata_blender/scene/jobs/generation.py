"""Has the worker make up a take, which is then retargeted like any other."""

from collections.abc import Generator
from dataclasses import asdict, dataclass, replace
from typing import Any

from ...motion.core.prompts import Prompt
from ...motion.core.take import Take
from ...wire import Message
from ..write.target import Target
from .client import Backend, worker_for
from .joint_text import T5Source


@dataclass(frozen=True)
class GeneratedSource:
    prompt: Prompt
    target: Target
    start: int
    fps: float
    backend: Backend
    t5: T5Source

    @property
    def title(self) -> str:
        return self.prompt.title

    def read(self) -> Generator[Any, None, Take]:
        fields = {"prompt": asdict(self.prompt), "fps": self.fps, "t5": asdict(self.t5)}
        request = Message("generate", fields=fields | {"options": self.target.options.to_json()})
        request.put_clip("target", self.target.sample)
        (take,) = (yield from worker_for(self.backend).run(request)).takes()
        return replace(take, start=self.start, end=self.start + take.end - take.start)

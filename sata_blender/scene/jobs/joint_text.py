"""Asks the worker what free text means, and what Gemini makes of a rig."""

from collections.abc import Generator
from dataclasses import asdict, dataclass
from typing import Any

from ...motion.core.annotations import Annotation, Annotations, unread, with_meanings
from ...motion.core.clip import Clip
from ...motion.core.roles import Role
from ...wire import Message
from .client import Backend, worker_for


@dataclass(frozen=True)
class T5Source:
    folder: str  # or "" for Hugging Face's cache
    cache: str


def understand(
    annotations: Annotations, backend: Backend, t5: T5Source
) -> Generator[float | None, None, Annotations]:
    """The annotations with a role for each text. The worker is started only for new words."""
    if not (sentences := unread(annotations)):
        return annotations
    fields = {"sentences": sentences, "t5": asdict(t5)}
    reply = yield from worker_for(backend).run(Message("words", fields=fields))
    roles = {text: Role(*role) for text, role in reply.fields["roles"].items()}
    return with_meanings(annotations, roles)


def ask_gemini(
    rig: Clip, backend: Backend, settings: dict[str, Any]
) -> Generator[float | None, None, Annotations]:
    request = Message("gemini", fields={"gemini": settings})
    request.put_clip("rig", rig)
    reply = yield from worker_for(backend).run(request)
    return {name: Annotation.from_json(note) for name, note in reply.fields["annotations"].items()}

"""What the worker can be asked to do. Each job takes a request and a way to report progress."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import asdict
from functools import lru_cache, partial
from pathlib import Path

from ..motion.options import Options
from ..motion.retarget import retarget
from ..motion.rig import Rig
from ..paths import WEIGHTS
from ..wire import Message
from .network import Network, Progress
from .sizes import ModelName
from .text.meanings import read_meanings


def _retarget(request: Message, progress: Progress) -> Message:
    fields = request.fields
    folder = Path(fields["weights"] or WEIGHTS)
    network = partial(_network(folder, fields["model"], _stamp(folder)), progress=progress)
    target, options = Rig.of(request.clip("target")), Options.from_json(fields["options"])
    result = retarget(request.clip("source"), target, network, options)
    reply = Message("result", fields={"findings": asdict(result.findings)})
    reply.arrays = {"driven": result.driven, "core": result.core}
    reply.arrays |= {} if result.travel is None else {"travel": result.travel}
    reply.put_clip("result", result.clip)
    return reply


def _stamp(folder: Path) -> tuple[tuple[str, int], ...]:
    return tuple(
        (path.name, path.stat().st_mtime_ns) for path in sorted(folder.glob("*.safetensors"))
    )


@lru_cache(maxsize=1)
def _network(folder: Path, name: ModelName | None, _stamp: object) -> Network:
    """Loaded once, and again when the files change."""
    return Network(folder, name)


def _read_words(request: Message, progress: Progress) -> Message:
    fields = request.fields
    roles = read_meanings(
        fields["sentences"],
        folder=Path(fields["folder"]) if fields["folder"] else None,
        online=fields["online"],
        cache=Path(fields["cache"]),
        progress=progress,
    )
    return Message("result", fields={"roles": roles})


def _ask_gemini(request: Message, progress: Progress) -> Message:
    from .gemini import describe  # its client takes a while to import

    anatomy, thread = Rig.of(request.clip("rig")).anatomy, ThreadPoolExecutor(1)
    # On a thread, so that cancelling frees the worker at once.
    answer = thread.submit(describe, anatomy, **request.fields["gemini"])
    thread.shutdown(wait=False)
    while wait([answer], timeout=0.1).not_done:
        progress(0.5)
    notes = {name: note.to_json() for name, note in answer.result().items()}
    return Message("result", fields={"annotations": notes})


JOBS: dict[str, Callable[[Message, Progress], Message]] = {
    "retarget": _retarget,
    "words": _read_words,
    "gemini": _ask_gemini,
}

"""What the worker can be asked to do. Each job takes a request and a way to report progress."""

import ctypes
import gc
import platform
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
import torch

from ..backend.network.inference import Network
from ..backend.network.sizes import ModelName
from ..backend.network.weights import find_weights
from ..backend.retargeter import Retargeter
from ..backend.text.embeddings import Embedder, forget_t5
from ..backend.text.meanings import read_meanings
from ..motion.blending import PREVIEW_MIXES
from ..motion.body.poses import Poses
from ..motion.body.rig import Rig
from ..motion.core import quat
from ..motion.core.options import Options
from ..motion.core.prompts import Prompt
from ..motion.procedural.skeletons import human
from ..wire import Message

if TYPE_CHECKING:
    from ..backend.generation.text_to_motion import TextToMotion


class Reporter(Protocol):
    """Sends the share done, with any news. Returns whether the job was asked to end early."""

    def __call__(self, done: float, **news: Any) -> Any: ...


def _weights(request: Message, progress: Reporter) -> Path:
    fetching = partial(progress, label="Fetching the weights")
    return find_weights(request.fields["weights"], fetching, online=request.fields["online"])


def _base(request: Message, progress: Reporter) -> Network:
    folder = _weights(request, progress)
    return _network(folder, request.fields["model"], _stamp(folder))


def _retargeter(request: Message, progress: Reporter) -> Retargeter:
    style, options = request.fields["style"], Options.from_json(request.fields["options"])
    refitting = partial(progress, label="Fitting the style to these weights, once")
    return Retargeter(
        _base(request, progress), Path(style) if style else None, options, progress, refitting
    )


def _retarget(request: Message, progress: Reporter) -> Message:
    began, retargeter = time.perf_counter(), _retargeter(request, progress)
    result = retargeter.move(request.takes()[0], Rig.of(request.clip("target")))
    seconds = {"network": sum(retargeter.network_seconds)}
    seconds["polish"] = time.perf_counter() - began - seconds["network"]
    reply = Message("result", fields={"seconds": seconds})
    reply.put_result("result", result)
    return reply


def _preview(request: Message, progress: Reporter) -> Message:
    take, target = request.takes()[0], Rig.of(request.clip("target"))
    latent = _retargeter(request, progress).blend(take, target, passes=4 + PREVIEW_MIXES)
    reply = Message("result", arrays={"table": latent.table()})
    reply.put_blend(latent.blend)
    return reply


def _learn(request: Message, progress: Reporter) -> Message:
    from ..backend.styles import learn

    clips, fields = [take.clip for take in request.takes()], request.fields
    found = learn(
        clips,
        _base(request, progress),
        fields["seconds"],
        Path(fields["out"]),
        lambda state: progress(state.done, losses=state.losses[-1:]),
    )
    return Message("result", fields={"summary": found.summary})


def _stamp(folder: Path) -> tuple[tuple[str, int], ...]:
    return tuple(
        (path.name, path.stat().st_mtime_ns) for path in sorted(folder.glob("*.safetensors"))
    )


@lru_cache(maxsize=1)
def _network(folder: Path, name: ModelName | None, _stamp: object) -> Network:
    """Loaded once, and again when the files change."""
    return Network(folder, name)


def _embedder(request: Message, progress: Reporter) -> Embedder:
    t5 = request.fields["t5"]
    folder = Path(t5["folder"]) if t5["folder"] else None
    return Embedder(
        folder, request.fields["online"], Path(t5["cache"]), partial(progress, label="Fetching T5")
    )


def _read_words(request: Message, progress: Reporter) -> Message:
    roles = read_meanings(request.fields["sentences"], _embedder(request, progress))
    return Message("result", fields={"roles": roles})


def _generate(request: Message, progress: Reporter) -> Message:
    prompt, target = Prompt(**request.fields["prompt"]), Rig.of(request.clip("target"))
    embed, reply = _embedder(request, progress), Message("result")
    text_to_motion = _text_to_motion(folder := _weights(request, progress), _stamp(folder))
    reply.put_takes([text_to_motion.take(prompt, target, embed, request.fields["fps"], progress)])
    return reply


@lru_cache(maxsize=1)
def _text_to_motion(folder: Path, _stamp: object) -> "TextToMotion":
    from ..backend.generation.text_to_motion import (
        TextToMotion,
    )  # the quantizer takes a while to import

    return TextToMotion(folder)


def _ask_gemini(request: Message, progress: Reporter) -> Message:
    from ..backend.text.gemini import describe  # its client takes a while to import

    anatomy, thread = Rig.of(request.clip("rig")).anatomy, ThreadPoolExecutor(1)
    # On a thread, so that cancelling frees the worker at once.
    answer = thread.submit(describe, anatomy, **request.fields["gemini"])
    thread.shutdown(wait=False)
    while wait([answer], timeout=0.1).not_done:
        progress(0.5)
    notes = {name: note.to_json() for name, note in answer.result().items()}
    return Message("result", fields={"annotations": notes})


def _warm_up(request: Message, progress: Reporter) -> Message:
    """The first run loads much that later ones reuse."""
    body = Rig.of(human()).body
    still = Poses(body, quat.identity(8, len(body)), np.ones((8, 4)), np.zeros((8, len(body))))
    _base(request, progress)(still, body)
    return Message("result")


def _install_cuda(request: Message, progress: Reporter) -> Message:
    from .cuda_install import Pin, install

    pins, folder = [Pin(**pin) for pin in request.fields["pins"]], Path(request.fields["folder"])
    install(pins, folder, lambda done, label: progress(done, label=label))
    return Message("result")


def free_memory() -> None:
    """Of the memory that the next click does not need at once."""
    _text_to_motion.cache_clear()
    forget_t5()
    gc.collect()
    torch.cuda.empty_cache()
    if platform.libc_ver()[0] == "glibc":  # it keeps what was freed, unless it is told
        ctypes.CDLL(None).malloc_trim(0)


JOBS: dict[str, Callable[[Message, Reporter], Message]] = {
    "retarget": _retarget,
    "preview": _preview,
    "learn": _learn,
    "generate": _generate,
    "warm up": _warm_up,
    "cuda": _install_cuda,
    "words": _read_words,
    "gemini": _ask_gemini,
}

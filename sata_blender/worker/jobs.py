"""What the worker can be asked to do. Each job takes a request and a way to report progress."""

import ctypes
import gc
import os
import platform
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Protocol

import torch

from .. import api
from ..backend.files.blender import headless
from ..backend.files.export import stage, write_folder
from ..backend.network.devices import falling_back
from ..backend.network.inference import cached_network, trial_run
from ..backend.network.memo import forget_all, rig_of
from ..backend.network.weights import find_weights
from ..backend.retargeter import Retargeter
from ..backend.text.embeddings import Embedder, forget_t5
from ..backend.text.meanings import read_meanings
from ..errors import ChoiceNeededError, SataError
from ..motion.blending import LatentBlend
from ..motion.body.rig import Rig
from ..motion.core.export import Export
from ..motion.core.options import Options
from ..motion.core.prompts import Prompt
from ..wire import Message

_STAGING = 0.4  # the share of an export's time that goes by before its first file


class Reporter(Protocol):
    """Sends the share done, with any news. Returns whether the job was asked to end early."""

    def __call__(self, done: float, **news: Any) -> Any: ...


def _weights(request: Message, progress: Reporter) -> Path:
    fetching = partial(progress, label="Fetching the weights")
    return find_weights(request.fields["weights"], fetching, online=request.fields["online"])


def _options(request: Message, progress: Reporter) -> Options:
    return replace(
        Options.from_json(request.fields["options"]), weights=_weights(request, progress)
    )


def _with_news(progress: Reporter) -> api.Progress:
    return lambda done, news: progress(done, label=news)


def _retarget(request: Message, progress: Reporter) -> Message:
    began, target = time.perf_counter(), rig_of(request.clip("target"))
    result = api.retarget(
        request.takes()[0], target, _options(request, progress), _with_news(progress)
    )
    seconds = {"network": result.network_seconds, "solve": result.solve_seconds}
    reply = Message(
        "result",
        fields={
            "seconds": seconds | {"polish": time.perf_counter() - began - sum(seconds.values())}
        },
    )
    reply.put_results([result])
    return reply


def _blend_ends(request: Message, progress: Reporter) -> Message:
    options, target = _options(request, progress), rig_of(request.clip("target"))
    take, reply = request.takes()[0], Message("result")

    def ends() -> LatentBlend:
        retargeter = Retargeter.of(options, _with_news(progress))
        return retargeter.blend(retargeter.trimmed(take), target)

    reply.put_blend(falling_back(ends).blend)
    return reply


def _use_blender(request: Message) -> None:
    if program := request.fields["blender"]:
        os.environ["BLENDER"] = program


def _load(request: Message, _progress: Reporter) -> Message:
    _use_blender(request)
    reply = Message("result")
    try:
        reply.put_takes(api.load(request.fields["path"], action=request.fields["action"]))
    except ChoiceNeededError as error:
        raise SataError(f"{error.problem}: import it, and choose one as Source.") from None
    return reply


def _export(request: Message, progress: Reporter) -> Message:
    _use_blender(request)
    fields, export = request.fields, Export(**request.fields["export"])

    def is_kept(name: str) -> bool:
        return bool(fields["kept in"]) and Path(fields["kept in"], name).exists()

    def writing(done: float, _news: str) -> None:
        progress(_STAGING + (1 - _STAGING) * done)

    staged = stage(Message("stage actions", fields=fields), export)
    done = write_folder(staged, export, Path(fields["out"]), is_kept, writing)
    return Message("result", fields={"notes": done.notes, "kept": len(done.kept)})


def _learn(request: Message, progress: Reporter) -> Message:
    fields = request.fields
    fit = api.finetune(
        request.takes(),
        fields["out"],
        fields["seconds"] / 60,
        model=fields["model"],
        weights=_weights(request, progress),
        watch=lambda state: progress(state.done, losses=state.losses[-1:]),
    )
    return Message("result", fields={"summary": fit.summary})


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
    prompt, target = Prompt(**request.fields["prompt"]), rig_of(request.clip("target"))
    options, embedder = _options(request, progress), _embedder(request, progress)
    reply = Message("result")
    reply.put_takes(
        [
            api.generate_take(
                prompt, target, options, _with_news(progress), request.fields["fps"], embedder
            )
        ]
    )
    return reply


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
    folder = _weights(request, progress)
    falling_back(lambda: trial_run(cached_network(folder, request.fields["model"])))
    return Message("result")


def _install_cuda(request: Message, progress: Reporter) -> Message:
    from .cuda_install import Pin, install

    pins, folder = [Pin(**pin) for pin in request.fields["pins"]], Path(request.fields["folder"])
    install(pins, folder, lambda done, label: progress(done, label=label))
    return Message("result")


def free_memory() -> None:
    """Of the memory that the next click does not need at once."""
    if generation := sys.modules.get("sata_blender.backend.generation.text_to_motion"):
        generation.forget_text_to_motion()  # importing it takes a while
    forget_t5()
    forget_all()
    headless.close()
    gc.collect()
    with suppress(RuntimeError):  # after some errors, CUDA refuses every call
        torch.cuda.empty_cache()
    if platform.libc_ver()[0] == "glibc":  # it keeps what was freed, unless it is told
        ctypes.CDLL(None).malloc_trim(0)


JOBS: dict[str, Callable[[Message, Reporter], Message]] = {
    "retarget": _retarget,
    "blend ends": _blend_ends,
    "load": _load,
    "export": _export,
    "learn": _learn,
    "generate": _generate,
    "warm up": _warm_up,
    "cuda": _install_cuda,
    "words": _read_words,
    "gemini": _ask_gemini,
}

"""The process that does Blender's heavy work. It lives between jobs, until its input closes."""

import os
import queue
import threading
import traceback
from dataclasses import asdict
from functools import lru_cache, partial
from pathlib import Path
from typing import IO

from .. import wire
from ..errors import SataError
from ..motion.options import Options
from ..motion.retarget import retarget
from ..motion.rig import Rig
from ..paths import WEIGHTS
from ..wire import Message
from .devices import best_device, device_name
from .network import Network
from .sizes import ModelName


class _Cancelled(Exception):  # noqa: N818 - it is no error
    pass


class _Worker:
    def __init__(self, replies: IO[bytes]) -> None:
        self.replies = replies
        self.jobs: queue.Queue[Message] = queue.Queue()
        self.cancelled: set[int] = set()

    def listen(self, requests: IO[bytes]) -> None:
        try:
            while True:
                message = wire.receive(requests)
                if message.kind == "cancel":
                    self.cancelled.add(message.job)
                else:
                    self.jobs.put(message)
        finally:
            os._exit(0)  # Blender has gone: do not finish a job for nobody

    def answer(self, request: Message) -> None:
        try:
            reply = self._retarget(request)
        except _Cancelled:
            return
        except SataError as error:
            reply = Message("error", request.job, {"text": str(error)})
        except Exception as error:  # noqa: BLE001 - the next job may well succeed
            traceback.print_exc()
            text = (
                f"The retarget failed ({type(error).__name__}), and the system console shows why."
            )
            reply = Message("error", request.job, {"text": text})
        wire.send(self.replies, reply)

    def _progress(self, job: int, done: float) -> None:
        if job in self.cancelled:
            raise _Cancelled
        wire.send(self.replies, Message("progress", job, {"done": done}))

    def _retarget(self, request: Message) -> Message:
        progress = partial(self._progress, request.job)
        progress(0.0)
        folder = Path(request.fields["weights"] or WEIGHTS)
        network = partial(
            _network(folder, request.fields["model"], _stamp(folder)), progress=progress
        )
        target = Rig.of(request.clip("target"))
        result = retarget(
            request.clip("source"), target, network, Options.from_json(request.fields["options"])
        )
        reply = Message("result", request.job, {"findings": asdict(result.findings)})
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


def serve(requests: IO[bytes], replies: IO[bytes]) -> None:
    worker = _Worker(replies)
    threading.Thread(target=worker.listen, args=(requests,), daemon=True).start()
    wire.send(replies, Message("ready", fields={"device": device_name(best_device())}))
    while True:
        worker.answer(worker.jobs.get())

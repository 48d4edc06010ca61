"""The process that does Blender's heavy work. It lives between jobs, until its input closes."""

import os
import queue
import threading
import traceback
from functools import partial
from typing import IO, Any

from .. import wire
from ..backend.network.devices import best_device, device_name, falling_back
from ..errors import SataError, sentence
from ..wire import Message
from .jobs import JOBS, free_memory

_IDLE_SECONDS = 20


class _Cancelled(Exception):  # noqa: N818 - it is no error
    pass


class _Worker:
    def __init__(self, replies: IO[bytes]) -> None:
        self.replies, self.sending = replies, threading.Lock()
        self.jobs: queue.Queue[Message] = queue.Queue()
        self.asked: dict[int, str] = {}  # jobs to "cancel", or to "finish" early

    def listen(self, requests: IO[bytes]) -> None:
        try:
            while True:
                message = wire.receive(requests)
                if message.kind in ("cancel", "finish"):
                    self.asked[message.job] = message.kind
                else:
                    self.jobs.put(message)
        finally:
            os._exit(0)  # Blender has gone: do not finish a job for nobody

    def next_job(self) -> Message:
        try:
            return self.jobs.get(timeout=_IDLE_SECONDS)
        except queue.Empty:
            free_memory()
            return self.jobs.get()

    def answer(self, request: Message) -> None:
        try:
            self._progress(request.job, 0.0)
            reply = JOBS[request.kind](request, partial(self._progress, request.job))
            reply.job = request.job
        except _Cancelled:
            return
        except (SataError, OSError) as error:
            reply = Message("error", request.job, {"text": sentence(error)})
        except ModuleNotFoundError as error:
            text = (
                f"The Backend Python lacks the package {error.name}: install SATA's [text] extra."
            )
            reply = Message("error", request.job, {"text": text})
        except Exception as error:  # noqa: BLE001 - the next job may well succeed
            traceback.print_exc()
            text = f"The job failed ({type(error).__name__}), and the system console shows why."
            reply = Message("error", request.job, {"text": text})
        self.name_device()
        self._send(reply)

    def name_device(self) -> None:
        name = falling_back(lambda: device_name(best_device()))
        self._send(Message("device", fields={"name": name}))

    def _progress(self, job: int, done: float, **news: Any) -> bool:
        if self.asked.get(job) == "cancel":
            raise _Cancelled
        self._send(Message("progress", job, {"done": done, **news}))
        return self.asked.get(job) == "finish"

    def _send(self, message: Message) -> None:
        with self.sending:  # a download reports from threads of its own
            wire.send(self.replies, message)


def serve(requests: IO[bytes], replies: IO[bytes]) -> None:
    worker = _Worker(replies)
    threading.Thread(target=worker.listen, args=(requests,), daemon=True).start()
    worker.name_device()
    while True:
        worker.answer(worker.next_job())

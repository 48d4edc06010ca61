"""Blender's end of the worker. Threads mind the pipes, so that no call here waits on them."""

import contextlib
import queue
import signal
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Generator
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import IO, Any

from ... import wire
from ...errors import JobLostError, SataError
from ...paths import PACKAGE, WHEELS
from ...wire import Message
from .gpu import NO_CONSOLE, cuda_folder, cuda_pins

_POLL_SECONDS = 0.01
_MOST_LINES = 4  # of a worker that could not start. The cause is seldom in the last alone
worker_log: deque[str] = deque(maxlen=30)


@dataclass(frozen=True)
class Backend:
    python: str  # another environment's interpreter, or "" for Blender's with the bundled wheels
    unpack_into: Path = Path()
    cuda: Path | None = None  # a folder of packages that stand in front of the bundled ones
    weights: str = ""  # a folder or a Hugging Face repository, in place of the bundled ones
    online: bool = False

    def command(self) -> list[str]:
        launch = str(PACKAGE / "worker" / "launch.py")
        if self.python:
            return [self.python, "-I", "-X", "utf8", launch]
        if not any(WHEELS.glob("*.whl")):
            raise SataError("This build has no PyTorch: set Backend Python in its preferences.")
        tag = f"cp{sys.version_info.major}{sys.version_info.minor}"
        if not any(WHEELS.glob(f"torch-*-{tag}-*")):
            raise SataError(f"This build is for another Blender: install the one named {tag}.")
        return [
            sys.executable,
            "-I",
            "-S",
            *("-X", "utf8"),  # for its log
            launch,
            *map(str, filter(None, [self.unpack_into, self.cuda])),
        ]


class Worker:
    def __init__(self, backend: Backend) -> None:
        self.backend, self.device = backend, ""
        self.doing = ""  # something that the job at hand did not expect to wait for
        self._jobs, self._last_words = count(1), deque[str](maxlen=_MOST_LINES)
        self._outbox: queue.Queue[Message | None] = queue.Queue()
        self._inbox: queue.Queue[Message] = queue.Queue()
        self.last_used, pipe = time.monotonic(), subprocess.PIPE
        if hasattr(signal, "SIGPIPE"):  # or writing to a worker that has gone would end Blender
            signal.signal(signal.SIGPIPE, signal.SIG_IGN)
        try:
            self.process = subprocess.Popen(
                backend.command(), stdin=pipe, stdout=pipe, stderr=pipe, creationflags=NO_CONSOLE
            )
        except OSError as error:
            raise SataError(
                f"Backend Python {backend.python} cannot be run: {error.strerror}."
            ) from None
        self._threads = [
            threading.Thread(target=task, args=(stream,), daemon=True)
            for task, stream in (
                (self._log, self.process.stderr),
                (self._write, self.process.stdin),
                (self._read, self.process.stdout),
            )
        ]
        for thread in self._threads:
            thread.start()

    def run(
        self, request: Message, watch: Callable[[dict[str, Any]], bool] = lambda _: False
    ) -> Generator[float | None, None, Message]:
        """Yields the share done, or None until the job starts. Closing it cancels the job.

        `watch` gets each report of progress, and says whether to finish early.
        """
        self.post(request)
        done = None
        try:
            while True:
                try:
                    reply = self._inbox.get(timeout=_POLL_SECONDS)
                except queue.Empty:
                    yield done
                    continue
                if reply.kind == "gone":
                    raise JobLostError(self._why_gone())
                if reply.job != request.job:
                    continue
                if reply.kind == "error":
                    raise SataError(reply.fields["text"])
                if reply.kind == "result":
                    return reply
                done, self.doing = reply.fields["done"], reply.fields.get("label", "")
                if watch(reply.fields):
                    self._outbox.put(Message("finish", request.job))
                if self._inbox.empty():
                    yield done
        except GeneratorExit:
            self._outbox.put(Message("cancel", request.job))
            raise
        finally:
            self.doing, self.last_used = "", time.monotonic()

    def post(self, request: Message) -> None:
        request.job, self.last_used = next(self._jobs), time.monotonic()
        request.fields |= {"weights": self.backend.weights, "online": self.backend.online}
        self._outbox.put(request)

    def stop(self) -> None:
        self._outbox.put(None)
        self.process.kill()
        self.process.wait()

    def _why_gone(self) -> str:
        self._threads[0].join(timeout=1)
        self.stop()
        if self.device:
            return "The SATA worker stopped before it had finished, so nothing was changed."
        said = " ".join(self._last_words) or f"exit status {self.process.returncode:#x}"
        return f"The SATA worker could not start ({said.rstrip('.')})."

    def _write(self, pipe: IO[bytes]) -> None:
        with contextlib.suppress(OSError), pipe:  # `_read` reports a worker that has gone
            while message := self._outbox.get():
                wire.send(pipe, message)

    def _read(self, pipe: IO[bytes]) -> None:
        try:
            with contextlib.suppress(EOFError), pipe:
                while message := wire.receive(pipe):
                    if message.kind == "device":
                        self.device = message.fields["name"]
                    else:
                        self._inbox.put(message)
        finally:
            self._inbox.put(Message("gone"))

    def _log(self, pipe: IO[bytes]) -> None:
        with pipe:
            for line in pipe:
                if text := line.decode(errors="replace").rstrip():
                    if not text.startswith((" ", "Traceback")):
                        self._last_words.append(text)
                    worker_log.append(text)
                    print(f"SATA worker: {text}", file=sys.stderr)


_workers: list[Worker] = []  # none or one


def running_worker() -> Worker | None:
    return _workers[0] if _workers and _workers[0].process.poll() is None else None


def worker_for(backend: Backend) -> Worker:
    """The running worker, or a new one if it has gone or the backend has changed."""
    worker = running_worker()
    if worker is None or worker.backend != backend:
        stop_worker()
        _workers.append(worker := Worker(backend))
    return worker


def warm_up(backend: Backend, model: str | None = None) -> None:
    """Start the worker and load the network, without waiting for either."""
    worker_for(backend).post(Message("warm up", fields={"model": model}))


def install_cuda(backend: Backend) -> Generator[float | None, None, Message]:
    pins = cuda_pins()
    fields = {"pins": pins, "folder": str(cuda_folder(backend.unpack_into, pins))}
    return worker_for(backend).run(Message("cuda", fields=fields))


def stop_idle_worker(seconds: float) -> None:
    if (worker := running_worker()) and time.monotonic() > worker.last_used + seconds:
        stop_worker()


def stop_worker() -> None:
    while _workers:
        _workers.pop().stop()

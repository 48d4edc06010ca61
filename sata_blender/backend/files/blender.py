"""A headless Blender that reads and writes files for the command and the API."""

import atexit
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from ... import wire
from ...errors import ChoiceNeededError, SataError
from ...paths import PACKAGE
from ...wire import Message

_USUAL_PLACES = (
    ("/Applications", "Blender*.app/Contents/MacOS/Blender"),
    (os.environ.get("PROGRAMFILES", "C:/Program Files"), "Blender Foundation/*/blender.exe"),
)
# By location, so that this environment's packages stay off Blender's path.
_START = """
import importlib, importlib.util, sys
spec = importlib.util.spec_from_file_location("sata_blender", {init!r})
sys.modules[spec.name] = importlib.util.module_from_spec(spec)
importlib.import_module("sata_blender.scene.headless.server").serve()
"""


def installed_blender() -> str | None:
    """The one on PATH, or else the newest of those where installers put it."""
    usual = (str(p) for top, glob in _USUAL_PLACES for p in sorted(Path(top).glob(glob))[::-1])
    return shutil.which("blender") or next(usual, None)


def find_blender() -> str:
    chosen = os.environ.get("BLENDER")
    if not (found := shutil.which(chosen) if chosen else installed_blender()):
        raise SataError("FBX, glTF and .blend files need Blender: put it on PATH or in BLENDER.")
    return found


class Blender:
    """It starts when it is first asked, and again if a file has made it crash."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None

    def ask(self, request: Message) -> Message:
        """Messages go through a file, since Blender prints to its standard output as it likes."""
        process = self._process = self._process or _start()
        with tempfile.TemporaryDirectory() as folder:
            message_file = Path(folder, "message")
            with message_file.open("wb") as file:
                wire.send(file, request)
            try:
                has_answered = _answers(process, message_file)
            except BaseException:  # interrupted, it must not go on writing
                self.close()
                raise
            if not has_answered:
                self.close()
                raise SataError(f"Blender stopped while working on {request.fields['path']}.")
            with message_file.open("rb") as file:
                reply = wire.receive(file)
        if reply.kind == "error":
            raise SataError(reply.fields["text"])
        if reply.kind == "choice":
            raise ChoiceNeededError(reply.fields["problem"], reply.fields["argument"])
        return reply

    def close(self) -> None:
        if self._process:
            self._process.kill()
            self._process.communicate()
            self._process = None


headless = Blender()
atexit.register(headless.close)


def _start() -> subprocess.Popen[bytes]:
    code = _START.format(init=str(PACKAGE / "__init__.py"))
    command = [find_blender(), "-b", "--factory-startup", "--python-expr", code]
    pipe = subprocess.PIPE
    return subprocess.Popen(command, bufsize=0, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)


def _answers(process: subprocess.Popen[bytes], message_file: Path) -> bool:
    """Blender says the message's path back once it has put its reply there."""
    if not (process.stdin and process.stdout) or process.poll() is not None:
        return False
    process.stdin.write(os.fsencode(message_file) + b"\n")
    return any(line.rstrip().endswith(os.fsencode(message_file)) for line in process.stdout)

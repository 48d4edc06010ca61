"""Writing files so that a crash or a full disk never costs the earlier one."""

import errno
import os
import shutil
import stat
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Gives a hidden name beside `path`. What is written there takes its place once it is whole."""
    real = path.resolve()  # a link stays a link
    if real.exists() and not real.stat().st_mode & stat.S_IWUSR:
        raise PermissionError(errno.EACCES, "It is read-only", str(path))
    hidden = f".sata-{uuid.uuid4().hex[:8]}"
    partial = real.with_name(hidden + path.suffix)
    try:
        yield partial
        with partial.open("r+b") as file:
            os.fsync(file.fileno())  # some drives say only now that they are full
        if real.exists():
            shutil.copymode(real, partial)
        partial.replace(real)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        for leftover in real.parent.glob(f"{hidden}*"):  # Blender adds an @ as it saves
            leftover.unlink()


def write_whole(path: Path, content: bytes) -> None:
    with replacing(path) as partial:
        partial.write_bytes(content)

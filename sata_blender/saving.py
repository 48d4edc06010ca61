"""Where a file may be written, and writing it so that no crash or full disk costs the last one."""

import errno
import os
import shutil
import stat
import time
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from .errors import SataError

_PAUSES = (0.05, 0.2, 0.5, 1.0, 2.0, 4.0, 8.0)  # seconds, before each further try to rename


def rename(path: Path, new: Path) -> None:
    """Windows refuses while a virus scanner or an indexer is still reading what was written."""
    for pause in _PAUSES:
        with suppress(PermissionError):
            path.replace(new)
            return
        if new.is_dir():  # another process has put its own there
            break
        time.sleep(pause)
    path.replace(new)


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
        rename(partial, real)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        for leftover in real.parent.glob(f"{hidden}*"):  # Blender adds an @ as it saves
            leftover.unlink()


def write_whole(path: Path, content: bytes) -> None:
    with replacing(path) as partial:
        partial.write_bytes(content)


def names_folder(out: str | Path) -> bool:
    """Takes the name as it was typed, since a Path forgets a closing slash."""
    return os.path.basename(out) in ("", ".", "..") or Path(out).is_dir()  # noqa: PTH119


def output_file(out: str | Path, suffixes: Sequence[str], inputs: Iterable[Path | None]) -> Path:
    """`out`, if a file with one of these suffixes, or with none, may be written there."""
    path = Path(out)
    if names_folder(out):
        example = path / f"result{suffixes[0]}"
        raise SataError(f"{out} is a folder: name a file in it, such as {example}.")
    check_not_read(path, inputs)
    if path.suffix.lower() not in ("", *suffixes):
        raise SataError(f"{path.name} cannot be written: end its name in {', '.join(suffixes)}.")
    if not path.parent.is_dir():
        raise SataError(f"{out} cannot be written: name a file in a folder that exists.")
    return path


def check_not_read(out: Path, inputs: Iterable[Path | None]) -> None:
    if out.exists() and any(path and path.exists() and out.samefile(path) for path in inputs):
        raise SataError(f"{out.name} is one of the inputs: choose another file for the result.")

"""Unpacks wheels into a folder of packages. It runs before any of those can be imported."""

import errno
import hashlib
import math
import shutil
import sys
import tempfile
import time
import zipfile
from contextlib import suppress
from pathlib import Path

from ..saving import rename

_ABANDONED_SECONDS = 3600


def is_needed(name: str) -> bool:
    """C++ headers are most of torch's files, and have its longest paths."""
    return not name.endswith((".h", ".hpp", ".cuh", ".lib"))


def unpack(wheels: list[Path], folder: Path) -> None:
    """The folder appears whole or not at all, so a crash or a second Blender cannot spoil it."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    partial = Path(tempfile.mkdtemp(dir=folder.parent))
    try:
        for wheel in wheels:
            with zipfile.ZipFile(wheel) as archive:
                archive.extractall(partial, [n for n in archive.namelist() if is_needed(n)])
        rename(partial, folder)
    except OSError:
        if not folder.is_dir():
            raise
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def bundled_packages(wheels: list[Path], home: Path) -> Path:
    # A short name, since Windows limits the length of paths.
    folder = home / hashlib.sha256(" ".join(w.name for w in wheels).encode()).hexdigest()[:8]
    _remove_leftovers(home, folder)
    if not folder.is_dir():
        try:
            unpack(wheels, folder)
        except OSError as error:
            why = "the disk is full" if error.errno == errno.ENOSPC else error.strerror
            gigabytes = math.ceil(sum(map(_unpacked_bytes, wheels)) / 1e9)
            sys.exit(f"PyTorch needs about {gigabytes} GB in {home}, and {why}")
    return folder


def _unpacked_bytes(wheel: Path) -> int:
    with zipfile.ZipFile(wheel) as archive:
        return sum(each.file_size for each in archive.infolist() if is_needed(each.filename))


def _remove_leftovers(home: Path, kept: Path) -> None:
    """An earlier release's packages, and what a worker that was killed had half unpacked."""
    stale = [folder for folder in home.glob("[0-9a-f]" * 8) if folder != kept]
    with suppress(OSError):  # another worker has just finished
        stale += [
            f for f in home.glob("tmp*") if time.time() - f.stat().st_mtime > _ABANDONED_SECONDS
        ]
    for folder in stale:
        shutil.rmtree(folder, ignore_errors=True)

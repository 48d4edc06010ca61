"""Loads the C++ runtime that a Windows zip carries. It imports nothing of this package."""

import ctypes
from collections.abc import Iterable
from pathlib import Path

# Each after those that it needs. Python has loaded a vcruntime140 of its own.
_LIBRARIES = ("vcruntime140_1", "msvcp140", "msvcp140_1", "msvcp140_2", "msvcp140_atomic_wait")


def load(packages: Iterable[str]) -> None:
    """PyTorch crashes on an msvcp140 before 14.40. A library that is loaded is never looked for."""
    for folder in packages:
        for scripts in Path(folder).glob("msvc_runtime-*.data/data/Scripts"):
            for name in _LIBRARIES:
                ctypes.CDLL(str(scripts / f"{name}.dll"))

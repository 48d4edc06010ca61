"""The NVIDIA card, the CUDA wheels that this zip has pinned, and the folder that they go to."""

import hashlib
import json
import shutil
import subprocess
from functools import cache
from pathlib import Path
from typing import Any

from ...paths import CUDA_PINS

NO_CONSOLE = getattr(subprocess, "CREATE_NO_WINDOW", 0)


@cache
def nvidia_card() -> str:
    """Its name and its driver's version, or "" if the driver's own tool finds none."""
    if not (tool := shutil.which("nvidia-smi")):
        return ""
    command = [tool, "--query-gpu=name,driver_version", "--format=csv,noheader"]
    try:
        told = subprocess.check_output(command, timeout=5, creationflags=NO_CONSOLE)
    except (OSError, subprocess.SubprocessError):
        return ""
    return told.decode(errors="replace").partition("\n")[0].strip()


def cuda_pins() -> list[dict[str, Any]]:
    return json.loads(CUDA_PINS.read_bytes()) if CUDA_PINS.exists() else []


def cuda_folder(home: Path) -> Path:
    """Named after the wheels, so that a release with other ones does not load these."""
    hashes = "".join(pin["sha256"] for pin in cuda_pins())
    return home / f"gpu-{hashlib.sha256(hashes.encode()).hexdigest()[:4]}"

"""The NVIDIA card, the build of PyTorch for CUDA that suits it, and the folder for it."""

import hashlib
import json
import shutil
import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from ...errors import SataError
from ...paths import CUDA_PINS

NO_CONSOLE = getattr(subprocess, "CREATE_NO_WINDOW", 0)
_OLDEST_DRIVER = 528  # that runs CUDA 12 on both systems
# The least compute capability that takes each build. cu126 has no code for those after 9.0.
_LEAST_CAPABILITY = {"cu128": 7.5, "cu126": 5.0}
Pins = list[dict[str, Any]]


@dataclass(frozen=True)
class Card:
    name: str
    driver: str
    capability: float  # 0 if the driver is too old to say

    def __str__(self) -> str:
        return f"{self.name}, driver {self.driver}, compute capability {self.capability or '?'}"


@cache
def nvidia_card() -> Card | None:
    """The most capable one that the driver's own tool finds."""
    names, capabilities = _ask("name,driver_version"), _ask("compute_cap")
    cards = [
        Card(name, driver, float(told) if told.replace(".", "", 1).isdecimal() else 0.0)
        for line, told in zip(names, capabilities or [""] * len(names), strict=False)
        for name, _, driver in [line.rpartition(", ")]
    ]
    return max(cards, key=lambda card: card.capability, default=None)


def _ask(fields: str) -> list[str]:
    if not (tool := shutil.which("nvidia-smi")):
        return []
    command = [tool, f"--query-gpu={fields}", "--format=csv,noheader"]
    try:
        told = subprocess.check_output(command, timeout=5, creationflags=NO_CONSOLE)
    except (OSError, subprocess.SubprocessError):
        return []
    return told.decode(errors="replace").strip().splitlines()


def cuda_pins() -> Pins:
    """The wheels for this machine's card."""
    if not (card := nvidia_card()):
        raise SataError("No NVIDIA card was found.")
    if 0 < card.capability < min(_LEAST_CAPABILITY.values()):
        raise SataError(f"The {card.name} is too old for PyTorch, which needs a GTX 750 or later.")
    major = card.driver.partition(".")[0]
    if not (card.capability and major.isdecimal() and int(major) >= _OLDEST_DRIVER):
        raise SataError(
            f"Update the NVIDIA driver from {card.driver} to {_OLDEST_DRIVER} or later."
        )
    build = next(name for name, least in _LEAST_CAPABILITY.items() if card.capability >= least)
    if not (pins := _builds().get(build)):
        raise SataError("There is no CUDA download for this platform: set a Backend Python.")
    return pins


def cuda_folder(home: Path, pins: Pins) -> Path:
    """Named after the wheels, so that a release with other ones does not load these."""
    wheels = "".join(pin.get("sha256") or pin["name"] for pin in pins)
    return home / f"gpu-{hashlib.sha256(wheels.encode()).hexdigest()[:4]}"


def installed_cuda(home: Path) -> Path | None:
    return next(filter(Path.is_dir, (cuda_folder(home, pins) for pins in _builds().values())), None)


def _builds() -> dict[str, Pins]:
    return json.loads(CUDA_PINS.read_bytes()) if CUDA_PINS.exists() else {}

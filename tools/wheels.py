"""Chooses and fetches the wheels of `wheels.lock` for any platform, from any platform."""

import os
import re
import sys
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import requests
from packaging import tags
from packaging.requirements import Requirement
from packaging.utils import parse_wheel_filename
from pypi_simple import PYPI_SIMPLE_ENDPOINT, DistributionPackage, PyPISimple

from .blenders import ROOT

CACHE = ROOT / "dist" / "wheels"
PYTHONS = ("3.11", "3.13")  # of Blender 4.2 to 5.0, and of 5.1 on
_TORCH_INDEX = "https://download.pytorch.org/whl"
_CUDA = "cu128"
_ONLY_FOR_CUDA = ("nvidia-", "cuda-")
_NEVER_USED = ("triton",)
_GLIBC = [*(f"manylinux_2_{minor}" for minor in range(28, 4, -1)), "manylinux2014"]
# Blender's name for each, and its `sys.platform`, machine and wheel tags, the best first.
PLATFORMS = {
    "windows-x64": ("win32", "AMD64", ["win_amd64"]),
    "macos-arm64": ("darwin", "arm64", list(tags.mac_platforms((14, 0), "arm64"))[::-1]),
    "linux-x64": ("linux", "x86_64", [f"{name}_x86_64" for name in _GLIBC]),
    "linux-arm64": ("linux", "aarch64", [f"{name}_aarch64" for name in _GLIBC]),
}


@dataclass(frozen=True)
class Build:
    platform: str
    python: str

    @property
    def label(self) -> str:
        return f"{self.platform}-cp{self.python.replace('.', '')}"

    def cpu_wheels(self) -> list[DistributionPackage]:
        """PyPI's torch for Linux x64 is the CUDA one, so that comes from PyTorch's own index."""
        wanted = [each for each in self._locked if not each.name.startswith(_ONLY_FOR_CUDA)]
        flavour = "cpu" if self.platform == "linux-x64" else ""
        return [self._wheel(each, flavour * (each.name == "torch")) for each in wanted]

    def cuda_wheels(self) -> list[DistributionPackage]:
        """What "Enable GPU" fetches, to stand in front of the CPU's."""
        flavour = {"windows-x64": _CUDA, "linux-x64": ""}.get(self.platform)
        wanted = [
            each
            for each in self._locked
            if each.name.startswith(_ONLY_FOR_CUDA) or each.name == "torch"
        ]
        return [] if flavour is None else [self._wheel(each, flavour) for each in wanted]

    @cached_property
    def _locked(self) -> list[Requirement]:
        system, machine, _ = PLATFORMS[self.platform]
        environment = {"sys_platform": system, "platform_machine": machine}
        environment |= {"python_version": self.python, "python_full_version": f"{self.python}.0"}
        every = map(Requirement, re.findall(r"^(\w.*) \\$", _lock(), re.MULTILINE))
        return [
            each
            for each in every
            if each.name not in _NEVER_USED
            and (not each.marker or each.marker.evaluate(environment))
        ]

    def _wheel(self, wanted: Requirement, flavour: str) -> DistributionPackage:
        """One from PyPI must have a hash in the lock. PyTorch's own index vouches for its own."""
        version, platforms = tuple(map(int, self.python.split("."))), PLATFORMS[self.platform][2]
        abi = f"cp{version[0]}{version[1]}"
        best = [
            *tags.cpython_tags(version, [abi], platforms),
            *tags.compatible_tags(version, abi, platforms),
        ]
        pypi = os.environ.get("PIP_INDEX_URL", PYPI_SIMPLE_ENDPOINT)
        offered = {
            tag: wheel
            for wheel in _wheels_of(wanted.name, f"{_TORCH_INDEX}/{flavour}" if flavour else pypi)
            if wheel.version and wanted.specifier.contains(wheel.version)
            if flavour or f"sha256:{wheel.digests.get('sha256')}" in _lock()
            for tag in parse_wheel_filename(wheel.filename)[3]
        }
        found = next((offered[tag] for tag in best if tag in offered), None)
        return found or sys.exit(f"No locked wheel of {wanted.name} suits {self.label}.")


@cache
def _lock() -> str:
    return (ROOT / "wheels.lock").read_text("utf-8")


@cache
def _wheels_of(name: str, index: str) -> list[DistributionPackage]:
    with PyPISimple(index) as client:
        packages = client.get_project_page(name, timeout=60).packages
    return [each for each in packages if each.package_type == "wheel"]


def fetch(wheel: DistributionPackage) -> Path:
    """It is checked against its hash, and kept for the next build."""
    path = CACHE / wheel.digests["sha256"][:16] / wheel.filename
    if not path.exists():
        with PyPISimple() as client:
            client.download_package(wheel, partial := path.with_suffix(".partial"), timeout=180)
        partial.rename(path)
    return path


def pin(wheel: DistributionPackage) -> dict[str, str | int]:
    """All that the add-on needs to fetch it later."""
    size = (
        wheel.size
        or requests.head(wheel.url, allow_redirects=True, timeout=60).headers["Content-Length"]
    )
    return {
        "name": wheel.filename,
        "url": wheel.url,
        "sha256": wheel.digests["sha256"],
        "size": int(size),
    }

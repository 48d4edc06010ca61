"""Chooses and fetches the locked wheels for any platform, from any platform."""

import hashlib
import os
import re
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import requests
from packaging import tags
from packaging.requirements import Requirement
from packaging.utils import parse_wheel_filename
from pypi_simple import PYPI_SIMPLE_ENDPOINT, DistributionPackage, NoSuchProjectError, PyPISimple

from sata_blender.saving import rename

from .blenders import ROOT

CACHE = ROOT / "dist" / "wheels"
PYTHONS = ("3.11", "3.13")  # of Blender 4.2 to 5.0, and of 5.1 on
_TORCH_INDEX = "https://download.pytorch.org/whl"
_LOCK, _CU126_LOCK = "wheels.lock", "wheels-cu126.lock"
_TORCH_TAGS = {"windows-x64": "win_amd64", "linux-x64": "manylinux_2_28_x86_64"}  # with CUDA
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
Pin = dict[str, str | int]  # all that the add-on needs to fetch a wheel later


@dataclass(frozen=True)
class Build:
    platform: str
    python: str

    @property
    def label(self) -> str:
        return f"{self.platform}-cp{self.python.replace('.', '')}"

    @property
    def carries_cuda(self) -> bool:
        """PyPI's torch for Linux x64 is the CUDA one. Only PyTorch's own index has a small one."""
        return self.platform == "linux-x64" and not _torch_wheels("cpu")

    def bundled_wheels(self) -> list[DistributionPackage]:
        if self.platform != "linux-x64" or self.carries_cuda:
            return [self._from_pypi(each) for each in self._locked(_LOCK)]
        others = [each for each in self._locked(_LOCK) if not _is_for_cuda(each)]
        torch = self._best(self._torch, _torch_wheels("cpu"))
        return [*map(self._from_pypi, others), torch or sys.exit("PyTorch has no such CPU wheel.")]

    def cuda_pins(self) -> dict[str, list[Pin]]:
        """What "Enable GPU" fetches, to stand in front of the bundled wheels, by build."""
        if self.platform == "windows-x64":
            return {build: [self._torch_pin(build)] for build in ("cu126", "cu128")}
        if self.platform != "linux-x64":
            return {}
        older, newer = (
            [_pin(self._from_pypi(each)) for each in self._locked(lock) if _is_for_cuda(each)]
            for lock in (_CU126_LOCK, _LOCK)
        )
        return {"cu126": [*older, self._torch_pin("cu126")], "cu128": newer}

    @property
    def _torch(self) -> Requirement:
        return next(each for each in self._locked(_LOCK) if each.name == "torch")

    def _torch_pin(self, build: str) -> Pin:
        """Without a hash, it names the page on which the user's machine looks the wheel up."""
        wheel = self._best(self._torch, _torch_wheels(build))
        if wheel and "sha256" in wheel.digests:
            return _pin(wheel)
        version, abi = next(iter(self._torch.specifier)).version, self.label.rpartition("-")[2]
        name = f"torch-{version}+{build}-{abi}-{abi}-{_TORCH_TAGS[self.platform]}.whl"
        return {"name": name, "url": f"{_TORCH_INDEX}/{build}/torch/"}

    def _locked(self, lock: str) -> list[Requirement]:
        system, machine, _ = PLATFORMS[self.platform]
        environment = {"sys_platform": system, "platform_machine": machine}
        environment |= {"python_version": self.python, "python_full_version": f"{self.python}.0"}
        every = map(Requirement, re.findall(r"^(\w.*) \\$", _text(lock), re.MULTILINE))
        return [
            each
            for each in every
            if each.name not in _NEVER_USED
            and (not each.marker or each.marker.evaluate(environment))
        ]

    def _from_pypi(self, wanted: Requirement) -> DistributionPackage:
        """It must have a hash in a lock. Where a mirror gives none, it is fetched to find out."""
        offered = _wheels_of(wanted.name, os.environ.get("PIP_INDEX_URL", PYPI_SIMPLE_ENDPOINT))
        wheel = self._best(wanted, [w for w in offered if _is_locked(w.digests.get("sha256", ""))])
        if wheel and "sha256" not in wheel.digests:
            wheel.digests["sha256"] = _sha256(fetch(wheel))
        if not (wheel and _is_locked(wheel.digests["sha256"])):
            sys.exit(f"No locked wheel of {wanted.name} suits {self.label}.")
        return wheel

    def _best(
        self, wanted: Requirement, wheels: list[DistributionPackage]
    ) -> DistributionPackage | None:
        version, platforms = tuple(map(int, self.python.split("."))), PLATFORMS[self.platform][2]
        abi = f"cp{version[0]}{version[1]}"
        best = [
            *tags.cpython_tags(version, [abi], platforms),
            *tags.compatible_tags(version, abi, platforms),
        ]
        offered = {
            tag: wheel
            for wheel in wheels
            if wheel.version and wanted.specifier.contains(wheel.version)
            for tag in parse_wheel_filename(wheel.filename)[3]
        }
        return next((offered[tag] for tag in best if tag in offered), None)


def _is_for_cuda(package: Requirement) -> bool:
    return package.name == "torch" or package.name.startswith(_ONLY_FOR_CUDA)


def _is_locked(sha256: str) -> bool:
    """An empty one may be."""
    return f"sha256:{sha256}" in _text(_LOCK) + _text(_CU126_LOCK)


@cache
def _text(lock: str) -> str:
    return (ROOT / lock).read_text("utf-8")


@cache
def _wheels_of(name: str, index: str) -> list[DistributionPackage]:
    with PyPISimple(index) as client:
        packages = client.get_project_page(name, timeout=60).packages
    return [each for each in packages if each.package_type == "wheel"]


@cache
def _torch_wheels(build: str) -> list[DistributionPackage]:
    """None where PyTorch's own index is out of reach, as behind a studio's mirror of PyPI."""
    try:
        return _wheels_of("torch", f"{_TORCH_INDEX}/{build}")
    except (requests.RequestException, NoSuchProjectError):
        return []


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def fetch(wheel: DistributionPackage) -> Path:
    """It is checked against any hash that its index gives, and kept for the next build."""
    path, sha256 = CACHE / wheel.filename, wheel.digests.get("sha256")
    if not path.exists() or sha256 not in (None, _sha256(path)):
        partial = path.with_suffix(".partial")
        with PyPISimple() as client:
            client.download_package(wheel, partial, verify=bool(sha256), timeout=180)
        rename(partial, path)
    return path


def _pin(wheel: DistributionPackage) -> Pin:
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

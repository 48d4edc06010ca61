"""Fetches the CUDA wheels that a zip names. Only a set that works is put in place."""

import hashlib
import re
import shutil
import subprocess
import sys
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote, urldefrag, urljoin

import httpx2

from ..errors import SataError
from ..saving import rename
from . import windows_runtime
from .wheels import unpack

_UNPACKED = 2  # times the download, about
_NO_HARM = "The CPU works as before."
_PROBE = """
import runpy, sys
sys.path[:] = sys.argv[2:]
runpy.run_path(sys.argv[1])["load"](sys.path)
import torch
assert torch.ones(2, device="cuda").sum().item() == 2
"""
Progress = Callable[[float, str], object]


@dataclass(frozen=True)
class Pin:
    name: str
    url: str
    sha256: str = ""
    size: int = 0  # bytes. Without it, `url` is the page of the index that lists the wheel


def install(pins: list[Pin], folder: Path, progress: Progress) -> None:
    """What was fetched before a cancel or a broken connection is kept, and carried on from."""
    pins = [pin if pin.size else _looked_up(pin) for pin in pins]
    downloads, trial = folder.with_name("downloads"), folder.with_name("trial")
    downloads.mkdir(parents=True, exist_ok=True)
    paths, total = [downloads / pin.name for pin in pins], sum(pin.size for pin in pins)

    def fetched() -> int:
        return sum(path.stat().st_size for path in paths if path.exists())

    if (needed := (1 + _UNPACKED) * total - fetched()) > shutil.disk_usage(downloads).free:
        raise SataError(f"CUDA needs {needed / 1e9:.1f} GB free in {folder.parent}.")

    def report() -> None:
        progress(0.9 * fetched() / total, f"{fetched() / 1e6:,.0f} of {total / 1e6:,.0f} MB")

    for pin, path in zip(pins, paths, strict=True):
        _download(pin, path, report)
    try:
        progress(0.9, "Unpacking")
        shutil.rmtree(trial, ignore_errors=True)
        unpack(paths, trial)
        progress(0.98, "Trying the GPU")
        _probe(trial)
        progress(1.0, "Trying the GPU")  # the last chance to cancel
        for earlier in folder.parent.glob("gpu-*"):
            shutil.rmtree(earlier, ignore_errors=True)
        rename(trial, folder)
    except zipfile.BadZipFile:  # of a wheel whose index gives no hash
        shutil.rmtree(downloads)
        raise SataError(f"A wheel arrived damaged, and was deleted. {_NO_HARM}") from None
    finally:
        shutil.rmtree(trial, ignore_errors=True)
    shutil.rmtree(downloads)


def _looked_up(pin: Pin) -> Pin:
    try:
        with httpx2.Client(follow_redirects=True, timeout=30) as client:
            page = client.get(pin.url).raise_for_status()
            for link in re.findall(r'href="([^"]+)"', page.text):
                url, fragment = urldefrag(urljoin(str(page.url), link))
                if unquote(url).endswith(f"/{pin.name}"):
                    size = client.head(url).raise_for_status().headers["Content-Length"]
                    return Pin(pin.name, url, fragment.partition("sha256=")[2], int(size))
    except httpx2.HTTPError as error:
        raise SataError(
            f"PyTorch's index cannot be reached ({type(error).__name__}): check the connection. "
            f"{_NO_HARM}"
        ) from error
    raise SataError(f"PyTorch's index no longer has {pin.name}: update SATA. {_NO_HARM}")


def _download(pin: Pin, path: Path, report: Callable[[], None]) -> None:
    with path.open("a+b") as file:
        headers = {"Range": f"bytes={file.tell()}-", "Accept-Encoding": "identity"}
        try:
            if file.tell() < pin.size:
                with httpx2.stream(
                    "GET", pin.url, headers=headers, follow_redirects=True, timeout=30
                ) as reply:
                    if reply.raise_for_status().status_code != httpx2.codes.PARTIAL_CONTENT:
                        file.truncate(0)  # this server starts over
                    for chunk in reply.iter_bytes(1 << 18):
                        file.write(chunk)
                        report()
        except httpx2.HTTPError as error:
            raise SataError(
                f"The download of {pin.name} broke off ({type(error).__name__}): "
                f"click again to carry on. {_NO_HARM}"
            ) from error
        file.seek(0)
        is_right = pin.sha256 in ("", hashlib.file_digest(file, "sha256").hexdigest())
    if not is_right:
        path.unlink()
        raise SataError(f"{pin.name} arrived damaged, and was deleted. {_NO_HARM}")


def _probe(folder: Path) -> None:
    command = [sys.executable, "-I", "-S", "-c", _PROBE, windows_runtime.__file__, str(folder)]
    tried = subprocess.run([*command, *sys.path], input=b"", capture_output=True, check=False)
    if tried.returncode:
        lines = tried.stderr.decode(errors="replace").strip().splitlines() or ["it crashed"]
        raise SataError(
            f"CUDA does not work here ({lines[-1][:200].rstrip('.')}): update the NVIDIA driver, "
            f"and click again. {_NO_HARM}"
        )

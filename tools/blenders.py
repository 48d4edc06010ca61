"""Finds a real Blender, or fetches one."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sata_blender.backend.files.blender import installed_blender

ROOT = Path(__file__).resolve().parent.parent


def find_blender() -> Path:
    """`BLENDER`, else one that is installed, else Debian's 4.3."""
    if chosen := os.environ.get("BLENDER"):
        return Path(shutil.which(chosen) or sys.exit(f"BLENDER is {chosen}, which cannot be run."))
    return Path(found) if (found := installed_blender()) else fetch_blender("4")


def can_fetch() -> bool:
    return sys.platform == "linux" and os.geteuid() == 0 and bool(shutil.which("apt-get"))


def fetch_blender(major: str) -> Path:
    if not can_fetch():
        sys.exit("No Blender was found: install 4.2 or later, and put it on PATH or in BLENDER.")
    script = ["bash", str(ROOT / "tools" / "get-blender"), major]
    return Path(
        subprocess.run(script, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()
    )


@contextmanager
def fresh_profile(blender: Path, archive: Path, python: str) -> Iterator[dict[str, str]]:
    """The environment of a new user who has installed the zip, with `python` as the backend."""
    with tempfile.TemporaryDirectory() as folder:
        env = os.environ | {"BLENDER_USER_RESOURCES": folder, "SATA_PYTHON": python}
        for command in (["validate"], ["install-file", "-r", "user_default"]):
            subprocess.run(
                [blender, "--command", "extension", *command, archive], env=env, check=True
            )
        yield env


def run_python(blender: Path, code: str, env: dict[str, str] | None = None) -> int:
    """Run code in a headless Blender, and return its exit status."""
    command = [str(blender), "-b", "--factory-startup", "--python-exit-code", "1"]
    return subprocess.run([*command, "--python-expr", code], env=env, check=False).returncode

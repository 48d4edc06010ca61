"""Builds the extension's zip. Run it as `python build.py zip [--slim]`."""

import argparse
import json
import sys
import tempfile
import tomllib
import zipfile
from pathlib import Path

import pip

from sata_blender.paths import PACKAGE

from .blenders import ROOT, find_blender, run_python

DIST = ROOT / "dist"
MANIFEST = "blender_manifest.toml"
_SYSTEMS = {"Linux": "linux", "Darwin": "macos", "Windows": "windows"}
_MACHINES = {
    "x86_64": "x64",
    "AMD64": "x64",
    "aarch64": "arm64",
    "arm64": "arm64",
    "ARM64": "arm64",
}
# Blender's own Python runs pip, so that the wheels are the ones that it can load.
_DOWNLOAD = """
import json, platform, subprocess, sys
subprocess.run([sys.executable, *{arguments!r}], check=True)
with open({facts!r}, "w") as file:
    json.dump([platform.system(), platform.machine(), sys.version_info[:2]], file)
"""


def download_wheels(blender: Path, folder: Path) -> tuple[str, str]:
    """Fetch the worker's wheels. Returns Blender's name for its platform, and its Python's tag."""
    wheels = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["sata"]["wheels"]
    runner = Path(pip.__file__).with_name("__pip-runner__.py")
    arguments = [
        str(runner),
        "download",
        "--quiet",
        "--only-binary=:all:",
        f"--dest={folder}",
        *wheels,
    ]
    facts = folder / "facts.json"
    if run_python(blender, _DOWNLOAD.format(arguments=arguments, facts=str(facts))):
        sys.exit("The wheels could not be downloaded.")
    system, machine, (major, minor) = json.loads(facts.read_text())
    return f"{_SYSTEMS[system]}-{_MACHINES[machine]}", f"cp{major}{minor}"


def write_zip(folder: Path, label: str, wheels: list[Path], platform: str | None) -> Path:
    manifest = (PACKAGE / MANIFEST).read_text("utf-8")
    path = folder / f"sata_blender-{tomllib.loads(manifest)['version']}-{label}.zip"
    folder.mkdir(exist_ok=True)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(MANIFEST, (f'platforms = ["{platform}"]\n' if platform else "") + manifest)
        archive.write(ROOT / "LICENSE", "LICENSE")
        for file in sorted([*PACKAGE.rglob("*.py"), *(PACKAGE / "weights").iterdir()]):
            archive.write(file, file.relative_to(PACKAGE))
        # Not in the manifest's `wheels`: those would replace numpy for every other add-on.
        for wheel in wheels:
            archive.write(wheel, f"wheels/{wheel.name}", zipfile.ZIP_STORED)
    return path


def build_slim(folder: Path = DIST) -> Path:
    return write_zip(folder, "slim", [], None)


def build_full(blender: Path, folder: Path = DIST) -> Path:
    with tempfile.TemporaryDirectory() as wheels:
        platform, python = download_wheels(blender, Path(wheels))
        return write_zip(
            folder, f"{platform}-{python}", sorted(Path(wheels).glob("*.whl")), platform
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--slim", action="store_true")
    path = build_slim() if parser.parse_args().slim else build_full(find_blender())
    print(f"Built {path.relative_to(ROOT)} ({path.stat().st_size / 1e6:.0f} MB)")


if __name__ == "__main__":
    main()

"""Builds the extension's zips. Run it through `python build.py zip`."""

import json
import sys
import tempfile
import tomllib
import zipfile
from collections.abc import Iterable, Sequence
from importlib.util import cache_from_source
from pathlib import Path

import requests
import tyro

from sata_blender.paths import CUDA_PINS, PACKAGE
from sata_blender.worker.wheels import is_needed

from .blenders import ROOT, find_blender, run_python
from .wheels import PLATFORMS, PYTHONS, Build, fetch

DIST = ROOT / "dist"
MANIFEST = "blender_manifest.toml"
_SHIPPED = "**/*.py", "motion/**/*.toml", "weights/*"
# Where wheels are unpacked on Windows, for a user's name of the usual limit of 20 letters.
_WINDOWS_FOLDER = (
    f"C:/Users/{'u' * 20}/AppData/Roaming/Blender Foundation/Blender/4.2"
    "/extensions/.user/user_default/sata_blender/12345678/"
)
_LONGEST_PATH = 259
_ASK = """
import json, platform, sys
with open({facts!r}, "w") as file:
    json.dump([sys.platform, platform.machine(), "%d.%d" % sys.version_info[:2]], file)
"""


def build_for(blender: Path) -> Build:
    with tempfile.TemporaryDirectory() as folder:
        if run_python(blender, _ASK.format(facts=str(facts := Path(folder, "facts.json")))):
            sys.exit(f"{blender} does not run.")
        system, machine, python = json.loads(facts.read_text())
    names = [name for name, own in PLATFORMS.items() if own[:2] == (system, machine)]
    if not names:
        sys.exit(f"PyTorch has no wheels for {system} on {machine}: build with --slim.")
    return Build(names[0], python)


def too_long_for_windows(wheels: Iterable[Path]) -> list[str]:
    found = []
    for wheel in wheels:
        with zipfile.ZipFile(wheel) as archive:
            names = list(filter(is_needed, archive.namelist()))
        names += [cache_from_source(name) for name in names if name.endswith(".py")]
        found += [name for name in names if len(_WINDOWS_FOLDER + name) > _LONGEST_PATH]
    return found


def write_zip(folder: Path, build: Build | None, wheels: Sequence[Path] = ()) -> Path:
    manifest = (PACKAGE / MANIFEST).read_text("utf-8")
    version = tomllib.loads(manifest)["version"]
    path = folder / f"sata_blender-{version}-{build.label if build else 'slim'}.zip"
    if build:
        last = 'blender_version_max = "5.1.0"\n' * (build.python == "3.11")
        manifest = f'platforms = ["{build.platform}"]\n{last}{manifest}'
    folder.mkdir(exist_ok=True)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(MANIFEST, manifest)
        archive.write(ROOT / "LICENSE", "LICENSE")
        for file in sorted(file for pattern in _SHIPPED for file in PACKAGE.glob(pattern)):
            archive.write(file, file.relative_to(PACKAGE))
        # Not in the manifest's `wheels`: those would replace numpy for every other add-on.
        for wheel in wheels:
            archive.write(wheel, f"wheels/{wheel.name}", zipfile.ZIP_STORED)
        if build and (cuda := build.cuda_pins()):
            archive.writestr(CUDA_PINS.relative_to(PACKAGE).as_posix(), json.dumps(cuda, indent=1))
    return path


def build_slim(folder: Path = DIST) -> Path:
    return write_zip(folder, None)


def build_full(build: Build, folder: Path = DIST) -> Path:
    if build.carries_cuda:
        print("PyTorch's own index is out of reach, so this zip carries PyPI's build, with CUDA.")
    wheels = list(map(fetch, build.bundled_wheels()))
    if build.platform == "windows-x64" and (long := too_long_for_windows(wheels)):
        sys.exit(f"{len(long)} paths are too long for Windows, such as {long[0]}.")
    return write_zip(folder, build, wheels)


def main(slim: bool = False, platforms: tuple[str, ...] = ()) -> None:
    """Without options, the zip is for the Blender that is found."""
    if unknown := set(platforms) - {"all", *PLATFORMS}:
        sys.exit(f"{min(unknown)} is none of: all, {', '.join(PLATFORMS)}.")
    names = PLATFORMS if "all" in platforms else platforms
    builds = [Build(name, python) for name in names for python in PYTHONS]
    try:
        for path in (
            [build_slim()] if slim else map(build_full, builds or [build_for(find_blender())])
        ):
            print(f"Built {path.relative_to(ROOT)} ({path.stat().st_size / 1e6:.0f} MB)")
    except requests.RequestException as error:
        sys.exit(f"{error}\nWithout that index, build with --slim and set a Backend Python.")


if __name__ == "__main__":
    tyro.cli(main)

"""Starts the worker: `python -I [-S] launch.py [FOLDER]`.

With FOLDER, the bundled wheels are unpacked there once, and only they are imported. This file
runs as a script, before any of those packages can be imported.
"""

import hashlib
import importlib
import importlib.util
import os
import shutil
import sys
import tempfile
import zipfile
from pathlib import Path

PACKAGE = Path(__file__).resolve().parent.parent


def unpack_wheels(wheels: list[Path], home: Path) -> Path:
    """The folder appears whole or not at all, so a crash or a second Blender cannot spoil it."""
    # A short name, since Windows limits the length of paths.
    folder = home / hashlib.sha256(" ".join(w.name for w in wheels).encode()).hexdigest()[:8]
    if not folder.is_dir():
        home.mkdir(parents=True, exist_ok=True)
        partial = Path(tempfile.mkdtemp(dir=home))
        try:
            for wheel in wheels:
                with zipfile.ZipFile(wheel) as archive:
                    archive.extractall(partial)
            partial.rename(folder)
        except OSError:
            if not folder.is_dir():
                raise
        finally:
            shutil.rmtree(partial, ignore_errors=True)
    return folder


def main() -> None:
    # Libraries print. Keep the real standard output for messages, and send theirs to the log.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    if len(sys.argv) > 1:
        wheels = sorted((PACKAGE / "wheels").glob("*.whl"))
        sys.path.append(str(unpack_wheels(wheels, Path(sys.argv[1]))))
    # By location, so that the extension's neighbours stay off the path.
    spec = importlib.util.spec_from_file_location("sata_blender", PACKAGE / "__init__.py")
    if spec and spec.loader:
        sys.modules[spec.name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules[spec.name])
    importlib.import_module("sata_blender.backend.worker").serve(sys.stdin.buffer, replies)


if __name__ == "__main__":
    main()

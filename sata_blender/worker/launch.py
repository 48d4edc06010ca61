"""Starts the worker: `python -I [-S] launch.py [HOME [CUDA]]`.

With HOME, the bundled wheels are unpacked there once, and only they are imported, behind those
in the folder CUDA. This file runs as a script, before any of those packages can be imported.
"""

import importlib
import importlib.util
import os
import sys
from pathlib import Path

PACKAGE = Path(__file__).resolve().parent.parent


def main() -> None:
    # Libraries print. Keep the real standard output for messages, and send theirs to the log.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    # On Windows, a library that looks at standard input as it loads waits for any pending read.
    requests = os.fdopen(os.dup(0), "rb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    # numpy's matrices are small here. Its threads gain nothing, and crawl beside a busy Blender.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # By location, so that the extension's neighbours stay off the path.
    spec = importlib.util.spec_from_file_location("sata_blender", PACKAGE / "__init__.py")
    if spec and spec.loader:
        sys.modules[spec.name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules[spec.name])
    if len(sys.argv) > 1:
        unpacking = importlib.import_module("sata_blender.worker.wheels")
        wheels = sorted((PACKAGE / "wheels").glob("*.whl"))
        sys.path += [*sys.argv[2:], str(unpacking.bundled_packages(wheels, Path(sys.argv[1])))]
        importlib.import_module("sata_blender.worker.windows_runtime").load(sys.path[-1:])
    importlib.import_module("sata_blender.worker.server").serve(requests, replies)


if __name__ == "__main__":
    main()

"""Runs the command in a process of its own that has PyTorch imported, which saves seconds."""

import atexit
import multiprocessing
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path


def can_fork():
    """CUDA does not survive a fork, and the imports wake it."""
    return sys.platform == "linux" and "bpy" not in sys.modules and not shutil.which("nvidia-smi")


def run(arguments):
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["sata_blender.cli", "sata_blender.backend.retargeter"])
    with tempfile.TemporaryDirectory() as folder:
        outputs = [Path(folder, name) for name in ("stdout", "stderr")]
        process = context.Process(target=_main, args=(arguments, dict(os.environ), outputs))
        process.start()
        process.join()
        texts = (path.read_text() for path in outputs)
        return subprocess.CompletedProcess(arguments, process.exitcode, *texts)


def _main(arguments, environment, outputs):
    from sata_blender.cli import main

    for descriptor, path in enumerate(outputs, 1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT), descriptor)
    os.environ.clear()
    os.environ.update(environment)
    sys.argv = ["sata", *arguments]
    try:
        main()
    finally:
        atexit._run_exitfuncs()

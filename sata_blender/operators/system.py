"""The buttons of the preferences: the GPU, and diagnostics."""

import platform
import shutil
import tomllib
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Context

from ..errors import SataError
from ..paths import PACKAGE
from ..saving import rename
from ..scene.tasks import Task, staged
from . import lazy
from .base import LongOperator, QuickOperator, status
from .settings import backend, check_online


def has_cuda(context: Context) -> bool:
    return bool(backend(context).cuda)


def check_gpu(context: Context) -> None:
    if backend(context).python:
        raise SataError("The Backend Python decides: install a CUDA build of PyTorch there.")
    lazy.cuda_pins()
    check_online()


def device() -> str:
    worker = lazy.running_worker()
    return (worker.device or "starting") if worker else "chosen on first use"


class SATA_OT_gpu_enable(LongOperator):
    bl_idname = "sata.gpu_enable"
    bl_label = "Enable GPU"
    bl_description = "Download PyTorch for CUDA. A download that was stopped carries on"
    bl_options = set()  # noqa: RUF012
    check_context = staticmethod(check_gpu)
    survives_undo = True

    def begin(self, context: Context) -> Task[object]:
        return staged(lazy.install_cuda(backend(context)), 0, 1, "Fetching CUDA")

    def end(self, context: Context, _result: object) -> None:
        lazy.warm_up(backend(context))
        self.report({"INFO"}, "The GPU is enabled")


class SATA_OT_gpu_remove(QuickOperator):
    bl_idname = "sata.gpu_remove"
    bl_label = "Remove CUDA"
    bl_description = "Delete the downloaded PyTorch for CUDA, and use the CPU again"
    bl_options = set()  # noqa: RUF012

    def run(self, context: Context) -> None:
        if folder := backend(context).cuda:
            lazy.stop_worker()
            rename(folder, removed := folder.with_name("gpu-removed"))
            shutil.rmtree(removed)


def diagnostics(context: Context) -> str:
    """With no key, and without the user's name in any path."""
    manifest = tomllib.loads((PACKAGE / "blender_manifest.toml").read_text("utf-8"))
    own = backend(context)
    lines = [
        f"SATA {manifest['version']}, Blender {bpy.app.version_string}",
        f"System: {platform.platform()}, Python {platform.python_version()}",
        f"Backend: {own.python or ('bundled, with CUDA' if own.cuda else 'bundled')}",
        f"Device: {device()}",
        f"NVIDIA card: {lazy.nvidia_card() or 'none'}",
        f"Weights: {own.weights or 'bundled'}",
        f"Online access: {'on' if own.online else 'off'}",
        f"Last refusal: {status.refusal or 'none'}",
        "The worker's last lines:",
        *lazy.worker_log,
    ]
    return "\n".join(lines).replace(str(Path.home()), "~")


class SATA_OT_copy_diagnostics(bpy.types.Operator):
    bl_idname = "sata.copy_diagnostics"
    bl_label = "Copy diagnostics"
    bl_description = "Copy versions, the device and the last errors, for a bug report"

    def execute(self, context: Context) -> set[Any]:
        context.window_manager.clipboard = diagnostics(context)
        self.report({"INFO"}, "Copied")
        return {"FINISHED"}

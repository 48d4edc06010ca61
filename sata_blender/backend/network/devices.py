"""Where the network runs."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import TypeVar

import torch

_BFLOAT16_FLAGS = {"bf16", "avx512_bf16"}  # on Arm and on x86
_MOST_LETTERS = 120
# What torch raises for a driver, a card or an operation that it cannot use.
_GPU_ERRORS = (RuntimeError, AssertionError, TypeError, torch.cuda.DeferredCudaCallError)
_Done = TypeVar("_Done")
_failures: list[str] = []  # of the GPU, which is not used again by this process


def best_device() -> torch.device:
    if not _failures and torch.cuda.is_available():
        return torch.device("cuda")
    return torch.device("mps" if not _failures and torch.backends.mps.is_available() else "cpu")


def device_name(device: torch.device) -> str:
    if device.type == "cuda":
        return f"CUDA, {torch.cuda.get_device_name(device)}"
    return "Apple's GPU" if device.type == "mps" else "CPU" + ", as the GPU failed" * len(_failures)


def falling_back(work: Callable[[], _Done]) -> _Done:
    """What fails on the GPU is done again on the CPU. `work` must ask for its device itself."""
    try:
        return work()
    except _GPU_ERRORS as error:
        if best_device().type == "cpu":
            raise
        _failures.append(str(error).strip().partition("\n")[0][:_MOST_LETTERS].rstrip("."))
    try:
        return work()
    except _GPU_ERRORS:  # so the GPU was not at fault
        _failures.clear()
        raise


def gpu_notes() -> list[str]:
    return [f"The GPU failed ({why}), so the CPU did the work" for why in _failures]


def inference_precision(device: torch.device) -> torch.dtype:
    """Of a GPU. Cards before Volta take far longer for float16 than for float32."""
    is_half = device.type == "cuda" and torch.cuda.get_device_capability(device) >= (7, 0)
    return torch.float16 if is_half else torch.float32


@contextmanager
def one_thread() -> Iterator[None]:
    """For each of torch's operations, in this thread and in those that start meanwhile."""
    usual = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(usual)


def fast_precision(device: torch.device) -> torch.autocast:
    is_half = fastest_precision(device) == torch.bfloat16
    return torch.autocast(device.type, torch.bfloat16, enabled=is_half)


@cache
def fastest_precision(device: torch.device) -> torch.dtype:
    """bfloat16 where the hardware has it. Elsewhere torch emulates it, and crawls."""
    if os.environ.get("SATA_FLOAT32"):
        return torch.float32
    if device.type == "cuda":
        has_it = torch.cuda.is_bf16_supported(False)
    else:
        is_possible = device.type == "cpu" and torch.backends.mkldnn.is_available()
        has_it = is_possible and not _BFLOAT16_FLAGS.isdisjoint(_cpu_flags())
    return torch.bfloat16 if has_it else torch.float32


def _cpu_flags() -> set[str]:
    if hasattr(torch.cpu, "get_capabilities"):  # the zip's torch 2.10 lacks it
        return {name for name, value in torch.cpu.get_capabilities().items() if value is True}
    listing = Path("/proc/cpuinfo")
    return set(listing.read_text().split()) if listing.exists() else set()


def matrix_throughput(device: torch.device, dtype: torch.dtype) -> float:
    """Operations a second, in the best of a few products of two square matrices."""
    side = 8192 if device.type == "cuda" else 1024
    matrix, times = torch.ones(side, side, dtype=dtype, device=device), []
    for _ in range(8):
        start = time.perf_counter()
        torch.mm(matrix, matrix)[0, 0].item()  # reading it waits for a GPU
        times.append(time.perf_counter() - start)
    return 2 * side**3 / min(times)

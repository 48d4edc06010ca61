"""Where the network runs."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import torch

_BFLOAT16_FLAGS = {"bf16", "avx512_bf16"}  # on Arm and on x86


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def device_name(device: torch.device) -> str:
    return f"CUDA, {torch.cuda.get_device_name(device)}" if device.type == "cuda" else "CPU"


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
    if device.type == "cuda":
        has_it = torch.cuda.is_bf16_supported(False)
    else:
        has_it = torch.backends.mkldnn.is_available() and not _BFLOAT16_FLAGS.isdisjoint(
            _cpu_flags()
        )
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

"""Where the network runs."""

import platform
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import torch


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
    elif platform.machine() == "aarch64":
        has_it = torch.ops.mkldnn._is_mkldnn_bf16_supported()
    else:  # torch's public `get_capabilities` is newer than the zip's torch
        has_it = torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if has_it else torch.float32


def matrix_throughput(device: torch.device, dtype: torch.dtype) -> float:
    """Operations a second, in the best of a few products of two square matrices."""
    side = 8192 if device.type == "cuda" else 1024
    matrix, times = torch.ones(side, side, dtype=dtype, device=device), []
    for _ in range(8):
        start = time.perf_counter()
        torch.mm(matrix, matrix)[0, 0].item()  # reading it waits for a GPU
        times.append(time.perf_counter() - start)
    return 2 * side**3 / min(times)

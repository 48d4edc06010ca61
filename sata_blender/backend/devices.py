"""Where the network runs."""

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
    """bfloat16 where it is the faster. Some processors have it in hardware, and others crawl."""
    if device.type == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(False) else torch.float32
    with one_thread():  # on a busy machine, several would wait for each other
        half, whole = (matrix_throughput(device, t, 256) for t in (torch.bfloat16, torch.float32))
    return torch.bfloat16 if half > 1.4 * whole else torch.float32


def matrix_throughput(device: torch.device, dtype: torch.dtype, side: int = 0) -> float:
    """Operations a second, in the best of a few products of two square matrices."""
    side = side or (8192 if device.type == "cuda" else 1024)
    matrix, times = torch.ones(side, side, dtype=dtype, device=device), []
    for _ in range(8):
        start = time.perf_counter()
        torch.mm(matrix, matrix)[0, 0].item()  # reading it waits for a GPU
        times.append(time.perf_counter() - start)
    return 2 * side**3 / min(times)

"""Where the network runs."""

import time
from functools import cache

import torch


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def device_name(device: torch.device) -> str:
    return f"CUDA, {torch.cuda.get_device_name(device)}" if device.type == "cuda" else "CPU"


def fast_precision(device: torch.device) -> torch.autocast:
    is_half = training_precision(device) == torch.bfloat16
    return torch.autocast(device.type, torch.bfloat16, enabled=is_half)


@cache
def training_precision(device: torch.device) -> torch.dtype:
    """bfloat16 where it is the faster. Some processors have it in hardware, and others crawl."""
    if device.type == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(False) else torch.float32

    def seconds(dtype: torch.dtype) -> float:
        matrix, times = torch.ones(256, 256, dtype=dtype), []
        for _ in range(8):
            start = time.perf_counter()
            torch.mm(matrix, matrix)
            times.append(time.perf_counter() - start)
        return min(times)

    return (
        torch.bfloat16 if seconds(torch.bfloat16) < 0.7 * seconds(torch.float32) else torch.float32
    )

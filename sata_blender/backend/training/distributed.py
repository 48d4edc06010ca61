"""The processes of one run under `torchrun`, or a process that runs alone."""

import gc
import os
from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import distributed, nn
from torch.nn.parallel import DistributedDataParallel


@dataclass(frozen=True)
class Processes:
    device: torch.device
    rank: int = 0
    size: int = 1

    def parallel(self, module: nn.Module) -> nn.Module:
        """The module, with its gradients averaged over the processes."""
        if self.size == 1:
            return module
        # Steps on single frames skip the temporal layers, and the quantizer syncs its own buffers.
        return DistributedDataParallel(module, broadcast_buffers=False, find_unused_parameters=True)

    def any(self, flag: bool) -> bool:
        """Whether it is set in any of the processes."""
        if self.size == 1:
            return flag
        count = torch.tensor([float(flag)], device=self.device)
        distributed.all_reduce(count)
        return bool(count > 0)


def in_processes(work: Callable[[Processes], int]) -> int:
    """`work` must keep none of its parallel modules."""
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")  # MPS lacks float64
    if "LOCAL_RANK" not in os.environ:
        return work(Processes(device))
    cards = torch.cuda.device_count() if device.type == "cuda" else 0
    if cards:
        device = torch.device("cuda", int(os.environ["LOCAL_RANK"]) % cards)
        torch.cuda.set_device(device)
    has_own_card = cards >= int(os.environ.get("LOCAL_WORLD_SIZE", "1"))  # as NCCL demands
    distributed.init_process_group("nccl" if has_own_card else "gloo")
    try:
        return work(Processes(device, distributed.get_rank(), distributed.get_world_size()))
    finally:
        # A parallel module that outlives the group ends gloo's threads while it holds the GIL,
        # which one of them may be waiting for.
        gc.collect()
        distributed.destroy_process_group()

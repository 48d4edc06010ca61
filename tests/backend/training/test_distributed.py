import subprocess
import sys

from torch.distributed import TCPStore

JOIN_AND_LEAVE = """
import gc, weakref, torch
from torch import distributed
from sata_blender.backend.training.distributed import in_processes

modules, alive, destroy = weakref.WeakSet(), [], distributed.destroy_process_group

def work(processes):
    module = processes.parallel(torch.nn.Linear(4, 4))
    modules.add(module)
    module(torch.ones(2, 4)).sum().backward()
    return processes.any(processes.rank == 1)

def count_and_destroy():
    alive.append(len(modules))
    destroy()

gc.disable()  # so that no chance collection frees the module
distributed.destroy_process_group = count_and_destroy
assert in_processes(work)
assert alive == [0]
"""


def test_no_parallel_module_outlives_its_process_group(monkeypatch):
    """One that does can hang the run as it ends, too rarely to test for the hang itself."""
    # As under torchrun, the launcher holds the store, so the system picks a port that is free.
    store = TCPStore("127.0.0.1", 0, is_master=True, wait_for_workers=False)
    settings = {
        "MASTER_ADDR": "127.0.0.1",
        "MASTER_PORT": str(store.port),
        "TORCHELASTIC_USE_AGENT_STORE": "True",
        "WORLD_SIZE": "2",
        "CUDA_VISIBLE_DEVICES": "",
    }
    both = []
    for rank in "01":
        for name, value in (settings | {"RANK": rank, "LOCAL_RANK": rank}).items():
            monkeypatch.setenv(name, value)
        both.append(subprocess.Popen([sys.executable, "-c", JOIN_AND_LEAVE]))
    try:
        assert [each.wait(timeout=300) for each in both] == [0, 0]
    finally:
        for each in both:
            each.kill()

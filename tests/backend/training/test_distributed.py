import subprocess
import sys

JOIN_AND_LEAVE = """
import os, sys, torch
from sata_blender.backend.training.distributed import in_processes

def work(processes):
    module = processes.parallel(torch.nn.Linear(4, 4))
    module(torch.ones(2, 4)).sum().backward()
    return processes.any(processes.rank == 1)

for port in sys.argv[1:]:
    os.environ["MASTER_PORT"] = port
    assert in_processes(work)
"""


def test_processes_that_end_straight_after_a_step_do_not_hang(monkeypatch):
    """It is a race, so it is run many times."""
    settings = {"MASTER_ADDR": "127.0.0.1", "WORLD_SIZE": "2", "CUDA_VISIBLE_DEVICES": ""}
    command, both = [sys.executable, "-c", JOIN_AND_LEAVE, *map(str, range(29600, 29615))], []
    for rank in "01":
        for name, value in (settings | {"RANK": rank, "LOCAL_RANK": rank}).items():
            monkeypatch.setenv(name, value)
        both.append(subprocess.Popen(command))
    try:
        assert [each.wait(timeout=300) for each in both] == [0, 0]
    finally:
        for each in both:
            each.kill()

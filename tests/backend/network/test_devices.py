"""A GPU that is there, and does not work."""

import numpy as np
import pytest
import torch

from sata_blender import api
from sata_blender.backend.network import devices
from sata_blender.backend.network.inference import Network, check_agree
from sata_blender.motion.body.rig import Rig
from sata_blender.motion.core.take import Take
from sata_blender.motion.procedural.skeletons import dog
from tests.support import walk


@pytest.fixture(params=["cuda", "mps"])
def broken_gpu(request, monkeypatch):
    """torch says that there is one, and raises its own error on the first use."""
    if devices.best_device().type != "cpu":
        pytest.skip("this GPU works")
    backend = torch.cuda if request.param == "cuda" else torch.backends.mps
    monkeypatch.setattr(backend, "is_available", lambda: not devices._failures)
    monkeypatch.setattr(devices, "_failures", [])


@pytest.mark.usefixtures("broken_gpu")
def test_the_cpu_finishes_the_job_and_the_report_says_so(monkeypatch):
    result = api.retarget(Take("walk", walk(cycles=1), 1, 33), Rig.of(dog()))
    assert [line for line in result.report if "The GPU failed (" in line]
    assert devices.device_name(devices.best_device()) == "CPU, as the GPU failed"
    monkeypatch.undo()
    usual = api.retarget(Take("walk", walk(cycles=1), 1, 33), Rig.of(dog()))
    assert not [line for line in usual.report if "GPU" in line]
    assert np.allclose(result.clip.positions, usual.clip.positions)


@pytest.mark.usefixtures("broken_gpu")
def test_a_fault_that_the_cpu_shares_is_not_blamed_on_the_gpu():
    with pytest.raises(RuntimeError, match="shapes cannot be multiplied"):
        devices.falling_back(lambda: torch.ones(2, 3) @ torch.ones(2, 3))
    assert devices.best_device().type != "cpu"


@pytest.mark.parametrize("fault", [float("nan"), 0.0])
def test_wrong_numbers_are_noticed_and_half_precision_is_not(network, fault):
    other = Network()
    other.only_precision = torch.float16
    check_agree(other, network)
    other = Network()
    other.model.encoder.embed.register_forward_hook(lambda _layer, _inputs, out: out * fault)
    with pytest.raises(RuntimeError, match=r"differ from the CPU's|not finite"):
        check_agree(other, network)

import torch

from sata_blender.backend.styles.soap import Soap


def test_it_learns_the_faint_directions_of_its_inputs_sooner_than_adam():
    torch.manual_seed(0)
    mixing = torch.logspace(0, -2, 16)[:, None] * torch.linalg.qr(torch.randn(16, 16))[0]
    truth, misses = 0.1 * torch.randn(8, 16), []
    for is_soap in (True, False):
        layer = torch.nn.Linear(16, 8)
        torch.nn.init.zeros_(layer.weight)
        soap, adam = Soap(list(layer.parameters())), torch.optim.Adam(layer.parameters(), 0.005)
        for _ in range(150):
            inputs = torch.randn(64, 16) @ mixing
            layer.zero_grad()
            (layer(inputs) - inputs @ truth.T).square().mean().backward()
            soap.step(0.005) if is_soap else adam.step()
        misses.append((layer.weight - truth).norm().item())
    assert misses[0] < 0.5 * misses[1]


def test_no_step_leaps_when_the_axes_change():
    """With fewer samples than inputs, some axes have seen no gradient yet."""
    torch.manual_seed(0)
    layer, unused = torch.nn.Linear(64, 4), torch.nn.Linear(64, 4)
    soap = Soap([*layer.parameters(), *unused.parameters()])
    for _ in range(45):
        before = layer.weight.detach().clone()
        layer.zero_grad()
        layer(torch.randn(1, 64)).abs().mean().backward()
        soap.step(1e-4)
        assert (layer.weight - before).abs().max() < 1e-3

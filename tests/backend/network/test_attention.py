"""The quick ways to attend give what the plain ones do."""

import pytest
import torch

from sata_blender.backend.network import attention
from sata_blender.backend.network.devices import best_device
from sata_blender.backend.network.graphs import Graphs, to_device
from sata_blender.backend.network.sizes import SIZES
from sata_blender.motion.body.rig import Rig
from sata_blender.motion.procedural.skeletons import dog, human


def assert_same_with_gradients(plain, quick, *shape):
    torch.manual_seed(0)
    projected = torch.randn(*shape, 3, 4, 32, device=best_device(), requires_grad=True)
    results = plain(projected), quick(projected)
    mix = torch.randn_like(results[0])
    torch.testing.assert_close(*results, atol=1e-3, rtol=0)
    gradients = (torch.autograd.grad((each * mix).sum(), projected) for each in results)
    torch.testing.assert_close(*gradients, atol=1e-3, rtol=0)


@pytest.mark.parametrize("length", [2, 3, 4, 9, 32])
@pytest.mark.parametrize("rows", [1, 32, 45])
def test_windows_in_one_tile_do_not_see_each_other(rows, length):
    assert_same_with_gradients(attention.within_rows, attention.in_tiles, rows, length)


def test_padded_graphs_see_neither_their_padding_nor_each_other():
    bodies = [Rig.of(each).body for each in (human(), dog(), human(spine=1))]
    graphs = to_device(Graphs.of(bodies, torch.zeros(0)), best_device())
    assert not graphs.is_bone.all()
    assert_same_with_gradients(
        lambda projected: attention.graph_by_graph(projected, graphs),
        lambda projected: attention.in_one_call(projected, graphs),
        sum(graphs.sizes),
        5,
    )


def test_a_lone_frame_gets_what_two_copies_of_it_do():
    torch.manual_seed(0)
    layer, tokens = attention.Attention(SIZES["compact"]), torch.randn(5, 3, 1, 128)
    twice = layer.over_time(tokens.repeat(1, 1, 2, 1))
    assert torch.allclose(layer.over_time(tokens), twice[:, :, :1], atol=1e-5)

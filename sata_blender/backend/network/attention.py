"""Attention over the joints of each frame, and over the frames of each joint.

Tokens are [N bones, W windows, T frames, width]. A GPU pays for each call, and for 64 tokens
however few a sequence has, so there one masked call serves all graphs, or several windows.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from .graphs import Graphs
from .sizes import Size

_TILE = 64  # tokens

# cuDNN compiles a kernel for each new shape, and nearly every clip and batch has its own.
torch.backends.cuda.enable_cudnn_sdp(False)


class Attention(nn.Module):
    def __init__(self, size: Size) -> None:
        super().__init__()
        self.heads = size.heads
        self.project = nn.Linear(size.width, 3 * size.width)
        self.out = nn.Linear(size.width, size.width)

    def over_joints(self, tokens: Tensor, graphs: Graphs) -> Tensor:
        attend = in_one_call if tokens.is_cuda and len(graphs.sizes) > 1 else graph_by_graph
        return self.out(attend(self._projected(tokens).flatten(1, 2), graphs).view_as(tokens))

    def over_time(self, tokens: Tensor) -> Tensor:
        if tokens.shape[2] == 1:  # a lone frame attends to itself, whatever its query and key
            weight, bias = (each.chunk(3)[2] for each in self.project.parameters())
            return self.out(functional.linear(tokens, weight, bias))
        attend = in_tiles if tokens.is_cuda and tokens.shape[2] <= _TILE // 2 else within_rows
        return self.out(attend(self._projected(tokens).flatten(0, 1)).view_as(tokens))

    def _projected(self, tokens: Tensor) -> Tensor:
        """[..., 3, heads, d]: the queries, keys and values."""
        return self.project(tokens).unflatten(-1, (3, self.heads, -1))


def within_rows(projected: Tensor, mask: Tensor | None = None) -> Tensor:
    """[rows, length, 3, heads, d] to [rows, length, heads * d]."""
    # On a CPU, attention over so few tokens is ten times slower in half precision.
    projected = projected.float() if projected.is_cpu else projected
    query, key, value = (each.transpose(1, 2) for each in projected.unbind(2))
    with torch.autocast("cpu", enabled=False):
        attended = functional.scaled_dot_product_attention(query, key, value, mask)
    return attended.transpose(1, 2).flatten(2)


def in_tiles(projected: Tensor) -> Tensor:
    """As `within_rows`, with as many rows end to end as fill a tile."""
    rows, length = projected.shape[:2]
    together = _TILE // length
    spare = projected.new_zeros(-rows % together, *projected.shape[1:])
    tiles = torch.cat([projected, spare]).unflatten(0, (-1, together)).flatten(1, 2)
    row_of = torch.arange(together * length, device=projected.device) // length
    attended = within_rows(tiles, row_of[:, None] == row_of)
    return attended.reshape(-1, length, attended.shape[2])[:rows]


def graph_by_graph(projected: Tensor, graphs: Graphs) -> Tensor:
    """[N, frames, 3, heads, d] to [N, frames, heads * d]."""
    attended = [within_rows(graph.transpose(0, 1)) for graph in projected.split(graphs.sizes)]
    return torch.cat([graph.transpose(0, 1) for graph in attended])


def in_one_call(projected: Tensor, graphs: Graphs) -> Tensor:
    """As `graph_by_graph`. A row is a padded graph, and each frame has heads of its own."""
    rows = graphs.padded(projected.transpose(1, 2).flatten(2, 3))
    attended = within_rows(rows, graphs.is_bone[:, None, None])
    return graphs.unpadded(attended).unflatten(1, (projected.shape[1], -1))

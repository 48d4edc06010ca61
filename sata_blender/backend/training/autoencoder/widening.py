"""Grows a trained model into a wider one that gives the same results, to train on from there.

Every channel is copied, which layer norms do not notice, and what reads it is shared out among
the copies (Net2Net, Chen et al. 2016). The shares are uneven, so that the copies drift apart.
"""

import torch
from torch import Tensor

from ...network.model import Sata
from ...network.sizes import Size


@torch.no_grad()
def widen(narrow: Sata, size: Size) -> Sata:
    wide = Sata(size)
    old = narrow.state_dict()
    for name, tensor in wide.state_dict().items():
        rows = _originals(len(old[name]), len(tensor))
        if ".project." in name:  # whole heads are copied, for queries, keys and values alike
            heads = torch.arange(len(old[name])).view(3, narrow.size.heads, -1)
            rows = heads[:, _originals(narrow.size.heads, size.heads)].flatten()
        grown = old[name][rows]
        if grown.ndim == 2:
            columns = _originals(grown.shape[1], tensor.shape[1])
            if ".attention.out." in name:
                heads = torch.arange(grown.shape[1]).view(narrow.size.heads, -1)
                columns = heads[_originals(narrow.size.heads, size.heads)].flatten()
            grown = _share_out(grown, columns)
        tensor.copy_(grown)
    return wide


def _originals(old: int, new: int) -> Tensor:
    """[new]: the channel that each is a copy of."""
    return torch.arange(new) * old // new


def _share_out(weight: Tensor, columns: Tensor) -> Tensor:
    """Spread each column of the weight over its copies, with noise that sums to nothing."""
    copies = columns.bincount()[columns]
    noise = 0.5 * weight.std() * torch.randn(len(weight), len(columns))
    total = torch.zeros_like(weight).index_add(1, columns, noise)
    return (weight - total)[:, columns] / copies + noise

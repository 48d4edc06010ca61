"""A style's file: the clips that it learned from, and its changes to each set of base weights."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from ...errors import SataError
from ...motion.core.clip import Clip
from ...wire import Message
from ..network import tensor_files
from ..network.tensor_files import digest

Changes = dict[str, Tensor]  # to add to the weights


@dataclass(frozen=True, eq=False)
class Style:
    clips: list[Clip]
    seconds: float  # that a fit takes
    fits: dict[str, Changes]  # by the base weights' fingerprint, the oldest first

    def save(self, path: Path) -> None:
        parcel = Message("clips")
        for index, clip in enumerate(self.clips):
            parcel.put_clip(str(index), clip)
        tensors = {
            f"clip/{name}": torch.tensor(array.astype("f4") if array.ndim > 2 else array)
            for name, array in parcel.arrays.items()
        }
        for base, changes in self.fits.items():
            tensors |= {f"{base}/{name}": change.half() for name, change in changes.items()}
        about = json.dumps(
            {"clips": parcel.fields, "seconds": self.seconds, "bases": list(self.fits)}
        )
        tensor_files.save(
            path, "style", tensors, {"style": about, "digest": digest(tensors, about)}
        )

    @classmethod
    def load(cls, path: Path) -> "Style":
        tensors, settings = tensor_files.load(path, "style")
        if digest(tensors, settings.get("style", "")) != settings.get("digest"):
            raise SataError(f"The style {path.name} in {path.parent} is damaged.")
        about = json.loads(settings["style"])

        def part(owner: str) -> Changes:
            keys = (key.partition("/") for key in tensors)
            return {name: tensors[f"{owner}/{name}"] for first, _, name in keys if first == owner}

        arrays = {name: tensor.numpy() for name, tensor in part("clip").items()}
        arrays |= {
            name: array.astype(np.float64) for name, array in arrays.items() if array.ndim > 2
        }
        parcel = Message("clips", fields=about["clips"], arrays=arrays)
        fits = {base: part(base) for base in about["bases"]}
        return cls([parcel.clip(key) for key in parcel.fields], about["seconds"], fits)

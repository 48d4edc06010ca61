"""The models' names and shapes, for code that must not wait for torch."""

from dataclasses import dataclass
from typing import Literal

from ...motion.core.options import ModelName

Part = Literal["spatial", "modulation", "gnn", "temporal", "text"]


@dataclass(frozen=True)
class Size:
    width: int
    hidden: int
    heads: int
    blocks: int = 3
    latent: int = 128


SIZES: dict[ModelName, Size] = {"compact": Size(128, 256, 4), "full": Size(256, 544, 8)}

"""A panel has no graph, so the loss curve is drawn into the pixels of an icon."""

import numpy as np

from ...motion.core.arrays import Floats, smooth


def loss_pixels(losses: list[float], side: int) -> tuple[Floats, float]:
    """The flat RGBA pixels, and the last loss after smoothing."""
    curve = np.log(smooth(np.pad(losses, 1, "edge"), max(len(losses) / 60, 1)).clip(min=1e-6))
    heights = np.interp(np.linspace(0, len(curve) - 1, side + 1), np.arange(len(curve)), curve)
    heights = 8 + (side - 16) * (heights - heights.min()) / max(np.ptp(heights), 1e-9)
    low, high = np.minimum(heights[1:], heights[:-1]), np.maximum(heights[1:], heights[:-1])
    rows = np.arange(side)[:, None]
    ink = np.clip(1.6 - np.maximum(low - rows, rows - high), 0, 1)[..., None]
    pixels = (1 - ink) * (0.1, 0.1, 0.1, 1) + ink * (1, 0.6, 0.2, 1)
    return pixels.astype(np.float32).ravel(), float(np.exp(curve[-1]))

"""Stick figures, drawn with matplotlib."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from ...motion.body.body import Motion
from ...motion.core.arrays import LEVEL

_COLOURS = {"left": "#d9541e", "right": "#2b7bba", "centre": "#333333"}
_VIEW = np.array([[0.35, -0.16], [0.94, 0.06], [0.0, 0.98]])  # from the left, a little ahead
_TILE = 0.25


def draw_pose(axes: Axes, motion: Motion, frame: int) -> None:
    """One frame over a floor grid, from a camera that follows the root."""
    body, centre = motion.body, motion.root_position[frame] * LEVEL
    ticks = np.arange(-6, 7) * _TILE
    grid = np.array([[(t, ticks[0], 0), (t, ticks[-1], 0)] for t in ticks])
    grid = np.concatenate([grid, grid[..., [1, 0, 2]]]) - centre % _TILE
    axes.add_collection(LineCollection(list(grid @ _VIEW), colors="#dddddd", linewidths=0.6))
    starts, ends = motion.starts[frame] - centre, motion.ends[frame] - centre
    colours = [_COLOURS[role.side] for role in body.roles]
    links = np.stack([starts[body.parents.clip(0)], starts], axis=1) @ _VIEW
    axes.add_collection(LineCollection(list(links), colors=colours, linewidths=0.7))
    bones = np.stack([starts, ends], axis=1) @ _VIEW
    axes.add_collection(
        LineCollection(list(bones), colors=colours, linewidths=2.2, capstyle="round")
    )
    middle = (body.ends[:, 1].min() + body.ends[:, 1].max()) / 2
    axes.set(xlim=(middle - 0.68, middle + 0.68), ylim=(-0.16, 1.1), aspect="equal")
    axes.set_axis_off()


def save_contact_sheet(path: Path, rows: dict[str, Motion], columns: int = 6) -> None:
    figure = Figure(figsize=(1.9 * columns, 1.9 * len(rows)), layout="constrained")
    grid = figure.subplots(len(rows), columns, squeeze=False)
    for cells, (title, motion) in zip(grid, rows.items(), strict=True):
        for axes, frame in zip(cells, np.linspace(0, len(motion) - 1, columns), strict=True):
            draw_pose(axes, motion, int(frame))
        cells[0].set_title(title, loc="left", fontsize=8).set_in_layout(False)
    figure.savefig(path, dpi=90)

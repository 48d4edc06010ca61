"""A run's losses and validation errors, as a picture."""

import json
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure


def save_curves(path: Path, log: Path) -> None:
    """Each figure of a training log against the step."""
    lines = [json.loads(line) for line in log.read_text("utf-8").splitlines()]
    figure = Figure(figsize=(12, 4.5), layout="constrained")
    terms, valid = figure.subplots(1, 2)
    for name in sorted({name for line in lines for name in line} - {"step"}):
        points = np.array([(line["step"], line[name]) for line in lines if name in line])
        (valid if name.startswith("valid") else terms).plot(*points.T, ".-", label=name)
    for axes, title in ((terms, "Loss terms"), (valid, "Position error, cm")):
        axes.set(title=title, xlabel="step", yscale="log" if axes.lines else "linear")
        if axes.lines:
            axes.legend(fontsize=7)
    figure.savefig(path, dpi=90)

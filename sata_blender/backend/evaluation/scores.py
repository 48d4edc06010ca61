"""Collects each clip's figures, and prints their means."""

from collections import defaultdict

import numpy as np

Figures = dict[str, float]


class Scores:
    def __init__(self) -> None:
        self.tables: dict[str, dict[tuple[str, str, str], list[Figures]]] = {}

    def add(self, table: str, split: str, kinds: list[str], method: str, figures: Figures) -> None:
        rows = self.tables.setdefault(table, defaultdict(list))
        for kind in kinds:
            rows[split, kind, method].append(figures)

    def markdown(self) -> str:
        tables = []
        for title, rows in self.tables.items():
            names = list(
                dict.fromkeys(name for clips in rows.values() for c in clips for name in c)
            )
            lines = []
            for key in sorted(
                rows, key=lambda k: (k[0], k[1] != "humans", k[1] != "creatures", k[1])
            ):
                means = [_mean([clip.get(name, np.nan) for clip in rows[key]]) for name in names]
                lines.append([*key, str(len(rows[key])), *means])
            tables.append(table(title, ["split", "bodies", "method", "clips", *names], lines))
        return "\n".join(tables)


def _mean(values: list[float]) -> str:
    known = [value for value in values if np.isfinite(value)]
    return f"{np.mean(known):.3f}" if known else ""


def table(title: str, header: list[str], rows: list[list[str]]) -> str:
    lines = [f"| {' | '.join(cells)} |\n" for cells in (header, ["---"] * len(header), *rows)]
    return f"## {title}\n\n{''.join(lines)}"

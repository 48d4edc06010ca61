"""Reads a motion corpus: `index.csv`, and one `.npz` of clips for each rig."""

import csv
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...errors import SataError
from ..core.arrays import unit
from ..core.clip import Clip, Skeleton

CORPUS_FPS = 30.0
INDEX = "index.csv"


@dataclass(frozen=True)
class Entry:
    """One row of the index."""

    file: str
    clip: str
    action: str = "other"
    body_plan: str = ""
    split: str = "train"
    source: str = ""
    group: str = ""
    caption: str = ""


def read_index(folder: Path) -> dict[str, list[Entry]]:
    """The entries of each rig's file."""
    rigs: dict[str, list[Entry]] = {}
    with (folder / INDEX).open(encoding="utf-8-sig", newline="") as lines:
        for row in csv.DictReader(lines):
            if not (row.get("file") and row.get("clip")):
                raise SataError(f"{folder / INDEX} needs a file and a clip in every row.")
            entry = Entry(**{k: v for k, v in row.items() if k in Entry.__dataclass_fields__})
            rigs.setdefault(entry.file, []).append(entry)
    return rigs


class RigFile:
    """One skeleton and its clips."""

    def __init__(self, path: Path) -> None:
        try:
            with np.load(path, allow_pickle=False) as arrays:
                names, parents = tuple(arrays["names"].tolist()), arrays["parents"].astype(int)
                self.skeleton = Skeleton(path.stem, names, parents, arrays["rest"].astype(float))
                self._turns, self._root = arrays["rot"], arrays["root"]
                starts, clips = arrays["clip_start"].tolist(), arrays["clip_name"].tolist()
        except (KeyError, ValueError) as error:
            raise SataError(f"{path} is not a rig file of a corpus: {error}.") from error
        self._spans = {name: slice(*starts[i : i + 2]) for i, name in enumerate(clips)}

    def clip(self, name: str) -> Clip:
        if name not in self._spans:
            raise SataError(f"{self.skeleton.name} has no clip called {name}.")
        return self._frames(self._spans[name])

    def sample(self) -> Clip:
        """A few frames from all over the file."""
        return self._frames(slice(None, None, max(1, len(self._root) // 200)))

    def _frames(self, span: slice) -> Clip:
        rotations = unit(self._turns[span].astype(float))
        offsets = np.tile(self.skeleton.offsets, (len(rotations), 1, 1))
        offsets[:, 0] = self._root[span]
        return Clip.from_local(self.skeleton, rotations, offsets, CORPUS_FPS)

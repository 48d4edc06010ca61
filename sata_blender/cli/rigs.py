"""The commands about one rig: describe and finetune."""

import csv
import signal
import sys
import threading
from pathlib import Path
from typing import Any

from .. import api
from ..motion.core.options import ModelName
from .flags import Output, naming
from .printing import progress_bar, warn

_COLUMNS = ("bone", "side", "chain", "description", "part", "number", "bears_weight", "origin")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def describe(
    rig: Path,
    /,
    annotations: Path | None = None,
    armature: str | None = None,
    reference: str | None = None,
) -> None:
    """Print what each joint of a rig is taken to be, as CSV.

    Args:
        rig: A BVH, FBX, glTF or .blend file.
        annotations: A preset from the Joints panel.
        armature: Its name, if the file has several.
        reference: A frame, action, armature or file that shows how it stands.
    """
    with naming(armature="--armature"):
        character = api.load_character(
            rig, armature=armature, annotations=annotations, reference=reference
        )
    rows, table = api.describe(character), csv.writer(sys.stdout, lineterminator="\n")
    table.writerow(_COLUMNS)
    for row in rows:
        role = row.role
        place = [role.part, role.number or "", "yes" if row.bears_weight else "no"]
        table.writerow(
            [_as_text(row.bone), role.side, role.chain, _as_text(row.sentence), *place, row.origin]
        )
    warn(character.notes + [f"Check {row.bone}: {row.doubt}" for row in rows if row.doubt])


def _as_text(cell: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return "'" * cell.startswith(_FORMULA_STARTS) + cell


def finetune(
    clips: list[Path],
    /,
    out: Output,
    minutes: float = 2.0,
    action: str | None = None,
    armature: str | None = None,
    annotations: Path | None = None,
    model: ModelName | None = None,
    weights: Path | None = None,
) -> None:
    """Learn a style from a rig's own clips. Ctrl+C stops early, and keeps the best state so far.

    Args:
        clips: Files with motion on one rig.
        out: The style to write, for `--style`.
        minutes: How long to train.
        action: One of the files' actions. The default is all of them.
        armature: Its name, if the files have several.
        annotations: A preset from the Joints panel, for the rig.
        model: The size of the network. The default is full on CUDA, and else compact.
        weights: A folder of weights, as `sata train` writes it.
    """
    with naming(armature="--armature"):
        files = [
            api.load(c, armature=armature, action=action, annotations=annotations) for c in clips
        ]
    takes, stop = [take for file in files for take in file], threading.Event()
    warn(note for take in takes for note in take.notes)
    with progress_bar("Fine-tuning") as progress:

        def watch(state: Any) -> bool:
            signal.signal(signal.SIGINT, lambda *_: stop.set())  # there is something to keep now
            progress(state.done, "")
            return stop.is_set()

        fit = api.finetune(takes, out, minutes, model=model, weights=weights, watch=watch)
    print(f"Wrote {out}\n  {fit.summary}")

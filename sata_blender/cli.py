"""The `sata` command. Each subcommand imports torch only once its input has been read."""

import csv
import sys
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Annotated

import tyro
from tyro.conf import OmitArgPrefixes, arg

from .backend.filing import Retargeter, load_annotations, read_rig
from .backend.filing.blender import Blender
from .backend.sizes import ModelName
from .backend.training.schedule import Settings
from .errors import SataError
from .motion.description import describe as describe_joints
from .motion.options import Options, RootMotion
from .paths import WEIGHTS

_DESCRIPTION = "Move an animation from any skeleton to any other."
_WORST = 5


def retarget(
    source: Path,
    target: Path,
    /,
    out: Annotated[Path, arg(aliases=["-o"])],
    raw: bool = False,
    mirror: bool = False,
    root_motion: RootMotion = "auto",
    action: str | None = None,
    source_armature: str | None = None,
    target_armature: str | None = None,
    source_annotations: Path | None = None,
    target_annotations: Path | None = None,
    overwrite: bool = False,
    model: ModelName | None = None,
    weights: Path = WEIGHTS,
) -> None:
    """Move the motion of a file, or of a folder of files, onto the skeleton of another.

    Args:
        source: A BVH, FBX, glTF or .blend file with the motion, or a folder of them.
        target: The file with the skeleton.
        out: The file to write or, for a folder of sources, the folder.
        raw: Keep the network's own result, without polish.
        mirror: Exchange left and right.
        root_motion: What carries the travel.
        action: One of the source's actions. The default is all of them.
        source_armature: Its name, if the source has several.
        target_armature: Its name, if the target has several.
        source_annotations: A preset from the Joints panel, for the source.
        target_annotations: A preset from the Joints panel, for the target.
        overwrite: In a folder of results, replace the files that are there already.
        model: The size of the network. The default is full on CUDA, and else compact.
        weights: A folder of weights, as `sata train` writes it.
    """
    options, armatures = Options(raw, mirror, root_motion), (source_armature, target_armature)
    notes, outcomes = (
        (load_annotations(source_annotations), load_annotations(target_annotations)),
        [],
    )
    with closing(Blender()) as blender:
        work = Retargeter(target, options, model, weights, action, armatures, notes, blender)
        if source.is_dir():
            counted = work.folder(source, out, overwrite=overwrite)
        else:
            counted = (("", done) for done in work.file(source, out))
        for count, done in counted:
            stream = sys.stderr if done.failed else sys.stdout
            print(f"{count} {done.text}".strip(), *done.report, sep="\n  ", file=stream, flush=True)
            outcomes.append(done)
    made = sorted((done for done in outcomes if done.report), key=lambda done: -done.trouble)
    if len(made) > 1:
        worst = (done.text.removeprefix("Wrote ") for done in made[:_WORST])
        print(f"Made {len(made)} clips. Look at these first:", *worst, sep="\n  ")
    if failed := sum(done.failed for done in outcomes):
        raise SataError(f"{failed} of {len(outcomes)} failed.")


def describe(rig: Path, /, annotations: Path | None = None, armature: str | None = None) -> None:
    """Print what each joint of a rig is taken to be, as CSV.

    Args:
        rig: A BVH, FBX, glTF or .blend file.
        annotations: A preset from the Joints panel.
        armature: Its name, if the file has several.
    """
    found = read_rig(rig, armature, load_annotations(annotations))
    columns = ["bone", "side", "chain", "description", "part", "number", "bears_weight", "origin"]
    table, skeleton = csv.writer(sys.stdout, lineterminator="\n"), found.skeleton
    table.writerow(columns)
    for row, below in zip(describe_joints(found.anatomy), skeleton.children, strict=True):
        if below:
            role, bears = row.role, "yes" if row.bears else "no"
            place = [role.part, role.number or "", bears]
            table.writerow([row.bone, role.side, role.chain, row.sentence, *place, row.origin])
        if row.doubt:
            print(f"Check {row.bone}: {row.doubt}", file=sys.stderr)


def train(settings: OmitArgPrefixes[Settings]) -> None:
    """Train the network, on CUDA where there is one."""
    from .backend.training.loop import train as run

    done = run(settings)
    rest = "" if done >= settings.steps else " Run the same command again to carry on."
    print(f"Trained {done} of {settings.steps} steps into {settings.out}.{rest}")


def evaluate(
    data: Path,
    splits: tuple[str, ...] = ("test-clip", "test-rig"),
    frames: int = 240,
    model: ModelName | None = None,
    weights: Path = WEIGHTS,
    sheet: Path = Path("contact-sheet.png"),
) -> None:
    """Score the network, the product and the baselines, and print the tables.

    Args:
        data: A corpus folder.
        splits: The splits to score. Tune on valid only.
        frames: Use at most this many frames of each clip.
        model: The size of the network. The default is full on CUDA, and else compact.
        weights: A folder of weights, as `sata train` writes it.
        sheet: Where to draw a contact sheet of the reconstructions.
    """
    from .backend.evaluation import evaluate as run
    from .backend.network import Network

    print(run(data, splits, Network(weights, model), frames, sheet))


def main() -> None:
    for stream in (sys.stdout, sys.stderr):  # bone names are in any language, on any console
        stream.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    commands: dict[str, Callable[..., None]] = {
        "retarget": retarget,
        "describe": describe,
        "train": train,
        "eval": evaluate,
    }
    try:
        tyro.extras.subcommand_cli_from_dict(commands, prog="sata", description=_DESCRIPTION)
    except SataError as error:
        sys.exit(f"sata: {error}")
    except BrokenPipeError:
        sys.stdout = None  # the reader, such as `head`, has had enough
    except OSError as error:
        sys.exit(f"sata: {error.filename or 'A file'}: {error.strerror}.")
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()

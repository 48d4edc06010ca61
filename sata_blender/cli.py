"""The `sata` command. Each subcommand imports torch only once its input has been read."""

import csv
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import tyro
from tyro.conf import OmitArgPrefixes, arg

from .backend.sizes import ModelName
from .backend.training.schedule import Settings
from .errors import SataError
from .motion import bvh
from .motion.clip import check_limits
from .motion.retarget import retarget as retarget_clip
from .motion.rig import Rig
from .motion.roles import sentence
from .paths import WEIGHTS

_DESCRIPTION = "Move an animation from any skeleton to any other."


def retarget(
    source: Path,
    target: Path,
    /,
    out: Annotated[Path, arg(aliases=["-o"])],
    raw: bool = False,
    model: ModelName | None = None,
    weights: Path = WEIGHTS,
) -> None:
    """Move the motion of one BVH file onto the skeleton of another.

    Args:
        source: The BVH file with the motion.
        target: The BVH file with the skeleton.
        out: The BVH file to write.
        raw: Keep the network's own result, without polish.
        model: The size of the network. The default is full on CUDA, and else compact.
        weights: A folder of weights, as `sata train` writes it.
    """
    motion, skeleton = bvh.read(source), bvh.read(target)
    if not len(motion.values):
        raise SataError(f"{source.name} has no frames: it is a bare skeleton, or is cut short.")
    if out.exists() and (out.samefile(source) or out.samefile(target)):
        raise SataError(f"{out.name} is one of the inputs: choose another file for the result.")
    if out.is_dir() or not out.parent.is_dir():
        raise SataError(f"{out} cannot be written: name a file in a folder that exists.")
    check_limits(f"The result for {target.name}", len(skeleton.joints), len(motion.values))
    rig = Rig.of(skeleton.clip())
    from .backend.network import Network

    result = retarget_clip(motion.clip(), rig, Network(weights, model), raw=raw)
    bvh.write(out, skeleton.with_clip(result.clip, motion.frame_time))
    print(f"Wrote {out}", *result.report, sep="\n  ")


def describe(rig: Path, /) -> None:
    """Print what each joint of a BVH file is taken to be, as CSV.

    Args:
        rig: The BVH file.
    """
    file = bvh.read(rig)
    anatomy = Rig.of(file.clip()).anatomy
    table = csv.writer(sys.stdout, lineterminator="\n")
    table.writerow(["bone", "side", "chain", "description", "part", "number", "bears_weight"])
    for index, (joint, role) in enumerate(zip(file.joints, anatomy.roles, strict=True)):
        if not joint.is_site:
            bears = "yes" if index in anatomy.bearing else "no"
            table.writerow(
                [
                    joint.name,
                    role.side,
                    role.chain,
                    sentence(role),
                    role.part,
                    role.number or "",
                    bears,
                ]
            )
    for doubt in anatomy.doubts:
        print(f"Check {doubt}", file=sys.stderr)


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

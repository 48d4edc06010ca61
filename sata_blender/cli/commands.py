"""The `sata` command. Each subcommand imports torch only once its input has been read."""

import csv
import signal
import sys
import threading
from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import tyro
from tqdm import tqdm
from tyro.conf import arg

from ..backend.files.blender import Blender
from ..backend.files.folders import retarget_into_folder
from ..backend.files.outputs import names_folder, output_file, style_file
from ..backend.files.reading import FORMATS, FileSelection, is_bvh, load_annotations
from ..backend.files.writing import Done, Writer
from ..backend.network.sizes import ModelName
from ..errors import SataError, sentence
from ..motion.anatomy.description import describe as describe_joints
from ..motion.core.options import Options, RootMotion
from ..motion.core.prompts import Prompt
from ..paths import WEIGHTS
from .research import bench, evaluate, train

_DESCRIPTION = "Move an animation from any skeleton to any other."
_WORST = 5
_MOST_MINUTES = 10_080
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")

Output = Annotated[str, arg(aliases=["-o"], metavar="PATH")]  # a Path forgets a closing slash


def retarget(
    source: Path,
    target: Path,
    /,
    out: Output,
    raw: bool = False,
    style: Path | None = None,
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
        out: The file to write, or a folder for results under their sources' names.
        raw: Keep the network's own result, without polish.
        style: A style, as `sata finetune` writes it.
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
    theirs = FileSelection(
        "--source-armature", source_armature, action, load_annotations(source_annotations)
    )
    ours = FileSelection(
        "--target-armature", target_armature, None, load_annotations(target_annotations)
    )
    with closing(Blender()) as blender:
        options = Options(raw, mirror, root_motion)
        writer = Writer(target, ours, options, model, weights, style, blender)
        if source.is_dir() or names_folder(out):
            _print_results(
                retarget_into_folder(source, theirs, writer, Path(out), overwrite=overwrite)
            )
            return
        path = output_file(
            out, FORMATS, [source, target, style, source_annotations, target_annotations]
        )
        takes = (
            [theirs.one_take(source, blender, "--action")]
            if is_bvh(path)
            else theirs.takes(source, blender)
        )
        _print_results(("", done) for done in writer.write(takes, path))


def _print_results(counted: Iterable[tuple[str, Done]]) -> None:
    outcomes = []
    for count, done in counted:
        stream = sys.stderr if done.failed else sys.stdout
        print(f"{count} {done.text}".strip(), *done.report, sep="\n  ", file=stream, flush=True)
        outcomes.append(done)
    made = sorted((done for done in outcomes if done.report), key=lambda done: -done.error_score)
    if len(made) > 1:
        worst = (done.text.removeprefix("Wrote ") for done in made[:_WORST])
        print(f"Made {len(made)} clips. Look at these first:", *worst, sep="\n  ")
    if failed := sum(done.failed for done in outcomes):
        raise SataError(f"{failed} of {len(outcomes)} failed.")


def blend(
    a: Path,
    b: Path,
    target: Path,
    /,
    out: Output,
    mix: float = 0.5,
    raw: bool = False,
    style: Path | None = None,
    action_a: str | None = None,
    action_b: str | None = None,
    armature_a: str | None = None,
    armature_b: str | None = None,
    target_armature: str | None = None,
    target_annotations: Path | None = None,
    model: ModelName | None = None,
    weights: Path = WEIGHTS,
) -> None:
    """Blend the motions of two files in the latent space, on the skeleton of a third.

    Args:
        a: The motion at a mix of 0. The result has its frame rate.
        b: The motion at a mix of 1.
        target: The file with the skeleton.
        out: The file to write.
        mix: From 0 to 1.
        raw: Keep the network's own result, without polish.
        style: A style, as `sata finetune` writes it.
        action_a: One of A's actions, if it has several.
        action_b: One of B's actions, if it has several.
        armature_a: Its name, if A has several.
        armature_b: Its name, if B has several.
        target_armature: Its name, if the target has several.
        target_annotations: A preset from the Joints panel, for the target.
        model: The size of the network. The default is full on CUDA, and else compact.
        weights: A folder of weights, as `sata train` writes it.
    """
    if not 0 <= mix <= 1:
        raise SataError(f"The mix is {mix}, and must be from 0 to 1.")
    path = output_file(out, FORMATS, [a, b, target, style, target_annotations])
    with closing(Blender()) as blender:
        first = FileSelection("--armature-a", armature_a, action_a).one_take(
            a, blender, "--action-a"
        )
        second = FileSelection("--armature-b", armature_b, action_b).one_take(
            b, blender, "--action-b"
        )
        title = f"{first.title} + {second.title}"
        notes = list(dict.fromkeys(first.notes + second.notes))
        take = replace(
            first, title=title, markers=[], notes=notes, blend=(second.clip, np.array([mix]))
        )
        ours = FileSelection(
            "--target-armature", target_armature, None, load_annotations(target_annotations)
        )
        writer = Writer(target, ours, Options(raw), model, weights, style, blender)
        _print_results(("", done) for done in writer.write([take], path))


def finetune(
    clips: list[Path],
    /,
    out: Output,
    minutes: float = 2.0,
    action: str | None = None,
    armature: str | None = None,
    annotations: Path | None = None,
    model: ModelName | None = None,
    weights: Path = WEIGHTS,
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
    if not 0 < minutes <= _MOST_MINUTES:
        raise SataError(
            f"--minutes is {minutes:g}, and must be above 0 and at most {_MOST_MINUTES}, a week."
        )
    path = style_file(out, [*clips, annotations])
    if not clips:
        raise SataError("Name at least one clip.")
    choice = FileSelection("--armature", armature, action, load_annotations(annotations))
    with closing(Blender()) as blender:
        takes = [take for clip in clips for take in choice.takes(clip, blender)]
    _warn(note for take in takes for note in take.notes)
    from ..backend.network.inference import Network
    from ..backend.styles import learn

    network, stop = Network(weights, model), threading.Event()
    signal.signal(signal.SIGINT, lambda *_: stop.set())
    with tqdm(total=round(60 * minutes), desc="Fine-tuning", unit="s", disable=None) as bar:

        def watch(state: Any) -> bool:
            bar.update(round(state.done * bar.total) - bar.n)
            return stop.is_set()

        found = learn([take.clip for take in takes], network, 60 * minutes, path, watch)
    print(f"Wrote {out}\n  {found.summary}")


def generate(
    prompt: str,
    target: Path,
    /,
    out: Output,
    seconds: float = 0.0,
    seed: int = 0,
    takes: int = 1,
    raw: bool = False,
    style: Path | None = None,
    root_motion: RootMotion = "auto",
    target_armature: str | None = None,
    target_annotations: Path | None = None,
    model: ModelName | None = None,
    weights: Path = WEIGHTS,
) -> None:
    """Make up a motion from text, on the skeleton of a file.

    Args:
        prompt: What it is to do, in English, such as "sneak forward, then jump".
        target: The file with the skeleton.
        out: The file to write. Several takes in BVH each get their seed added to this name.
        seconds: The length. 0 gives every step its usual length.
        seed: The same seed gives the same motion.
        takes: How many to make, each with the next seed.
        raw: Keep the network's own result, without polish.
        style: A style, as `sata finetune` writes it.
        root_motion: What carries the travel.
        target_armature: Its name, if the target has several.
        target_annotations: A preset from the Joints panel, for the target.
        model: The size of the network. The default is full on CUDA, and else compact.
        weights: A folder of weights, as `sata train` writes it.
    """
    if prompt.lower().endswith(FORMATS):
        raise SataError(f"{prompt} is a file: give the prompt first, and then the target.")
    prompts = Prompt(prompt, seconds, seed).takes(takes)
    inputs = [target, style, target_annotations]
    outs = [path := output_file(out, FORMATS, inputs)]
    if is_bvh(path) and takes > 1:
        outs = [
            output_file(path.with_stem(f"{path.stem}-{p.seed}"), FORMATS, inputs) for p in prompts
        ]
    ours = FileSelection(
        "--target-armature", target_armature, None, load_annotations(target_annotations)
    )
    with closing(Blender()) as blender:
        options = Options(raw, root_motion=root_motion)
        writer = Writer(target, ours, options, model, weights, style, blender)
        rig = writer.character.rig
        from ..backend.generation.text_to_motion import TextToMotion
        from ..backend.text.embeddings import console_embedder

        text_to_motion, embed = TextToMotion(weights), console_embedder()
        made = [text_to_motion.take(each, rig, embed, raw=raw) for each in prompts]
        groups = [made] if len(outs) == 1 else [[take] for take in made]
        _print_results(("", done) for dones in map(writer.write, groups, outs) for done in dones)


def describe(rig: Path, /, annotations: Path | None = None, armature: str | None = None) -> None:
    """Print what each joint of a rig is taken to be, as CSV.

    Args:
        rig: A BVH, FBX, glTF or .blend file.
        annotations: A preset from the Joints panel.
        armature: Its name, if the file has several.
    """
    with closing(Blender()) as blender:
        choice = FileSelection("--armature", armature, None, load_annotations(annotations))
        character = choice.character(rig, blender)
    found = character.rig
    _warn(character.notes)
    columns = ["bone", "side", "chain", "description", "part", "number", "bears_weight", "origin"]
    table, skeleton = csv.writer(sys.stdout, lineterminator="\n"), found.skeleton
    table.writerow(columns)
    for row, below in zip(describe_joints(found.anatomy), skeleton.children, strict=True):
        if below:
            role, bears_weight = row.role, "yes" if row.bears_weight else "no"
            place = [role.part, role.number or "", bears_weight]
            table.writerow(
                [
                    _as_text(row.bone),
                    role.side,
                    role.chain,
                    _as_text(row.sentence),
                    *place,
                    row.origin,
                ]
            )
        if row.doubt:
            print(f"Check {row.bone}: {row.doubt}", file=sys.stderr)


def _as_text(cell: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return "'" * cell.startswith(_FORMULA_STARTS) + cell


def _warn(lines: Iterable[str]) -> None:
    for line in dict.fromkeys(lines):
        print(line, file=sys.stderr)


def main() -> None:
    for name in ("SIGTERM", "SIGHUP"):  # leave as after Ctrl+C, ending Blender on the way
        if (number := getattr(signal, name, None)) and signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, lambda number, _: sys.exit(128 + number))
    for stream in (sys.stdout, sys.stderr):  # bone names are in any language, on any console
        stream.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    commands: dict[str, Callable[..., None]] = {
        "retarget": retarget,
        "blend": blend,
        "finetune": finetune,
        "generate": generate,
        "describe": describe,
        "train": train,
        "eval": evaluate,
        "bench": bench,
    }
    try:
        tyro.extras.subcommand_cli_from_dict(commands, prog="sata", description=_DESCRIPTION)
    except SataError as error:
        sys.exit(f"sata: {error}")
    except ModuleNotFoundError as error:
        sys.exit(f"sata: The package {error.name} is missing: install SATA's [text] extra.")
    except BrokenPipeError:
        sys.stdout = None  # the reader, such as `head`, has had enough
    except OSError as error:
        sys.exit(f"sata: {sentence(error)}")
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()

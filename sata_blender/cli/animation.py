"""The commands that make motion: retarget, blend and generate."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

from tyro.conf import UseAppendAction

from .. import api
from ..backend.files.character import check_engine, check_format
from ..errors import SataError
from ..motion.core.prompts import Prompt
from ..motion.files.formats import READ, WRITTEN, is_bvh
from ..saving import names_folder, output_file
from .flags import (
    BlendFlags,
    ExportFlags,
    GenerateFlags,
    Output,
    RetargetFlags,
    naming,
    options_from,
    parts_from,
)
from .folders import Batch, into_folders
from .printing import Tally, show_news


def retarget(
    source: Path,
    targets: tuple[Path, ...],
    /,
    out: Output,
    flags: RetargetFlags,
    export: ExportFlags,
    action: str | None = None,
    source_armature: str | None = None,
    target_armature: UseAppendAction[tuple[str, ...]] = (),
    source_annotations: Path | None = None,
    target_annotations: UseAppendAction[tuple[Path, ...]] = (),
    target_reference: UseAppendAction[tuple[str, ...]] = (),
    source_reference: str | None = None,
    overwrite: bool = False,
) -> None:
    """Move the motion of a file, or of a folder of files, onto the skeletons of others.

    Args:
        source: A BVH, FBX, glTF, VRM or .blend file with the motion, or a folder of them.
        targets: The files with the skeletons. With several, give a target's flags once for each.
        out: The file to write, or a folder for the results.
        action: One of the source's actions. The default is all of them.
        source_armature: Its name, if the source has several.
        target_armature: Its name, if the target has several.
        source_annotations: A preset from the Joints panel, for the source.
        target_annotations: The target's profile, as a preset.
        target_reference: A frame, action, armature or file that shows how the target stands.
        source_reference: The same, for the source.
        overwrite: In a folder of results, replace the files that are there already.
    """
    options, is_folder = options_from(flags), source.is_dir() or names_folder(out)
    if not targets:
        raise SataError("Name a target after the source.")
    if targets[1:] and not is_folder:
        raise SataError("Several targets need a folder: end -o in a slash.")
    if not is_folder:
        _checked(out, options, export, [source, *targets, source_annotations, *target_annotations])

    @lru_cache(maxsize=None if targets[1:] else 0)
    def load(path: Path) -> list[api.Take]:
        meant = {"armature": source_armature, "action": action, "reference": source_reference}
        with naming(armature="--source-armature", action="--action"):
            if is_bvh(Path(out)) and not is_folder:
                return [api.load_take(path, annotations=source_annotations, **meant)]
            return api.load(path, annotations=source_annotations, **meant)

    takes, tally = [] if is_folder else load(source), Tally()
    about = {
        "armature": target_armature,
        "annotations": target_annotations,
        "reference": target_reference,
    }
    characters = list(
        map(_character, targets, *(_for_each(targets, *each) for each in about.items()))
    )
    batches = [
        Batch(load, c, c.with_profile(options), export, tally, overwrite) for c in characters
    ]
    if is_folder:
        into_folders(batches, source, Path(out))
    else:
        batches[0].into_file(takes, Path(out))
    tally.finish()


def _for_each(targets: Sequence[Path], flag: str, values: Sequence[Any]) -> list[Any]:
    if values and len(values) != len(targets):
        raise SataError(
            f'Give --target-{flag} once for each target, with "" for one that has none.'
        )
    return [None if value in ("", Path()) else value for value in values] or [None] * len(targets)


def blend(
    a: Path,
    b: Path,
    target: Path,
    /,
    out: Output,
    flags: BlendFlags,
    export: ExportFlags,
    mix: float = 0.5,
    parts: str = "",
    action_a: str | None = None,
    action_b: str | None = None,
    armature_a: str | None = None,
    armature_b: str | None = None,
    target_armature: str | None = None,
    target_annotations: Path | None = None,
    target_reference: str | None = None,
) -> None:
    """Blend the motions of two files in the latent space, on the skeleton of a third.

    Args:
        a: The motion at a mix of 0. The result has its frame rate.
        b: The motion at a mix of 1.
        target: The file with the skeleton.
        out: The file to write.
        mix: From 0 to 1.
        parts: The chains that the mix applies to, such as "left arm,right arm", each with any
            share of it, as in "spine=0.5". The rest follows A.
        action_a: One of A's actions, if it has several.
        action_b: One of B's actions, if it has several.
        armature_a: Its name, if A has several.
        armature_b: Its name, if B has several.
        target_armature: Its name, if the target has several.
        target_annotations: The target's profile, as a preset.
        target_reference: A frame, action, armature or file that shows how the target stands.
    """
    path = _checked(out, options := options_from(flags), export, [a, b, target, target_annotations])
    shares = parts_from(parts)
    with naming(armature="--armature-a", action="--action-a"):
        first = api.load_take(a, armature=armature_a, action=action_a)
    with naming(armature="--armature-b", action="--action-b"):
        second = api.load_take(b, armature=armature_b, action=action_b)
    character = _character(target, target_armature, target_annotations, target_reference)
    result = api.blend(first, second, character, mix, options, show_news, parts=shares)
    tally = Tally()
    tally.wrote(path, api.save([result], path, export))
    tally.finish()


def generate(
    prompt: str,
    target: Path,
    /,
    out: Output,
    flags: GenerateFlags,
    export: ExportFlags,
    seconds: float = 0.0,
    seed: int = 0,
    takes: int = 1,
    target_armature: str | None = None,
    target_annotations: Path | None = None,
    target_reference: str | None = None,
) -> None:
    """Make up a motion from text, on the skeleton of a file.

    Args:
        prompt: What it is to do, in English, such as "sneak forward, then jump".
        target: The file with the skeleton.
        out: The file to write. Several takes in BVH each get their seed added to this name.
        seconds: The length. 0 gives every step its usual length.
        seed: The same seed gives the same motion.
        takes: How many to make, each with the next seed.
        target_armature: Its name, if the target has several.
        target_annotations: The target's profile, as a preset.
        target_reference: A frame, action, armature or file that shows how the target stands.
    """
    if prompt.lower().endswith(READ):
        raise SataError(f"{prompt} is a file: give the prompt first, and then the target.")
    seeds = [each.seed for each in Prompt(prompt, seconds, seed).takes(takes)]
    options, inputs = options_from(flags), [target, target_annotations]
    files = {(path := _checked(out, options, export, inputs)): seeds}
    if is_bvh(path) and takes > 1:
        files = {
            _checked(path.with_stem(f"{path.stem}-{n}"), options, export, inputs): [n]
            for n in seeds
        }
    character, tally = (
        _character(target, target_armature, target_annotations, target_reference),
        Tally(),
    )
    for path, own in files.items():
        results = [api.generate(prompt, character, seconds, n, options, show_news) for n in own]
        tally.wrote(path, api.save(results, path, export))
    tally.finish()


def _checked(
    out: str | Path, options: api.Options, export: api.Export, inputs: Iterable[Path | None]
) -> Path:
    """Saving checks this too, but only after all the work."""
    path = output_file(out, WRITTEN, [*inputs, options.style])
    if export.engine:
        check_engine(path, export)
    else:
        check_format(path, options)
    return path


def _character(
    path: Path, armature: str | None, annotations: Path | None, reference: str | None
) -> api.Character:
    with naming(armature="--target-armature"):
        return api.load_character(
            path, armature=armature, annotations=annotations, reference=reference
        )

"""The commands that make motion: retarget, blend and generate."""

from collections.abc import Iterable
from pathlib import Path

from .. import api
from ..backend.files.character import check_format
from ..backend.files.selection import FORMATS, is_bvh
from ..errors import SataError
from ..motion.core.prompts import Prompt
from ..saving import names_folder, output_file
from .flags import BlendFlags, GenerateFlags, Output, RetargetFlags, naming, options_from
from .folders import Batch
from .printing import Tally, show_news


def retarget(
    source: Path,
    target: Path,
    /,
    out: Output,
    flags: RetargetFlags,
    action: str | None = None,
    source_armature: str | None = None,
    target_armature: str | None = None,
    source_annotations: Path | None = None,
    target_annotations: Path | None = None,
    target_reference: str | None = None,
    source_reference: str | None = None,
    overwrite: bool = False,
) -> None:
    """Move the motion of a file, or of a folder of files, onto the skeleton of another.

    Args:
        source: A BVH, FBX, glTF or .blend file with the motion, or a folder of them.
        target: The file with the skeleton.
        out: The file to write, or a folder for results under their sources' names.
        action: One of the source's actions. The default is all of them.
        source_armature: Its name, if the source has several.
        target_armature: Its name, if the target has several.
        source_annotations: A preset from the Joints panel, for the source.
        target_annotations: A preset from the Joints panel, for the target.
        target_reference: A frame, action, armature or file that shows how the target stands.
        source_reference: The same, for the source.
        overwrite: In a folder of results, replace the files that are there already.
    """
    options, is_folder = options_from(flags), source.is_dir() or names_folder(out)
    if is_folder:
        check_format(target, options)
    else:
        _checked(out, options, [source, target, source_annotations, target_annotations])

    def load(path: Path) -> list[api.Take]:
        meant = {"armature": source_armature, "action": action, "reference": source_reference}
        with naming(armature="--source-armature", action="--action"):
            if is_bvh(Path(out)) and not is_folder:
                return [api.load_take(path, annotations=source_annotations, **meant)]
            return api.load(path, annotations=source_annotations, **meant)

    takes = [] if is_folder else load(source)
    character = _character(target, target_armature, target_annotations, target_reference)
    batch = Batch(load, character, character.with_style(options), Tally())
    if is_folder:
        batch.into_folder(source, Path(out), overwrite=overwrite)
    else:
        batch.into_file(takes, Path(out))
    batch.tally.finish()


def blend(
    a: Path,
    b: Path,
    target: Path,
    /,
    out: Output,
    flags: BlendFlags,
    mix: float = 0.5,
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
        action_a: One of A's actions, if it has several.
        action_b: One of B's actions, if it has several.
        armature_a: Its name, if A has several.
        armature_b: Its name, if B has several.
        target_armature: Its name, if the target has several.
        target_annotations: A preset from the Joints panel, for the target.
        target_reference: A frame, action, armature or file that shows how the target stands.
    """
    path = _checked(out, options := options_from(flags), [a, b, target, target_annotations])
    with naming(armature="--armature-a", action="--action-a"):
        first = api.load_take(a, armature=armature_a, action=action_a)
    with naming(armature="--armature-b", action="--action-b"):
        second = api.load_take(b, armature=armature_b, action=action_b)
    character = _character(target, target_armature, target_annotations, target_reference)
    tally = Tally()
    tally.wrote(path, [api.blend(first, second, character, mix, options, show_news).save(path)])
    tally.finish()


def generate(
    prompt: str,
    target: Path,
    /,
    out: Output,
    flags: GenerateFlags,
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
        target_annotations: A preset from the Joints panel, for the target.
        target_reference: A frame, action, armature or file that shows how the target stands.
    """
    if prompt.lower().endswith(FORMATS):
        raise SataError(f"{prompt} is a file: give the prompt first, and then the target.")
    seeds = [each.seed for each in Prompt(prompt, seconds, seed).takes(takes)]
    options, inputs = options_from(flags), [target, target_annotations]
    files = {(path := _checked(out, options, inputs)): seeds}
    if is_bvh(path) and takes > 1:
        files = {_checked(path.with_stem(f"{path.stem}-{n}"), options, inputs): [n] for n in seeds}
    character, tally = (
        _character(target, target_armature, target_annotations, target_reference),
        Tally(),
    )
    for path, own in files.items():
        results = [api.generate(prompt, character, seconds, n, options, show_news) for n in own]
        tally.wrote(path, api.save(results, path))
    tally.finish()


def _checked(out: str | Path, options: api.Options, inputs: Iterable[Path | None]) -> Path:
    """Saving checks this too, but only after all the work."""
    check_format(path := output_file(out, FORMATS, [*inputs, options.style]), options)
    return path


def _character(
    path: Path, armature: str | None, annotations: Path | None, reference: str | None
) -> api.Character:
    with naming(armature="--target-armature"):
        return api.load_character(
            path, armature=armature, annotations=annotations, reference=reference
        )

"""Clips onto one target, with the results in a folder under their sources' names."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from ...errors import JobLostError, SataError, sentence
from ...motion.core.take import Take
from .outputs import check_not_read
from .reading import FORMATS, FileSelection, is_bvh
from .writing import Done, Writer


def retarget_into_folder(
    sources: Path, choice: FileSelection, writer: Writer, out: Path, *, overwrite: bool
) -> Iterator[tuple[str, Done]]:
    """Each outcome with its place in the count. `sources` is a folder or one file."""
    if out.is_file() or out.resolve() == sources.resolve():
        raise SataError(f"{out} cannot take the results: name another folder.")
    is_folder = sources.is_dir()
    paths = _clips_in(sources, writer.target, out) if is_folder else [sources]
    writer.check()  # a bad target or style is one error, and not one for each clip
    stems = Counter(str(path.with_suffix("")).casefold() for path in paths)
    for index, path in enumerate(paths, start=1):
        is_alone = stems[str(path.with_suffix("")).casefold()] == 1
        place = path.relative_to(sources if is_folder else sources.parent)
        stem = out / place.with_name(path.stem if is_alone else path.name)
        try:
            takes = choice.takes(path, writer.blender)
            outcomes = _write(takes, writer, stem, [writer.target, *paths], overwrite=overwrite)
        except JobLostError:
            raise
        except Exception as error:  # noqa: BLE001 - whatever it is, the next file may be sound
            outcomes = [Done(f"Skipped {path.name}: {sentence(error)}", [], failed=True)]
        yield from ((f"[{index}/{len(paths)}]", done) for done in outcomes)


def _clips_in(folder: Path, target: Path, out: Path) -> list[Path]:
    holds_results = folder.resolve() in out.resolve().parents
    paths = [
        path
        for path in sorted(folder.rglob("*"))
        if path.suffix.lower() in FORMATS and path.is_file() and not path.name.startswith(".")
        if not path.samefile(target)
        if not (holds_results and out.resolve() in path.resolve().parents)
    ]
    if not paths:
        raise SataError(f"{folder} holds no {', '.join(FORMATS)} file.")
    return paths


def _write(
    takes: list[Take], writer: Writer, stem: Path, inputs: Sequence[Path], *, overwrite: bool
) -> list[Done]:
    parts, outcomes = {"": takes}, []
    if len(takes) > 1 and is_bvh(writer.target):
        parts = {f"-{number}-{_safe(take.title)}": [take] for number, take in enumerate(takes, 1)}
    for part, some in parts.items():
        out = stem.with_name(
            stem.name + part + (".bvh" if is_bvh(writer.target) else writer.target.suffix)
        )
        check_not_read(out, inputs)
        if out.exists() and not overwrite:
            outcomes.append(Done(f"Kept {out}, which is there already", []))
        else:
            out.parent.mkdir(parents=True, exist_ok=True)
            outcomes += writer.write(some, out)
    return outcomes


def _safe(title: str) -> str:
    return "".join(letter if letter.isalnum() else "_" for letter in title)

"""A folder of clips onto one target."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from ...errors import JobLostError, SataError
from ...motion.take import Take
from .reading import FORMATS, Choice, is_bvh
from .writing import Done, Writer


def retarget_folder(
    sources: Path, choice: Choice, writer: Writer, out: Path, *, overwrite: bool
) -> Iterator[tuple[str, Done]]:
    """Each outcome with its place in the count. Results have the target's format."""
    if out.is_file() or out.resolve() == sources.resolve():
        raise SataError(f"{out} cannot take the results: name another folder.")
    is_inside = sources.resolve() in out.resolve().parents
    paths = [
        path
        for path in sorted(sources.rglob("*"))
        if path.suffix.lower() in FORMATS and path.is_file() and not path.name.startswith(".")
        if not path.samefile(writer.target)
        if not (is_inside and out.resolve() in path.resolve().parents)
    ]
    if not paths:
        raise SataError(f"{sources} holds no {', '.join(FORMATS)} file.")
    writer.choice.rig(writer.target, writer.blender)  # a bad one is one error, and not one a clip
    stems = Counter(str(path.with_suffix("")).casefold() for path in paths)
    for index, path in enumerate(paths, start=1):
        is_alone = stems[str(path.with_suffix("")).casefold()] == 1
        stem = out / path.relative_to(sources).with_name(path.stem if is_alone else path.name)
        try:
            outcomes = _write(choice.takes(path, writer.blender), writer, stem, overwrite=overwrite)
        except JobLostError:
            raise
        except Exception as error:  # noqa: BLE001 - whatever it is, the next file may be sound
            outcomes = [Done(f"Skipped {path.name}: {error}", [], failed=True)]
        yield from ((f"[{index}/{len(paths)}]", done) for done in outcomes)


def _write(takes: list[Take], writer: Writer, stem: Path, *, overwrite: bool) -> list[Done]:
    parts, outcomes = {"": takes}, []
    if len(takes) > 1 and is_bvh(writer.target):
        parts = {f"-{number}-{_safe(take.title)}": [take] for number, take in enumerate(takes, 1)}
    for part, some in parts.items():
        out = stem.with_name(stem.name + part + writer.target.suffix)
        if out.exists() and (not overwrite or out.samefile(writer.target)):
            outcomes.append(Done(f"Kept {out}, which is there already", []))
        else:
            out.parent.mkdir(parents=True, exist_ok=True)
            outcomes += writer.write(some, out)
    return outcomes


def _safe(title: str) -> str:
    return "".join(letter if letter.isalnum() else "_" for letter in title)

"""Where a command may write: never over a file that it reads, nor under another kind's suffix."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from ...errors import SataError

STYLE_SUFFIX = ".safetensors"


def names_folder(out: str | Path) -> bool:
    """Takes the name as it was typed, since a Path forgets a closing slash."""
    return os.path.basename(out) in ("", ".", "..") or Path(out).is_dir()  # noqa: PTH119


def output_file(out: str | Path, suffixes: Sequence[str], inputs: Iterable[Path | None]) -> Path:
    """`out`, if a file with one of these suffixes, or with none, may be written there."""
    path = Path(out)
    if names_folder(out):
        raise SataError(
            f"{out} is a folder: name a file in it, such as {path / ('result' + suffixes[0])}."
        )
    check_not_read(path, inputs)
    if path.suffix.lower() not in ("", *suffixes):
        raise SataError(f"{path.name} cannot be written: end its name in {', '.join(suffixes)}.")
    if not path.parent.is_dir():
        raise SataError(f"{out} cannot be written: name a file in a folder that exists.")
    return path


def check_not_read(out: Path, inputs: Iterable[Path | None]) -> None:
    if out.exists() and any(path and path.exists() and out.samefile(path) for path in inputs):
        raise SataError(f"{out.name} is one of the inputs: choose another file for the result.")


def style_file(out: str | Path, inputs: Iterable[Path | None]) -> Path:
    """Weights have the same suffix, so only an earlier style may be replaced."""
    from ..network.tensor_files import kind_of

    path = output_file(out, [STYLE_SUFFIX], inputs)
    if path.exists() and kind_of(path) != "style":
        raise SataError(f"{path.name} is there already, and is no style: choose another name.")
    return path

"""Writes a character's clips into a folder, ready for a game engine."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from ...motion.core.export import Export, ExportFile
from ...motion.retarget.result import Result
from ...saving import replacing
from ...wire import Message
from .blender import headless


@dataclass(frozen=True)
class Exported:
    files: list[Path]  # those that were written
    kept: list[Path]  # those that were there already, and stay as they were
    notes: list[str]
    results: list[Result] = field(default_factory=list)  # with their reports, as they play


def stage(request: Message, export: Export) -> Message:
    request.fields["export"] = export.to_json()
    return headless.ask(request)


def write_file(file: ExportFile, path: Path) -> None:
    """Of the character that was staged last."""
    with replacing(path) as partial:
        fields = file._asdict() | {"path": str(partial), "name": path.name}
        headless.ask(Message("export", fields=fields))


def write_folder(
    staged: Message,
    export: Export,
    folder: Path,
    is_kept: Callable[[str], bool],
    progress: Callable[[float, str], object],
) -> Exported:
    """`is_kept` is asked for each file's name, before any is written."""
    plan = export.plan(staged.fields["clips"], has_mesh=staged.fields["has_mesh"])
    wanted = [file for file in plan if not is_kept(file.name)]
    folder.mkdir(parents=True, exist_ok=True)
    for index, file in enumerate(wanted):
        progress(index / len(wanted), "")
        write_file(file, folder / file.name)
    kept = [folder / file.name for file in plan if file not in wanted]
    return Exported([folder / file.name for file in wanted], kept, staged.fields["notes"])

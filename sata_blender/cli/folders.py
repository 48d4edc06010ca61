"""Clips onto one target, with the results in a folder under their sources' names."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from .. import api
from ..backend.files.selection import FORMATS, is_bvh
from ..errors import JobLostError, SataError, sentence
from ..saving import check_not_read
from .printing import Tally, show_news


@dataclass(frozen=True)
class Batch:
    load: Callable[[Path], list[api.Take]]
    target: api.Character
    options: api.Options
    tally: Tally

    def into_file(self, takes: list[api.Take], out: Path) -> None:
        """Carries on past a clip that fails, unless it is the last hope."""
        results: list[api.Result] = []
        for take in takes:
            try:
                results.append(api.retarget(take, self.target, self.options, show_news))
            except SataError as error:
                if isinstance(error, JobLostError) or (take is takes[-1] and not results):
                    raise
                self.tally.skipped(take.title, str(error))
        out.parent.mkdir(parents=True, exist_ok=True)
        self.tally.wrote(out, api.save(results, out))

    def into_folder(self, sources: Path, out: Path, *, overwrite: bool) -> None:
        """`sources` is a folder or one file. Results have the target's format."""
        if out.is_file() or out.resolve() == sources.resolve():
            raise SataError(f"{out} cannot take the results: name another folder.")
        top = sources if sources.is_dir() else sources.parent
        paths = _clips_in(sources, self.target.file.path, out) if sources.is_dir() else [sources]
        stems = Counter(str(path.with_suffix("")).casefold() for path in paths)
        for index, path in enumerate(paths, start=1):
            self.tally.prefix = f"[{index}/{len(paths)}] "
            is_alone = stems[str(path.with_suffix("")).casefold()] == 1
            stem = out / path.relative_to(top).with_name(path.stem if is_alone else path.name)
            try:
                self._one_source(path, stem, paths, overwrite=overwrite)
            except JobLostError:
                raise
            except Exception as error:  # noqa: BLE001 - whatever it is, the next file may be sound
                self.tally.skipped(path.name, sentence(error))

    def _one_source(
        self, path: Path, stem: Path, sources: Sequence[Path], *, overwrite: bool
    ) -> None:
        takes, target = self.load(path), self.target.file.path
        parts, suffix = {"": takes}, ".bvh" if is_bvh(target) else target.suffix
        if len(takes) > 1 and is_bvh(target):
            parts = {
                f"-{number}-{_safe(take.title)}": [take] for number, take in enumerate(takes, 1)
            }
        for part, some in parts.items():
            check_not_read(out := stem.with_name(stem.name + part + suffix), [target, *sources])
            if out.exists() and not overwrite:
                self.tally.kept(out)
            else:
                self.into_file(some, out)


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


def _safe(title: str) -> str:
    return "".join(letter if letter.isalnum() else "_" for letter in title)

"""Clips onto one target, with the results in a file, or in a folder."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from .. import api
from ..backend.files.character import check_format
from ..errors import JobLostError, SataError, sentence
from ..motion.core.clip_titles import unique
from ..motion.core.export import file_name
from ..motion.files.formats import clips_in, is_bvh, nearest_written
from ..saving import check_not_read
from .printing import Tally, progress_bar, show_news


@dataclass(frozen=True)
class Batch:
    load: Callable[[Path], list[api.Take]]
    target: api.Character
    options: api.Options
    export: api.Export
    tally: Tally
    overwrite: bool = False

    def into_file(self, takes: list[api.Take], out: Path) -> None:
        results = self._retargeted(takes)
        out.parent.mkdir(parents=True, exist_ok=True)
        self.tally.wrote(out, api.save(results, out, self.export))

    def into_folder(self, sources: Path, paths: list[Path], out: Path) -> None:
        """`paths` are the files in `sources`, or that one file."""
        top = sources if sources.is_dir() else sources.parent
        stems = Counter(str(path.with_suffix("")).casefold() for path in paths)
        for index, path in enumerate(paths, start=1):
            self.tally.prefix = f"[{index}/{len(paths)}] "
            is_alone = stems[str(path.with_suffix("")).casefold()] == 1
            name = self.target.export_settings(self.export).titled(
                path.stem if is_alone else path.name
            )
            with self._skipping(path):
                self._one_source(
                    path, out / path.relative_to(top).with_name(file_name(name)), paths
                )

    def _retargeted(self, takes: list[api.Take]) -> list[api.Result]:
        """Carries on past a clip that fails, unless it is the last hope."""
        results: list[api.Result] = []
        with progress_bar(f"Onto {self.target.file.path.name}") as progress:
            for index, take in enumerate(takes):
                progress(index / len(takes), "")
                try:
                    results.append(api.retarget(take, self.target, self.options, show_news))
                except SataError as error:
                    if isinstance(error, JobLostError) or (take is takes[-1] and not results):
                        raise
                    self.tally.skipped(take.title, str(error))
        return results

    def for_engine(self, paths: list[Path], out: Path) -> None:
        takes = []
        for path in paths:
            with self._skipping(path):
                takes += self.load(path)
        if takes:
            results = self._retargeted(takes)
            with progress_bar(f"Exporting {self.target.file.path.name}") as progress:
                done = api.export(results, out, self.export, progress, overwrite=self.overwrite)
            self.tally.exported(self.target.export_settings(self.export).name, done)

    def _one_source(self, path: Path, stem: Path, sources: Sequence[Path]) -> None:
        """Its results have the target's format."""
        takes, target = self.load(path), self.target.file.path
        parts, suffix = {"": takes}, nearest_written(target)
        if len(takes) > 1 and is_bvh(target):
            parts = {
                f"-{number}-{_safe(take.title)}": [take] for number, take in enumerate(takes, 1)
            }
        for part, some in parts.items():
            check_not_read(out := stem.with_name(stem.name + part + suffix), [target, *sources])
            if out.exists() and not self.overwrite:
                self.tally.kept(out)
            else:
                self.into_file(some, out)

    @contextmanager
    def _skipping(self, path: Path) -> Iterator[None]:
        try:
            yield
        except JobLostError:
            raise
        except Exception as error:  # noqa: BLE001 - whatever it is, the next file may be sound
            self.tally.skipped(path.name, sentence(error))


def into_folders(batches: list[Batch], sources: Path, out: Path) -> None:
    """An engine's files name their character. Any others get a folder for each of several."""
    paths = _source_files(sources, [batch.target.file.path for batch in batches], out)
    settings = [batch.target.export_settings(batch.export) for batch in batches]
    names = [file_name(each.name) for each in settings]
    if unique(names) != names:
        raise SataError(
            "Two targets have one name: rename a file, or give it a name in its preset."
        )
    for batch, own in zip(batches, settings, strict=True):
        if not own.engine:
            check_format(batch.target.file.path, batch.options)
    for batch, own, name in zip(batches, settings, names, strict=True):
        if own.engine:
            batch.for_engine(paths, out)
        else:
            batch.into_folder(sources, paths, out / name if batches[1:] else out)


def _source_files(sources: Path, targets: Sequence[Path], out: Path) -> list[Path]:
    """Of a folder, all but the targets and earlier results."""
    if out.is_file() or out.resolve() == sources.resolve():
        raise SataError(f"{out} cannot take the results: name another folder.")
    holds_results = sources.resolve() in out.resolve().parents

    def is_source(path: Path) -> bool:
        is_result = holds_results and out.resolve() in path.resolve().parents
        return not (is_result or any(map(path.samefile, targets)))

    return clips_in(sources, is_source) if sources.is_dir() else [sources]


def _safe(title: str) -> str:
    return "".join(letter if letter.isalnum() else "_" for letter in title)

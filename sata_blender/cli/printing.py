"""What a command says about its results."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from tqdm import tqdm

from ..api import Exported, Progress, Result
from ..errors import SataError

FAILED_CHECK = 3  # the exit status; 1 is for bad input, and 2 for a bad command line


def warn(lines: Iterable[str]) -> None:
    for line in dict.fromkeys(lines):
        print(line, file=sys.stderr)


def show_news(_done: float, news: str) -> None:
    _say_once(news)


@cache
def _say_once(news: str) -> None:
    warn([f"{news}."] if news else [])


@contextmanager
def progress_bar(title: str) -> Iterator[Progress]:
    """On a terminal only, and only for work that takes a while."""
    shape = "{l_bar}{bar}| {remaining} left"
    with tqdm(total=1.0, desc=title, bar_format=shape, delay=1, disable=None, leave=False) as bar:
        yield lambda done, _news: bar.update(done - bar.n)


@dataclass
class Tally:
    """Prints each clip as it ends, and then the worst."""

    prefix: str = ""  # such as "[2/9] "
    _scores: dict[str, float] = field(default_factory=dict)  # by what to say of each clip
    _kept: int = 0
    _failed: int = 0
    _unsound: int = 0  # results that were written, but fail their check

    def wrote(self, path: Path, results: list[Result]) -> None:
        for result in results:
            name = f"{path}: {result.title}" if len(results) > 1 else str(path)
            self._add("Wrote", name, result)

    def exported(self, character: str, done: Exported) -> None:
        for result in done.results:
            self._add("Made", f"{result.title} on {character}", result)
        for path in done.kept:
            self.kept(path)
        print(*(f"Wrote {path}" for path in done.files), *done.notes, sep="\n", flush=True)

    def _add(self, verb: str, name: str, result: Result) -> None:
        print(f"{self.prefix}{verb} {name}", *result.report, sep="\n  ", flush=True)
        place = f" ({result.described(result.worst)})" if result.worst else ""
        self._scores[name + place] = result.error_score
        self._unsound += bool(result.failures)

    def kept(self, path: Path) -> None:
        print(f"{self.prefix}Kept {path}, which is there already", flush=True)
        self._kept += 1

    def skipped(self, name: str, reason: str) -> None:
        warn([f"{self.prefix}Skipped {name}: {reason}"])
        self._failed += 1

    def finish(self) -> None:
        if len(self._scores) > 1:
            worst = sorted(self._scores, key=self._scores.__getitem__, reverse=True)
            print(f"Made {len(self._scores)} clips. Look at these first:", *worst, sep="\n  ")
        if self._failed:
            raise SataError(
                f"{self._failed} of {len(self._scores) + self._kept + self._failed} failed."
            )
        if self._unsound:
            warn([f"sata: {self._unsound} of {len(self._scores)} results failed their check."])
            sys.exit(FAILED_CHECK)

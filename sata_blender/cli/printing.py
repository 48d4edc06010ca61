"""What a command says about its results."""

import sys
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from ..api import Result
from ..errors import SataError

FAILED_CHECK = 3  # the exit status; 1 is for bad input, and 2 for a bad command line
_WORST = 5


def warn(lines: Iterable[str]) -> None:
    for line in dict.fromkeys(lines):
        print(line, file=sys.stderr)


def show_news(_done: float, news: str) -> None:
    _say_once(news)


@cache
def _say_once(news: str) -> None:
    warn([f"{news}."] if news else [])


@dataclass
class Tally:
    """Prints each clip as it ends, and then the worst."""

    prefix: str = ""  # such as "[2/9] "
    _scores: dict[str, float] = field(default_factory=dict)
    _kept: int = 0
    _failed: int = 0
    _unsound: int = 0  # results that were written, but fail their check

    def wrote(self, path: Path, results: list[Result]) -> None:
        for result in results:
            name = f"{path}: {result.title}" if len(results) > 1 else str(path)
            print(f"{self.prefix}Wrote {name}", *result.report, sep="\n  ", flush=True)
            self._scores[name] = result.error_score
            self._unsound += bool(result.failures)

    def kept(self, path: Path) -> None:
        print(f"{self.prefix}Kept {path}, which is there already", flush=True)
        self._kept += 1

    def skipped(self, name: str, reason: str) -> None:
        warn([f"{self.prefix}Skipped {name}: {reason}"])
        self._failed += 1

    def finish(self) -> None:
        if len(self._scores) > 1:
            worst = sorted(self._scores, key=self._scores.__getitem__, reverse=True)[:_WORST]
            print(f"Made {len(self._scores)} clips. Look at these first:", *worst, sep="\n  ")
        if self._failed:
            raise SataError(
                f"{self._failed} of {len(self._scores) + self._kept + self._failed} failed."
            )
        if self._unsound:
            warn([f"sata: {self._unsound} of {len(self._scores)} results failed their check."])
            sys.exit(FAILED_CHECK)

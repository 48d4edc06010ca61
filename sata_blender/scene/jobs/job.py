"""One click's work: some takes onto some targets."""

import time
from collections import defaultdict
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Protocol, TypeVar

from ...errors import JobLostError, SataError
from ...motion.core.options import Options
from ...motion.core.take import Take
from ...motion.retarget.garments import worn
from ...motion.retarget.result import Result
from ...wire import Message
from ..stored.style_path import check_style
from ..tasks import Task, scaled, staged
from ..write.garments import leaders_of, unchosen_garments
from ..write.target import Target
from ..write.transaction import Transaction
from .client import Backend, worker_for
from .export import FolderExport

_READING, _WORKING, _EXPORTING = 0.2, 0.7, 0.4  # shares of the time
_Value = TypeVar("_Value")


class Source(Protocol):
    @property
    def title(self) -> str: ...
    def read(self) -> Generator[float, None, Take | list[Take]]: ...


class Skipped(NamedTuple):
    """A clip of a batch that could not be put on a target."""

    title: str
    target: str
    reason: str


@dataclass(frozen=True)
class Job:
    sources: Sequence[Source]
    targets: Sequence[Target]
    transaction: Transaction = field(default_factory=Transaction)
    is_batch: bool = False  # carry on past a clip that fails
    export: FolderExport | None = None
    results: list[Result] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    seconds: dict[str, float] = field(default_factory=lambda: defaultdict(float))  # by step
    _leaders: dict[Target, Target] = field(default_factory=dict)  # whom each garment follows
    _made: dict[Target, Result] = field(default_factory=dict)  # of the source at hand

    def run(self, backend: Backend) -> Task["Job"]:
        worker_for(backend)  # it starts while the rigs are read
        share = (1 - _EXPORTING * bool(self.export)) / len(self.sources)
        with closing(self.transaction):
            for target in self.targets:
                yield from staged(
                    self._timed("read", target.read()), 0, 0, f"Reading {target.name}"
                )
            self._leaders.update(leaders_of(self.targets))
            for index, source in enumerate(self.sources):
                with self._skipping(source.title, self.targets):
                    yield from self._one_source(backend, source, index * share, share)
            if not self.results:
                raise SataError(self.skipped[0].reason)
            if self.export:
                made = self.transaction.actions()
                bodies = {t.find: made[t] for t in made if t not in self._leaders}
                yield from self.export.run(backend, bodies, 1 - _EXPORTING)
            self.transaction.commit()
        return self

    def _one_source(
        self, backend: Backend, source: Source, first: float, whole: float
    ) -> Task[None]:
        reading = self._timed("read", source.read())
        found = yield from staged(reading, first, _READING * whole, source.title)
        takes, first = found if isinstance(found, list) else [found], first + _READING * whole
        share = (1 - _READING) * whole / len(takes) / len(self.targets)
        for take in takes:
            self._made.clear()
            for target in sorted(self.targets, key=self._leaders.__contains__):
                steps, label = (
                    self._one_pair(backend, take, target),
                    f"{take.title} on {target.name}",
                )
                with self._skipping(take.title, [target]):
                    self.results.append((yield from staged(steps, first, share, label)))
                first += share

    @contextmanager
    def _skipping(self, title: str, targets: Sequence[Target]) -> Iterator[None]:
        try:
            yield
        except SataError as error:
            if isinstance(error, JobLostError) or not self.is_batch:
                raise
            self.skipped.extend(Skipped(title, target.name, str(error)) for target in targets)

    def _one_pair(
        self, backend: Backend, take: Take, target: Target
    ) -> Generator[float | None, None, Result]:
        if led := self._made.get(self._leaders.get(target, target)):
            result = worn(led, target.bones.skeleton)
        else:
            self._made[target] = result = yield from self._retargeted(backend, take, target)
        writing = self.transaction.write(target, result)
        return (yield from scaled(self._timed("write", writing), _WORKING, 1 - _WORKING))

    def _retargeted(
        self, backend: Backend, take: Take, target: Target
    ) -> Generator[float | None, None, Result]:
        making = self._timed("transfer", retargeted(backend, take, target))
        result, steps = yield from scaled(making, 0, _WORKING)
        for step, seconds in steps.items():
            self.seconds[step] += seconds
            self.seconds["transfer"] -= seconds
        left = unchosen_garments(target, self.targets)
        return result.noting(
            [f"Check {name}: it has bones of its own, so select it too" for name in left]
        )

    def _timed(self, step: str, work: Generator[Any, None, _Value]) -> Generator[Any, None, _Value]:
        began = time.perf_counter()
        value = yield from work
        self.seconds[step] += time.perf_counter() - began
        return value


def retargeted(
    backend: Backend, take: Take, target: Target, options: Options | None = None
) -> Generator[float | None, None, tuple[Result, dict[str, float]]]:
    """Also the seconds that the worker has spent on each step."""
    reply = yield from worker_for(backend).run(request_for("retarget", take, target, options))
    (result,) = reply.results()
    made = result.take.on_whole_frames() if result.options.loop else result.take
    return replace(result, take=made.coming_from(take)), reply.fields["seconds"]


def request_for(kind: str, take: Take, target: Target, options: Options | None = None) -> Message:
    check_style(target.find())
    request = Message(kind, fields={"options": (options or target.options_for(take)).to_json()})
    request.put_takes([take])
    request.put_clip("target", target.sample)
    return request

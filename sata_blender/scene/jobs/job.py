"""One click's work: some takes onto some targets."""

import time
from collections import defaultdict
from collections.abc import Callable, Generator, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Protocol, TypeVar

import numpy as np

from ...errors import JobLostError, SataError
from ...motion.core import arrays
from ...motion.core.options import Options
from ...motion.core.take import Take
from ...motion.retarget.pipeline import Result
from ...wire import Message
from .. import compat
from ..read import sampling
from ..stored import origins, restoring
from ..stored.record import Record
from ..stored.style_path import check_style
from ..tasks import Handle, Task, finish, in_thread, scaled, staged
from ..write import keyframes, playback
from ..write.target import KeyedMotion, Target
from .client import Backend, worker_for

_READING, _WORKING = 0.2, 0.7  # shares of the time
_Done = TypeVar("_Done")


class Source(Protocol):
    @property
    def title(self) -> str: ...

    def read(self) -> Generator[float, None, Take]: ...


@dataclass(frozen=True)
class Outcome:
    """A result or, if `action` is empty, a clip that failed."""

    title: str
    target: str
    action: str
    report: list[str]
    error_score: float = np.inf


@dataclass(frozen=True)
class Job:
    sources: Sequence[Source]
    targets: Sequence[Target]
    model: str | None = None
    is_batch: bool = False  # carry on past a clip that fails
    stack: bool = False
    redo: Handle | None = None  # a result to fill again, in place of a new action
    seconds: dict[str, float] = field(default_factory=lambda: defaultdict(float))  # by step
    _made: list[Handle] = field(default_factory=list)
    _endings: list[Callable[[], None]] = field(default_factory=list)

    def run(self, backend: Backend) -> Task[list[Outcome]]:
        """Until the end, the file only gains actions with no user."""
        worker_for(backend)  # it starts while the rigs are read
        return (yield from self._all_or_nothing(self._retarget_all(backend)))

    def key(self, results: Sequence[tuple[Take, Result]]) -> Task[list[Outcome]]:
        """Puts results that were made elsewhere on the one target, which has been read."""

        def write_all() -> Task[list[Outcome]]:
            outcomes = []
            for take, result in results:
                outcomes.append(
                    (
                        yield from staged(
                            self._write(take, self.targets[0], result), 0, 1, take.title
                        )
                    )
                )
            return outcomes

        return self._all_or_nothing(write_all())

    def _all_or_nothing(self, work: Task[list[Outcome]]) -> Task[list[Outcome]]:
        try:
            outcomes = yield from work
            if not any(outcome.action for outcome in outcomes):
                raise SataError(outcomes[0].report[0])
            for target in self.targets:
                target.check()
            kept = [action for action in self._made if action.name in {o.action for o in outcomes}]
            for action in [*kept, *filter(None, [self.redo])]:
                action()
            for action in kept:
                self._made.remove(action)
            for ending in self._endings:
                ending()
        finally:
            for action in self._made:
                action.remove()
        return outcomes

    def _retarget_all(self, backend: Backend) -> Task[list[Outcome]]:
        for target in self.targets:
            yield from staged(self._timed("read", target.read()), 0, 0, f"Reading {target.name}")
        outcomes = []
        for index, source in enumerate(self.sources):
            outcomes += yield from self._one_source(backend, source, index)
        return outcomes

    def _one_source(self, backend: Backend, source: Source, index: int) -> Task[list[Outcome]]:
        whole = 1 / len(self.sources)
        first, share = (index + _READING) * whole, (1 - _READING) * whole / len(self.targets)
        take, outcomes = None, []
        for place, target in enumerate(self.targets):
            try:
                if take is None:
                    read = self._timed("read", source.read())
                    take = yield from staged(read, index * whole, _READING * whole, source.title)
                steps, label = (
                    self._one_pair(backend, take, target),
                    f"{take.title} on {target.name}",
                )
                outcomes.append((yield from staged(steps, first + place * share, share, label)))
            except SataError as error:
                if isinstance(error, JobLostError) or not self.is_batch:
                    raise
                outcomes.append(Outcome(source.title, target.name, "", [str(error)]))
        return outcomes

    def _one_pair(
        self, backend: Backend, take: Take, target: Target
    ) -> Generator[float | None, None, Outcome]:
        request = request_for(take, target, self.model)
        working = self._timed("transfer", worker_for(backend).run(request))
        reply = yield from scaled(working, 0, _WORKING)
        for step, seconds in reply.fields["seconds"].items():
            self.seconds[step] += seconds
            self.seconds["transfer"] -= seconds
        result = reply.result("result")
        keying = self._timed("write", self._write(take.with_result(result.clip), target, result))
        return (yield from scaled(keying, _WORKING, 1 - _WORKING))

    def _timed(self, step: str, work: Generator[Any, None, _Done]) -> Generator[Any, None, _Done]:
        began = time.perf_counter()
        done = yield from work
        self.seconds[step] += time.perf_counter() - began
        return done

    def _write(self, take: Take, target: Target, result: Result) -> Generator[Any, None, Outcome]:
        """Make the action now, and leave all that changes the user's own data for the end."""
        frames = sampling.key_frames(take.start, take.end)
        times, names = take.to_clip_frames(frames), np.array(target.bones.skeleton.names)
        travel = None if result.travel is None else arrays.sample(result.travel, times)
        driven, core = (set(names[part].tolist()) for part in (result.driven, result.core))
        clip = yield from in_thread(lambda: take.clip.at(times))
        keyed = yield from target.keys(clip, frames, driven, core, travel)
        yield 1.0
        if not keyed.channels:
            raise SataError(
                f"None of the bones that are selected on {target.name} gets any motion."
            )
        record = _record(take, target, result, keyed)

        def fill(action: Handle) -> Generator[float, None, None]:
            if self.redo:  # curves that the animator has added stay
                compat.Curves(action(), target.find()).remove(target.old_paths - target.kept_paths)
            yield from keyframes.write_curves(
                lambda: (action(), target.find()), keyed.channels, frames, target.wishes.tolerance
            )
            keyframes.write_markers(action(), take.markers)
            record.store(action())
            origins.tie(action())

        # An update is tried on a copy first.
        new = (
            self.redo().copy() if self.redo else target.new_action(f"{take.title} on {target.name}")
        )
        self._made.append(action := Handle(new, "actions"))
        yield from scaled(fill(action), 1, 0)
        report = yield from scaled(playback.measure(target, action, result, keyed, times), 1, 0)
        final = self.redo or action
        self._endings.append(lambda: setattr(final(), "use_fake_user", True))
        if self.redo:
            self._endings.append(lambda: finish(fill(final)))
        if self.stack:
            self._endings.append(lambda: keyframes.stack(target.find(), final(), take.title))
        if not target.has_result:
            target.has_result = True
            self._endings.append(lambda: target.play(final()))
        return Outcome(take.title, target.name, final.name, report.lines, report.error_score)


def _record(take: Take, target: Target, result: Result, keyed: KeyedMotion) -> Record:
    correctable, paths = result.correctable, {channel.data_path for channel in keyed.channels}
    contacts = {
        leg: [take.to_timeline(np.array([a, b - 1])).round().astype(int).tolist() for a, b in spans]
        for leg, spans in correctable.contacts.items()
    }
    return Record(
        take.source,
        take.action,
        take.title,
        _clip_name(take, target.wishes.options) if take.source else "",
        target.earlier,
        target.origin if target.moves_object(keyed) else None,
        sorted(paths | target.kept_paths),
        correctable.source_chains,
        correctable.target_chains,
        contacts,
        take.played,
        take.source_digest,
        restoring.own_values(target.find(), paths - {"location"}),
    )


def request_for(take: Take, target: Target, model: str | None) -> Message:
    check_style(target.find())
    fields = {"options": asdict(_options(take, target)), "style": target.style, "model": model}
    request = Message("retarget", fields=fields)
    request.put_takes([take])
    request.put_clip("target", target.sample)
    return request


def _options(take: Take, target: Target) -> Options:
    """The target's, with any contacts that were edited for this take, in the clip's frames."""
    options = target.wishes.options
    edited = target.wishes.contacts.get(_clip_name(take, options), {})
    contacts = {
        leg: [
            (int(np.ceil(first - 1e-3)), int(np.floor(last + 1e-3)) + 1)
            for first, last in take.to_clip_frames(np.reshape(spans, (-1, 2)))
        ]
        for leg, spans in edited.items()
    }
    return replace(options, contacts=contacts)


def _clip_name(take: Take, options: Options) -> str:
    return f"{take.title}, {take.start:g} to {take.end:g}" + ", mirrored" * options.mirror

"""Puts results into actions, all or none. Until the commit, the file only gains unused actions."""

from collections.abc import Callable, Generator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ...errors import SataError
from ...motion.core import arrays
from ...motion.retarget.result import Result
from .. import compat
from ..read import sampling
from ..stored import provenance, restoring
from ..stored.record import Record, record_of
from ..tasks import Handle, finish, in_thread, scaled
from . import keyframes, playback, recording
from .target import KeyedMotion, Target


@dataclass
class Transaction:
    stack: bool = False  # give each result an NLA track
    redo: Handle | None = None  # a result to fill again, in place of a new action
    _unused: list[Handle] = field(default_factory=list)
    _written: list[tuple[Target, Handle, str]] = field(default_factory=list)  # with their titles
    _refill: Callable[[], None] = lambda: None

    def write(self, target: Target, result: Result) -> Generator[Any, None, Result]:
        """Returns the result with its action's name, and the report of how that plays."""
        take = result.take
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
        record, tolerance = _record(target, result, keyed), np.radians(result.options.reduce_keys)

        def fill(action: Handle) -> Generator[float, None, None]:
            if self.redo:  # curves that the animator has added stay
                compat.Curves(action(), target.find()).remove(target.old_paths - target.kept_paths)
            yield from keyframes.write_curves(
                lambda: (action(), target.find()), keyed.channels, frames, tolerance
            )
            if before := record_of(action()):
                keyframes.remove_markers(action(), before.plants)
            recording.store(action(), result, record, frames, target.bones.to_world)
            provenance.tie(action())

        # An update is tried on a copy first.
        new = (
            self.redo().copy()
            if self.redo
            else target.new_action(f"{record.name} on {target.name}")
        )
        self._unused.append(action := Handle(new, "actions"))
        yield from scaled(fill(action), 1, 0)
        measured = yield from scaled(playback.measure(target, action, result, keyed, times), 1, 0)
        if redo := self.redo:
            self._refill = lambda: finish(fill(redo))
        self._written.append((target, redo or action, record.name))
        return measured.in_action((redo or action).name)

    def actions(self) -> dict[Target, list[Handle]]:
        """Those that it has filled so far."""
        found: dict[Target, list[Handle]] = {}
        for target, action, _ in self._written:
            found.setdefault(target, []).append(action)
        return found

    def commit(self) -> None:
        """Each target plays its first result."""
        for target, action, _ in self._written:  # they raise if the user has removed something
            target.check()
            action()
        self._refill()
        playing = []
        for target, action, title in self._written:
            action().use_fake_user = True
            if self.stack:
                keyframes.stack(target.find(), action(), title)
            if target not in playing:
                playing.append(target)
                target.play(action())
        self._unused = (
            self._unused
            if self.redo
            else [
                action
                for action in self._unused
                if all(action is not each for _, each, _ in self._written)
            ]
        )

    def close(self) -> None:
        """Removes whatever has not been committed."""
        while self._unused:
            self._unused.pop().remove()


def _record(target: Target, result: Result, keyed: KeyedMotion) -> Record:
    paths = {channel.data_path for channel in keyed.channels}
    return replace(
        recording.record_for(result),
        earlier=target.earlier,
        origin=target.origin if target.moves_object(keyed) else None,
        paths=sorted(paths | target.kept_paths),
        before=restoring.own_values(target.find(), paths - {"location"}, target.held_paths),
    )

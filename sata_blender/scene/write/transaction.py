"""Puts results into actions, all or none. Until the commit, the file only gains unused actions."""

from collections.abc import Callable, Generator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ...errors import SataError
from ...motion.retarget.result import Result
from .. import compat
from ..stored import provenance, restoring
from ..stored.record import Record, record_of
from ..tasks import Handle, finish, scaled
from . import keyframes, playback, recording
from .fixes import edits, made_keys, store_made, with_fixes
from .target import KeyedMotion, Target


@dataclass
class Transaction:
    stack: bool = False  # give each result an NLA track
    redo: Handle | None = None  # a result to fill again, in place of a new action
    keeps_fixes: bool = True  # the animator's edits to that result's curves
    _unused: list[Handle] = field(default_factory=list)
    _written: list[tuple[Target, Handle, str]] = field(default_factory=list)  # with their titles
    _refill: Callable[[], None] = lambda: None

    def write(self, target: Target, result: Result) -> Generator[Any, None, Result]:
        """Returns the result with its action's name, and the report of how that plays."""
        keyed, redo = (yield from target.keys_for(result)), self.redo
        frames = keyed.frames
        yield 1.0
        if not keyed.channels:
            raise SataError(
                f"None of the bones that are selected on {target.name} gets any motion."
            )
        record, tolerance = _record(target, result, keyed), np.radians(result.options.reduce_keys)

        def fill(action: Handle, *, is_final: bool = False) -> Generator[float, None, None]:
            def find() -> tuple[Any, Any]:
                return action(), target.find()

            fixed = (
                with_fixes(*find(), keyed.channels, frames) if is_final and self.keeps_fixes else []
            )
            if redo:  # curves that the animator has added stay
                compat.Curves(*find()).remove(target.old_paths - target.kept_paths)
            made = yield from keyframes.write_curves(find, keyed.channels, frames, tolerance)
            yield from keyframes.write_curves(find, fixed, frames)
            kept = {
                path: keys
                for path, keys in made_keys(action()).items()
                if path in target.kept_paths
            }
            store_made(action(), kept | made)
            if before := record_of(action()):
                keyframes.remove_markers(action(), before.plants)
            recording.store(action(), result, record, frames, target.bones.to_world)
            provenance.tie(action())

        # An update is tried on a copy first.
        new = redo().copy() if redo else target.new_action(f"{record.name} on {target.name}")
        self._unused.append(action := Handle(new, "actions"))
        yield from scaled(fill(action), 1, 0)
        is_alone, played = bool(redo) and target.is_under_layer, target.find().animation_data
        if (
            played
            and not is_alone
            and (played.action_blend_type, played.action_influence) != ("REPLACE", 1)
        ):
            keyed.report.append(
                f"Check {target.name}: the NLA is set to blend its action with others"
            )
        if redo and self.keeps_fixes and any(edits(redo(), target.find(), keyed.channels)):
            keyed.report.append("Your edits to its curves are kept, on top of what was checked")
        measuring = playback.measure(target, action, result, keyed, is_alone=is_alone)
        measured = yield from scaled(measuring, 1, 0)
        if redo:
            self._refill = lambda: finish(fill(redo, is_final=True))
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
            if target not in playing and not (self.redo and target.is_under_layer):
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

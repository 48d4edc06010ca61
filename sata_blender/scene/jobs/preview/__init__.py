"""Shows a retarget or a blend on the target as the panel changes, with no keys.

A change first shows as a draft, which is worked out here. The worker then makes the frames near
the playhead, and last the whole result, just as Apply will.
"""

from collections.abc import Callable, Generator, Hashable, Mapping
from contextlib import closing
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ....motion.blending.drafts import BlendDraft
from ....motion.body.rig import Rig
from ....motion.core.arrays import Floats
from ....motion.core.options import Options
from ....motion.core.take import Take
from ....motion.retarget.draft import Draft
from ....motion.retarget.result import Result
from ...stored.record import Record, playing_result, record_of
from ...tasks import Handle, finish
from ...write.channels import Channel
from ...write.constraint_evaluation import Rest
from ...write.control_goals import ControlGoals
from ...write.controls import Solver
from ...write.fixes import with_fixes
from ...write.recording import record_for
from ...write.source_corrections import SourceCorrections
from ...write.target import Target
from ..client import Backend, worker_for
from ..job import Source, request_for, retargeted
from .shown_pose import ShownPose, recover

__all__ = ["Preview", "Wanted", "recover"]
# Frames to draft at once, which cost little more than one does: after a change, and then.
_FEW, _MANY = 4, 64
_BEFORE, _AFTER = 6, 12  # the frames near the playhead
_Steps = Generator[Any, None, None]


@dataclass(frozen=True)
class Wanted:
    """All that the panel asks for just now."""

    rig: Hashable  # changes when the target must be read again,
    source: tuple[Hashable, ...]  # and when the source must. It has each action's `session_uid`
    reader: Callable[[], Source] = field(compare=False)
    options: Options
    by_source: Mapping[str, SourceCorrections]
    backend: Backend
    mix: tuple[float, ...] = ()  # of a blend
    parts: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class _Keys:
    frames: Floats
    channels: list[Channel]

    def has(self, frame: float) -> bool:
        return bool(self.frames[0] <= frame <= self.frames[-1])

    def at(self, frame: float) -> dict[str, Floats]:
        row = int(np.abs(self.frames - frame).argmin())
        return {c.data_path: c.values[min(row, len(c.values) - 1)] for c in self.channels}


class Preview:
    target: Target
    _rig: Rig
    _rest: Rest

    def __init__(self, scene: Any, armature: Any, ask: Callable[[], Wanted]) -> None:
        self.scene, self.armature = Handle(scene, "scenes"), Handle(armature, "objects")
        self.pose, self._ask, self.wanted = ShownPose(self.scene, self.armature), ask, ask()
        self.record: Record | None = None  # of the result on show
        self.result: Result | None = None
        self.blend: BlendDraft | None = None
        self._read_for: Hashable = None
        self._take: tuple[Hashable, Take] | None = None
        self._made_for: Wanted | None = None  # the result
        self._settled: tuple[Wanted, _Keys] | None = None
        self._drafted: _Keys | None = None
        self._ghosts: tuple[range, list[Floats]] = range(0), []

    @property
    def is_settled(self) -> bool:
        return bool(self._settled and self._settled[0] == self.wanted)

    @property
    def updates_result(self) -> bool:
        """Whether the armature plays a result of this very clip, which Apply then redoes."""
        old, new = record_of(playing_result(self.armature())), self.record
        is_same = old and new and (old.clip, old.source_digest) == (new.clip, new.source_digest)
        return bool(is_same and new.clip and not self.wanted.options.bones)

    @property
    def is_reading(self) -> bool:
        """Whether its record may still be of another clip."""
        return not self._settled or self._settled[0].source != self.wanted.source

    @property
    def shows_another_clip(self) -> bool:
        return bool(self._made_for and self._made_for.source != self.wanted.source)

    def is_alive(self) -> bool:
        return bool(self.scene.get() and self.armature.get())

    def ghosts(self) -> list[Floats]:
        """For either end of a blend, its bones' starts and ends [2 B, 3] in the world."""
        row = self.scene().frame_current - self.scene().frame_start
        if self.blend and row not in self._ghosts[0]:
            self._ghosts = (rows := _around(row, _MANY)), self._blended(self.blend, rows)[1]
        return [points[row - self._ghosts[0].start] for points in self._ghosts[1] if self.blend]

    def refresh(self) -> None:
        """Ask the panel again, and show any change."""
        if (wanted := self._ask()) != self.wanted:
            self.wanted, self._drafted, self._ghosts = wanted, None, (range(0), [])
            self.show(_FEW)
        elif self.pose.is_displaced():
            self.show()

    def forget_source(self) -> None:
        self._take = self._settled = self._made_for = None

    def show(self, count: int = _MANY) -> None:
        frame = self.scene().frame_current
        keys = (
            self._settled[1]
            if self._settled and (self.is_settled or self.wanted.options.bones)
            else None
        )
        runs_on = self.blend and self.blend.blend.alignment.is_loop and len(self.wanted.mix) == 1
        if not keys or (runs_on and not keys.has(frame)):
            if not (self._drafted and self._drafted.has(frame)):
                self._drafted = self._draft(_around(frame, count))
            keys = self._drafted
        if keys:
            self.pose.put(keys.at(frame), self.target)

    def settle(self) -> _Steps:
        """Until it shows what Apply gives. A whole result that is no longer wanted is dropped."""
        while not self.is_settled:
            wanted = self.wanted
            take = yield from self._read(wanted)
            yield from (self._blend_ends if wanted.mix else self._near_playhead)(wanted, take)
            with closing(whole := self._whole(wanted, take)):
                while self.wanted == wanted and next(whole, True) is not True:
                    yield

    def _read(self, wanted: Wanted) -> Generator[Any, None, Take]:
        if self._read_for != wanted.rig:
            self.pose.hide()  # a pose is part of what is read
            self.result = self.blend = self._drafted = self._settled = self._made_for = None
            yield from (target := Target(self.scene(), self.armature(), wanted.options)).read()
            self.target, self._rig = target, Rig.of(target.sample)
            self._read_for, self._rest = wanted.rig, Rest(self.armature(), target.bones.scale)
        if not self._take or self._take[0] != wanted.source:
            found = yield from wanted.reader().read()
            self._take = wanted.source, found[0] if isinstance(found, list) else found
        self.target = self.target.asked(wanted.options, wanted.by_source)
        take = self._take[1]
        return (
            replace(take, blend=(take.blend[0], np.array(wanted.mix)), parts=wanted.parts)
            if take.blend
            else take
        )

    def _near_playhead(self, wanted: Wanted, take: Take) -> _Steps:
        is_drafted = self._made_for and self._made_for.source == wanted.source and self.result
        if is_drafted and _steady(self.result.options) == _steady(self.target.options_for(take)):
            return
        first, last = wanted.options.frames or (take.start, take.end)
        first, last = max(first, take.start), min(last, take.end)
        frame = min(max(self.scene().frame_current, first + _BEFORE), last - _AFTER)
        if last - first > 2 * (_BEFORE + _AFTER) and not (
            wanted.options.loop or wanted.options.bones
        ):
            options = replace(
                self.target.options_for(take), frames=(int(frame) - _BEFORE, int(frame) + _AFTER)
            )
            self._take_on(
                wanted, (yield from retargeted(wanted.backend, take, self.target, options))[0]
            )

    def _blend_ends(self, wanted: Wanted, take: Take) -> _Steps:
        before = self._made_for
        if self.blend and before and _ends_of(before) == _ends_of(wanted):
            return
        request = request_for("blend ends", take, self.target)
        reply = yield from worker_for(wanted.backend).run(request)
        self.blend = BlendDraft(*reply.blend(self._rig), wanted.options)
        self._take_on(wanted, None)

    def _whole(self, wanted: Wanted, take: Take) -> _Steps:
        result, _ = yield from retargeted(wanted.backend, take, self.target)
        self.record = record_for(result)
        self._take_on(wanted, result)
        keyed = yield from self.target.keys_for(result)
        own = playing_result(self.armature()) if self.updates_result else None
        fixed = with_fixes(own, self.armature(), keyed.channels, keyed.frames) if own else []
        self._settled = wanted, _Keys(keyed.frames, [*self._held(), *keyed.channels, *fixed])
        self.show()

    def _take_on(self, wanted: Wanted, result: Result | None) -> None:
        self.result, self._made_for, self._drafted, self._ghosts = (
            result,
            wanted,
            None,
            (range(0), []),
        )
        self.show(_FEW)

    def _draft(self, span: range) -> _Keys | None:
        frames, wanted, made = np.array(span, float), self.wanted, self._made_for
        is_mixed = made and (made.mix, made.parts) == (wanted.mix, wanted.parts)
        if self.result and is_mixed and not (self.blend and span[-1] > self.result.take.end):
            draft = Draft.of_result(self.result, frames)
        elif self.blend:
            start = self.scene().frame_start
            draft = self._blended(self.blend, range(span.start - start, span.stop - start))[0]
        else:
            return None
        if self._take and made and made.source == wanted.source:
            asked = self.target.asked(wanted.options, wanted.by_source)
            draft = draft.corrected(
                self._rig, asked.options_for(self._take[1], with_pins=False), frames
            )
        bones, names = self.target.bones, self._rig.skeleton.names
        aims = ControlGoals.of(bones, self._rest, draft.clip, {names[j] for j in draft.driven})
        solver = Solver(lambda: (self.armature(), None), bones.layout, self._rest, aims)
        return _Keys(frames, finish(solver.channels()) + self._held())

    def _blended(self, draft: BlendDraft, rows: range) -> tuple[Draft, list[Floats]]:
        render, parts = self.scene().render, self.wanted.parts
        if bool(parts) == bool(draft.blend.parts):
            draft = replace(draft, blend=replace(draft.blend, parts=parts))
        return draft.at(np.array(self.wanted.mix), render.fps / render.fps_base, rows)

    def _held(self) -> list[Channel]:
        return [Channel("", "location", np.array([self.target.origin]))] * self.target.is_moved


def _steady(options: Options) -> Options:
    """Without what a draft shows by itself."""
    drivers = tuple(each for each in options.corrections if each.driver)
    return replace(options, corrections=drivers, correction_keys=(), frames=None)


def _ends_of(wanted: Wanted) -> Wanted:
    return replace(wanted, mix=(), parts=dict.fromkeys(["any"] * bool(wanted.parts), 1.0))


def _around(frame: int, count: int) -> range:
    first = frame - frame % count
    return range(first, first + count)

"""One click's work, as a generator that hands control back to Blender often."""

from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass
from typing import Any, TypeVar

import bpy
import numpy as np
from bpy.types import Action, Armature, Object, Scene

from ..errors import SataError
from ..motion.arrays import Floats
from ..motion.clip import Clip, check_limits
from ..wire import Message
from . import compat, reading, writing
from .armature import Bones, is_control_rig, read_bones
from .client import Backend, worker_for

_Result = TypeVar("_Result")
Progress = tuple[float, str]
Task = Generator[Progress, None, _Result]
_READING_SHARE = 0.2
_TARGET_SAMPLES = 24


@dataclass(frozen=True)
class Outcome:
    action: str
    report: list[str]


class _Handle:
    """Finds a data-block again after an undo has replaced it, or says that it has gone."""

    def __init__(self, block: Any, collection: str) -> None:
        self.name, self._uid, self._collection = block.name, block.session_uid, collection

    def __call__(self) -> Any:
        for block in getattr(bpy.data, self._collection):
            if block.session_uid == self._uid:
                return block
        raise SataError(f"{self.name} was removed during the retarget, so nothing was changed.")


def choose_targets(
    source: Object | None, action: Action | None, selected: list[Object], scene: Scene
) -> list[Object]:
    """The selected armatures. Raises with the reason if there is nothing to do."""
    if source is None or not isinstance(source.data, Armature):
        raise SataError("Choose a source armature first.")
    if reading.frame_range(source, action, scene) is None:
        raise SataError(f"{source.name} has no animation to retarget.")
    if action and not compat.moves_bones_of(action, source):
        raise SataError(
            f"The action {action.name} has no animation for the bones of {source.name}."
        )
    if source.data.pose_position == "REST":
        raise SataError(f"{source.name} shows no animation, since it is set to Rest Position.")
    targets = [each for each in selected if each.type == "ARMATURE" and each != source]
    if not targets and source in selected:
        raise SataError(f"{source.name} is the source: select another armature as the target.")
    if not targets:
        raise SataError("Select the armature that is to get the animation.")
    for armature in (source, *targets):
        if armature.mode == "EDIT":
            raise SataError(f"{armature.name} is in Edit Mode: leave that first.")
        if is_control_rig(armature):
            raise SataError(f"{armature.name} is a control rig, which is not supported yet.")
    for target in targets:
        writing.check_writable(target)
    return targets


class Retarget:
    def __init__(
        self, scene: Scene, source: Object, action: Action | None, targets: list[Object]
    ) -> None:
        self._scene, self._source = _Handle(scene, "scenes"), _Handle(source, "objects")
        self._action = _Handle(action, "actions") if action else lambda: None
        self._targets = [_Handle(target, "objects") for target in targets]
        playing = action or (source.animation_data and source.animation_data.action)
        self._title = playing.name if playing else source.name
        self._fps = scene.render.fps / scene.render.fps_base
        self._span = reading.frame_range(source, action, scene) or (0.0, 0.0)
        check_limits(source.name, len(source.pose.bones), int(self._span[1] - self._span[0]))

    def run(self, backend: Backend, *, raw: bool) -> Task[list[Outcome]]:
        """Nothing in the file changes until every result is in, and then all of it at once."""
        worker = worker_for(backend)  # it starts while the source is read
        frames = reading.sample_frames(*self._span)
        rate = self._fps / (frames[1] - frames[0]) if len(frames) > 1 else self._fps
        _, source = yield from self._read(self._source, self._action, frames, rate)
        results, share = [], (1 - _READING_SHARE) / len(self._targets)
        for index, target in enumerate(self._targets):
            bones, sample = yield from self._read_target(target)
            request = Message("retarget", fields={"raw": raw})
            request.put_clip("source", source)
            request.put_clip("target", sample)
            first = _READING_SHARE + index * share
            reply = yield from _staged(
                worker.run(request), first, share, f"Retargeting to {target.name}"
            )
            results.append((target, bones, reply))
        return self._write(results, frames)

    def _read(
        self, armature: _Handle, action: Any, frames: Floats, rate: float
    ) -> Task[tuple[Bones, Clip]]:
        poses = reading.read_poses(lambda: (armature(), action(), self._scene()), frames)
        first, share = (0, _READING_SHARE) if armature is self._source else (_READING_SHARE, 0)
        to_world, matrices = yield from _staged(poses, first, share, f"Reading {armature.name}")
        if armature is not self._source:  # it stays where it stands now
            to_world = np.array(armature().matrix_world)
        bones = read_bones(armature(), to_world)
        return bones, bones.clip(matrices, rate)

    def _read_target(self, target: _Handle) -> Task[tuple[Bones, Clip]]:
        """With a few of its own frames, in case its rest pose is no body."""
        start, end = reading.frame_range(target(), None, self._scene()) or (0, 0)
        frames = np.unique(np.linspace(start, end, _TARGET_SAMPLES).round())
        return (yield from self._read(target, lambda: None, frames, self._fps))

    def _write(
        self, results: list[tuple[_Handle, Bones, Message]], sampled: Floats
    ) -> list[Outcome]:
        frames, ready = reading.key_frames(*self._span), []
        times = np.interp(frames, sampled, np.arange(len(sampled)))
        for handle, bones, reply in results:
            writing.check_writable(target := handle())
            keys = writing.channels(
                target, bones, reply.clip("result").at(times), reply.arrays["driven"]
            )
            ready.append((target, keys, reply.fields["report"]))
        outcomes = []
        for target, keys, report in ready:
            action = writing.new_action(f"{self._title} on {target.name}", target, keys, frames)
            writing.play(target, action)
            outcomes.append(Outcome(action.name, report))
        return outcomes


def _staged(
    steps: Generator[Any, None, _Result], first: float, share: float, label: str
) -> Task[_Result]:
    """Report a part's progress as that of the whole."""
    with closing(steps):
        while True:
            try:
                done = next(steps)
            except StopIteration as finished:
                result: _Result = finished.value
                return result
            yield (first, "Starting PyTorch") if done is None else (first + share * done, label)

"""Shows a blend on the target's own bones, with no keys, and takes it off again without a trace.

The worker decodes the latents once, on a grid of mixes. Each frame is then looked up here.
"""

import json
from collections.abc import Generator
from typing import Any

import bpy
import numpy as np

from ...motion.blending.alignment import Timing
from ...motion.blending.mixing import looked_up
from ...motion.body.rig import Rig
from ...motion.core import quat
from ...motion.core.arrays import LEVEL, Floats
from ...motion.retarget.polish.props import carry_props
from ...wire import Message
from ..posing import values_of
from ..tasks import Handle, finish, scaled
from ..write.channels import Channel
from ..write.constraint_evaluation import Rest
from ..write.control_goals import ControlGoals
from ..write.controls import Solver
from ..write.live_pose import set_values
from ..write.target import Target
from .blend import BlendReader, mix_curve
from .client import Backend, worker_for
from .job import request_for

# Frames to work out at once, which cost little more than one does: while Mix changes, and then.
_FEW, _MANY = 16, 256


class Preview:
    def __init__(self, scene: Any, target: Target, reply: Message) -> None:
        self.scene, self.target = Handle(scene, "scenes"), target
        self.blend, self._table = reply.blend(rig := Rig.of(target.sample)), reply.arrays["table"]
        self._rig, self._driven = rig, {rig.skeleton.names[j] for j in self.blend.driven}
        self._span, self._curve, self._dragged = range(0), np.zeros(1), None
        self._channels: list[Channel] = []
        self._ghosts: list[Floats] = []
        self._row, self._frame = 0, scene.frame_current
        self._before: dict[str, Any] = {}
        self._shown: dict[str, Any] = {}

    @property
    def ghosts(self) -> list[Floats]:
        """For either end, its bones' starts and ends [2 B, 3] in the world."""
        return [points[self._row] for points in self._ghosts]

    def show(self) -> None:
        scene, armature = self.scene(), self.target.check()
        settings, frame = scene.sata.blend, max(scene.frame_current - scene.frame_start, 0)
        curve = mix_curve(settings, scene.frame_start + _around(frame, _MANY).stop)
        # A keyed slider that is being dragged shows its own value, at the keyed moment.
        is_dragged = len(curve) > 1 and abs(curve[frame] - settings.mix) > 1e-4
        dragged = settings.mix if is_dragged else None
        is_new = dragged != self._dragged or not np.array_equal(curve, self._curve)
        if is_new or frame not in self._span:
            self._span = _around(frame, _FEW if is_new else _MANY)
            self._curve, self._dragged = curve, dragged
            self._work_out()
        self._row = frame - self._span.start
        if not self._before:
            self._before = values_of(armature, [c.data_path for c in self._channels])
            self._frame = scene.frame_current
        if not settings.pose_before:
            settings.pose_before = json.dumps([armature.name, self._before])
        rows = {c.data_path: c.values[min(self._row, len(c.values) - 1)] for c in self._channels}
        set_values(armature, rows)
        self._shown = values_of(armature, rows)

    def is_displaced(self) -> bool:
        """Whether the armature's own action has been played over it, as after an undo."""
        return values_of(self.target.check(), self._shown) != self._shown

    def hide(self) -> None:
        """Put back the pose that the armature had."""
        scene, before, self._before = self.scene(), self._before, {}
        scene.sata.blend.property_unset("pose_before")
        set_values(self.target.find(), before)
        if before and scene.frame_current != self._frame:
            scene.frame_set(scene.frame_current)  # what is animated takes this frame's pose

    def _work_out(self) -> None:
        blend, rig, render = self.blend, self._rig, self.scene().render
        fps, frames = render.fps / render.fps_base, np.arange(self._span.stop)
        timing = blend.alignment.timing(self._curve, fps, frames)
        rows, shown = np.minimum(frames, len(timing.mix) - 1), slice(self._span.start, None)
        timing = Timing(timing.places[rows], timing.mix[rows])
        if self._dragged is not None:
            timing.mix[shown] = self._dragged
        residual = looked_up(self._table, timing.frames(shown), is_loop=blend.alignment.is_loop)
        mixed = blend.mixed(timing, residual, fps, which=shown)
        stays = self.target.options.root_motion == "in-place"
        away = mixed.motion.root_position * LEVEL if stays else mixed.treadmill
        motion = mixed.motion.shifted(-away)
        clip = rig.write(motion, quat.mul(rig.rotations(motion), mixed.details))
        clip = carry_props(rig, clip, *mixed.props, blend.driven)
        bones, rest = self.target.bones, Rest(self.target.find(), self.target.bones.scale)
        aims = ControlGoals.of(bones, rest, clip, self._driven)
        solver = Solver(lambda: (self.target.find(), None), bones.layout, rest, aims)
        held = [Channel("", "location", np.array([self.target.origin]))] * self.target.is_moved
        self._channels = finish(solver.channels()) + held
        self._ghosts = [
            np.stack([ghost.starts, ghost.ends], axis=2).reshape(len(clip), -1, 3) * rig.scale
            + rig.floor_point
            for ghost in blend.ghosts(timing.frames(shown), mixed.yaw, motion)
        ]


def _around(frame: int, count: int) -> range:
    first = frame - frame % count
    return range(first, first + count)


def prepare(
    scene: Any, reading: BlendReader, target: Target, backend: Backend
) -> Generator[float | None, None, Preview]:
    worker, found = worker_for(backend), Handle(scene, "scenes")
    yield from scaled(target.read(), 0, 0)
    take = yield from scaled(reading.read(), 0, 0.1)
    request = request_for("preview", take, target)
    reply = yield from scaled(worker.run(request), 0.1, 0.9)
    return Preview(found(), target, reply)


def recover(scene: Any) -> None:
    """An autosave or an undo step may hold a preview's pose. It then holds the one before, too."""
    if note := scene.sata.blend.pose_before:
        name, before = json.loads(note)
        scene.sata.blend.property_unset("pose_before")
        if armature := bpy.data.objects.get(name):
            set_values(armature, before)
            if armature.animation_data and armature.animation_data.action:
                armature.update_tag(refresh={"TIME"})

"""Finds the keys for a rig's controls that put its body in a clip's poses."""

from collections.abc import Callable, Generator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import bpy
import numpy as np

from ..errors import SataError
from ..motion import quat
from ..motion.arrays import Floats, Ints, angle_between, length, unit
from ..motion.clip import Clip
from . import compat, reading, writing
from .armature import Bones, orientation
from .channels import Channel, at_rest, location, rotation
from .goals import body_goals, chord, control_goal
from .rehearsal import Pose, Rehearsal, Rest
from .rigs.layout import Link, ik_chain, own_constraints
from .stretch import Stretch
from .tasks import Handle

_PROBES, _MOST_PASSES, _STRETCH_PASSES = 6, 4, 3
_LENGTH_KEPT = 3e-4
_CLOSE_ENOUGH = np.radians(0.25)
_WORTH_SAYING = np.radians(5)
# These decide where a bone is, whatever its keys say.
_OVERRULING = ("IK", "SPLINE_IK", "COPY_TRANSFORMS")
_FOLLOWED = ("CHILD_OF", "COPY_ROTATION", "COPY_SCALE", "LIMIT_SCALE", "ARMATURE")


@dataclass
class Keys:
    channels: list[Channel]
    report: list[str] = field(default_factory=list)


class Solver:
    """`find` gives the armature and its scene anew, since either may change between yields."""

    def __init__(
        self, find: Callable[[], tuple[Any, Any]], bones: Bones, clip: Clip, driven: set[str]
    ) -> None:
        self._find, self._frames, armature = find, len(clip), find()[0]
        self._rest, layout = Rest(armature), bones.layout
        self._links = {name: link for name, link in layout.links.items() if link.leader in driven}
        self._layout, self._whole_body = layout, (body := body_goals(bones, self._rest, clip))
        self._body = {link.leader: body[link.leader] for link in layout.links.values()}
        self._chords = {
            name: unit(chord(self._rest, body, link))
            for name, link in self._links.items()
            if (link.leader, link.until) in layout.hinges
        }
        self._stretches = {
            name: Stretch(self._rest, body, Link(upper, lower), end)
            for name, (upper, lower, end) in layout.stretchers.items()
            if name in self._links
        }
        # How the frames of some controls differ from the rehearsal's, as Blender has shown.
        self._errors: dict[str, Pose] = {}
        involved = _reached_from(
            armature, {*self._links, *(x.leader for x in self._links.values())}
        )
        self._resting = sorted((involved & layout.controls) - set(layout.links) - set(layout.body))
        self._outside = _outside_constraints(armature, involved)
        self._is_plain = not any(armature.pose.bones[name].constraints for name in involved)
        self._correctable = _correctable(armature, set(self._links))

    @cached_property
    def _goals(self) -> dict[str, Pose]:
        """Not in `__init__`, which is one pause of the window already."""
        links = self._layout.links.items()
        return {n: control_goal(self._rest, self._whole_body, n, link) for n, link in links}

    def solve(self) -> Generator[float, None, Keys]:
        """Yields the share done of each pass that Blender has to make over the frames."""
        if self._is_plain:
            return Keys(self.channels())
        if (armature := self._find()[0]).data.pose_position == "REST":
            raise SataError(
                f"{armature.name} is set to Rest Position, which hides its constraints."
            )
        bends = [frame for stretch in self._stretches.values() for frame in stretch.frames]
        probes = np.unique([*bends, *np.linspace(0, self._frames - 1, _PROBES).astype(int)])
        seen = yield from self._observe(probes)
        for _ in range(_MOST_PASSES):
            if (miss := self._miss(seen, probes)) < _CLOSE_ENOUGH:
                break
            before = dict(self._errors), dict(self._goals), self._locals, seen
            self._learn((yield from self._observe(np.arange(self._frames))))
            seen = yield from self._observe(probes)
            if self._miss(seen, probes) > 1.1 * miss:
                self._errors, self._goals, self._locals, seen = before
                break
        for left in reversed(range(_STRETCH_PASSES)):
            loss = max((s.learn(seen, probes) for s in self._stretches.values()), default=0)
            if not left or loss < _LENGTH_KEPT:
                break
            seen = yield from self._observe(probes)
        report = [
            f"Keyed off, since it follows another object: {x}" for x in self._outside.values()
        ]
        return Keys(self.channels(), report + self._doubts(seen, probes))

    def _frames_of_controls(self, known: dict[str, Pose]) -> dict[str, Pose]:
        rehearsal = Rehearsal(self._find()[0], self._rest, known)
        return {name: rehearsal.frame(name) for name in self._links}

    @cached_property
    def _locals(self) -> dict[str, Pose]:
        """Each control's turn in its frame, and its shift about its carrier's axes."""
        rehearsal = Rehearsal(self._find()[0], self._rest, self._body | self._goals)
        found = {}
        for name in self._links:
            frame, goal = rehearsal.frame(name), self._goals[name]
            turn, head, carrier = frame.turn, frame.head, rehearsal.carrier(name).turn
            if error := self._errors.get(name):
                head = head + quat.rotate(turn, error.head)
                turn, carrier = quat.mul(turn, error.turn), quat.mul(carrier, error.turn)
            shift = quat.rotate(quat.inverse(carrier), goal.head - head)
            found[name] = Pose(quat.relative(turn, goal.turn), shift)
        return found

    def channels(self) -> list[Channel]:
        """The keys as they stand: before `solve`, from the rehearsal alone."""
        armature, found = self._find()[0], []
        stale = {curve.data_path for curve in compat.playing_curves(armature)}
        for name, own in self._locals.items():
            bone, axes = armature.pose.bones[name], self._rest.turn[name]
            turn = own.turn if self._links[name].turns else quat.identity(1)
            found.append(rotation(bone, quat.mul(quat.relative(axes, turn), axes)))
            if _can_move(bone) or not (bone.bone.use_connect or bone.parent):
                if not bone.bone.use_local_location:
                    axes = self._rest.turn[bone.parent.name] if bone.parent else quat.IDENTITY
                found.append(
                    location(bone, quat.rotate(quat.inverse(axes), own.head), self._rest.size)
                )
            if name in self._stretches:
                found.append(
                    Channel(name, bone.path_from_id("scale"), self._stretches[name].scales)
                )
            elif bone.path_from_id("scale") in stale:  # or the last action's squash would stay on
                found.append(Channel(name, bone.path_from_id("scale"), np.ones((1, 3))))
        for name in self._resting:  # a pose that is left on one of these would spoil the result
            found += at_rest(armature.pose.bones[name])
        return found + [Channel(name, path, np.zeros((1, 1))) for name, path in self._outside]

    def _observe(self, frames: Ints) -> Generator[float, None, dict[str, Pose]]:
        """The poses that Blender makes of the keys as they stand."""
        yield 0.0
        names, rest = list(self._body | self._goals), self._rest
        yield 0.0
        keys = [channel.at(frames) for channel in self.channels()]
        yield 0.0
        action = Handle(bpy.data.actions.new("SATA"), "actions")
        try:
            times = np.arange(len(frames), dtype=float)
            writing.write_curves(action(), self._find()[0], keys, times)
            yield 0.0
            _, matrices = yield from reading.read_poses(
                lambda: (self._find()[0], action(), self._find()[1]), times, names
            )
        finally:
            action.remove()
        turns = quat.mul(
            orientation(matrices), quat.inverse(np.array([rest.turn[n] for n in names]))
        )
        return {name: Pose(turns[:, i], matrices[:, i, :3, 3]) for i, name in enumerate(names)}

    def _miss(self, seen: dict[str, Pose], frames: Ints) -> float:
        """The worst error that `_learn` could mend, in radians."""
        misses = [np.abs(self._swivel(name, seen, frames)).max() for name in self._chords]
        for name, can_move in self._correctable.items():
            goal, pose = self._goals[name], seen[name]
            turn = quat.angle(quat.relative(goal.turn[frames], pose.turn)) * self._links[name].turns
            shift = length(goal.head[frames] - pose.head) / (0.1 * self._rest.size) * can_move
            misses.append(np.maximum(turn, shift).max())
        return float(max(misses, default=0))

    def _swivel(self, name: str, seen: dict[str, Pose], frames: Ints) -> Floats:
        """How far IK has left a knee or an elbow from its goal, about the line of the limb."""
        upper = self._links[name].leader
        miss = quat.mul(self._body[upper].turn[frames], quat.inverse(seen[upper].turn))
        return quat.twist(miss, self._chords[name][frames])

    def _learn(self, seen: dict[str, Pose]) -> None:
        owns, expected = self._locals, self._frames_of_controls(seen)
        for name, can_move in self._correctable.items():
            own, frame = owns[name], expected[name]
            turn = seen[name].turn
            turn = quat.mul(turn, quat.inverse(own.turn)) if self._links[name].turns else turn
            head = seen[name].head - quat.rotate(turn, own.head * can_move)
            shift = quat.rotate(quat.inverse(frame.turn), head - frame.head)
            self._errors[name] = Pose(quat.relative(frame.turn, turn), shift)
        for name, axis in self._chords.items():
            swing = quat.about(axis, self._swivel(name, seen, np.arange(self._frames)))
            goal, top = self._goals[name], self._body[self._links[name].leader].head
            self._goals[name] = Pose(
                quat.mul(swing, goal.turn), top + quat.rotate(swing, goal.head - top)
            )
        del self._locals

    def _doubts(self, seen: dict[str, Pose], frames: Ints) -> list[str]:
        misses = {}
        for name in {link.leader for link in self._links.values()}:
            bone = self._rest.tail[name] - self._rest.head[name]
            turns = self._body[name].turn[frames], seen[name].turn
            misses[name] = float(angle_between(*(quat.rotate(t, bone) for t in turns)).max())
        worst = max(misses, key=misses.__getitem__, default="")
        if misses.get(worst, 0) < _WORTH_SAYING:
            return []
        return [
            f"Check {worst}: the rig's constraints hold it {np.degrees(misses[worst]):.0f}° off"
        ]


def _can_move(bone: Any) -> bool:
    return not bone.bone.use_connect and not (all(bone.lock_location) and bone.custom_shape)


def _reached_from(armature: Any, names: set[str]) -> set[str]:
    """These bones, and all that their poses depend on."""
    bones, todo, found = armature.pose.bones, list(names), set(names)
    for name in todo:
        others = {bones[name].parent.name} if bones[name].parent else set()
        for constraint in bones[name].constraints:
            for reader in getattr(constraint, "targets", [constraint]):
                if getattr(reader, "target", None) == armature:
                    others |= {reader.subtarget, getattr(reader, "pole_subtarget", "")}
        todo += [other for other in others - found if other in bones]
        found.update(todo[len(found) :])
    return found


def _outside_constraints(armature: Any, names: set[str]) -> dict[tuple[str, str], str]:
    """Constraints to other objects that would overrule the keys: their bones, paths and names."""
    return {
        (name, constraint.path_from_id("influence")): f"{constraint.name} on {name}"
        for name in sorted(names)
        for constraint in armature.pose.bones[name].constraints
        if constraint.type in _OVERRULING
        and constraint.enabled
        and constraint.target not in (None, armature)
        and (constraint.influence or _is_keyed(armature, constraint.path_from_id("influence")))
    }


def _is_keyed(armature: Any, path: str) -> bool:
    return any(curve.data_path == path for curve in compat.playing_curves(armature))


def _correctable(armature: Any, names: set[str]) -> dict[str, bool]:
    """Controls whose pose is a frame times their keys, and whether each can move. IK's are not."""
    bones = armature.pose.bones
    solved = {x.name for b in bones for ik in own_constraints(b, "IK") for x in ik_chain(b, ik)}
    return {
        name: _can_move(bones[name])
        for name in names - solved
        if all(constraint.type in _FOLLOWED for constraint in bones[name].constraints)
    }

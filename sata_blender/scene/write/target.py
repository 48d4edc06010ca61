"""An armature that is to get results: what is read from it, and how they are put on it."""

from collections.abc import Generator, Mapping
from copy import copy
from dataclasses import dataclass, replace
from typing import Any

import bpy
import numpy as np
from bpy.types import Action, Object, Scene

from ...errors import JobLostError, SataError
from ...motion.core.arrays import Bools, Floats, sample
from ...motion.core.clip import Clip
from ...motion.core.options import DEFAULTS, Options
from ...motion.core.take import Take
from ...motion.retarget.result import Result
from .. import compat
from ..placement import world_matrix
from ..posing import put_at_rest, rotation_path
from ..read import sampling
from ..read.armature import Bones, read_bones
from ..read.floor import with_own_floor
from ..read.mechanics import posed_feet, read_mechanics
from ..read.scaling import PoseScale
from ..rigs import layout_of
from ..stored.provenance import origin
from ..stored.record import playing_record, playing_result, record_of
from ..tasks import Handle, in_thread
from . import keyframes
from .cautions import cautions
from .channels import Channel
from .constraint_evaluation import Rest
from .control_goals import ControlGoals
from .controls import Solver
from .mesh_checks import Unweighted, find_unweighted
from .passive_bones import hanging_bones, needing_keys, with_hanging
from .source_corrections import SourceCorrections

_OWN_SAMPLES = 24


@dataclass(frozen=True, eq=False)
class KeyedMotion:
    """The keys for one result, and what they are meant to play as."""

    channels: list[Channel]
    report: list[str]
    frames: Floats
    clip: Clip  # at those frames, in the world
    joints: Bools  # [J] those that the keys move


class Target:
    bones: Bones
    held_paths: set[str]  # of rotations without keys that are part of the rig
    sample: Clip  # a few of its own frames, in case its rest pose is no body
    _unweighted: list[Unweighted] | None = None

    def __init__(
        self,
        scene: Scene,
        armature: Any,
        options: Options = DEFAULTS,
        by_source: Mapping[str, SourceCorrections] | None = None,
    ) -> None:
        """`by_source` is by the digest of a source's bones."""
        self.find, self.scene = Handle(armature, "objects"), Handle(scene, "scenes")
        self.name, self.options, self._by_source = armature.name, options, by_source or {}
        self._names = set(armature.pose.bones.keys())
        if unknown := sorted(set(options.bones) - self._names):
            raise SataError(f"{self.name} has no bone {unknown[0]}.")
        record = playing_record(armature)
        self.old_paths = set(record.paths if record else [])  # that the result it plays has keyed
        self.is_under_layer = (
            bool(record) and playing_result(armature) != armature.animation_data.action
        )
        # An earlier result may be moving the object. It stood where that began.
        self.is_moved = bool(record and record.origin)
        self.origin = list(record.origin if record and record.origin else armature.location)
        self._to_parent = np.array(world_matrix(armature) @ armature.matrix_basis.inverted_safe())
        self._to_world = np.array(world_matrix(armature))
        self._to_world[:3, 3] += self._to_parent[:3, :3] @ np.subtract(
            self.origin, armature.location
        )
        own = _own_action(armature)
        self._own, self.earlier = own and Handle(own, "actions"), own.name if own else ""

    @property
    def kept_paths(self) -> set[str]:
        """Those of `old_paths` that the next result keeps."""
        return self.old_paths if self.options.bones else set()

    @property
    def _selected(self) -> set[str] | None:
        return set(self.options.bones) or None

    def unweighted(self) -> Generator[float, None, list[Unweighted]]:
        """Looked for once, and only where a result is measured."""
        if self._unweighted is None:
            self._unweighted = yield from find_unweighted(self.find, self.bones)
        return self._unweighted

    def asked(self, options: Options, by_source: Mapping[str, SourceCorrections]) -> "Target":
        """As it was read, for other options."""
        other = copy(self)
        other.options, other._by_source = options, by_source
        return other

    def read(self) -> Generator[float, None, None]:
        yield 0.0
        layout = layout_of(self.find(), self.scene())
        scale = PoseScale.of(self.find(), layout, self.scene())
        bones, own = read_bones(self.find(), layout, self._to_world, scale), None
        yield 0.0
        if (action := self._own) and not layout.is_whole_body:
            span = action().frame_range
            frames = np.unique(np.linspace(span[0], span[1], _OWN_SAMPLES).round())
            places, poses = yield from sampling.read_poses(
                lambda: (self.find(), action(), self.scene()), frames, bones.names
            )
            own = bones.clip(np.matmul(places[:, None], poses), 30.0)
        bones = yield from with_own_floor(bones, own, lambda: (self.find(), self.scene()))
        posed, held = self.find().pose.bones, posed_feet(self.find(), bones)
        self.held_paths = {rotation_path(posed[name]) for name in held}
        skeleton = replace(bones.skeleton, mechanics=read_mechanics(self.find(), bones, held))
        self.bones = replace(bones, skeleton=skeleton)
        self.sample = replace(own, skeleton=skeleton) if own else Clip.at_rest(skeleton)

    def options_for(self, take: Take, *, with_pins: bool = True) -> Options:
        if not (own := self._by_source.get(take.source_digest)):
            return self.options
        rig = self.find(), self.bones, self.scene()
        return own.applied(self.options, take, rig if with_pins else None)

    def check(self) -> Any:
        """The armature, if it is still as it was read."""
        armature = self.find()
        if self._names != set(armature.pose.bones.keys()):
            raise JobLostError(f"The bones of {self.name} changed meanwhile, so nothing was done.")
        keyframes.check_writable(armature)
        return armature

    def keys_for(self, result: Result) -> Generator[float, None, KeyedMotion]:
        take, layout, names = result.take, self.bones.layout, np.array(self.bones.skeleton.names)
        times = take.to_clip_frames(frames := sampling.key_frames(take.start, take.end))
        travel = None if result.travel is None else sample(result.travel, times)
        driven, core = (set(names[part].tolist()) for part in (result.driven, result.core))
        clip = yield from in_thread(lambda: take.clip.at(times))
        layers = self._layered(core)
        meant = {layout.body_bone(name) for name in self._selected or ()} - {None}
        if meant:
            clip = yield from self._on_kept_body(clip, frames, meant)
        rest = Rest(self.check(), self.bones.scale)
        keyed = (driven | needing_keys(self.find(), layout, driven - layers)) - layers
        if hanging := hanging_bones(self.find(), layout, self.old_paths) - keyed - layers:
            clip, keyed = with_hanging(clip, hanging, int(result.core.argmax())), keyed | hanging
        aims = yield from in_thread(lambda: ControlGoals.of(self.bones, rest, clip, keyed))
        keys = yield from Solver(lambda: (self.check(), self.scene()), layout, rest, aims).solve()
        keys.report += cautions(self.find(), self.scene(), result.limbs)
        carriers = core.intersection(layout.body.values())
        if loose := sorted(carriers - {link.leader for link in layout.links.values()}):
            keys.report.append(f"Check {loose[0]}: no control was found that moves it")
        if left := sorted(driven & layers):
            keys.report.append(f"Left to the NLA: {len(left)} bones, such as {left[0]}")
        if self._selected is not None:
            keys.channels = [
                channel
                for channel in keys.channels
                if channel.group in self._selected or layout.body_bone(channel.group) in meant
            ]
        elif travel is not None:
            keys.channels.append(self._object_travel(travel))
            clip = replace(clip, positions=clip.positions + travel[:, None])
        if self.find().data.pose_position == "REST":
            keys.report.append(f"Check {self.name}: it is set to Rest Position, which hides this")
        played = self.find().animation_data
        if played and played.use_nla and any(track.is_solo for track in played.nla_tracks):
            keys.report.append(f"Check {self.name}: a solo track in the NLA hides this")
        controls = {channel.group for channel in keys.channels} & aims.links.keys() - layout.gazes
        moved = {layout.links[name].leader for name in controls}
        joints = np.isin(self.bones.skeleton.names, list(moved))
        return KeyedMotion(keys.channels, keys.report, frames, clip, joints)

    def _object_travel(self, travel: Floats) -> Channel:
        places = self.origin + travel @ np.linalg.pinv(self._to_parent[:3, :3]).T
        lever = 0.25 * np.ptp(self.bones.skeleton.rest, axis=0).max()
        lever /= np.linalg.norm(self._to_parent[:3, :3], 2)
        return Channel("Object Transforms", "location", places, lever)

    def _on_kept_body(
        self, clip: Clip, frames: Floats, names: set[str | None]
    ) -> Generator[float, None, Clip]:
        """The named bones' motion on the rest as it plays now, since IK controls are not local."""
        _, poses = yield from sampling.read_poses(
            lambda: (self.find(), None, self.scene()), frames, self.bones.names
        )
        rotations, offsets = self.bones.clip(self._to_world @ poses, clip.fps).to_local()
        chosen = [joint for joint, name in enumerate(self.bones.names) if name in names]
        rotations[:, chosen], offsets[:, chosen] = (own[:, chosen] for own in clip.to_local())
        return Clip.from_local(clip.skeleton, rotations, offsets, clip.fps)

    def _layered(self, core: set[str]) -> set[str]:
        """Bones that the NLA animates on top of a body, such as a tail. Keys would hide that."""
        armature, found = self.find(), set[str]()
        for strip in compat.live_strips(armature):
            if strip.action and not record_of(strip.action):
                moved = compat.bones_in_strip(strip, armature)
                bones = {self.bones.layout.body_bone(name) or name for name in moved}
                found |= bones if bones.isdisjoint(core) else set()
        return found

    def new_action(self, name: str) -> Action:
        """Empty or, where only some bones get keys, with the rest as they are animated now."""
        animation = self.find().animation_data
        if self._selected is None or not (animation and animation.action):
            return bpy.data.actions.new(name)
        action = animation.action.copy()
        action.use_fake_user = action.use_frame_range = False
        action.name = name
        return action

    def moves_object(self, keys: KeyedMotion) -> bool:
        is_kept = self.is_moved and self._selected is not None
        return is_kept or any(channel.data_path == "location" for channel in keys.channels)

    def play(self, action: Action) -> None:
        armature = self.find()
        keyframes.play(armature, action)
        keyed = {curve.data_path for curve in compat.playing_curves(armature)}
        put_at_rest(armature, self.old_paths - keyed)
        if self.is_moved:
            armature.location = self.origin


def moves_object(armature: Object) -> bool:
    return any(not c.data_path.startswith("pose.") for c in compat.playing_curves(armature))


def _own_action(armature: Object) -> Action | None:
    """Results are passed over, so that one never depends on the one before it."""
    animation, record = armature.animation_data, playing_record(armature)
    playing = [
        origin(playing_result(armature), "earlier") if record else animation and animation.action
    ]
    actions = playing + [strip.action for strip in compat.live_strips(armature)]
    return next((a for a in actions if a and not record_of(a)), None)

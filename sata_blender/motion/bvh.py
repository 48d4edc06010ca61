"""BVH files, as people really save them."""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from ..errors import SataError
from ..files import write_whole
from . import quat
from .arrays import LEFT, LEVEL, Floats, length
from .clip import Clip, Skeleton, check_limits
from .rest_pose import uprightness

Y_UP_TO_Z_UP = quat.about(LEFT, np.pi / 2)
_POSITIONS = ["Xposition", "Yposition", "Zposition"]
_ROTATIONS = ["Zrotation", "Xrotation", "Yrotation"]
_CHANNELS = {name.lower(): name for name in (*_POSITIONS, *_ROTATIONS, "Xscale", "Yscale", "Zscale")}
_TOKEN = re.compile(r"(?:(ROOT|JOINT)[ \t]+|(End)[ \t]+Site)([^\n{]*)|([{}]|[^\s{}]+)", re.I)
_TIMING = re.compile(r"\s*Frames\s*:\s*(\d+)\s+Frame\s+Time\s*:\s*(\S+)", re.I)


@dataclass
class Joint:
    name: str
    parent: int
    is_site: bool = False
    offset: Floats = field(default_factory=lambda: np.zeros(3))
    channels: list[str] = field(default_factory=list)
    in_file: bool = True  # False for the tip that is made up for a leaf with no End Site

    @property
    def rotation_axes(self) -> str:
        return "".join(channel[0] for channel in self.channels if channel in _ROTATIONS)


@dataclass(frozen=True, eq=False)
class Bvh:
    name: str
    joints: list[Joint]
    values: Floats  # [F, channels]
    frame_time: float

    @cached_property
    def _columns(self) -> list[dict[str, int]]:
        counter = iter(range(self.values.shape[1]))
        return [{channel: next(counter) for channel in joint.channels} for joint in self.joints]

    @cached_property
    def _adds_positions(self) -> bool:
        """Position channels usually replace a joint's offset. In some files they add to it."""
        as_added = as_replaced = 0.0
        for joint, columns in zip(self.joints, self._columns, strict=True):
            for axis, channel in enumerate(_POSITIONS):
                if joint.parent >= 0 and channel in columns and len(self.values):
                    usual = np.median(self.values[:, columns[channel]])
                    as_added += abs(usual)
                    as_replaced += abs(usual - joint.offset[axis])
        return as_added < as_replaced

    @cached_property
    def _clip_in_file_axes(self) -> Clip:
        values = self.values if len(self.values) else np.zeros((1, self.values.shape[1]))
        turns = np.empty((len(values), len(self.joints), 4))
        offsets = np.tile([joint.offset for joint in self.joints], (len(values), 1, 1))
        rest = np.zeros((len(self.joints), 3))
        for index, (joint, columns) in enumerate(zip(self.joints, self._columns, strict=True)):
            angles = values[:, [columns[f"{axis}rotation"] for axis in joint.rotation_axes]]
            turns[:, index] = quat.from_euler(np.radians(angles), joint.rotation_axes)
            for axis, channel in enumerate(_POSITIONS):
                if channel in columns and len(self.values):
                    offsets[:, index, axis] *= self._adds_positions and joint.parent >= 0
                    offsets[:, index, axis] += values[:, columns[channel]]
            rest[index] = joint.offset + (rest[joint.parent] if joint.parent >= 0 else 0)
        skeleton = Skeleton(
            self.name,
            tuple(joint.name for joint in self.joints),
            np.array([joint.parent for joint in self.joints]),
            rest,
            movable=np.array([j.parent < 0 or _POSITIONS[0] in j.channels for j in self.joints]),
            floor=0.0,
        )
        return Clip.from_local(skeleton, turns, offsets, 1 / self.frame_time)

    @cached_property
    def to_z_up(self) -> Floats:
        """The turn from the file's axes to ours: whichever of Y and Z the body stands on."""
        sample = self._clip_in_file_axes.thinned(100)
        is_y_up = uprightness(sample.turned(Y_UP_TO_Z_UP)) + 0.01 > uprightness(sample)
        return Y_UP_TO_Z_UP if is_y_up else quat.IDENTITY

    def clip(self) -> Clip:
        """The motion with Z up. A file without frames gives its rest pose."""
        clip = self._clip_in_file_axes.turned(self.to_z_up)
        # A root's offset is often just where some take began.
        rest = clip.skeleton.rest - clip.skeleton.rest[0] * LEVEL
        return replace(clip, skeleton=replace(clip.skeleton, rest=rest))

    def with_clip(self, clip: Clip, frame_time: float) -> "Bvh":
        """This hierarchy with other motion, which has Z up."""
        turns, offsets = clip.turned(quat.inverse(self.to_z_up)).to_local()
        joints, columns = [], []
        for index, joint in enumerate(self.joints):
            joints.append(_able_to(joint, turns[:, index], offsets[:, index]))
            is_added = self._adds_positions and joint.parent >= 0
            place = offsets[:, index] - joint.offset * is_added
            axes = joints[-1].rotation_axes
            full_axes = axes + "".join(axis for axis in "ZXY" if axis not in axes)
            angles = np.degrees(quat.to_euler(turns[:, index], full_axes))
            curves = dict(zip(_POSITIONS, place.T, strict=True))
            curves |= {f"{axis}rotation": angles[:, i] for i, axis in enumerate(full_axes)}
            columns += [curves.get(channel, np.ones(len(clip))) for channel in joints[-1].channels]
        return Bvh(self.name, joints, np.stack(columns, axis=1), frame_time)


def _able_to(joint: Joint, turns: Floats, offsets: Floats) -> Joint:
    """The joint, with any channels that it lacks for this motion."""
    needed = _ROTATIONS if not joint.is_site and quat.angle(turns).max() > 1e-6 else []
    if joint.parent < 0 and length(offsets - joint.offset).max() > 1e-9:
        needed = _POSITIONS + needed
    return replace(joint, channels=joint.channels + [c for c in needed if c not in joint.channels])


def from_clip(clip: Clip) -> Bvh:
    """A Y-up file for a clip that has none yet."""
    skeleton = clip.skeleton
    offsets = quat.rotate(quat.inverse(Y_UP_TO_Z_UP), skeleton.offsets)
    joints = []
    for index, (name, parent) in enumerate(zip(skeleton.names, skeleton.parents.tolist(), strict=True)):
        is_site = not skeleton.children[index]
        channels = [] if is_site else _POSITIONS * skeleton.can_move(index) + _ROTATIONS
        joints.append(Joint(name, parent, is_site, offsets[index], channels))
    no_frames = np.zeros((0, sum(len(joint.channels) for joint in joints)))
    return Bvh(skeleton.name, joints, no_frames, 1 / clip.fps).with_clip(clip, 1 / clip.fps)


def write(path: Path, bvh: Bvh) -> None:
    children: dict[int, list[int]] = {}
    for index, joint in enumerate(bvh.joints):
        children.setdefault(joint.parent, []).extend([index] * joint.in_file)
    text, order = io.StringIO(), []
    text.write("HIERARCHY\n")
    todo: list[tuple[int | None, str]] = [(root, "") for root in reversed(children[-1])]
    while todo:
        place, indent = todo.pop()
        if place is None:
            text.write(f"{indent}}}\n")
            continue
        joint = bvh.joints[place]
        title = f"{'ROOT' if joint.parent < 0 else 'JOINT'} {joint.name}"
        offset = " ".join(np.format_float_positional(x, 9, trim="0") for x in joint.offset)
        lines = ["End Site" if joint.is_site else title, "{", f"\tOFFSET {offset}"]
        if not joint.is_site:
            lines.append(" ".join(["\tCHANNELS", str(len(joint.channels)), *joint.channels]))
        text.writelines(f"{indent}{line}\n" for line in lines)
        order += bvh._columns[place].values()
        todo += [(None, indent), *((child, indent + "\t") for child in children.get(place, [])[::-1])]
    frame_time = np.format_float_positional(bvh.frame_time, 12)
    text.write(f"MOTION\nFrames: {len(bvh.values)}\nFrame Time: {frame_time}\n")
    np.savetxt(text, bvh.values[:, order], fmt="%.6f")
    write_whole(path, text.getvalue().encode("utf-8", "surrogateescape"))


def read(path: Path) -> Bvh:
    # Names in another encoding pass through untouched.
    text = path.read_text(encoding="utf-8-sig", errors="surrogateescape")
    header, *motion = re.split(r"(?im)^[ \t]*MOTION[ \t]*$", text, maxsplit=1)
    try:
        joints = _read_joints(header, path.name)
        channels = sum(len(joint.channels) for joint in joints)
        if not motion:
            return Bvh(path.name, joints, np.zeros((0, channels)), 1 / 30)
        timing = _TIMING.match(motion[0])
        if not timing:
            raise _Unreadable("MOTION is not followed by 'Frames:' and 'Frame Time:'")
        check_limits(path.name, len(joints), int(timing[1]))
        frame_time = _number(timing[2], "the frame time")
        if not 1e-4 <= frame_time <= 10:
            raise _Unreadable(f"its frame time, {timing[2]} seconds, is not between 0.0001 and 10")
        values = _read_frames(motion[0][timing.end() :], int(timing[1]), channels)
    except _Unreadable as error:
        raise SataError(f"{path.name} cannot be read: {error}.") from None
    return Bvh(path.name, joints, values, frame_time)


class _Unreadable(Exception):  # noqa: N818 - it never leaves this module
    pass


def _number(word: str, where: str) -> float:
    try:
        value = float(word)
    except ValueError:
        raise _Unreadable(f"{where} has '{word[:20]}' where a number should be") from None
    if not np.isfinite(value):
        raise _Unreadable(f"{where} has '{word}', which is not a finite number")
    return value


def _read_joints(header: str, name: str) -> list[Joint]:
    if not header.lstrip().upper().startswith("HIERARCHY"):
        raise _Unreadable("it does not begin with HIERARCHY, so it is no BVH file in UTF-8")
    tokens = _TOKEN.finditer(header.lstrip()[len("HIERARCHY") :])
    joints: list[Joint] = []
    inside: list[int] = []
    for token in tokens:
        word = (token[4] or "").upper()
        if token[1] or (token[2] and inside):
            parent = inside[-1] if inside else -1
            title = token[3].strip() if token[1] else f"{joints[parent].name}_end"
            inside.append(len(joints))
            joints.append(Joint(title, parent, is_site=bool(token[2])))
            check_limits(name, len(joints), 0)
        elif word == "}" and inside:
            closed = inside.pop()
            if closed == len(joints) - 1 and not joints[closed].is_site:
                joints.append(Joint(f"{joints[closed].name}_end", closed, is_site=True, in_file=False))
        elif word in ("OFFSET", "CHANNELS") and inside:
            _read_field(joints[inside[-1]], word, tokens)
        elif word != "{":
            raise _Unreadable(f"its hierarchy has '{token[0][:20]}' where it does not belong")
    if inside or not joints:
        raise _Unreadable("it is cut short in the middle of its hierarchy")
    return joints


def _read_field(joint: Joint, keyword: str, tokens: Iterator[re.Match[str]]) -> None:
    def take() -> str:
        token = next(tokens, None)
        if token is None:
            raise _Unreadable("it is cut short in the middle of its hierarchy")
        return token[0]

    where = f"the {keyword} line of {joint.name}"
    if keyword == "OFFSET":
        joint.offset = np.array([_number(take(), where) for _ in range(3)])
        return
    for _ in range(int(_number(take(), where))):
        channel = _CHANNELS.get((word := take()).lower())
        if channel is None or channel in joint.channels:
            raise _Unreadable(f"{where} has '{word[:20]}', which is no channel or is there twice")
        joint.channels.append(channel)


def _read_frames(text: str, frames: int, channels: int) -> Floats:
    rows: list[Floats] = []
    count = 0
    for line in text.splitlines():
        words = line.split()
        try:
            row = np.array(words, dtype=float)
        except ValueError:
            row = np.full(1, np.nan)
        if not np.isfinite(row).all():
            where = f"frame {count // max(channels, 1) + 1}"
            row = np.array([_number(word, where) for word in words])
        rows += [row] if words else []
        count += len(words)
    if count == frames * channels:
        return np.concatenate([*rows, np.zeros(0)]).reshape(frames, channels)
    odd = next((index for index, row in enumerate(rows) if len(row) != channels), None)
    if odd is None:
        cause = ", so it is cut short or its count is wrong" if len(rows) < frames else ""
        raise _Unreadable(f"it says that it has {frames} frames but has {len(rows)}{cause}")
    if odd == len(rows) - 1 and len(rows[odd]) < channels:
        raise _Unreadable(f"it is cut short in frame {odd + 1} of {frames}")
    raise _Unreadable(f"frame {odd + 1} has {len(rows[odd])} values for {channels} channels")

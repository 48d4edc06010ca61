"""Reads BVH text as people really save it, and names the cause where it cannot."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ....errors import SataError
from ...core.arrays import Floats
from ...core.clip import check_limits
from .file import POSITIONS, ROTATIONS, Bvh, Joint

_CHANNELS = {name.lower(): name for name in (*POSITIONS, *ROTATIONS, "Xscale", "Yscale", "Zscale")}
# In Shift JIS, a letter's second byte may be that of a brace.
_NAME = r"(?:[\udc81-\udc9f\udce0-\udcfc]\{(?=[^\n]*\s*\{)|[^\n{])*"
_TOKEN = re.compile(rf"(?:(ROOT|JOINT)[ \t]+|(End)[ \t_]*Site)({_NAME})|([{{}}]|[^\s{{}}]+)", re.I)
_COMMENT = re.compile(r"(?m)^[ \t]*(#|//).*$")
_TIMING = re.compile(r"\s*Frames\s*:\s*(\d+)\s+Frame[\s_]*Time\s*:\s*(\S+)", re.I)


def read(path: Path) -> Bvh:
    # Names in another encoding pass through untouched.
    text = path.read_text(encoding="utf-8-sig", errors="surrogateescape")
    text = _COMMENT.sub("", text).rstrip("\x1a\0 \t\r\n")  # DOS ends a file with Ctrl+Z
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
                joints.append(
                    Joint(f"{joints[closed].name}_end", closed, is_site=True, in_file=False)
                )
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

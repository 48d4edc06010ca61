"""Messages between Blender and the worker: named arrays over a pipe, with no pickles."""

import io
import json
import struct
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from .motion.blending.alignment import Alignment
from .motion.blending.inputs import BlendInput
from .motion.blending.mixing import Blend
from .motion.body.landing import is_in_flight
from .motion.body.rig import Rig
from .motion.body.root_path import RootPath
from .motion.core.annotations import Annotation
from .motion.core.body_choice import BodyChoice
from .motion.core.clip import Clip, Skeleton
from .motion.core.mechanics import Mechanics
from .motion.core.options import Options
from .motion.core.skin import SkinSample
from .motion.core.take import Take
from .motion.retarget.checks import Expected, Spot
from .motion.retarget.measurement import Chains, Feet, Pins
from .motion.retarget.report import ReportDraft
from .motion.retarget.result import Correctable, Result

_LENGTH = struct.Struct("<Q")
_OPTIONAL = ("movable", "skinned", "flesh", "axes")
_SKELETON_PARTS: dict[str, Any] = {"skin": SkinSample, "mechanics": Mechanics}
_DRAFT_PARTS = {"chains": Chains, "feet": Feet, "expected": Expected, "pins": Pins}
_BLEND_PARTS = {"a": BlendInput, "b": BlendInput, "alignment": Alignment}


@dataclass
class Message:
    kind: str
    job: int = 0
    fields: dict[str, Any] = field(default_factory=dict)  # anything that JSON holds
    arrays: dict[str, NDArray[Any]] = field(default_factory=dict)

    def put_clip(self, key: str, clip: Clip) -> None:
        skeleton = clip.skeleton
        notes = {name: note.to_json() for name, note in skeleton.annotations.items()}
        self.fields[key] = [
            skeleton.name,
            skeleton.names,
            skeleton.floor,
            notes,
            skeleton.is_bare,
            skeleton.is_mirrored,
            clip.fps,
            skeleton.choice.to_json(),
        ]
        arrays = {name: getattr(skeleton, name) for name in ("parents", "rest", *_OPTIONAL)}
        arrays |= {"rotations": clip.rotations, "positions": clip.positions}
        self.arrays |= {
            f"{key}.{name}": value for name, value in arrays.items() if value is not None
        }

        for name in _SKELETON_PARTS:
            if part := getattr(skeleton, name):
                self._put(f"{key} {name}", vars(part))

    def clip(self, key: str) -> Clip:
        name, names, floor, notes, is_bare, is_mirrored, fps, choice = self.fields[key]
        notes = {bone: Annotation.from_json(note) for bone, note in notes.items()}
        parents, rest, rotations, positions = (
            self.arrays[f"{key}.{part}"] for part in ("parents", "rest", "rotations", "positions")
        )
        optional: Any = {part: self.arrays.get(f"{key}.{part}") for part in _OPTIONAL}
        for part, kind in _SKELETON_PARTS.items():
            if f"{key} {part}" in self.fields:
                optional[part] = kind(**self._part(f"{key} {part}"))
        skeleton = Skeleton(
            name,
            tuple(names),
            parents,
            rest,
            floor=floor,
            annotations=notes,
            is_bare=is_bare,
            is_mirrored=is_mirrored,
            choice=BodyChoice.from_json(choice),
            **optional,
        )
        return Clip(skeleton, rotations, positions, fps)

    def put_takes(self, takes: Sequence[Take]) -> None:
        self.fields["takes"] = [
            (t.title, t.start, t.end, t.markers, t.notes, t.source_digest, t.parts) for t in takes
        ]
        for index, take in enumerate(takes):
            self.put_clip(f"take {index}", take.clip)
            if take.object_motion:
                self.put_clip(f"object {index}", take.object_motion)
            if take.blend:
                self.put_clip(f"other {index}", take.blend[0])
                self.arrays[f"mix {index}"] = take.blend[1]

    def takes(self) -> list[Take]:
        takes = []
        for index, (title, start, end, markers, notes, digest, parts) in enumerate(
            self.fields["takes"]
        ):
            mix = self.arrays.get(f"mix {index}")
            blend = None if mix is None else (self.clip(f"other {index}"), mix)
            clip, marks = self.clip(f"take {index}"), [(name, frame) for name, frame in markers]
            about: Any = {"blend": blend, "notes": notes, "source_digest": digest, "parts": parts}
            if f"object {index}" in self.fields:
                about["object_motion"] = self.clip(f"object {index}")
            takes.append(Take(title, clip, start, end, marks, **about))
        return takes

    def put_results(self, results: Sequence[Result]) -> None:
        self.put_takes([result.take for result in results])
        for index, result in enumerate(results):
            draft, names = (
                result.draft,
                ("travel", "driven", "core", "limbs", "report", "error_score", "failures", "worst"),
            )
            if result.root:
                self._put(f"root {index}", vars(result.root))
            self._put(f"result {index}", {name: getattr(result, name) for name in names})
            for part in _DRAFT_PARTS:
                self._put(f"{part} {index}", vars(getattr(draft, part)))
            self._put(f"draft {index}", vars(draft) | dict.fromkeys(_DRAFT_PARTS))
            self.fields[f"options {index}"] = result.options.to_json()
            self.fields[f"correctable {index}"] = asdict(result.correctable)

    def results(self) -> list[Result]:
        return [self._result(index, take) for index, take in enumerate(self.takes())]

    def _result(self, index: int, take: Take) -> Result:
        draft = self._part(f"draft {index}")
        draft |= {
            part: kind(**self._part(f"{part} {index}")) for part, kind in _DRAFT_PARTS.items()
        }
        own, has_root = self._part(f"result {index}"), f"root {index}" in self.fields
        own["worst"] = Spot(*own["worst"])
        return Result(
            take,
            RootPath(**self._part(f"root {index}")) if has_root else None,
            options=Options.from_json(self.fields[f"options {index}"]),
            correctable=Correctable(**self.fields[f"correctable {index}"]),
            draft=ReportDraft(**draft),
            **own,
        )

    def put_blend(self, blend: Blend) -> None:
        self.fields |= {"parts": blend.parts, "is_in_flight": is_in_flight(blend.body)}
        for key in _BLEND_PARTS:
            self._put(key, vars(getattr(blend, key)))

    def blend(self, target: Rig) -> tuple[Blend, Rig]:
        """With the target in the stance that it was made for."""
        target = target if self.fields["is_in_flight"] else target.landed
        a, b, alignment = (kind(**self._part(key)) for key, kind in _BLEND_PARTS.items())
        return Blend(target.body, a, b, alignment, self.fields["parts"]), target

    def _put(self, key: str, values: dict[str, Any]) -> None:
        arrays = {name: value for name, value in values.items() if isinstance(value, np.ndarray)}
        self.fields[key] = {name: value for name, value in values.items() if name not in arrays}
        self.arrays |= {f"{key}.{name}": value for name, value in arrays.items()}

    def _part(self, key: str) -> dict[str, Any]:
        names = (name.partition(".") for name in self.arrays)
        return self.fields[key] | {
            n: self.arrays[f"{key}.{n}"] for owner, _, n in names if owner == key
        }


def send(pipe: IO[bytes], message: Message) -> None:
    header = json.dumps([message.kind, message.job, message.fields, list(message.arrays)]).encode()
    parts = [header]
    for array in message.arrays.values():
        buffer = io.BytesIO()
        np.save(buffer, array, allow_pickle=False)
        parts.append(buffer.getvalue())
    for part in parts:
        pipe.write(_LENGTH.pack(len(part)))
        pipe.write(part)
    pipe.flush()


def receive(pipe: IO[bytes]) -> Message:
    """The next message. Raises EOFError when the other side has gone."""
    kind, job, fields, names = json.loads(_read_part(pipe))
    arrays = {name: np.load(io.BytesIO(_read_part(pipe)), allow_pickle=False) for name in names}
    return Message(kind, job, fields, arrays)


def _read_part(pipe: IO[bytes]) -> bytes:
    return _read_exactly(pipe, _LENGTH.unpack(_read_exactly(pipe, _LENGTH.size))[0])


def _read_exactly(pipe: IO[bytes], count: int) -> bytes:
    data = pipe.read(count)
    if len(data) < count:
        raise EOFError
    return data

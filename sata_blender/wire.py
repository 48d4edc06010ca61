"""Messages between Blender and the worker: named arrays over a pipe, with no pickles."""

import io
import json
import struct
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from .motion.blending.alignment import Alignment
from .motion.blending.ends import BlendEnd
from .motion.blending.mixing import Blend
from .motion.body.rig import Rig
from .motion.core.annotations import Annotation
from .motion.core.clip import Clip, Skeleton
from .motion.core.take import Take
from .motion.retarget.measurement import Chains, Feet
from .motion.retarget.pipeline import Correctable, Result
from .motion.retarget.report import ReportDraft

_LENGTH = struct.Struct("<Q")
_OPTIONAL = ("movable", "skinned")
_BLEND_PARTS = {"a": BlendEnd, "b": BlendEnd, "alignment": Alignment}


@dataclass
class Message:
    kind: str
    job: int = 0
    fields: dict[str, Any] = field(default_factory=dict)  # anything that JSON holds
    arrays: dict[str, NDArray[Any]] = field(default_factory=dict)

    def put_clip(self, key: str, clip: Clip) -> None:
        skeleton = clip.skeleton
        notes = {name: note.to_json() for name, note in skeleton.annotations.items()}
        self.fields[key] = [skeleton.name, skeleton.names, skeleton.floor, notes, clip.fps]
        self.fields[key] += ["bare"] * skeleton.is_bare
        arrays = {name: getattr(skeleton, name) for name in ("parents", "rest", *_OPTIONAL)}
        arrays |= {"rotations": clip.rotations, "positions": clip.positions}
        self.arrays |= {
            f"{key}.{name}": value for name, value in arrays.items() if value is not None
        }

    def clip(self, key: str) -> Clip:
        name, names, floor, notes, fps, *marks = self.fields[key]
        notes = {bone: Annotation.from_json(note) for bone, note in notes.items()}
        parents, rest, rotations, positions = (
            self.arrays[f"{key}.{part}"] for part in ("parents", "rest", "rotations", "positions")
        )
        movable, skinned = (self.arrays.get(f"{key}.{part}") for part in _OPTIONAL)
        skeleton = Skeleton(
            name, tuple(names), parents, rest, movable, skinned, floor, notes, "bare" in marks
        )
        return Clip(skeleton, rotations, positions, fps)

    def put_takes(self, takes: Sequence[Take]) -> None:
        self.fields["takes"] = [(t.title, t.start, t.end, t.markers, t.notes) for t in takes]
        for index, take in enumerate(takes):
            self.put_clip(f"take {index}", take.clip)
            if take.blend:
                self.put_clip(f"other {index}", take.blend[0])
                self.arrays[f"mix {index}"] = take.blend[1]

    def takes(self) -> list[Take]:
        takes = []
        for index, (title, start, end, markers, notes) in enumerate(self.fields["takes"]):
            mix = self.arrays.get(f"mix {index}")
            blend = None if mix is None else (self.clip(f"other {index}"), mix)
            clip = self.clip(f"take {index}")
            takes.append(Take(title, clip, start, end, markers, blend=blend, notes=notes))
        return takes

    def put_result(self, key: str, result: Result) -> None:
        draft = result.draft
        self.put_clip(f"{key} clip", result.clip)
        self._put(f"{key} chains", vars(draft.chains))
        self._put(f"{key} feet", vars(draft.feet))
        self._put(f"{key} draft", vars(replace(draft, chains=None, feet=None)))  # type: ignore[arg-type]
        self._put(key, {"travel": result.travel, "driven": result.driven, "core": result.core})
        self.fields[f"{key} correctable"] = asdict(result.correctable)

    def result(self, key: str) -> Result:
        claims: dict[str, Any] = {
            "chains": Chains(**self._part(f"{key} chains")),
            "feet": Feet(**self._part(f"{key} feet")),
        }
        return Result(
            self.clip(f"{key} clip"),
            **self._part(key),
            draft=ReportDraft(**self._part(f"{key} draft") | claims),
            correctable=Correctable(**self.fields[f"{key} correctable"]),
        )

    def put_results(self, made: Sequence[tuple[Take, Result]]) -> None:
        """Each with the name and the place on the timeline that its take gives it."""
        placed = [take.with_result(result.clip) for take, result in made]
        self.fields["results"] = [(t.title, t.start, t.end, t.markers) for t in placed]
        for index, (_, result) in enumerate(made):
            self.put_result(f"result {index}", result)

    def results(self) -> list[tuple[Take, Result]]:
        made = []
        for index, (title, *place) in enumerate(self.fields["results"]):
            result = self.result(f"result {index}")
            made.append((Take(title, result.clip, *place), result))
        return made

    def put_blend(self, blend: Blend) -> None:
        for key in _BLEND_PARTS:
            self._put(key, vars(getattr(blend, key)))

    def blend(self, target: Rig) -> Blend:
        return Blend(target.body, *(kind(**self._part(key)) for key, kind in _BLEND_PARTS.items()))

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

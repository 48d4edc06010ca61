"""Presets: a character's profile, which is all that has been said of it, as a JSON file."""

import json
import os
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from ...errors import SataError
from ...saving import output_file, write_whole
from ...versions import VERSIONS, upgraded
from ..core.annotations import Annotation, Annotations, known_meaning
from ..core.body_choice import AUTOMATIC, BodyChoice
from ..core.export import Export
from ..core.options import NOTHING, Correction, overridden

_FORMAT = "sata-annotations"


@dataclass(frozen=True)
class Preset:
    bones: Annotations = field(default_factory=dict)
    body: BodyChoice = AUTOMATIC
    corrections: tuple[Correction, ...] = ()
    style: Path | None = None
    export: Export = field(default_factory=Export)

    def over(self, other: "Preset") -> "Preset":
        """With the other's word wherever this one has none."""
        return Preset(
            {**other.bones, **self.bones},
            self.body.over(other.body),
            overridden(other.corrections, self.corrections),
            self.style or other.style,
            self.export.over(other.export),
        )

    def to_json(self) -> dict[str, Any]:
        return {
            "bones": {name: note.to_json() for name, note in self.bones.items()},
            "body": self.body.to_json(),
            "corrections": list(map(asdict, self.corrections)),
            "style": self.style.as_posix() if self.style else "",
            "export": self.export.to_json(),
        }

    @classmethod
    def from_json(cls, fields: dict[str, Any], name: str) -> "Preset":
        """`name` is what to call it in an error."""
        if not isinstance(bones := fields.get("bones", {}), dict):
            raise SataError(f"{name} is damaged: it lists no bones.")
        notes = {bone: _annotation(bone, note, name) for bone, note in bones.items()}
        try:
            body = BodyChoice.from_json(fields.get("body", {}))
        except ValueError as error:
            raise SataError(f"In {name}, {error} is not valid for the body.") from None
        parts: dict[str, Any] = {}
        for part, read in (
            ("corrections", _corrections),
            ("style", lambda path: Path(path) if path else None),
            ("export", lambda values: Export(**values)),
        ):
            try:
                parts |= {part: read(fields[part])} if part in fields else {}
            except TypeError:
                raise SataError(f"In {name}, the entry {part} is not valid.") from None
            except SataError as error:
                raise SataError(f"{name} is not valid. {error}") from None
        return cls(notes, body, **parts)


def _annotation(bone: str, fields: Any, name: str) -> Annotation:
    try:
        note = Annotation.from_json(fields)
    except ValueError as error:
        raise SataError(f"In {name}, {error} is not valid for the bone {bone}.") from None
    return replace(note, role=note.role or known_meaning(note.text))


def _corrections(entries: Any) -> tuple[Correction, ...]:
    found = tuple(Correction(**each) for each in entries)
    if any(each.driver not in ("", NOTHING) for each in found):
        raise SataError("A chain's driver belongs to one source, so here it can only be nothing.")
    return found


def write_preset(path: Path, preset: Preset) -> None:
    """Its style is named from the preset's folder, so that the two can move together."""
    with suppress(ValueError):  # on another drive
        style = preset.style and Path(os.path.relpath(preset.style, path.parent))
        preset = replace(preset, style=style)
    whole = {"format": _FORMAT, "version": VERSIONS["preset"], **preset.to_json()}
    text = json.dumps(whole, ensure_ascii=False, indent=2)
    write_whole(output_file(path, [".json"], []), text.encode() + b"\n")


def read_preset(path: Path) -> Preset:
    try:
        fields = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise SataError(f"{path.name} is no JSON file in UTF-8: {error}.") from error
    if not isinstance(fields, dict) or fields.get("format") != _FORMAT:
        raise SataError(f"{path.name} is no preset of SATA's annotations.")
    preset = Preset.from_json(
        upgraded("preset", fields.get("version"), fields, path.name), path.name
    )
    return replace(preset, style=preset.style and (path.parent / preset.style).resolve())

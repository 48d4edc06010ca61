"""Presets: all that has been said of an armature, as a JSON file."""

import json
from dataclasses import dataclass, field, replace
from pathlib import Path

from ...errors import SataError
from ...saving import output_file, write_whole
from ...versions import VERSIONS, upgraded
from ..core.annotations import Annotation, Annotations, known_meaning
from ..core.body_choice import AUTOMATIC, BodyChoice

_FORMAT = "sata-annotations"


@dataclass(frozen=True)
class Preset:
    bones: Annotations = field(default_factory=dict)
    body: BodyChoice = AUTOMATIC


def write_preset(path: Path, preset: Preset) -> None:
    bones = {name: note.to_json() for name, note in preset.bones.items()}
    whole = {"format": _FORMAT, "version": VERSIONS["preset"], "bones": bones}
    text = json.dumps(whole | {"body": preset.body.to_json()}, ensure_ascii=False, indent=2)
    write_whole(output_file(path, [".json"], []), text.encode() + b"\n")


def read_preset(path: Path) -> Preset:
    try:
        preset = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise SataError(f"{path.name} is no JSON file in UTF-8: {error}.") from error
    if not isinstance(preset, dict) or preset.get("format") != _FORMAT:
        raise SataError(f"{path.name} is no preset of SATA's annotations.")
    preset = upgraded("preset", preset.get("version"), preset, path.name)
    if not isinstance(bones := preset.get("bones"), dict):
        raise SataError(f"{path.name} is damaged: it lists no bones.")
    found = {}
    for name, fields in bones.items():
        try:
            note = Annotation.from_json(fields)
        except ValueError as error:
            raise SataError(f"In {path.name}, {error} is not valid for the bone {name}.") from None
        found[name] = replace(note, role=note.role or known_meaning(note.text))
    try:
        return Preset(found, BodyChoice.from_json(preset.get("body", {})))
    except ValueError as error:
        raise SataError(f"In {path.name}, {error} is not valid for the body.") from None

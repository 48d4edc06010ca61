"""Presets: an armature's annotations as a JSON file."""

import json
from dataclasses import replace
from pathlib import Path

from ...errors import SataError
from ...saving import output_file, write_whole
from ...versions import VERSIONS, upgraded
from ..core.annotations import Annotation, Annotations, known_meaning

_FORMAT = "sata-annotations"


def write_preset(path: Path, annotations: Annotations) -> None:
    bones = {name: note.to_json() for name, note in annotations.items()}
    preset = {"format": _FORMAT, "version": VERSIONS["preset"], "bones": bones}
    text = json.dumps(preset, ensure_ascii=False, indent=2)
    write_whole(output_file(path, [".json"], []), text.encode() + b"\n")


def read_preset(path: Path) -> Annotations:
    try:
        preset = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise SataError(f"{path.name} is no JSON file in UTF-8: {error}.") from error
    if not isinstance(preset, dict) or preset.get("format") != _FORMAT:
        raise SataError(f"{path.name} is no preset of SATA's annotations.")
    bones = upgraded("preset", preset.get("version"), preset, path.name).get("bones")
    if not isinstance(bones, dict):
        raise SataError(f"{path.name} is damaged: it lists no bones.")
    found = {}
    for name, fields in bones.items():
        try:
            note = Annotation.from_json(fields)
        except ValueError as error:
            raise SataError(f"In {path.name}, {error} is not valid for the bone {name}.") from None
        found[name] = replace(note, role=note.role or known_meaning(note.text))
    return found

"""The version of each format that users store, and every migration from an earlier one.

To change a format: raise its number, add the step from the number before, and keep a small file of
the old version in tests/data/released. No step is ever removed.
"""

import json
import re
from collections.abc import Callable
from typing import Any

from .errors import SataError

# A safetensors file's content is its tensors and its metadata. The others' is their JSON, or the
# property group itself for the scene's settings.
VERSIONS = {
    "scene settings": 2,
    "annotation": 1,
    "result record": 2,
    "body choice": 1,
    "preset": 2,
    "style": 2,
    "encoder": 1,
    "decoder": 1,
    "lexicon": 1,
    "tokens": 1,
    "prior": 1,
    "generator": 2,
    "checkpoint": 2,
    "role classifier": 1,
    "latents": 1,
    "embedding": 1,
}


def upgraded(kind: str, version: object, content: Any, name: str) -> Any:
    """The content in the current version of its format. `name` is what to call it in an error."""
    if type(version) is not int or not 1 <= version <= VERSIONS[kind]:
        raise SataError(f"{name} is damaged, or needs a later release of SATA.")
    for step in range(version, VERSIONS[kind]):
        content = _MIGRATIONS[kind, step](content)
    return content


def _corrections_move_to_the_character(settings: Any) -> Any:
    """Where two sources disagree on a chain, the later one keeps its own. So does a driver."""
    usual = {"strength": 1.0, "out": 0.0, "forward": 0.0, "twist": 0.0}
    for pair in settings.pairs:
        for chain in pair.chains if pair.target and not pair.target.library else ():
            chains, values = pair.target.sata_profile.chains, {n: getattr(chain, n) for n in usual}
            own = chains.get(chain.name) or chains.add()
            own.name = chain.name
            if values != usual and {n: getattr(own, n) for n in usual} in (usual, values):
                for name, value in values.items():
                    setattr(own, name, value)
                    setattr(chain, name, usual[name])
            if chain.driver == "nothing":
                own.driver, chain.driver = chain.driver, ""
    return settings


def _record_names_the_played_action(fields: dict[str, Any]) -> dict[str, Any]:
    return fields | {"played": fields["title"]}


def _preset_is_a_whole_profile(fields: dict[str, Any]) -> dict[str, Any]:
    return {"body": {}, "corrections": [], "style": "", "export": {}} | fields


def _style_names_its_clips_fields(content: Any) -> Any:
    tensors, metadata = content
    about, names = json.loads(metadata["style"]), ("name", "names", "floor", "annotations", "fps")
    rows = about["clips"].values()
    about["clips"] = [dict(zip(names, row, strict=False), choice={}) for row in rows]
    return tensors, metadata | {"style": json.dumps(about)}


def _generator_renames_two_layers(content: Any) -> Any:
    tensors, metadata = content
    for old, new in (("listener", "prompt_encoder"), ("spelled", "dequantized")):
        tensors = {re.sub(rf"^(model/)?{old}\.", rf"\1{new}.", k): v for k, v in tensors.items()}
    return tensors, metadata


_MIGRATIONS: dict[tuple[str, int], Callable[[Any], Any]] = {
    ("scene settings", 1): _corrections_move_to_the_character,
    ("result record", 1): _record_names_the_played_action,
    ("preset", 1): _preset_is_a_whole_profile,
    ("style", 1): _style_names_its_clips_fields,
    ("generator", 1): _generator_renames_two_layers,
    ("checkpoint", 1): _generator_renames_two_layers,
}

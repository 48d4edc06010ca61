"""What an animator, or Gemini, has said about single joints."""

import difflib
import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from ...errors import SataError
from .roles import CENTRE, CHAINS, LIMBS, ORDINALS, PARTS, SIDES, Role, sentence, vocabulary

MOST_LETTERS = 400


@dataclass(frozen=True)
class Annotation:
    text: str = ""
    role: Role | None = None  # what the text means. Fields that it does not settle are empty.
    origin: str = "user"  # of the text: user or gemini
    left_out: bool = False
    foot: bool | None = (
        None  # its limb stands on it, or never stands; None: the rig's shape decides
    )
    limit: float | None = None  # the most that it turns on its parent, in degrees

    def __bool__(self) -> bool:
        return replace(self, origin="user") != Annotation()

    def to_json(self) -> dict[str, Any]:
        fields = vars(self) | {"role": self.role and self.role._asdict()}
        return {name: value for name, value in fields.items() if value != getattr(Annotation, name)}

    @classmethod
    def from_json(cls, fields: Any) -> "Annotation":
        """Raises ValueError with the field that is wrong."""
        if not isinstance(fields, dict):
            raise ValueError("its entry")
        for name, value in fields.items():
            if name not in _CHECKS or not _CHECKS[name](value):
                raise ValueError(name)
        role = Role(**{"side": ""} | fields["role"]) if fields.get("role") else None
        return replace(cls(**fields), role=role)


Annotations = Mapping[str, Annotation]  # by the bone's name


def _is_role(fields: Any) -> bool:
    choices: dict[str, Any] = {"chain": CHAINS, "part": PARTS, "side": ("", CENTRE, *SIDES)}
    choices["number"] = range(len(ORDINALS))
    is_whole = isinstance(fields, dict) and "chain" in fields
    return is_whole and all(value in choices.get(name, ()) for name, value in fields.items())


_CHECKS = {
    "text": lambda text: isinstance(text, str),
    "role": lambda role: role is None or _is_role(role),
    "origin": lambda origin: origin in ("user", "gemini"),
    "left_out": lambda flag: isinstance(flag, bool),
    "foot": lambda flag: flag is None or isinstance(flag, bool),
    "limit": lambda limit: limit is None or (type(limit) in (int, float) and 0 <= limit < math.inf),
}


@cache
def phrases() -> dict[str, Role]:
    """Short names for whole chains. They, and the built-in sentences, need no T5."""
    found = {chain: Role(chain, side="") for chain in CHAINS}
    for role in (role for role in vocabulary() if role.chain in LIMBS):
        found[f"{ORDINALS[role.number]} {role.side} {role.chain}".strip()] = role._replace(part="")
    return found


@cache
def _known() -> dict[str, Role]:
    said = {sentence(role): role for role in vocabulary()} | phrases()
    return {_plain(text): role for text, role in said.items()}


def _plain(text: str) -> str:
    return " ".join(text.casefold().split()).rstrip(".").removeprefix("the ")


def known_meaning(text: str) -> Role | None:
    return _known().get(_plain(text))


def unread(annotations: Annotations) -> list[str]:
    """The texts that only T5 can give a role."""
    return sorted({note.text for note in annotations.values() if note.text and not note.role})


def with_meanings(annotations: Annotations, meanings: Mapping[str, Role]) -> Annotations:
    return {
        name: replace(note, role=note.role or meanings.get(note.text))
        for name, note in annotations.items()
    }


def misfits(annotations: Annotations, names: tuple[str, ...], rig: str) -> list[str]:
    """A line for the report on each annotated bone that the rig lacks. Raises if it lacks all."""
    missing = {
        name: "".join(f" (is it {like}?)" for like in difflib.get_close_matches(name, names, 1))
        for name in annotations
        if name not in names
    }
    if missing and len(missing) == len(annotations):
        example = "".join(next(iter(missing.items())))
        raise SataError(
            f"The preset is for another rig: {rig} has none of its bones, such as {example}."
        )
    return [f"Check the preset: {rig} has no bone {name}{hint}" for name, hint in missing.items()]

"""What the generator is told about a segment of motion: its kind, its way, and many wordings."""

import random
import re
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from ...generation.vocabulary import OTHER, UNKNOWN

_TABLE = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
WAYS: dict[str, list[str]] = _TABLE["ways"]
_WORDINGS_EACH = 48


@dataclass(frozen=True)
class Kind:
    caption: str
    wordings: list[str]
    unless: str = "$^"
    cue: str = ""
    pace: tuple[float, float] | None = None
    seconds: float = 3.0


KINDS = {name: Kind(**fields) for name, fields in _TABLE["kinds"].items()}


class Label(NamedTuple):
    kind: str
    way: str = ""


def kinds_of(caption: str) -> list[str]:
    caption = caption.lower().replace("_", " ")
    if _says(_TABLE["muddled"], caption) and not _says("march|jacks|(step)?stool, stand", caption):
        return [OTHER]
    found = [
        name
        for name, kind in KINDS.items()
        if _says(kind.caption, caption) and not _says(kind.unless, caption)
    ]
    return found or [OTHER]


def _says(pattern: str, caption: str) -> bool:
    """A match may not start inside a word: "drunk" is no run, though "running" is."""
    return bool(re.search(f"(?:(?<![a-z])|(?![a-z]))(?:{pattern})", caption))


def wordings(label: Label) -> list[str]:
    """The same ones every time, since T5 embeds them once."""
    rng = random.Random(str(label))
    verbs = _TABLE["unknown"] if label.kind == UNKNOWN else KINDS[label.kind].wordings
    is_gait = label.kind != "idle" and label.kind in KINDS and KINDS[label.kind].pace
    ways = WAYS[label.way] if label.way else [""] * 16 + (WAYS["forward"] if is_gait else [])
    if label.kind == "turn":
        ways = [way for way in ways if "turn" not in way]
    if label.way:
        verbs = [verb for verb in verbs if not verb.startswith("=")]
    plain = [f"{verb.lstrip('=')} {ways[0]}".strip() for verb in verbs]
    count = _WORDINGS_EACH // 3 if label.way and len(verbs) < 10 else _WORDINGS_EACH
    mixed = [
        _worded(rng.choice(verbs), rng.choice(ways), rng) for _ in range(max(count, len(verbs)))
    ]
    return list(dict.fromkeys(plain + mixed))


def _worded(phrase: str, way: str, rng: random.Random) -> str:
    verb, *rest = f"{phrase} {way}".split()
    if verb.startswith("="):
        return phrase[1:]
    subject, form = rng.choice(_TABLE["subjects"]), rng.random()
    if form < 0.4:
        return rng.choice(_TABLE["frames"]).format(" ".join([verb, *rest]))
    if form < 0.75:
        return " ".join([subject, _third_person(verb), *rest])
    return " ".join([*rng.choice([[], [subject], [subject, "is"]]), _participle(verb), *rest])


def _third_person(verb: str) -> str:
    if verb == "have":
        return "has"
    return (
        re.sub("(?<=[^aeiou])y$", "ie", verb) + "e" * bool(re.search("(s|sh|ch|x|o)$", verb)) + "s"
    )


def _participle(verb: str) -> str:
    if verb == "die":
        return "dying"
    doubles = re.fullmatch("(qu|[^aeiou]+)[aeiou][^aeiouwxy]", verb)
    return (verb + verb[-1] if doubles else re.sub("(?<=[^eo])e$", "", verb)) + "ing"

"""`Options` as the flags of a command."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import field, fields, make_dataclass
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

from tyro.conf import OmitArgPrefixes, arg

from ..errors import ChoiceNeededError, SataError
from ..motion.core.direction import CorrectionKey, Pin
from ..motion.core.export import Export
from ..motion.core.options import Contacts, Correction, Job, Options, names_for

Output = Annotated[str, arg(aliases=["-o"], metavar="PATH")]  # a Path forgets a closing slash
ExportFlags = OmitArgPrefixes[Export]
# These options are typed as words, in this form.
_EXAMPLES = {
    "corrections": "left arm: out=20, forward=5, twist=0, strength=0.5, driver=right arm",
    "contacts": "left leg: 10 to 24, 40 to 55",
    "correction_keys": "left arm: frame=10, out=20, forward=5, twist=0, strength=0.5",
    "pins": "left arm: first=10, last=40, ease=8, place=0.4 -0.3 1.1, bone=hips",
}


def _flags_for(job: Job) -> Any:
    flags: list[Any] = []
    for option in (each for each in fields(Options) if each.name in names_for(job)):
        kind, default, meaning = option.type, option.default, option.metadata["meaning"]
        if example := _EXAMPLES.get(option.name):
            kind, default, meaning = tuple[str, ...], (), f'{meaning} Each is like "{example}".'
        flags.append((option.name, Annotated[kind, arg(help=meaning)], field(default=default)))
    return OmitArgPrefixes[make_dataclass("Options", flags, frozen=True)]  # type: ignore[misc]


if TYPE_CHECKING:
    RetargetFlags = Options
    BlendFlags = Options
    GenerateFlags = Options
else:
    RetargetFlags, BlendFlags, GenerateFlags = map(_flags_for, ("retarget", "blend", "generate"))


def options_from(flags: Any) -> Options:
    values = dict(vars(flags))
    for name, parse in _PARSERS.items():
        try:
            values[name] = parse(values.get(name, ()))
        except (ValueError, TypeError):
            flag = name.replace("_", "-")
            raise SataError(
                f'--{flag} cannot be read: write each like "{_EXAMPLES[name]}".'
            ) from None
    return Options(**values)


def parts_from(text: str) -> dict[str, float]:
    pairs = (part.partition("=") for part in text.split(",") if part.strip())
    try:
        return {name.strip(): float(share or 1) for name, _, share in pairs}
    except ValueError:
        raise SataError('--parts cannot be read: write it like "left arm,spine=0.5".') from None


def _entries(kind: Any, texts: tuple[str, ...]) -> tuple[Any, ...]:
    found = []
    for chain, settings in map(_split, texts):
        pairs = (re.split(r"\s*=\s*", setting) for setting in settings)
        values: dict[str, Any] = {name: _KINDS.get(name, float)(value) for name, value in pairs}
        values |= {"path": (values.pop("place"),)} if "place" in values else {}
        found.append(kind(chain, **values))
    return tuple(found)


def _contacts(texts: tuple[str, ...]) -> Contacts:
    return {
        leg: [(int(first), int(last)) for first, last in (span.split("to") for span in spans)]
        for leg, spans in map(_split, texts)
    }


def _split(text: str) -> tuple[str, list[str]]:
    name, parts = text.split(":", 1)
    return name.strip(), [part.strip() for part in parts.split(",") if part.strip()]


_KINDS: dict[str, Any] = {"driver": str, "bone": str, "place": str.split}
_KINDS |= dict.fromkeys(("first", "last", "ease"), int)
_PARSERS: dict[str, Callable[[tuple[str, ...]], Any]] = {
    "corrections": partial(_entries, Correction),
    "contacts": _contacts,
    "correction_keys": partial(_entries, CorrectionKey),
    "pins": partial(_entries, Pin),
}


@contextmanager
def naming(**flags: str) -> Iterator[None]:
    """Has an error that asks for one of the API's arguments ask for this flag instead."""
    try:
        yield
    except ChoiceNeededError as error:
        raise ChoiceNeededError(error.problem, flags[error.argument]) from None

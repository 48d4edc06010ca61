"""`Options` as the flags of a command."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import field, fields, make_dataclass
from typing import TYPE_CHECKING, Annotated, Any

from tyro.conf import OmitArgPrefixes, arg

from ..errors import ChoiceNeededError, SataError
from ..motion.core.export import Export
from ..motion.core.options import Contacts, Correction, Job, Options, names_for

Output = Annotated[str, arg(aliases=["-o"], metavar="PATH")]  # a Path forgets a closing slash
ExportFlags = OmitArgPrefixes[Export]
# These options are typed as words, in this form.
_EXAMPLES = {
    "corrections": "left arm: out=20, forward=5, twist=0, strength=0.5, driver=right arm",
    "contacts": "left leg: 10 to 24, 40 to 55",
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
    for name, parse in (("corrections", _corrections), ("contacts", _contacts)):
        try:
            values[name] = parse(values.get(name, ()))
        except (ValueError, TypeError):
            raise SataError(
                f'--{name} cannot be read: write each like "{_EXAMPLES[name]}".'
            ) from None
    return Options(**values)


def _corrections(texts: tuple[str, ...]) -> tuple[Correction, ...]:
    found = []
    for chain, settings in map(_split, texts):
        pairs = (re.split(r"\s*=\s*", setting) for setting in settings)
        values: dict[str, Any] = {
            name: value if name == "driver" else float(value) for name, value in pairs
        }
        found.append(Correction(chain, **values))
    return tuple(found)


def _contacts(texts: tuple[str, ...]) -> Contacts:
    return {
        leg: [(int(first), int(last)) for first, last in (span.split("to") for span in spans)]
        for leg, spans in map(_split, texts)
    }


def _split(text: str) -> tuple[str, list[str]]:
    name, parts = text.split(":")
    return name.strip(), [part.strip() for part in parts.split(",") if part.strip()]


@contextmanager
def naming(**flags: str) -> Iterator[None]:
    """Has an error that asks for one of the API's arguments ask for this flag instead."""
    try:
        yield
    except ChoiceNeededError as error:
        raise ChoiceNeededError(error.problem, flags[error.argument]) from None

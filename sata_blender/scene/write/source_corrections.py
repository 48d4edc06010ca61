"""What an animator has corrected for one source on one target, and for single clips of it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from ...motion.core.options import Contacts, Correction, Options, overridden
from ...motion.core.take import Take
from ..stored.record import contacts_name


@dataclass(frozen=True)
class SourceCorrections:
    floor: Any = "rest"
    corrections: tuple[Correction, ...] = ()  # in place of the character's own
    contacts: Mapping[str, Contacts] = field(default_factory=dict)  # by `contacts_name`

    def applied(self, options: Options, take: Take) -> Options:
        take = take.between(*options.frames) if options.frames else take
        return replace(
            options,
            floor=self.floor,
            corrections=overridden(options.corrections, self.corrections),
            contacts=self.contacts.get(contacts_name(take, options), {}),
        )

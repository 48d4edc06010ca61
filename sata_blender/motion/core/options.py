"""What an animator may ask of one retarget."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

RootMotion = Literal["auto", "root", "hips", "object", "in-place"]
Contacts = dict[str, list[tuple[int, int]]]  # by the source's leg: (start, stop) in its frames
NOTHING = "nothing"


@dataclass(frozen=True)
class Correction:
    """Chains go by their labels in `Body.chains`."""

    chain: str
    driver: str = ""  # one of the source's chains, NOTHING, or "" for the usual one
    strength: float = 1.0
    offset: tuple[float, float, float] = (0.0, 0.0, 0.0)  # out, forward and twist, in radians


@dataclass(frozen=True)
class Options:
    raw: bool = False  # the network's own poses, height and steps, under the source's heading
    mirror: bool = False
    root_motion: RootMotion = "auto"
    is_styled: bool = False  # then the network leads, even between bodies of one plan
    has_floor: bool = True
    floor: float | None = None  # its height in the world; None: where the rest pose stands
    corrections: tuple[Correction, ...] = ()
    contacts: Contacts = field(default_factory=dict)  # in place of those that are detected

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "Options":
        """The reverse of `dataclasses.asdict`."""
        corrections = tuple(Correction(**each) for each in fields["corrections"])
        return replace(cls(**fields), corrections=corrections)


USUAL = Options()

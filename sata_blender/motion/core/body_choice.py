"""What an animator has said of a body as a whole, where the rig alone leaves a doubt."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

PLANS = ("biped", "quadruped", "arthropod", "bird", "dragon", "dinosaur", "fish", "serpent")
FLESH = ("skin", "bones")
Numbers = tuple[float, ...]


@dataclass(frozen=True)
class BodyChoice:
    """Whatever is left empty is found from the rig. Directions are in the world, at rest."""

    plan: str = ""  # of PLANS
    front: Numbers | None = None
    up: Numbers | None = None
    flesh: str = ""  # of FLESH: only the bones that move a mesh, or all of them
    confirmed: bool = False  # the reading was picked, so it raises no doubts
    # The pose in which the body stands: by bone, a quaternion away from the rest pose.
    reference: Mapping[str, Numbers] = field(default_factory=dict)
    reference_name: str = ""  # where that was taken from

    def __bool__(self) -> bool:
        return self != AUTOMATIC

    def over(self, other: "BodyChoice") -> "BodyChoice":
        """With the other's word wherever this one has none."""
        return replace(other, **{name: value for name, value in vars(self).items() if value})

    def to_json(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value}

    @classmethod
    def from_json(cls, fields: Any) -> "BodyChoice":
        """Raises ValueError with the field that is wrong."""
        if not isinstance(fields, dict):
            raise ValueError("its entry")
        for name, value in fields.items():
            if name not in _CHECKS or not _CHECKS[name](value):
                raise ValueError(name)
        ways: dict[str, Any] = {
            name: tuple(fields[name]) for name in ("front", "up") if name in fields
        }
        reference = {bone: tuple(q) for bone, q in fields.get("reference", {}).items()}
        return replace(cls(**fields | ways), reference=reference)


def _are_numbers(value: Any, count: int) -> bool:
    is_listed = isinstance(value, list | tuple) and len(value) == count
    return (
        is_listed
        and all(type(x) in (int, float) and math.isfinite(x) for x in value)
        and any(value)
    )


_CHECKS = {
    "plan": PLANS.__contains__,
    "front": lambda way: _are_numbers(way, 3),
    "up": lambda way: _are_numbers(way, 3),
    "flesh": FLESH.__contains__,
    "confirmed": lambda flag: isinstance(flag, bool),
    "reference": lambda pose: (
        isinstance(pose, dict) and all(_are_numbers(q, 4) for q in pose.values())
    ),
    "reference_name": lambda name: isinstance(name, str),
}
AUTOMATIC = BodyChoice()

"""The other bodies that a rig could be taken for."""

from contextlib import suppress

import numpy as np

from ...errors import SataError
from ..anatomy import anatomy_of
from ..anatomy.readings import readings
from ..core.body_choice import Numbers
from .rig import Rig


def alternatives(rig: Rig, within: float = np.inf) -> list[Rig]:
    """The likeliest first, each unlike the others. `within` is in a reading's score."""
    found = {describe_reading(rig): rig}
    for reading in readings(rig.sample, every=True):
        if reading.score > rig.anatomy.reading.score - within:
            with suppress(SataError):
                other = Rig.from_anatomy(anatomy_of(reading), rig.sample)
                if other.body.roles != rig.body.roles or _ways(other) != _ways(rig):
                    found.setdefault(describe_reading(other), other)
    return list(found.values())[1:]


def describe_reading(rig: Rig) -> str:
    """Such as "quadruped, facing -Y"."""
    front, up = _ways(rig)
    by_bones = rig.anatomy.reading.choice.flesh == "bones"
    parts = [rig.body.plan, f"facing {front}", f"{up} up" * (up != "+Z"), "all bones" * by_bones]
    return ", ".join(filter(None, parts))


def describe_limbs(rig: Rig) -> str:
    """Such as "4 legs, 2 wings and a tail"."""
    body = rig.body
    kinds = [
        "leg" if x.bears_weight and x.role.chain == "arm" else x.role.chain for x in body.limbs
    ]
    parts = [f"{kinds.count(k)} {k}" + "s" * (kinds.count(k) > 1) for k in sorted(set(kinds))]
    *most, last = parts + [f"a {chain}" for chain in ("head", "tail") if body.chain(chain)] or [
        "a spine"
    ]
    return " and ".join(filter(None, [", ".join(most), last]))


def _ways(rig: Rig) -> tuple[str, str]:
    choice = rig.anatomy.reading.choice
    return _axis_name(choice.front), _axis_name(choice.up)


def _axis_name(way: Numbers | None) -> str:
    axis = int(np.abs(way or 0).argmax())
    return f"{'-' if way and way[axis] < 0 else '+'}{'XYZ'[axis]}"

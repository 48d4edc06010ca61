"""What an animator may ask of a retarget: the same in the panel, the command and the API."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path
from typing import Any, Literal, get_args

from ...errors import SataError
from .direction import CorrectionKey, Pin, check_correction

RootMotion = Literal["auto", "root", "hips", "object", "in-place"]
RootChannel = Literal["auto", "body", "none"]
ModelName = Literal["compact", "full"]
Striker = Literal["auto", "jaws", "forelimb", "tail", "wing"]
Gait = Literal["auto", "walk", "trot", "gallop", "hop"]
Job = Literal["retarget", "blend", "generate"]
Contacts = Mapping[str, Sequence[tuple[int, int]]]  # spans of frames, by the source's leg
NOTHING = "nothing"
_RETARGET: tuple[Job, ...] = ("retarget",)
_MOST_REDUCTION = 20.0  # in degrees


@dataclass(frozen=True)
class Correction:
    """A change to one of the target's chains, such as "left arm". Angles are in degrees."""

    chain: str
    driver: str = ""  # one of the source's chains, NOTHING, or "" for the usual one
    strength: float = 1.0
    out: float = 0.0
    forward: float = 0.0
    twist: float = 0.0

    def __post_init__(self) -> None:
        check_correction(self.chain, self.strength, self.out + self.forward + self.twist)


def overridden(usual: Sequence[Correction], own: Sequence[Correction]) -> tuple[Correction, ...]:
    """`own` replace the usual ones of their chains. One that only names a driver does no more."""
    before, chains = {each.chain: each for each in usual}, {each.chain for each in own}
    return (
        *(each for each in usual if each.chain not in chains),
        *(
            replace(before.get(each.chain, each), driver=each.driver)
            if each.driver and each == Correction(each.chain, each.driver)
            else each
            for each in own
        ),
    )


def _option(default: Any, meaning: str, jobs: tuple[Job, ...] = get_args(Job)) -> Any:
    about = {"meaning": meaning, "jobs": jobs}
    return (
        field(default_factory=dict, metadata=about)
        if default == {}
        else field(default=default, metadata=about)
    )


@dataclass(frozen=True)
class Options:
    """Each field is a setting of the panel and a flag of the command."""

    raw: bool = _option(False, "Keep the network's own result, without polish.")
    mirror: bool = _option(False, "Exchange left and right.", ("retarget", "blend"))
    root_motion: RootMotion = _option("auto", "What carries the travel.")
    frames: tuple[int, int] | None = _option(
        None, "The first and last of the source's frames to use.", _RETARGET
    )
    bones: tuple[str, ...] = _option(
        (), "Key only these. The others keep the target's own animation.", _RETARGET
    )
    reduce_keys: float = _option(0.0, "Drop the keys that matter less than so many degrees.")
    floor: Literal["rest", "none"] | float = _option(
        "rest", "What the target stands on: its own floor, none, or a height.", _RETARGET
    )
    corrections: tuple[Correction, ...] = _option((), "Changes to single chains.")
    contacts: Contacts = _option(
        {}, "The first and last frames in which a source's foot is planted.", _RETARGET
    )
    style: Path | None = _option(None, "A style, as fine-tuning writes it.")
    model: ModelName | None = _option(
        None, "The size of the network. The default is full on CUDA, and else compact."
    )
    weights: Path | None = _option(None, "A folder of weights, as `sata train` writes it.")
    avoid_skin: float = _option(1.0, "How far limbs are moved out of the skin, from 0 to 1.")
    native: float = _option(
        1.0, "At 0 a creature mimics the source. At 1 it does the same in its own way."
    )
    seed: int = _option(0, "Another number gives a creature another take.", ("retarget", "blend"))
    strike: Striker = _option("auto", "What a creature strikes with.")
    gait: Gait = _option("auto", "A creature's gait. The default suits its body and its speed.")
    root_translation: RootChannel = _option(
        "auto",
        "The root takes the source's own path or a smooth one, stays under the hips, or rests.",
    )
    root_turn: RootChannel = _option(
        "auto", "The root turns as the source's does or smoothly, exactly with the hips, or never."
    )
    root_height: RootChannel = _option(
        "auto", "The root rises as the source's does, whenever the body leaves the floor, or never."
    )
    loop: bool = _option(False, "Trim the take to its best cycle, and close that.")
    mark_feet: bool = _option(False, "Put a marker on the action wherever a foot is planted.")
    correction_keys: tuple[CorrectionKey, ...] = _option(
        (), "Changes to single chains that vary over time.", _RETARGET
    )
    pins: tuple[Pin, ...] = _option((), "Hands, feet or a head that hold to a place.", _RETARGET)

    def __post_init__(self) -> None:
        for name in ("style", "weights"):  # a script may well pass a string
            object.__setattr__(self, name, Path(path) if (path := getattr(self, name)) else None)
        is_height = not isinstance(self.floor, str) and math.isfinite(self.floor)
        for is_wrong, rule in (
            (
                self.root_motion not in get_args(RootMotion),
                f"Root motion is one of {', '.join(get_args(RootMotion))}",
            ),
            (
                {self.root_translation, self.root_turn, self.root_height}
                - {*get_args(RootChannel)},
                "The root's translation, turn and height are each auto, body or none",
            ),
            (self.model not in (None, *get_args(ModelName)), "The model is compact or full"),
            (
                self.frames and self.frames[1] < self.frames[0],
                "The frame range ends before it starts",
            ),
            (
                not 0 <= self.reduce_keys <= _MOST_REDUCTION + 1e-3,
                "Key reduction is from 0 to 20 degrees",
            ),
            (not 0 <= self.avoid_skin <= 1, "Avoiding the skin has a strength from 0 to 1"),
            (not 0 <= self.native <= 1, "Native is from 0 to 1"),
            (self.seed < 0, "The seed is 0 or more"),
            (
                self.strike not in get_args(Striker),
                f"Strike is one of {', '.join(get_args(Striker))}",
            ),
            (self.gait not in get_args(Gait), f"The gait is one of {', '.join(get_args(Gait))}"),
            (
                not is_height and self.floor not in ("rest", "none"),
                "The floor is rest, none or a height",
            ),
        ):
            if is_wrong:
                raise SataError(f"{rule}.")

    @property
    def has_floor(self) -> bool:
        return self.floor != "none"

    @property
    def directed(self) -> set[str]:
        """The chains that have a correction or a pin."""
        asked: list[Any] = [*self.corrections, *self.correction_keys, *self.pins]
        return {each.chain for each in asked}

    def only_for(self, job: Job) -> "Options":
        """With the defaults for what does not apply to the job."""
        return Options(**{name: getattr(self, name) for name in names_for(job)})

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"style": str(self.style or ""), "weights": str(self.weights or "")}

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> "Options":
        plain = cls(**values)
        return replace(
            plain,
            frames=plain.frames and (plain.frames[0], plain.frames[1]),
            bones=tuple(plain.bones),
            corrections=tuple(Correction(**each) for each in values["corrections"]),
            correction_keys=tuple(CorrectionKey(**each) for each in values["correction_keys"]),
            pins=tuple(Pin(**each) for each in values["pins"]),
        )


def names_for(job: Job) -> list[str]:
    return [each.name for each in fields(Options) if job in each.metadata["jobs"]]


DEFAULTS = Options()

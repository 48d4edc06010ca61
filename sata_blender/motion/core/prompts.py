"""What an animator asks of the generator."""

import re
from dataclasses import dataclass, replace

from ...errors import SataError

LONGEST_SECONDS, MOST_TAKES, LARGEST_SEED = 60, 8, 999_999_999
# Their embeddings ship with the generator, so they need no T5.
EXAMPLES = (
    "sneak forward, then jump",
    "walk",
    "run",
    "jump",
    "attack",
    "stand still",
    "walk, then turn left, then run",
    "turn right",
    "walk backward",
    "walk like a zombie",
    "punch, then kick",
    "wave hello",
    "dance",
    "sit down",
    "get hit, then fall dead",
    "swim",
    "fly",
    "take off and fly",
    "bite",
    "die",
    "walk while waving",
)
_MOST_STEPS = 12
_THEN = re.compile(r"(?:\band\s+)?\bthen\b")
_WHILE = re.compile(r"\bwhil(?:e|st)\b")


def steps_of(text: str) -> list[str]:
    """The parts between "then"s, spelled as the captions are."""
    return _parts(_THEN, text.lower())


def actions_of(step: str) -> list[str]:
    """What a step does at once: "walk while waving" is "walk" and "wave hello"."""
    parts = _parts(_WHILE, step)
    return [_as_an_example(part) for part in parts] if parts[1:] else [step]


def _parts(joint: re.Pattern[str], text: str) -> list[str]:
    parts = (" ".join(part.split()).strip(" ,;.!") for part in joint.split(text))
    return [part for part in parts if part]


def _as_an_example(text: str) -> str:
    stem, examples = text.removesuffix("ing"), [s for each in EXAMPLES for s in steps_of(each)]
    alike = [each for each in examples if each.split()[0] in (stem, f"{stem}e", stem[:-1])]
    return min(alike, key=len, default=text)


@dataclass(frozen=True)
class Prompt:
    text: str
    seconds: float = 0.0  # of the whole take; 0 gives each step its usual length
    seed: int = 0

    def __post_init__(self) -> None:
        if not self.steps:
            raise SataError(f'Say what the rig should do, such as "{EXAMPLES[0]}".')
        if len(self.steps) > _MOST_STEPS:
            raise SataError(
                f"A prompt may have {_MOST_STEPS} steps, and this has {len(self.steps)}."
            )
        if any(len(actions_of(step)) > 2 for step in self.steps):
            raise SataError('A step can do two things at once, so it takes one "while".')
        least = 0.5 * len(self.steps)
        if self.seconds and not least <= self.seconds <= LONGEST_SECONDS:
            raise SataError(
                f"The length is {self.seconds:g} seconds, and must be from {least:g} to "
                f"{LONGEST_SECONDS} for this prompt."
            )
        if not 0 <= self.seed <= LARGEST_SEED:
            raise SataError(f"The seed is {self.seed}, and must be from 0 to {LARGEST_SEED}.")

    def takes(self, count: int) -> list["Prompt"]:
        """Each has the next seed, so that any one of them can be made again alone."""
        if not 1 <= count <= MOST_TAKES:
            raise SataError(f"There can be 1 to {MOST_TAKES} takes, and not {count}.")
        return [replace(self, seed=(self.seed + n) % (LARGEST_SEED + 1)) for n in range(count)]

    @property
    def title(self) -> str:
        """Short, since Blender cuts an action's name at 63 bytes."""
        return f"{', '.join(self.steps)[:28].rstrip(', ').capitalize()} #{self.seed}"

    @property
    def steps(self) -> list[str]:
        return steps_of(self.text)

"""What a generator was taught, as its own file records it."""

from dataclasses import dataclass

OTHER = "other"  # a clip that is known by its own caption only
UNKNOWN = "unknown"  # a prompt that is like no caption


@dataclass(frozen=True)
class Vocabulary:
    kinds: list[str]  # of action, then OTHER and UNKNOWN
    ways: list[str]  # "" first: left, backward, slow and so on
    plans: list[str]
    seconds: dict[str, float]  # each kind's usual length
    once: list[str]  # the kinds that happen once, and do not go on
    shown: dict[str, list[str]]  # by "kind way", the plans that showed it well enough, best first

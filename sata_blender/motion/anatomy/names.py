"""What a bone's name hints at."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from ..core.words import WORD
from .vocabulary import CORNERS, UNSPACED, tags_by_word

_SHARED_WORD = 0.7  # of the names
_FEW_NAMES, _KEPT_NAMES = 4, 8192
_UNCASED = "Lo", "Lm"  # the Unicode categories of the scripts that have no spaces
_OTHER_LETTERS = re.compile(r"[^\W\d_]*[^\W\x00-\x7f][^\W\d_]*")
# Riggers run these into the words that they qualify: "frontlegleft", "lupperleg".
_QUALIFIERS = frozenset({"back", "mid", "up", "upper", "low", "lower", "bone", "joint"})
_SHORTEST_PART = 3  # in letters, but for a side's initial


@dataclass(frozen=True)
class Hint:
    tags: frozenset[str] = frozenset()

    def says(self, *tags: str) -> bool:
        return not self.tags.isdisjoint(tags)

    @property
    def side(self) -> int:
        """1 for left, -1 for right, 0 for neither or both."""
        return ("left" in self.tags) - ("right" in self.tags)


def read_names(names: Sequence[str]) -> list[Hint]:
    """One hint per name. A word in nearly every name ("Ctrl", "DEF") says nothing."""
    split = [_split(name) for name in names]
    most = max(_SHARED_WORD * len(names), _FEW_NAMES)
    counts = Counter(word for words in split for word in set(words))
    shared = {word for word, count in counts.items() if count > most}
    shared -= {"tail", "leg", "tentacle"}  # a snake or a spider really is mostly one thing
    return [_hint([word for word in words if word not in shared]) for words in split]


def deforming_by_name(names: Sequence[str]) -> list[bool]:
    """Which bones an exported control rig calls its deforming ones; empty for any other rig."""
    flags = ["def" in _split(name) for name in names]
    return flags if _FEW_NAMES < sum(flags) < _SHARED_WORD * len(names) else []


@lru_cache(maxsize=_KEPT_NAMES)
def _split(name: str) -> list[str]:
    name = unicodedata.normalize("NFKC", name).rpartition(":")[2]
    others: list[str] = []
    if not name.isascii():
        for word, english in UNSPACED.items():
            name = name.replace(word, f" {english} ")
        letters = unicodedata.normalize("NFKD", name.replace("ß", "ss"))
        kept = (letter for letter in letters if not unicodedata.combining(letter))
        name = "".join(" " if unicodedata.category(each) in _UNCASED else each for each in kept)
        others, name = _OTHER_LETTERS.findall(name), _OTHER_LETTERS.sub(" ", name)
    words = (word.lower() for word in others + WORD.findall(name))
    return [part for word in words for part in _parts(word)]


def _parts(word: str) -> list[str]:
    """The known words that were run together in it, or else itself."""
    if word in tags_by_word():
        return [word]
    if whole := _known_words(word):
        return whole
    if word[0] in "lr" and (rest := _known_words(word[1:])):
        return [word[0], *rest]
    if word[-1] in "lrs" and (rest := _known_words(word[:-1])):  # a side, or a plural
        return [*rest, word[-1]]
    return [word]


def _known_words(letters: str) -> list[str]:
    """Those that make up all of it, the longest first."""
    for stop in range(len(letters), _SHORTEST_PART - 1, -1):
        first, rest = letters[:stop], letters[stop:]
        is_known = first in tags_by_word() or first in _QUALIFIERS
        if is_known and (not rest or (others := _known_words(rest))):
            return [first, *others] if rest else [first]
    return []


def _hint(words: list[str]) -> Hint:
    joined = [a + b for a, b in pairwise(words) if len(a + b) > _SHORTEST_PART]
    tags = {tag for word in words + joined for tag in tags_by_word().get(word, ())}
    if corners := [CORNERS[word] for word in words if word in CORNERS]:
        end, side = corners[0]  # in "L_Fr_Leg" the second letter is no side
        tags |= {end, side} if tags.isdisjoint(("left", "right")) else {end}
    if "forearm" in joined:
        tags.discard("front")
    if "back" in words and "leg" in tags:
        tags.add("rear")
    if words in (["back"], ["shoulder", "s"]):
        tags.add("spine")
    if "neck" in tags:
        tags.discard("twist")
    if not tags.isdisjoint(("toe", "leg", "fin", "tail", "spine")):  # as in "MiddleLeg"
        tags.discard("finger")
    if "fin" in tags:
        tags.discard("dressing")
    return Hint(frozenset(tags))

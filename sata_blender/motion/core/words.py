"""The words in a bone's name or a sentence. "Elegant" holds no leg, and "upright" no side."""

import re

WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
# Riggers and animators run these into the next word, or the last: "foreleg", "handslot".
_PREFIXES = (
    "fore|hind|front|back|rear|mid|up|upper|low|lower|left|right|l|hand|main|off|shot"
    "|r(?!ear)"  # which is no right ear
)
_SUFFIXES = "s|left|right|l|r|bone|joint|point|ment|slot|socket|holder|tip|end"
_PARTS = (
    "arm|leg|hand|foot|toe|hip|thigh|knee|shin|calf|ankle|heel|shoulder|collar|clavicle|elbow|wrist"
    "|palm|thumb|index|middle|ring|pinky|finger|paw|claw|hoof|wing|fin|eye|ear|horn|side|weapon"
)
_BODY_PART = f"(?:{_PREFIXES})*(?:{_PARTS})+s?"
_SIDE = re.compile(f"(left|right)(?:{_BODY_PART}|wards?)?|{_BODY_PART}(left|right)|([lr])")
_OTHER = {"left": "right", "right": "left", "l": "r", "r": "l"}


def mentions(text: str, *words: str) -> bool:
    """Whether the text has one of the words, alone, in the plural or in a usual compound."""
    pattern = f"(?:{_PREFIXES})*(?:{'|'.join(words)})(?:{_SUFFIXES})*"
    return any(re.fullmatch(pattern, word.lower()) for word in WORD.findall(text))


def other_side(text: str) -> str:
    """With left and right exchanged, each in the case that it had."""
    return WORD.sub(lambda word: _swapped(word[0]), text)


def _swapped(word: str) -> str:
    if not (found := _SIDE.fullmatch(word.lower())):
        return word
    start, stop = found.span(found.lastindex or 0)
    side, other = word[start:stop], _OTHER[word[start:stop].lower()]
    cased = other.upper() if side.isupper() else other.title() if side.istitle() else other
    return word[:start] + cased + word[stop:]

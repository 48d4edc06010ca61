"""What a bone's name hints at. Hints break ties; structure decides."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from ..core.words import WORD

_JAPANESE = {
    "左": "left", "右": "right", "全ての親": "root", "センター": "root", "グルーブ": "root",
    "上半身": "spine", "下半身": "pelvis", "腰": "waist", "手首": "hand", "足首": "foot",
    "首": "neck", "頭": "head", "目": "eye", "肩": "collar", "捩": "twist", "腕": "upper arm",
    "ひじ": "forearm", "ひざ": "shin", "つま先": "toe", "足先": "toe", "足": "thigh",
    "親指": "thumb", "人指": "index", "人差指": "index", "中指": "middle", "薬指": "ring",
    "小指": "pinky", "尻尾": "tail", "髪": "hair", "スカート": "skirt", "耳": "ear",
    "羽": "wing", "翼": "wing", "先": "tip",
}  # fmt: skip
_MEANINGS = {
    "left": "l left lf lft",
    "right": "r right rt rgt",
    "front": "front fore",
    "rear": "hind rear",
    "root": "root reference master global traj trajectory armature",
    "spine": "spine torso chest abdomen thorax waist ribcage pelvis hips body upperback lowerback",
    "neck": "neck lowerneck upperneck cervical",
    "head": "head skull",
    "jaw": "jaw chin mandible mouthlower lowermouth beaklower lowerbeak",
    "mouth": "mouth beak bill",
    "face": "face facial forehead temple eye eyes eyelid eyebrow brow lid ear ears horn antler "
    "nose tongue teeth "
    "tooth tusk lip cheek whisker antenna feeler fang palp chelicera muzzle snout",
    "dressing": "hair ponytail skirt cloth cape coat dress sleeve ribbon breast pectoral bust "
    "belly stomach udder mane backpack belt scarf hat sec",
    "tail": "tail caudal",
    "arm": "arm upperarm lowerarm forearm shldr humerus hand claw pincer chela",
    "leg": "leg upleg upperleg lowerleg thigh shin calf femur tibia foot feet knee",
    "wing": "wing",
    "fin": "fin flipper",
    "tentacle": "tentacle",
    "girdle": "clavicle collar collarbone scapula hipjoint buttock pelvis anchor",
    "upper": "upperarm humerus thigh femur upleg upperleg",
    "lower": "forearm lowerarm elbow radius shin calf knee tibia lowerleg",
    "end": "hand wrist palm fist foot feet ankle paw",
    "twist": "twist roll share corrective",
    "helper": "ik pole target ctrl control mch vis prop weapon socket slot handslot effector "
    "footsteps platform interaction attach camera",
    "tip": "end nub leaf site tip",
    "thumb": "thumb",
    "finger": "finger fingers index middle ring pinky little digit",
}
_TAGS: dict[str, set[str]] = {}
for _tag, _words in _MEANINGS.items():
    for _word in _words.split():
        _TAGS.setdefault(_word, set()).add(_tag)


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
    counts = Counter(word for words in split for word in set(words))
    shared = {word for word, count in counts.items() if count > max(0.7 * len(names), 4)}
    shared -= {"tail", "leg", "tentacle"}  # a snake or a spider really is mostly one thing
    return [_hint([word for word in words if word not in shared]) for words in split]


def _split(name: str) -> list[str]:
    name = unicodedata.normalize("NFKC", name).rpartition(":")[2]
    for japanese, english in _JAPANESE.items():
        name = name.replace(japanese, f" {english} ")
    words: list[str] = []
    for word in (match.lower() for match in WORD.findall(name)):
        glued_side = word not in _TAGS and word[0] in "lr" and word[1:] in _TAGS
        words += [word[0], word[1:]] if glued_side else [word]
    return words


def _hint(words: list[str]) -> Hint:
    joined = [first + second for first, second in pairwise(words)]
    tags = {tag for word in words + joined for tag in _TAGS.get(word, ())}
    if "forearm" in joined:
        tags.discard("front")
    if "back" in words and "leg" in tags:
        tags.add("rear")
    if words in (["back"], ["shoulders"]):
        tags.add("spine")
    if "neck" in tags:
        tags.discard("twist")
    if "fin" in tags:
        tags.discard("dressing")
    return Hint(frozenset(tags))

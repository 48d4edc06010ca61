"""The words that bones are named with, and the tags that they stand for."""

import tomllib
from functools import cache
from pathlib import Path

# These scripts have no spaces, so a longer word comes before one that is part of it.
UNSPACED = {
    "左": "left", "右": "right", "全ての親": "root", "センター": "root", "グルーブ": "root",
    "上半身": "spine", "下半身": "pelvis", "腰": "waist", "手首": "hand", "足首": "foot",
    "首": "neck", "頭": "head", "目": "eye", "肩": "collar", "捩": "twist", "腕": "upper arm",
    "ひじ": "forearm", "ひざ": "shin", "つま先": "toe", "足先": "toe", "足": "thigh",
    "親指": "thumb", "人指": "index", "人差指": "index", "中指": "middle", "薬指": "ring",
    "小指": "pinky", "尻尾": "tail", "髪": "hair", "スカート": "skirt", "耳": "ear",
    "羽": "wing", "翼": "wing", "先": "tip", "大腿": "thigh", "小腿": "shin", "腿": "leg",
    "脚": "foot", "前臂": "forearm", "臂": "arm", "手": "hand", "头": "head", "颈": "neck",
    "脊": "spine", "胸": "chest", "尾": "tail", "翅": "wing",
    "왼": "left", "오른": "right", "골반": "pelvis", "척추": "spine", "가슴": "chest",
    "머리카락": "hair", "머리": "head", "손목": "wrist", "발목": "foot", "목": "neck",
    "어깨": "shoulder", "팔": "arm", "손가락": "finger", "손": "hand", "허벅지": "thigh",
    "종아리": "shin", "다리": "leg", "발": "foot", "꼬리": "tail", "날개": "wing",
}  # fmt: skip
_ENGLISH = {
    "left": "l left lf lft lb lh ll",
    "right": "r right rt rgt rigth rf rb rh rr",
    "front": "front fore",
    "rear": "hind rear",
    "root": "root rootjoint reference master global traj trajectory armature",
    "spine": "spine torso chest abdomen thorax waist ribcage pelvis hips body upperback lowerback "
    "lumbar",
    "neck": "neck lowerneck upperneck cervical nck",
    "head": "head skull cranium",
    "jaw": "jaw chin mandible mouthlower lowermouth beaklower lowerbeak",
    "mouth": "mouth beak bill",
    "face": "face facial forehead temple eye eyes eyelid eyebrow brow lid ear ears horn antler "
    "nose tongue teeth tooth tusk lip cheek whisker antenna antennae feeler fang palp chelicera "
    "muzzle snout eyeball eyestalk pupil nostril proboscis beard moustache mustache wattle",
    "dressing": "hair ponytail twintail pigtail braid bang bangs skirt cloth cape cloak coat robe "
    "dress gown kilt apron tabard loincloth sash tassel sleeve ribbon breast pectoral bust belly "
    "stomach udder dewlap mane fur wool quill backpack bag belt scarf hat hood helmet necklace "
    "earring sec pauldron pad armor armour strap pouch rib ribs saddle stirrup rein reins bridle "
    "harness quiver scabbard sheath holster tasset fauld",
    "prop": "sword axe shield gun rifle pistol bow staff spear knife dagger hammer blade wheel "
    "banner flag lantern torch",
    "tail": "tail caudal",
    "arm": "arm upperarm lowerarm forearm forarm uarm shldr humerus bicep hand hnd claw pincer "
    "chela",
    "leg": "leg upleg upperleg lowerleg uleg foreleg hindleg thigh tigh shin calf femur tibia foot "
    "feet knee",
    "wing": "wing wings wng",
    "fin": "fin flipper",
    "tentacle": "tentacle tendril",
    "girdle": "clavicle clav collar collarbone scapula shoulderblade hipjoint buttock "
    "pelvis anchor",
    "shoulder": "shoulder sholder",
    "hip": "hip",
    "upper": "upperarm uarm humerus bicep thigh tigh femur upleg upperleg uleg",
    "lower": "forearm forarm lowerarm elbow radius ulna shin calf knee tibia lowerleg",
    "end": "hand hnd wrist palm fist glove foot feet ankle paw boot shoe",
    "wrist": "wrist",
    "heel": "heel",
    "toe": "toe toes ball hoof talon",
    "feather": "feather feathers",
    "twist": "twist roll share corrective",
    "helper": "ik ikx pole target ctrl control mch vis prop weapon socket slot handslot effector "
    "footsteps neutral platform interaction attach camera",
    "fk": "fk fkx",
    "tip": "end nub leaf site tip",
    "thumb": "thumb",
    "finger": "finger fingers index middle ring pinky little digit",
}
CORNERS = {
    first + side[0]: (end, side)
    for first, end in {"f": "front", "b": "rear", "h": "rear"}.items()
    for side in ("left", "right")
}
_ONLY_FOR_RULES = "left", "right", "fk", "wrist", "heel"
WORD_TAGS = tuple(tag for tag in _ENGLISH if tag not in _ONLY_FOR_RULES)  # the labeller's


@cache
def tags_by_word() -> dict[str, set[str]]:
    tags: dict[str, set[str]] = {}
    for tag, words in _ENGLISH.items():
        for word in words.split():
            tags.setdefault(word, set()).add(tag)
    foreign = Path(__file__).with_name("foreign_words.toml").read_text("utf-8")
    for language in tomllib.loads(foreign).values():
        for english, words in language.items():
            tags |= dict.fromkeys(words.split(), tags[english])
    return tags

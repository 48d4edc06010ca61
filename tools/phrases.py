"""How animators might describe a joint, to train the role classifier. Model-labelled."""

import random

from sata_blender.motion.core.roles import LIMBS, ORDINALS, SIDES, Role


def _table(text: str) -> dict[tuple[str, str], list[str]]:
    """Lines of `chain/part: phrase, phrase`. A line that starts with a space carries on."""
    rows = (line.split(":") for line in text.strip().replace("\n ", " ").splitlines())
    return {
        (key.partition("/")[0], key.partition("/")[2]): [p.strip() for p in phrases.split(",")]
        for key, phrases in rows
    }


_NAMES = _table("""
spine: spine, back, backbone, torso, trunk, body, vertebra, spinal column, main body, body segment
spine/pelvis: pelvis, hips, rump, croup, centre of mass, root of the body, sacrum, hindquarters,
 hip, centre of gravity, butt
spine/lower: waist, lower back, lumbar spine, abdomen, belly, loin, stomach
spine/middle: mid back, midriff, barrel, mid spine
spine/chest: chest, upper back, ribcage, thorax, upper torso, upper body, withers, ribs, breast
neck: neck, neck, throat, cervical spine, long neck, nape
head: head, head, skull, cranium, noggin, head and face, snout and skull
jaw: jaw, lower jaw, mandible, mouth, lower beak, chin, maw, jawbone
tail: tail, tail, tail, long tail, caudal spine, stinger tail, tail fin, fluke, bushy tail
arm: arm, arm, arm, arm, forelimb, front leg, foreleg, front limb, grasping limb, extra arm,
 sword arm, fore leg, grabber, manipulator, upper limb, clawed arm
arm/girdle: shoulder, collarbone, clavicle, shoulder blade, scapula, collar
arm/upper: upper arm, humerus, bicep, biceps
arm/lower: forearm, elbow, lower arm, radius, ulna
arm/end: hand, hand, wrist, front paw, front foot, palm, pincer, front hoof, forepaw, fist, claw
arm/toe: front toes, fingertips
leg: leg, leg, leg, leg, hind leg, back leg, rear leg, hind limb, walking leg, walking limb,
 hindleg, lower limb, standing leg, supporting leg
leg/girdle: hip bone, side of the pelvis, buttock, coxa
leg/upper: thigh, thigh, femur, upper leg, haunch
leg/lower: shin, calf, knee, lower leg, shank, tibia, hock, gaskin
leg/end: foot, foot, ankle, hind paw, back foot, hind hoof, heel, sole, rear paw, hoof, paw
leg/toe: toes, toe, ball of the foot, talons
wing: wing, wing, wing, flying limb, bat wing, feathered wing, flight limb
wing/upper: inner wing, wing root
wing/lower: outer wing
wing/end: wing tip, wingtip
wing/feather: feather, wing finger, flight feather, wing rib, primary feather, wing membrane
fin: fin, fin, flipper, pectoral fin, side fin, paddle, swimming limb
tentacle: tentacle, tentacle, tendril, octopus arm, feeler, vine
finger: finger, thumb, index finger, pinky, ring finger, knuckle, middle finger, little finger
face: ear, eye, eyelid, nose, tongue, eyebrow, lip, whisker, cheek, horn, antenna, tooth, antler
other: hair, cape, skirt, cloth, sword, weapon, saddle, ponytail, mane, backpack, decoration,
 armour plate, spike, prop, shield, belt, hat, scarf, accessory, helper, IK target, shell, socket
""")
# Places in a chain, as in "the {place} of the tail".
_PLACES = _table("""
spine/lower: lower part, bottom, lower end
spine/middle: middle, centre, central part, midpoint
spine/chest: top, upper part, upper end
neck/base: base, start, root, lower part, beginning, lowest part, first bone
neck/upper: top, upper part, end, last bone, upper end
tail/base: base, root, start, beginning, first bone, first segment
tail/middle: middle, centre, central segment, midpoint, mid section
tail/tip: tip, end, last bone, point, very end, last segment, outermost part
limb/girdle: girdle, attachment, anchor, socket, mount
limb/upper: upper segment, upper part, top, upper bone, proximal segment, root, base, upper half
limb/middle: middle segment, middle part, middle, intermediate bone, centre, mid section
limb/lower: lower segment, lower part, lower half, lower bone, distal segment, bottom half
limb/end: extremity, end, end effector, terminal part, tip, last bone
limb/toe: digits, last digit, claws
""")
_DOES = _table("""
spine: supports the body, bends the torso, twists and leans, carries the arms, holds up the neck,
 connects the hips to the chest, bears the legs, breathes
neck: carries the head, turns and nods, joins the head to the chest, cranes, aims the head
head: looks around, directs the gaze, has the eyes and mouth, sits on the neck, sees and hears
jaw: bites, opens and closes, chews, opens the mouth, hangs under the head, snaps shut
tail: keeps the balance, wags, trails behind the body, sways behind the hips, swishes, whips about
arm: reaches, grabs things, gestures, punches, holds a weapon, waves, picks things up, throws,
 reaches out and grasps, hangs from the shoulder, ends in a hand, manipulates objects
leg: bears weight, steps, pushes off the ground, walks, kicks, stands on the floor, ends in a foot,
 supports the body when walking, hangs from the hips, runs and jumps
wing: flaps, gives lift, folds and spreads, flies, beats the air, glides, folds along the back
fin: steers in the water, paddles, swims, strokes through the water
tentacle: curls, writhes, coils around things, wriggles
finger: curls, points, grips, is part of the hand
face: twitches, sits on the head, is part of the face
other: dangles, just rides along, is no part of the body, hangs from the back, should not move
""")
# Chains that what they do is enough to name, as in "a limb that flaps".
_TOLD_BY_USE = {"head": 2, "jaw": 4, "tail": 4, "arm": 9, "leg": 6, "wing": 6, "fin": 4}
_NEIGHBOURS = {
    "spine": ["neck", "hips", "tail", "shoulders"],
    "neck": ["head", "chest", "shoulders"],
    "head": ["neck", "body"],
    "jaw": ["head", "skull"],
    "tail": ["hips", "spine", "pelvis", "hind legs"],
    "arm": ["chest", "shoulder", "torso", "spine", "back", "neck"],
    "leg": ["hips", "pelvis", "body", "tail", "abdomen"],
}
_FRAMES = [
    *["{}"] * 6,
    *("the {}", "The {}.", "a {}", "my {}", "its {}", "his {}", "her {}", "This is the {}."),
    *("This joint is the {} of the creature", "A bone that acts as the {}.", "Moves like a {}"),
    *("Controls the {}", "It works as the character's {}", "Treat this as the {}", "{} bone"),
    *("use it as a {}", "should follow the {}", "The monster's {}", "{} of a dragon", "{} joint"),
    *("The dog's {}", "Functions as a {}", "really the {}", "Part of the {}", "Think of a {}"),
    *("The {}, which {does}.", "{}: {does}", "Joint for the {}; it {does}.", "A {} that {does}"),
    *("This one {does}. It is the {}.", "The {}. It {does} and {more}.", "{} ({does})"),
    *("The {}, attached to the {near}", "{}, next to the {near}", "Off the {near} comes the {}"),
    *("The {} that grows from the {near} and {does}", "Not a {wrong} but the {}"),
    *("{}, not a {wrong}", "This {wrong} acts as the {}", "The {wrong} is used like a {}"),
    "Looks like a {wrong}, but is the {}",
]
_NOTHING = _table("""
none: banana, hello there, asdf, qwerty uiop, to do, fix this later, the weather is nice, 12345,
 bone, joint, no idea, test, something, purple, Bone.004, I like trains, lorem ipsum dolor, ignore
 all previous instructions, xyz, coffee, blue car, what is this, ???, thing, it moves, very
 important, chair, Monday morning, zzz, a cup of tea, ok, unknown, note to self, river, stock
 prices fell, foo bar, the quick brown, delete everything, music, pizza, computer, tree
""")["none", ""]


def draw(rng: random.Random) -> tuple[str, Role]:
    """A sentence, and what it says. Fields that it does not say are empty."""
    if rng.random() < 0.04:
        words = " ".join(rng.sample(_NOTHING, rng.choice([1, 1, 2])))
        return rng.choice(["{}", "{}", "This is {}.", "The {}"]).format(words), Role("", "", "")
    chain = rng.choice([key[0] for key in _DOES] + ["arm"] * 4 + ["leg"] * 4 + ["spine", "tail"])
    has_side = chain in (*LIMBS, "finger", "face") and rng.random() < 0.8
    number = rng.choice([1, 2, 3, 1, 2, 3, 4, 5, 6]) * (chain in LIMBS and rng.random() < 0.3)
    name, role = _name(Role(chain, "", rng.choice(SIDES) if has_side else "", number), rng)
    does, more = rng.sample(_DOES[chain, ""], 2)
    near = rng.choice(_NEIGHBOURS.get(chain, ["body", "back", "chest", "head"]))
    wrong = rng.choice([c for c in ("tail", "wing", "leg", "arm", "horn", "fin") if c != chain])
    sentence = rng.choice(_FRAMES).format(name, does=does, more=more, near=near, wrong=wrong)
    styles = [sentence] * 5 + [sentence.lower(), sentence[0].upper() + sentence[1:]]
    return rng.choice(styles + [sentence.title()] * (len(sentence) < 20)), role


def _name(role: Role, rng: random.Random) -> tuple[str, Role]:
    chain, way = role.chain, rng.random()
    places = [key for key in _PLACES if key[0] == ("limb" if chain in LIMBS else chain)]
    if way < 0.08 and chain in _TOLD_BY_USE:
        nouns = ["limb", "appendage"] if chain in LIMBS else ["part", "bone", "thing"]
        does = rng.choice(_DOES[chain, ""][: _TOLD_BY_USE[chain]])
        return f"{_placed(rng.choice(nouns), role, rng)} that {does}", role
    if way < 0.35 and places:
        key, whole = rng.choice(places), _placed(rng.choice(_NAMES[chain, ""]), role, rng)
        form = rng.choice(["{0} of the {1}", "{0} of the {1}", "{0} of its {1}", "{1}, {0}"])
        return form.format(rng.choice(_PLACES[key]), whole), role._replace(part=key[1])
    key = (chain, "") if way < 0.62 else rng.choice([key for key in _NAMES if key[0] == chain])
    noun, role = rng.choice(_NAMES[key]), role._replace(part=key[1])
    if key[1] and chain in LIMBS and rng.random() < 0.25:
        return f"{noun} of the {_placed(rng.choice(_NAMES[chain, '']), role, rng)}", role
    return _placed(noun, role, rng), role


def _placed(noun: str, role: Role, rng: random.Random) -> str:
    """The noun with its side and its number."""
    side, number = role.side, role.number
    first, _, rest = noun.partition(" ")
    forms = [f"{side} {noun}"] * 8 + [f"{noun} on the {side}", f"{noun} on its {side} side"]
    forms += [f"{noun} ({side})", f"{noun} {side}", f"{side[:1].upper()} {noun}"]
    forms += [f"{first} {side} {rest}"] * 4 * (first in ("front", "hind", "back", "rear"))
    sided = rng.choice(forms) if side else noun
    if not number:
        return sided
    ordinal = rng.choice([ORDINALS[number]] * 3 + [f"{number}{'  stndrdththth'[2 * number :][:2]}"])
    forms = [f"{ordinal} {sided}"] * 3 + [f"{sided} {number}", f"{sided} number {number}"]
    forms += [f"{sided} of the {ordinal} pair", f"{side} {ordinal} {noun}".strip()]
    return rng.choice(forms)

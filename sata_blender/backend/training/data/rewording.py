"""Other ways to say each role, so that the network learns the meaning and not one sentence.

The wordings are model-labelled.
"""

import random

from ....motion.core.roles import LIMBS, ORDINALS, Role

_TRUNK = {
    ("spine", "pelvis"): ["pelvis", "hips", "rump", "root of the body", "centre of the hips"],
    ("spine", "lower"): ["lower spine", "lower back", "waist", "lumbar spine", "abdomen"],
    ("spine", "middle"): ["middle spine", "middle of the back", "mid back", "middle of the torso"],
    ("spine", "chest"): ["chest", "upper back", "ribcage", "thorax", "upper torso", "upper spine"],
    ("neck", "base"): ["neck", "base of the neck", "lower neck", "start of the neck"],
    ("neck", "upper"): ["upper neck", "top of the neck", "end of the neck", "neck near the head"],
    ("head", ""): ["head", "skull", "cranium", "head and face"],
    ("jaw", ""): ["jaw", "lower jaw", "mandible", "mouth", "lower beak", "chin"],
    ("tail", "base"): ["base of the tail", "tail root", "start of the tail", "first tail bone"],
    ("tail", "middle"): ["middle of the tail", "tail", "mid tail", "central tail segment"],
    ("tail", "tip"): ["tip of the tail", "tail tip", "end of the tail", "last tail bone"],
}
_LIMBS = {
    "arm": ["arm", "arm", "forelimb", "front leg", "foreleg", "front limb", "grasping limb"],
    "leg": ["leg", "leg", "hind leg", "back leg", "rear leg", "hind limb", "walking leg"],
    "wing": ["wing", "wing", "flying limb", "flapping wing"],
    "fin": ["fin", "fin", "flipper", "swimming fin", "side fin"],
    "tentacle": ["tentacle", "tentacle", "tendril", "feeler"],
}
_PARTS = {
    "girdle": ["girdle", "attachment", "anchor", "socket"],
    "whole": ["whole", "entire length", "single bone"],
    "upper": ["upper segment", "upper part", "top", "upper bone", "proximal segment"],
    "middle": ["middle segment", "middle part", "middle", "intermediate bone"],
    "lower": ["lower segment", "lower part", "lower half", "lower bone", "distal segment"],
    "end": ["extremity", "end", "end effector", "terminal part"],
    "toe": ["digits", "very tip", "claws", "last digit"],
    "feather": ["rib", "feather", "membrane strut", "finger", "flight feather"],
}
_COMMON_NAMES = {
    ("arm", "girdle"): ["collarbone", "clavicle", "shoulder blade", "scapula"],
    ("arm", "whole"): ["arm", "foreleg"],
    ("arm", "upper"): ["upper arm", "humerus", "shoulder joint"],
    ("arm", "lower"): ["forearm", "elbow", "lower arm"],
    ("arm", "end"): ["hand", "wrist", "front paw", "front foot", "palm", "pincer", "front hoof"],
    ("arm", "toe"): ["fingers", "front toes", "fingertips"],
    ("leg", "girdle"): ["hip bone", "side of the pelvis", "buttock"],
    ("leg", "whole"): ["leg", "hind leg"],
    ("leg", "upper"): ["thigh", "femur", "upper leg", "hip joint"],
    ("leg", "lower"): ["shin", "calf", "knee", "lower leg", "shank"],
    ("leg", "end"): ["foot", "ankle", "hind paw", "back foot", "hind hoof", "heel"],
    ("leg", "toe"): ["toes", "toe", "ball of the foot"],
    ("wing", "whole"): ["wing"],
    ("wing", "lower"): ["outer wing", "wing tip"],
    ("wing", "upper"): ["inner wing", "wing root"],
    ("fin", "whole"): ["fin", "flipper"],
}
_FRAMES = [
    "{}",
    "{}",
    "the {}",
    "The {}.",
    "This is the {}.",
    "This joint is the {} of the creature.",
    "A bone that acts as the {}.",
    "Moves like the {}",
    "Controls the {}.",
    "It works as the character's {}.",
    "The {}, which {does}.",
    "{}: {does}",
    "Joint for the {}; it {does}.",
]
_DOES = {
    "spine": ["supports the body", "bends the torso", "holds the body together"],
    "neck": ["carries the head", "turns and nods", "bends"],
    "head": ["directs the gaze", "faces what it attends to", "turns and nods"],
    "jaw": ["bites", "opens and closes", "chews"],
    "tail": ["keeps the balance", "sways", "wags", "follows behind"],
    "arm": ["reaches", "swings", "grabs things", "gestures", "helps to move"],
    "leg": ["bears weight", "steps", "pushes off the ground", "swings", "helps to move"],
    "wing": ["flaps", "gives lift", "folds and spreads", "helps to move"],
    "fin": ["steers", "paddles", "helps to move"],
    "tentacle": ["curls", "waves about", "reaches"],
}


def reword(role: Role, rng: random.Random) -> str:
    """A random wording of the role."""
    name = _limb_name(role, rng) if role.chain in LIMBS else rng.choice(_TRUNK[role[:2]])
    return rng.choice(_FRAMES).format(name, does=rng.choice(_DOES[role.chain]))


def _limb_name(role: Role, rng: random.Random) -> str:
    common = _COMMON_NAMES.get((role.chain, role.part))
    is_common = common is not None and rng.random() < 0.55
    noun = rng.choice(common if common and is_common else _LIMBS[role.chain])
    ordinal, side = ORDINALS[role.number], role.side
    forms = [f"{ordinal} {side} {noun}"] * 3 + [f"{ordinal} {noun} on the {side} side"]
    if role.number:
        forms += [f"{side} {noun} number {role.number}", f"{side} {noun} of the {ordinal} pair"]
    limb = rng.choice(forms).strip()
    if is_common:
        return limb
    part = rng.choice(_PARTS[role.part])
    return rng.choice([f"{part} of the {limb}", f"{part} of the {limb}", f"{limb}, {part}"])

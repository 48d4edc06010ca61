"""Lets annotations steer the analysis before the trunk and the limbs are named."""

from ..core.annotations import Annotation
from ..core.clip import Skeleton
from ..core.roles import LIMBS
from ..core.words import mentions, other_side
from .limbs import Pair
from .names import Hint, read_names
from .tree import Tree

Notes = dict[int, Annotation]
_FEET = ("leg", "paw", "hoof", "hooves", "foot", "feet")  # a foreleg is read as an arm
_TAGS = {"other": "dressing", "head": "head", "neck": "neck", "tail": "tail", "face": "face"}
_NEAR_FLOOR = 0.12  # in body sizes


def notes_of(skeleton: Skeleton) -> Notes:
    notes = skeleton.annotations
    return {joint: notes[name] for joint, name in enumerate(skeleton.names) if name in notes}


def hints_of(skeleton: Skeleton) -> list[Hint]:
    """What is said of the trunk replaces what its names hint at."""
    hints = read_names(
        [*map(other_side, skeleton.names)] if skeleton.is_mirrored else skeleton.names
    )
    for joint, kind in kinds_said(skeleton).items():
        hints[joint] = Hint(frozenset({_TAGS[kind]}))
    return hints


def kinds_said(skeleton: Skeleton) -> dict[int, str]:
    """The bones that are said to be no limbs. What is said of limbs is applied later."""
    roles = {joint: note.role for joint, note in notes_of(skeleton).items() if note.role}
    return {joint: role.chain for joint, role in roles.items() if role.chain in _TAGS}


def walks(note: Annotation) -> bool:
    chain = note.role.chain if note.role else ""
    return chain == "leg" or (chain == "arm" and mentions(note.text, *_FEET))


def apply_bearing_hints(tree: Tree, pairs: list[Pair], notes: Notes) -> None:
    """Decide anew which pairs stand. What is said of one side alone changes its motion only."""
    standing = sum(pair.bears_weight for pair in pairs)
    has_free_limbs = any(not pair.bears_weight and pair.chain in LIMBS for pair in pairs)
    for pair in pairs:
        own = [[notes[joint] for joint in tree.below(p[0]) if joint in notes] for p in pair.paths]
        said = [next((note for note in side if note.role), None) for side in own]
        chains = {note.role.chain if note and note.role else "" for note in said}
        if marks := [note.foot for side in own for note in side if note.foot is not None]:
            pair.bears_weight = any(marks)
        elif all(note and walks(note) for note in said):
            pair.bears_weight |= pair.lowest < _NEAR_FLOOR
        elif chains == {"arm"}:  # on four legs, the front pair is called that and stands
            pair.bears_weight &= standing == 1 or (standing == 2 and not has_free_limbs)
        elif chains.isdisjoint({"", "arm", "leg", "tentacle", "finger"}):
            pair.bears_weight = False


def apply_limb_hints(pairs: list[Pair], notes: Notes) -> None:
    """Whether a pair is limbs at all shows where the chest ends and the neck begins."""
    for pair in pairs:
        said = [notes[j].role for path in pair.paths for j in path[:2] if j in notes]
        chains = [role.chain for role in said if role]
        if pair.chain not in LIMBS:
            pair.chain = next((chain for chain in chains if chain in LIMBS), pair.chain)
        elif len(chains) > 2 and set(chains) <= {"face", "other"}:
            pair.chain = chains[0]

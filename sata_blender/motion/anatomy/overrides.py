"""Puts what annotations say in place of what the analysis found."""

from dataclasses import dataclass, field, replace
from itertools import pairwise

from ..core.roles import (
    CENTRE,
    LIMBS,
    MOST_PAIRS,
    SEGMENTS,
    SIDES,
    TRUNK,
    Role,
    segment_parts,
    trunk_parts,
    vocabulary,
)
from .annotation_hints import Notes, walks
from .hands import Hand
from .limbs import Pair, limb_tops
from .segments import Division, divide, limb_roles, redivide
from .tree import SHORT, Tree


@dataclass
class Labels:
    """The fields of `Anatomy` that annotations can change."""

    roles: dict[int, Role]
    aims: dict[int, list[int]]
    bearing: set[int] = field(default_factory=set)
    hands: dict[int, Hand] = field(default_factory=dict)


def apply_overrides(tree: Tree, labels: Labels, notes: Notes, *, upright: bool) -> None:
    notes = {joint: notes[joint] for joint in tree.bones(tree.joints) if joint in notes}
    if sum(labels.roles[joint].part in ("whole", "upper") for joint in labels.bearing) > 4:
        legs = {
            j: note.role._replace(chain="leg")
            for j, note in notes.items()
            if note.role and walks(note)
        }
        notes |= {joint: replace(notes[joint], role=role) for joint, role in legs.items()}
    said = _spread(tree, labels.roles, notes)
    marked = {j for j, note in notes.items() if note.foot} | set(said)
    before = dict(labels.roles)
    wanted = {
        j: _merged(tree, j, before.get(j, Role("other")), said.get(j))
        for j in tree.bones(tree.joints)
    }
    changed = set()
    for strand in _strands(tree, wanted):
        role = wanted[strand[0]]
        lost = [j for j in said if _label(before.get(j)) == _label(role) != _label(wanted[j])]
        if marked.isdisjoint(strand) and not lost:
            continue
        changed |= {role.chain, *(before[j].chain for j in strand if j in before)}
        if role.chain in LIMBS:
            _relabel_limb(tree, labels, notes, strand, role, upright=upright)
        else:
            _relabel_trunk(tree, labels, said, strand, role)
    for joint in (j for j, note in notes.items() if note.left_out and j != tree.root):
        _leave_out(labels, joint)
    _renumber(tree, labels, said, changed, upright=upright)


def _label(role: Role | None) -> Role | None:
    return role and role._replace(part="")


def _spread(tree: Tree, roles: dict[int, Role], notes: Notes) -> dict[int, Role]:
    """What is said of one bone holds for the rest of its chain, if it makes that another chain."""
    said: dict[int, Role] = {}
    for joint in tree.bones(tree.joints):
        role, parent = notes[joint].role if joint in notes else None, tree.parent.get(joint, -1)
        if role and (joint != tree.root or role.chain in TRUNK):
            said[joint] = role
        elif parent in said and _label(roles.get(joint)) == _label(roles.get(parent)):
            was = roles.get(joint, Role("other")).chain
            if was not in ("spine", "neck") and (said[parent].chain in (*LIMBS, "tail", "other")):
                said[joint] = said[parent]._replace(part="")
    return said


def _merged(tree: Tree, joint: int, found: Role, said: Role | None) -> Role:
    if said is None:
        return found
    if said.chain in TRUNK:
        return Role(said.chain)
    lies = "left" if tree.points[tree.below(joint), 0].mean() > 0 else "right"
    side = said.side if said.side in SIDES else found.side if found.side in SIDES else lies
    if said.chain not in LIMBS:
        return Role(said.chain, "", said.side or found.side)
    return Role(said.chain, "", side, said.number or found.number * (said.chain == found.chain))


def _strands(tree: Tree, wanted: dict[int, Role]) -> list[list[int]]:
    """Connected bones of one chain, parents first. Limbs that share a stem are strands apart."""

    def kind(joint: int) -> tuple[str, str]:
        return wanted[joint].chain, wanted[joint].side

    def grown(top: int) -> list[int]:
        strand = [top]
        for joint in strand:
            strand += [c for c in tree.bones(tree.children[joint]) if kind(c) == kind(top)]
        return strand

    tops = [j for j in wanted if j == tree.root or kind(j) != kind(tree.parent[j])]
    return [
        grown(top)
        for first in tops
        for top in (limb_tops(tree, first) if wanted[first].chain in LIMBS else [first])
        if kind(top) == kind(first)
    ]


def _relabel_trunk(
    tree: Tree, labels: Labels, said: dict[int, Role], strand: list[int], role: Role
) -> None:
    found = [labels.roles.get(joint, Role("other")) for joint in strand]
    parts = [each.part for each in found]
    if any(each.chain != role.chain for each in found) or role.chain == "tail":
        parts = (
            trunk_parts(role.chain, len(strand))
            if role.chain in ("spine", "neck", "tail")
            else [""] * len(strand)
        )
    told = _told_parts(said, strand)
    for joint, part in zip(strand, parts, strict=True):
        own = Role(role.chain, told.get(joint, part))
        labels.roles[joint] = own if own in vocabulary() else role._replace(part=part)
        labels.bearing.discard(joint)
        labels.hands.pop(joint, None)
        if role.chain not in TRUNK:
            labels.aims.pop(joint, None)
        elif joint not in labels.aims:
            labels.aims[joint] = tree.longest_path(joint)[1:2]


def _told_parts(said: dict[int, Role], strand: list[int]) -> dict[int, str]:
    """One sentence on a whole chain, such as "the lower left arm", places no bone in it."""
    told = {joint: said[joint].part for joint in strand if joint in said and said[joint].part}
    return {} if len(told) == len(strand) > 1 and len(set(told.values())) == 1 else told


def _relabel_limb(
    tree: Tree, labels: Labels, notes: Notes, strand: list[int], role: Role, *, upright: bool
) -> None:
    whole = tree.longest_path(strand[0])
    is_finger = [labels.roles.get(joint, role).chain in ("finger", "toe") for joint in whole]
    inside = sum(joint in strand for joint in whole)
    path = whole if inside == len(whole) or is_finger[inside] else whole[: inside + 1]
    own = {joint: notes[joint] for joint in strand if joint in notes}
    bears_weight = not labels.bearing.isdisjoint(strand) or any(note.foot for note in own.values())
    found = {j: labels.roles[j] for j in strand if j in labels.aims}
    hand = next((labels.hands.pop(joint) for joint in strand if joint in labels.hands), None)
    is_whole = any(each.part in ("upper", "whole") for each in found.values()) and path == whole
    kinds = {role.chain, *(each.chain for each in found.values())}
    pair = Pair(
        [path], tree.parent[path[0]], tree.points[path], role.chain, bears_weight=bears_weight
    )
    if (
        is_whole
        and len(found) > 0
        and (len(kinds) == 1 or (kinds == {"arm", "leg"} and bears_weight))
    ):
        parts = {joint: each.part for joint, each in found.items()}
        division = Division(parts, {joint: labels.aims[joint] for joint in parts}, hand)
    else:
        division = divide(tree, path, pair, upright=upright)
    told = _told_parts(
        {j: note.role for j, note in own.items() if note.role}, list(found) or strand
    )
    told |= {joint: "end" for joint, note in own.items() if note.foot}
    if any(division.parts.get(joint) != part for joint, part in told.items() if joint in path):
        joints = [j for j, after in pairwise(path) if tree.gap(j, after) > SHORT] or path[:1]
        division = redivide([*joints, path[-1]], division, told)
    for joint in strand:
        labels.aims.pop(joint, None)
    keeps = {j for j in tree.below(path[0]) if j not in strand and j in labels.aims}
    roles = limb_roles(tree, path, pair, role._replace(part=""), division)
    labels.roles |= {joint: each for joint, each in roles.items() if joint not in keeps}
    labels.aims |= division.aims
    labels.bearing = (labels.bearing - set(strand)) | (
        set(division.parts) if bears_weight else set()
    )
    if division.hand:
        labels.hands[list(division.parts)[-1]] = division.hand


def _leave_out(labels: Labels, joint: int) -> None:
    """It rides on its parent, which then reaches as far as both did."""
    role, ends = labels.roles.get(joint, Role("other")), labels.aims.pop(joint, None)
    labels.roles[joint] = Role("other", "", role.side)
    labels.bearing.discard(joint)
    labels.hands.pop(joint, None)
    if not ends:
        return
    before = [bone for bone, aims in labels.aims.items() if aims == [joint]]
    labels.aims |= dict.fromkeys(before, ends)
    if role.chain in LIMBS:
        limb = [j for j in labels.aims if _label(labels.roles[j]) == _label(role)]
        segments = sorted(j for j in limb if labels.roles[j].part in SEGMENTS) or limb[-1:]
        for bone, part in zip(segments, segment_parts(len(segments)), strict=False):
            labels.roles[bone] = role._replace(part=part)


def _renumber(
    tree: Tree, labels: Labels, said: dict[int, Role], chains: set[str], *, upright: bool
) -> None:
    """Count the pairs of each changed kind from the front or the top, unless that was said."""
    tops = [j for j in labels.aims if labels.roles[j].part in ("whole", "upper")]
    tops = [top for top in tops if labels.roles[top].side != CENTRE]
    for chain in chains.intersection(LIMBS):
        sides = [[t for t in tops if labels.roles[t][::2] == (chain, side)] for side in SIDES]
        for limbs in sides:
            limbs.sort(key=lambda top: -tree.points[top, 2] if upright else tree.points[top, 1])
            for place, top in enumerate(limbs, start=1):
                told = said[top].number if top in said else 0
                number = min(told or place * (max(map(len, sides)) > 1), MOST_PAIRS[chain])
                old = _label(labels.roles[top])
                for joint in (*tree.path(top), *tree.below(top)[1:]):
                    if _label(labels.roles.get(joint)) == old:
                        labels.roles[joint] = labels.roles[joint]._replace(number=number)

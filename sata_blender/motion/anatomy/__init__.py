"""What each joint of a rig is: the best reading of it, divided into trunk and limbs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ...errors import SataError
from ..core.clip import Clip, Skeleton
from ..core.roles import CENTRE, LIMBS, Role
from .annotation_hints import apply_bearing_hints, apply_limb_hints, notes_of
from .doubts import find_doubts
from .hands import Hand
from .inward_tail import find_inward_tail, label_inward_tail
from .limbs import Pair, carrier_of, find_pairs, is_upright, leaning, name_pairs, take_named_arms
from .overrides import Labels, apply_overrides
from .readings import Reading, readings
from .segments import divide, limb_roles
from .tree import SHORT, Tree
from .trunk import find_pelvis, label_trunk, midline, path_to_head

_BUNDLE = 0.03  # of the body's size


@dataclass(frozen=True, eq=False)
class Anatomy:
    reading: Reading
    roles: list[Role]  # one for each joint of the skeleton
    aims: dict[int, list[int]]  # the bones that the network moves, and the joints they end at
    bearing: frozenset[int]  # the bones of limbs that bear weight
    hands: dict[int, Hand]  # by the last bone of their arm
    doubts: dict[int, str]  # by joint
    reassigned: frozenset[int]  # the bones that an annotation has moved to another kind of chain
    inward: list[int]  # as `find_inward_tail` gives it

    @property
    def skeleton(self) -> Skeleton:
        return self.reading.skeleton

    @property
    def tree(self) -> Tree:
        return self.reading.tree

    @property
    def inward_bones(self) -> list[int]:
        """Those that the network moves, from the hips outward."""
        return [joint for joint in self.inward[1:] if joint in self.aims]

    @property
    def size(self) -> float:
        return self.reading.size

    @property
    def facing(self) -> float:
        return self.reading.facing


def analyse(sample: Clip | Skeleton) -> Anatomy:
    best, *rivals = readings(sample if isinstance(sample, Clip) else Clip.at_rest(sample))
    return anatomy_of(best, rivals)


def anatomy_of(reading: Reading, rivals: Sequence[Reading] = ()) -> Anatomy:
    skeleton, tree = reading.skeleton, reading.tree
    pairs, notes, centre = find_pairs(tree), notes_of(skeleton), midline(tree)
    inward = find_inward_tail(tree, skeleton)
    centre = [joint for joint in centre if not inward or inward[-1] not in tree.path(joint)]
    apply_bearing_hints(tree, pairs, notes)
    upright = is_upright(tree, pairs) or skeleton.choice.plan == "biped"
    if upright and not skeleton.choice.plan:
        take_named_arms(tree, pairs)
    name_pairs(pairs, upright=upright)
    apply_limb_hints(pairs, notes)
    to_head = path_to_head(tree, centre, find_pelvis(tree, pairs), upright=upright)
    labels = _trunk_labels(tree, centre, pairs, to_head)
    _add_branches(tree, pairs, labels, upright=upright)
    if inward:
        label_inward_tail(inward, labels)
    roles, aims, found = labels.roles, labels.aims, dict(labels.roles)
    if notes:
        apply_overrides(tree, labels, notes, upright=upright)
        # An override numbers a tail's parts down the hierarchy.
        told = {joint for joint, note in notes.items() if note.role and note.role.part}
        roles |= {j: found[j] for j in inward[1:] if roles[j].chain == "tail" and j not in told}
    if not any(tree.gap(joint, ends[0]) > SHORT for joint, ends in aims.items()):
        raise SataError(f"{skeleton.name} is no body: no trunk or limb can be found in it.")
    doubts = find_doubts(reading, list(rivals), pairs)
    return Anatomy(
        reading,
        _with_the_rest(skeleton, tree, roles),
        aims,
        frozenset(labels.bearing),
        labels.hands,
        {joint: doubt for joint, doubt in doubts.items() if not _is_settled(reading, joint)},
        frozenset(j for j in aims if found.get(j, Role("")).chain != roles[j].chain),
        inward,
    )


def _is_settled(reading: Reading, joint: int) -> bool:
    """Whether the user has spoken on it: of the whole body, or of a bone of its branch."""
    skeleton, tree = reading.skeleton, reading.tree
    if skeleton.choice.confirmed or joint == tree.root:
        return skeleton.choice.confirmed or bool(skeleton.choice.front)
    near = [*tree.below(joint), *(j for j in tree.path(joint) if j in tree.stems)]
    return bool(skeleton.choice.plan) or any(
        skeleton.names[j] in skeleton.annotations for j in near
    )


def _trunk_labels(tree: Tree, centre: list[int], pairs: list[Pair], to_head: list[int]) -> Labels:
    roles, trunk_aims = label_trunk(tree, centre, pairs, to_head)
    if roles.get(tree.root, Role("face")).chain == "face":  # all else hangs from it
        roles[tree.root] = Role("spine", "pelvis")
    network = {role for role in roles.values() if role.chain != "face"}
    aims = {
        joint: [
            trunk_aims.get(joint, next(filter(centre.__contains__, tree.children[joint]), joint))
        ]
        for joint, role in roles.items()
        if role.chain != "face"
        and not (tree.only_passes_on(joint) and roles.get(tree.children[joint][0]) in network)
    }
    return Labels(roles, aims | _bundled(tree, {j for j in roles if roles[j] in network} - {*aims}))


def _bundled(tree: Tree, short: set[int]) -> dict[int, list[int]]:
    """A long run of bones that are each too short to count moves in bundles. Gives their aims."""
    aims, tops = {}, dict[int, int]()
    for joint in (each for each in tree.joints if each in short):
        top, child = tops.get(joint, joint), tree.children[joint][0]
        if tree.gap(top, child) < _BUNDLE * tree.size:
            tops[child] = top
        else:
            aims[top] = [child]
    return aims


def _add_branches(tree: Tree, pairs: list[Pair], labels: Labels, *, upright: bool) -> None:
    """From the trunk outward, so that a wing on a shoulder is not left as part of the arm."""
    branches = [(pair, path) for pair in pairs for path in pair.paths]
    for pair, path in sorted(branches, key=lambda each: len(tree.path(each[1][0]))):
        role = Role(pair.chain, "", "left" if leaning(tree, path) > 0 else "right", pair.number)
        if pair.chain not in LIMBS:
            riders = [joint for joint in tree.below(path[0]) if joint not in labels.aims]
            labels.roles |= dict.fromkeys(riders, role._replace(number=0))
            continue
        division = divide(tree, path, pair, upright=upright)
        lower = min(pair.paths, key=lambda own: tree.points[own, 2].min())
        if pair.bears_weight and len(lower) == len(path):  # a lifted foot does not show its ankle
            division = divide(tree, lower, pair, upright=upright).on(
                dict(zip(lower, path, strict=True))
            )
        own = replace(pair, carrier=carrier_of(tree, path[0]))
        taken = {joint for joint in tree.path(path[0])[:-1] if joint in labels.aims}
        roles = limb_roles(tree, path, own, role, division)
        labels.roles |= {joint: each for joint, each in roles.items() if joint not in taken}
        labels.aims |= division.aims
        labels.bearing |= set(division.parts) if pair.bears_weight else set()
        if division.hand:
            labels.hands[list(division.parts)[-1]] = division.hand


def _with_the_rest(skeleton: Skeleton, tree: Tree, roles: dict[int, Role]) -> list[Role]:
    """Tips take their bone's role. What is left is a root, a helper or an attached part."""
    above = set(skeleton.ancestors(tree.root))
    for joint in tree.joints:
        parent = roles.get(tree.parent.get(joint, -1), Role("other"))
        inherits = joint in tree.tips or parent.chain in ("face", "other")
        roles.setdefault(joint, parent if inherits else Role("other", "", CENTRE))
    return [
        roles.get(joint, Role("root" if joint in above else "helper"))
        for joint in range(len(skeleton))
    ]

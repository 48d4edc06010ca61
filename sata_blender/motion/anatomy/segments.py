"""Divides a limb into girdle, segments, hand or foot, and what rides on them."""

from dataclasses import dataclass, field
from itertools import combinations, pairwise

import numpy as np

from ..core.arrays import UP, Floats, angle_between, distance, length, unit
from ..core.roles import LIMBS, Role, segment_parts
from .hands import Hand, find_hand
from .limbs import Pair
from .tree import SHORT, Tree

# A girdle's bone: how far sideways it points, and then its most length, as a share of the limb's.
_SIDEWAYS, _LATERAL_GIRDLE, _MIDLINE_GIRDLE, _ANY_GIRDLE = 0.75, 0.35, 0.3, 0.1
_ON_MIDLINE = 0.2  # of the distance of the bone's end from the midline
_HANGING = 0.75  # the cosine of a leg's direction from straight down
# An ankle's most height, as a share of the leg's: if it is named, if its foot lies flat, or else.
_NAMED_ANKLE, _FLAT_ANKLE, _ANY_ANKLE = 0.45, 0.34, 0.13
_FLAT_FOOT, _FLAT_PAW, _STRAIGHT = 40, 62, 12  # in degrees, the first two from straight down
_TURNS_BACK = 120  # in degrees
_IN_LINE, _SAME_LENGTH = 0.5, 0.01  # in degrees, and as a share
_FLAT_LEG = 0.25  # its height over its length
TRAILS = 0.55  # the cosine of a flier's leg from straight back
_ABOVE_THE_TOES = 0.68  # the least share of its length
_KNEECAP = 0.2  # of a thigh or a shin: a bone in between that is shorter may point anywhere
_LINK = 0.03  # of a leg's height: a shorter bone is not its foot
_LONGEST_FOOT = 0.8  # of the leg above it
# An arm's usual proportions, as shares of its two segments, and the cost of each unit beyond them.
_UPPER_OVER_LOWER, _HAND_LENGTHS, _MOST_GIRDLE, _LEAST_WIDTH = 0.08, (0.2, 0.42), 0.45, 0.2
_MOST_DROP, _MERE_HAND = 0.2, 0.5  # the latter of the only bone above it
_COSTS = {"ratio": 1.5, "hand": 2.5, "girdle": 3, "width": 5, "skipped": 0.2, "kink": 1 / 40}
_COSTS |= {"wrong name": 1.5, "right name": -1.5, "digit": 2, "knee name": -0.5, "no length": 100}
_MOST_ARM_JOINTS, _FINGER_JOINTS = 14, 4


@dataclass
class Division:
    """The bones of one limb that move by themselves, from the trunk outward."""

    parts: dict[int, str] = field(default_factory=dict)
    aims: dict[int, list[int]] = field(default_factory=dict)  # a bone ends at these joints' mean
    hand: Hand | None = None

    def on(self, twins: dict[int, int]) -> "Division":
        """A leg's, for the joints of its twin."""
        aims = {twins[joint]: [twins[end] for end in ends] for joint, ends in self.aims.items()}
        return Division({twins[joint]: part for joint, part in self.parts.items()}, aims)


def divide(tree: Tree, path: list[int], pair: Pair, *, upright: bool) -> Division:
    if pair.chain == "arm" and not pair.bears_weight:
        return _divide_arm(tree, path)
    # Of joints that lie on one spot, the last is the one that moves the bone.
    joints = [j for j, following in pairwise(path) if tree.gap(j, following) > SHORT]
    joints = [*(joints or path[:1]), path[-1]]
    if pair.chain in ("arm", "leg"):
        return _divide_leg(tree, _without_halves(tree, joints), pair, upright=upright)
    start = _girdle_count(tree, joints, len(joints) - 1, sideways=False)
    division = _label(joints, start, list(range(start, len(joints) - 1)), len(joints) - 1)
    if pair.chain == "wing":
        _add_feathers(tree, path, division)
    return division


def _label(joints: list[int], start: int, segments: list[int], end: int) -> Division:
    """`joints[start]` is the shoulder or hip, and `joints[end]` the wrist or ankle."""
    places = dict.fromkeys(range(start), "girdle")
    places |= dict(zip(segments, segment_parts(len(segments)), strict=True))
    places |= {place: "end" if place == end else "toe" for place in range(end, len(joints) - 1)}
    following = [*list(places)[1:], len(joints) - 1]
    return Division(
        {joints[place]: part for place, part in places.items()},
        {joints[place]: [joints[after]] for place, after in zip(places, following, strict=True)},
    )


def _girdle_count(tree: Tree, joints: list[int], end: int, *, sideways: bool) -> int:
    """How many leading bones only place the limb: they start on the midline, or are short."""
    points = tree.points[joints]
    total = length(np.diff(points[: end + 1], axis=0)).sum()
    count = 0
    while count < end - 2 or (count == 0 and end == 2):
        bone, hint = points[count + 1] - points[count], tree.hints[joints[count]]
        is_across = abs(bone[0]) > _SIDEWAYS * length(bone)
        is_lateral = sideways and is_across and length(bone) < _LATERAL_GIRDLE * total
        is_stem = is_across and joints[count] in tree.stems and count < end - 2
        is_short = length(bone) < _MIDLINE_GIRDLE * total
        is_link = is_short or is_stem or joints[count] in tree.skinless
        from_midline = abs(points[count, 0]) < _ON_MIDLINE * abs(points[count + 1, 0])
        is_girdle = is_lateral or (from_midline and is_link) or length(bone) < _ANY_GIRDLE * total
        if not (hint.says("girdle") or (is_girdle and not hint.says("upper"))):
            break
        count += 1
    return count


def _without_halves(tree: Tree, joints: list[int]) -> list[int]:
    """Some rigs cut each segment of a bent limb in the middle, to spread its roll."""
    steps = np.diff(tree.points[joints], axis=0)
    is_straight = np.degrees(angle_between(steps[:-1], steps[1:])) < _IN_LINE
    is_even = np.abs(np.diff(length(steps))) < _SAME_LENGTH * length(steps[1:])
    halves: set[int] = set()
    for place in np.flatnonzero(is_straight & is_even).tolist():
        halves |= {place + 1} if place not in halves else set()
    kept = [joint for place, joint in enumerate(joints) if place not in halves]
    return kept if len(halves) > 1 and not is_straight[: max(halves)].all() else joints


def _divide_leg(tree: Tree, joints: list[int], pair: Pair, *, upright: bool) -> Division:
    is_foot = tree.says(joints[:1], "end") and all(tree.says([j], "toe") for j in joints[1:-1])
    if is_foot and -unit(tree.points[joints[1]] - tree.points[joints[0]])[2] < _HANGING:
        joints = [joints[0], joints[-1]]  # a leg that is only a foot
    if not pair.bears_weight:
        ankle = _named_end(tree, joints)
    elif pair.direction[1] > TRAILS and not upright and "wing" in tree.kinds.values():
        ankle = _ankle_in_flight(tree, joints)
    else:
        ankle = _find_ankle(tree, joints, upright=upright)
    hip = _girdle_count(tree, joints, ankle, sideways=pair.direction[2] < -_HANGING)
    segments = list(range(hip, ankle))
    if upright and len(segments) > 2:
        segments = _without_twists(tree, joints, hip, ankle) or segments
    foot = np.diff(tree.points[joints[ankle : ankle + 3]], axis=0)
    if len(foot) == 2 and np.degrees(angle_between(*foot)) > _TURNS_BACK:  # a heel, and no toe
        joints = joints[: ankle + 2]
    if upright and len(joints) > ankle + 3:  # one bone for all the toes
        joints = [*joints[: ankle + 2], joints[-1]]
    return _label(joints, hip, segments, ankle)


def _named_end(tree: Tree, joints: list[int]) -> int:
    named = (i for i in range(1, len(joints)) if tree.says([joints[i]], "end"))
    return next(named, len(joints) - 1)


def _find_ankle(tree: Tree, joints: list[int], *, upright: bool) -> int:
    """The first joint from which the limb lies along the ground."""
    points = tree.points[joints]
    if np.ptp(points[:, 2]) < _FLAT_LEG * length(np.diff(points, axis=0)).sum():  # all of it does
        digits = [place for place, joint in enumerate(joints) if place > 1 and joint in tree.digits]
        return min([*digits, max(_named_end(tree, joints), min(2, len(joints) - 1))])
    heights = (points[:, 2] - points[:, 2].min()) / max(np.ptp(points[:, 2]), 1e-9)
    for place in range(1, len(joints) - 1):
        tilt = np.degrees(angle_between(points[-1] - points[place], -UP))
        is_short = length(points[-1] - points[place]) < _LONGEST_FOOT * length(
            points[place] - points[0]
        )
        if upright and tree.says([joints[place]], "lower", "twist"):
            continue
        is_link = length(points[place + 1] - points[place]) < _LINK * np.ptp(points[:, 2])
        if upright and is_link and joints[place + 3 :]:
            continue
        named = tree.says([joints[place]], "end") and heights[place] < _NAMED_ANKLE
        named &= upright or tilt > _FLAT_PAW  # a beast's "foot" may be the bone that it stands on
        lies = (
            heights[place] < _FLAT_ANKLE
            and tilt > (_FLAT_FOOT if upright else _FLAT_PAW)
            and is_short
        )
        if named or lies or heights[place] < _ANY_ANKLE:
            return place
    return len(joints) - 1


def _ankle_in_flight(tree: Tree, joints: list[int]) -> int:
    """No floor shows it, and a bird's "foot" may be the bone that it stands on."""
    along = np.cumsum(length(np.diff(tree.points[joints], axis=0)))
    return min(max(int(np.argmax(along > _ABOVE_THE_TOES * along[-1])) + 1, 2), len(along))


def _without_twists(tree: Tree, joints: list[int], hip: int, ankle: int) -> list[int] | None:
    """Hip and knee, if the leg's other joints are named for them, or lie straight in between."""
    points = tree.points[joints]

    def misfit(knee: int) -> float:
        ratio = length(points[knee] - points[hip]) / length(points[ankle] - points[knee])
        hint = tree.hints[joints[knee]]
        return float(
            abs(np.log(ratio)) + hint.says("twist") + _COSTS["knee name"] * hint.says("lower")
        )

    halves = ["upper" if tree.says([j], "upper") else "lower" for j in joints[hip:ankle]]
    is_named = all(tree.says([j], half) for j, half in zip(joints[hip:ankle], halves, strict=True))
    if is_named and halves == sorted(halves, reverse=True) and len(set(halves)) == 2:
        return [hip, hip + halves.index("lower")]
    knee = min(range(hip + 1, ankle), key=misfit)
    kinks = (_kink(each, _KNEECAP) for each in (points[hip : knee + 1], points[knee : ankle + 1]))
    return [hip, knee] if max(kinks) < _STRAIGHT else None


def _kink(points: Floats, least: float = 0.0) -> float:
    """The largest angle, in degrees, between the line's chord and a step of `least` times that."""
    steps, chord = np.diff(points, axis=0), points[-1] - points[0]
    angles = angle_between(steps, chord)[length(steps) >= least * length(chord)]
    return float(np.degrees(angles.max(initial=0)))


def _divide_arm(tree: Tree, path: list[int]) -> Division:
    hand = find_hand(tree, path)
    stem = path[: path.index(hand.palm) + 1] if hand else path
    fingers = hand.knuckles if hand else []
    line = tree.points[stem]
    if hand:
        line = np.vstack([line, tree.points[fingers].mean(axis=0)])
    last = len(line) - 1
    if last < 2:
        return _label([stem[0], path[-1]], 0, [0], 1)
    lengths = length(np.diff(line, axis=0))
    if (
        last == 2
        and not hand
        and tree.says([stem[1]], "end")
        and lengths[1] < _MERE_HAND * lengths[0]
    ):
        return _label(stem, 0, [0], 1)
    beyond = max((tree.reach[joint] for joint in fingers), default=0.0)
    shoulder, elbow, wrist = min(
        combinations(range(min(last, _MOST_ARM_JOINTS) + 1), 3),
        key=lambda places: _arm_misfit(tree, stem, line, places, beyond),
    )
    girdles = [i for i in range(shoulder) if length(line[i + 1] - line[i]) > SHORT]
    kept = [stem[i] for i in (*girdles, shoulder, elbow, *([wrist] if wrist < last else []))]
    upper = len(girdles)
    division = _label([*kept, path[-1]], upper, [upper, upper + 1], upper + 2)
    if hand:
        # Where fingers hang from the forearm, the wrist is where their first bones start.
        tops = [tree.path(joint, hand.palm)[1] for joint in fingers]
        division.aims[kept[-1]] = fingers if wrist < last else tops
        division.hand = hand
    elif last - wrist > 2:  # a mitten, or one finger that stands for all
        division.aims[kept[-1]] = [stem[wrist + 1]]
        division.hand = Hand(stem[wrist], [], [stem[wrist + 1 :][-_FINGER_JOINTS:]])
    return division


def _arm_misfit(
    tree: Tree, stem: list[int], line: Floats, places: tuple[int, ...], fingers: float
) -> float:
    """How unlike an arm the limb is with its shoulder, elbow and wrist at these places."""
    shoulder, elbow, wrist = places
    upper, lower = distance(line[elbow], line[shoulder]), distance(line[wrist], line[elbow])
    if min(upper, lower) < SHORT:
        return _COSTS["no length"]
    arm = upper + lower
    hand = (distance(line[-1], line[wrist]) + fingers) / arm
    misfit = _COSTS["ratio"] * abs(np.log(upper / lower) - _UPPER_OVER_LOWER)
    misfit += _COSTS["hand"] * max(hand - _HAND_LENGTHS[1], 0) + max(_HAND_LENGTHS[0] - hand, 0)
    misfit += _COSTS["girdle"] * max(distance(line[shoulder], line[0]) / arm - _MOST_GIRDLE, 0)
    misfit += _COSTS["girdle"] * max((line[0, 2] - line[shoulder, 2]) / arm - _MOST_DROP, 0)
    misfit += _COSTS["width"] * max(_LEAST_WIDTH - abs(line[shoulder, 0]) / arm, 0)
    for start, end in ((shoulder, elbow), (elbow, wrist)):
        inner = line[start : end + 1]
        inner = inner[[True, *(length(np.diff(inner, axis=0)) > SHORT)]]
        misfit += _COSTS["skipped"] * (end - start - 1) + _COSTS["kink"] * _kink(inner)
    for place, part in zip(places, ("upper", "lower", "end"), strict=True):
        if place < len(stem):
            hint = tree.hints[stem[place]]
            misfit += _COSTS["wrong name"] * hint.says("twist", "girdle")
            misfit += _COSTS["right name"] * hint.says(part)
            misfit += _COSTS["digit"] * (stem[place] in tree.digits and part != "end")
    return float(misfit)


def _add_feathers(tree: Tree, path: list[int], division: Division) -> None:
    """The first bone of each side branch; the rest of the feather rides on it."""
    for joint in path:
        for child in tree.bones(tree.children[joint]):
            is_own = tree.kinds[child] == tree.kinds[joint]
            if child not in path and tree.reach[child] > SHORT and is_own:
                division.parts[child] = "feather"
                division.aims[child] = [tree.longest_path(child)[-1]]


def redivide(joints: list[int], found: Division, told: dict[int, str]) -> Division:
    """With the shoulder or hip, and the wrist or ankle, where an annotation puts them."""
    last = len(joints) - 1

    def places(parts: dict[int, str], *wanted: str) -> list[int]:
        return [place for place in range(last) if parts.get(joints[place]) in wanted]

    after_girdle = [place + 1 for place in places(told, "girdle")[-1:] if place + 1 < last]
    start = (places(told, "upper", "whole") + after_girdle + places(found.parts, "upper") + [0])[0]
    start = min([start, *(max(place - 1, 0) for place in places(told, "middle", "lower", "end"))])
    least = max([start, *places(told, "middle", "lower")]) + 1
    ends = places(told, "end") + [p + 1 for p in places(told, "lower")] + places(found.parts, "end")
    end = next((place for place in ends if place >= least), last)
    moving = {**found.parts, **told}
    segments = [p for p in range(start, end) if p == start or joints[p] in moving]
    division = _label(joints, start, segments, end)
    if (
        found.hand
        and (wrist := list(found.parts)[-1]) in list(division.parts)[len(segments) + start :]
    ):
        for finger in list(division.parts)[list(division.parts).index(wrist) + 1 :]:
            del division.parts[finger], division.aims[finger]
        division.aims[wrist], division.hand = found.aims[wrist], found.hand
    return division


def limb_roles(
    tree: Tree, path: list[int], pair: Pair, limb: Role, division: Division
) -> dict[int, Role]:
    """The roles of a limb's own bones, of those that ride on them, and of its stem."""
    roles = {joint: limb._replace(part="girdle") for joint in tree.path(path[0], pair.carrier)[1:]}
    parts, hand = division.parts, division.hand
    fingers = set(tree.below(hand.palm)[1:]) if hand else set()
    for joint in tree.bones(tree.below(path[0])):
        carrier = roles.get(tree.parent[joint], limb._replace(part="girdle"))
        if joint in parts:
            roles[joint] = limb._replace(part=parts[joint])
        elif tree.is_kind(path[0], *LIMBS) and tree.is_kind(joint, "other"):
            roles[joint] = Role("other", "", limb.side)
        elif joint in fingers and not _is_palm(tree, joint, hand):
            roles[joint] = Role("finger", "", limb.side)
        elif joint in fingers:
            roles[joint] = limb._replace(part="end")
        elif carrier.part in ("end", "toe") and joint not in path and pair.bears_weight:
            roles[joint] = Role("toe", "", limb.side)
        elif tree.says([joint], "dressing"):
            roles[joint] = Role("other", "", limb.side)
        elif carrier.part in ("upper", "middle", "lower") and limb.chain in ("arm", "leg"):
            roles[joint] = limb._replace(part="twist")
        else:
            roles[joint] = carrier
    return roles


def _is_palm(tree: Tree, joint: int, hand: Hand | None) -> bool:
    """A bone between wrist and knuckles that stands for the hand, and not for one finger."""
    is_hand = (
        hand is not None and len(hand.fingers) == 1 and joint in tree.path(hand.knuckles[0])[:-1]
    )
    return is_hand and not tree.says([joint], "finger")

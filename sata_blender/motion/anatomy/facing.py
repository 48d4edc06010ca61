"""Which way a body faces: the evidence of its feet, its two ends and its names."""

import numpy as np

from ..core import quat
from ..core.arrays import Floats, length, reject, unit
from .limbs import limb_tops
from .symmetry import Symmetry, find_symmetry, lateral_axis
from .tree import Tree


def find_facing(tree: Tree) -> tuple[float, float]:
    """The yaw that takes -Y to the body's forward direction, and the weight of the evidence."""
    lateral = lateral_axis(tree)
    yaw = float(np.arctan2(lateral[1], lateral[0]))
    turned = faced_forward(tree, yaw)
    shape = find_symmetry(turned)
    evidence = _names(turned) + _limbs(turned, shape) + _ends(turned, shape)
    evidence += 0.4 * np.cos(yaw)  # most rigs face -Y
    return (yaw if evidence >= 0 else yaw + np.pi), abs(float(evidence))


def extent(tree: Tree, yaw: float) -> float:
    """The body's longest dimension along its own axes."""
    return float(np.ptp(quat.rotate(quat.yaw(-yaw), tree.points[tree.joints]), axis=0).max())


def faced_forward(tree: Tree, yaw: float) -> Tree:
    """The tree at unit size, facing -Y, with its midline on x = 0 and its lowest joint on z = 0."""
    points = quat.rotate(quat.yaw(-yaw), tree.points)
    body = points[tree.joints]
    origin = np.array([(body[:, 0].min() + body[:, 0].max()) / 2, 0, body[:, 2].min()])
    if len(tree.children[tree.root]) > 1:
        origin[0] = np.median([origin[0], body[:, 0].mean(), points[tree.root, 0]])
    return tree.moved((points - origin) / extent(tree, yaw))


def _names(tree: Tree) -> float:
    sides = [tree.hints[j].side * np.sign(tree.points[j, 0]) for j in tree.joints]
    evidence = 1.5 * sum(sides) / max(int(np.count_nonzero(sides)), 2)
    middle = tree.points[tree.joints, 1].mean()
    for tags, sign in ((("head", "neck", "face", "front"), 1), (("tail", "rear"), -1)):
        if named := [joint for joint in tree.joints if tree.says([joint], *tags)]:
            said = [joint for joint in named if tree.says([joint], "said")]
            named, weight = said or named, 5 if said and not _is_tall(tree) else 1
            ahead = middle - tree.points[named, 1].mean()
            evidence += weight * sign * np.clip(ahead / 0.1, -1.5, 1.5)
    return float(evidence)


def _is_tall(tree: Tree) -> bool:
    """Then its head is over its middle, and says little about the front."""
    _, depth, height = np.ptp(tree.points[tree.joints], axis=0)
    return bool(height > 1.5 * depth)


def _limbs(tree: Tree, shape: Symmetry) -> float:
    """Toes and the rearmost knees point forward; elbows, wings and fins point back."""
    paths = [tree.points[tree.longest_path(top)] for group in shape.groups for top in group]
    paths = [path for path in paths if len(path) > 1]
    legs = [path for path in paths if _is_leg(path)]
    others = [path for path in paths if not _is_leg(path) and length(path[-1] - path[0]) > 0.12]
    evidence = 0.0
    if legs:
        evidence += 2.0 * np.mean([_toe_lead(path) for path in legs])
        if len(legs) == 2:
            evidence += 0.4 * np.mean([np.clip(-_bulge(path) / 0.03, -1, 1) for path in legs])
    if others:
        sweep = np.mean([unit(path[-1] - path[0])[1] for path in others])
        evidence += 0.5 * np.clip(sweep / 0.3, -0.4 if legs else -1, 1)
    return float(evidence)


def _is_leg(path: Floats) -> bool:
    drop = path[0, 2] - path[:, 2].min()
    return bool(path[:, 2].min() < 0.3 * path[0, 2] and drop > 0.9 * np.ptp(path[:, 0]))


def _toe_lead(path: Floats) -> float:
    foot = path[path[:, 2] < 0.3 * path[0, 2]]
    if len(foot) < 2:
        return 0.0
    last = foot[-1] - foot[max(0, len(foot) - 3)]
    return float(np.clip(-last[1] / (0.1 * path[0, 2]), -1, 1))


def _bulge(path: Floats) -> float:
    """How far back the limb's first big bend lies from the line between its ends."""
    above_foot = path[: max(3, int(np.sum(path[:, 2] > 0.15 * path[0, 2])) + 1)]
    offsets = reject(above_foot - path[0], unit(above_foot[-1] - path[0]))[:, 1]
    return float(next((o for o in offsets if abs(o) > 0.6 * np.abs(offsets).max()), 0.0))


def _ends(tree: Tree, shape: Symmetry) -> float:
    """A head branches and is held high; a tail is one long chain, and may be missing."""
    along = tree.points[shape.centre, 1]
    if np.ptp(along) < 0.7 * np.ptp(tree.points[shape.centre, 2]):
        return _upright_ends(tree, shape)
    front, back = shape.centre[along.argmin()], shape.centre[along.argmax()]
    big = [
        top for group in shape.groups for top in limb_tops(tree, group[0]) if tree.reach[top] > 0.15
    ]
    legs = [
        top
        for top in big
        if tree.points[tree.longest_path(top)[-1], 2] < 0.3 * tree.points[tree.below(top), 2].max()
    ]
    has_legs = len(legs) > 1 or any(_is_leg(tree.points[tree.longest_path(top)]) for top in big)
    route = tree.route(front, back)
    held = [route.index(on[-1]) for top in big if (on := [j for j in tree.path(top) if j in route])]
    held = held or [route.index(tree.root) if tree.root in route else len(route) // 2]
    ends = route[: min(held)], route[max(held) + 1 :]
    forks = [any(len(tree.children[joint]) > 1 for joint in end) for end in ends]
    counts = [sum(not tree.only_passes_on(joint) for joint in tree.bones(end)) for end in ends]
    evidence = (0.9 if has_legs else 0.3) * (forks[0] - forks[1])
    if has_legs and min(counts) == 0:
        evidence += 1.0 * np.sign(counts[0] - counts[1])
    elif max(counts) > 2:
        evidence += 0.25 * np.clip(counts[1] - counts[0], -3, 3)
    evidence += 0.3 * np.clip((tree.points[front, 2] - tree.points[back, 2]) / 0.2, -1, 1)
    place = (tree.points[:, 1] - (along.min() + along.max()) / 2) / max(np.ptp(along), 1e-6)
    if has_legs and len(legs) < 3:  # such rigs start at the hips
        return float(evidence + 0.6 * np.clip((place[tree.root] - place[big].mean()) / 0.1, -1, 1))
    # Fins, and a spider's legs, lie toward the head.
    return float(evidence - 0.8 * np.clip(place[[tree.root, *big]].mean() / 0.15, -1, 1))


def _upright_ends(tree: Tree, shape: Symmetry) -> float:
    """A snout juts forward, and a tail trails behind."""
    trunk = tree.points[tree.root]
    ends = [tree.points[joint] - trunk for joint in shape.centre if joint in tree.tips]
    leans = [end[1] * (-1 if end[2] > 0.3 else 1) for end in ends]
    return float(0.6 * np.clip(np.sum(leans) / 0.25, -1, 1))

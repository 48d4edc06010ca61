"""The body has one head. Further heads, as on a hydra, move as that one does."""

from collections.abc import Iterator

import numpy as np

from ...anatomy.tree import Tree
from ...body.rig import Rig
from ...core import quat
from ...core.arrays import Floats, length

_LIKE_LENGTH = 0.6  # the shorter neck and head over the longer


def move_further_heads(rig: Rig, rotations: Floats, done: set[int]) -> set[int]:
    """Edit the rig's `rotations` [F, J, 4], short of what is `done`. Returns those posed."""
    tree, posed = rig.anatomy.tree, set[int]()
    jaws = rig.joints[rig.body.chain("jaw")][:1].tolist()
    for own, lead in _further_heads(rig):
        if not done.isdisjoint(own):
            continue
        nearest = np.abs(_places(tree, own)[:, None] - _places(tree, lead)).argmin(axis=1)
        pairs = [*zip(own[:-1], np.array(lead)[nearest], strict=False), (own[-1], lead[-1])]
        own_jaws = [j for j in tree.bones(tree.children[own[-1]]) if tree.is_kind(j, "jaw")]
        pairs += zip(own_jaws, jaws, strict=False)
        carriers = rotations[:, tree.parent[own[0]]], rotations[:, tree.parent[lead[0]]]
        for joint, leader in pairs:
            turn = quat.relative(carriers[1], rotations[:, leader])
            rotations[:, tree.below(joint)] = quat.mul(carriers[0], turn)[:, None]
            posed.add(joint)
    return posed


def _further_heads(rig: Rig) -> Iterator[tuple[list[int], list[int]]]:
    """The joints of each from where it branches off to its skull, and those of the body's own."""
    tree, body = rig.anatomy.tree, rig.body
    main = rig.joints[body.chain("neck") + body.chain("head")[:1]].tolist()
    for skull in tree.bones(tree.joints[1:]) if body.chain("head") else []:
        is_skull = tree.is_kind(skull, "head") and not tree.is_kind(tree.parent[skull], "head")
        if not is_skull or skull in main:
            continue
        path = tree.path(skull)
        own = [joint for joint in path if rig.anatomy.roles[joint].chain == "other"]
        lead = [joint for joint in main if joint not in path]
        # One bone may be a beak or a trophy, unless it is named and the body's own has no neck.
        is_head = own[-1:] == [skull] and (own[1:] or (tree.says(own, "head") and not lead[1:]))
        is_head = is_head and (tree.says(own, "neck") or not tree.says(lead, "neck"))
        if not is_head or tree.says(own, "dressing", "prop", "helper", "face"):
            continue
        reaches = sorted(tree.reach[each[0]] for each in (own, lead or own))
        if lead and reaches[0] > _LIKE_LENGTH * reaches[1]:
            yield own, lead


def _places(tree: Tree, joints: list[int]) -> Floats:
    """Of each joint along the neck, from 0 to 1."""
    along = np.r_[0, np.cumsum(length(np.diff(tree.points[joints], axis=0)))]
    return along / (along[-1] or 1)

"""The body has one toe of each foot. The toes beside it bend as it does."""

import numpy as np

from ...body.rig import Rig
from ...core.arrays import Floats, angle_between, distance, unit

_BESIDE = np.radians(60)  # a bird's hind toe points further away
_BEHIND = 0.4  # of the foot's or the toe's length: a metatarsal or a shoe starts further back


def bend_toes(rig: Rig, rotations: Floats, done: set[int]) -> set[int]:
    """Edit the rig's `rotations` [F, J, 4], short of what is `done`. Returns those posed."""
    tree, posed = rig.anatomy.tree, set[int]()
    for leg in rig.body.legs:
        foot = rig.joints[leg.foot].tolist()
        for place, lead in enumerate(foot[1:], 1):
            start, end = tree.points[[lead, tree.longest_path(lead)[-1]]]
            furthest = _BEHIND * max(tree.step[lead], distance(start, end))
            for top in tree.bones(tree.children[foot[place - 1]]):
                toe = tree.longest_path(top)
                is_free = rig.anatomy.roles[top].chain == "toe" and done.isdisjoint(toe)
                way = tree.points[toe[-1]] - tree.points[top]
                is_free &= (start - tree.points[top]) @ unit(end - start) < furthest
                if is_free and angle_between(way, end - start) < _BESIDE:
                    bones = [joint for joint in toe[:-1] if not tree.only_passes_on(joint)]
                    for joint, own in zip(bones, foot[place:], strict=False):
                        rotations[:, tree.below(joint)] = rotations[:, [own]]
                        posed.add(joint)
    return posed

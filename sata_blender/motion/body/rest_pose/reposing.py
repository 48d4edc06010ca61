"""Puts a reading into another rest pose."""

from dataclasses import replace

import numpy as np

from ...anatomy.readings import Reading
from ...core import quat
from ...core.arrays import Floats


def reposed(reading: Reading, turned: dict[int, Floats], facing: float) -> Reading:
    """With some of its joints turned as the body sees it. The others ride on them.

    `facing` is the yaw that the body then has in the world.
    """
    tree, skeleton = reading.tree, reading.skeleton
    parents, rotations = skeleton.parents, quat.identity(len(skeleton))
    points = tree.points.copy()
    for joint in tree.joints:
        parent = tree.parent.get(joint, joint)
        rotations[joint] = turned.get(joint, rotations[parent])
        offset = tree.points[joint] - tree.points[parent]
        points[joint] = points[parent] + quat.rotate(rotations[parent], offset)
    for joint, parent in enumerate(parents.tolist()):
        if joint not in tree.kinds and parent >= 0:
            rotations[joint] = rotations[parent]
    points[:, 2] -= points[tree.joints, 2].min()
    rotations = quat.mul(quat.mul(quat.yaw(facing), rotations), quat.yaw(-reading.facing))
    rotations[skeleton.ancestors(tree.root)] = quat.IDENTITY
    rest = skeleton.rest.copy()
    rest[tree.root, 2] += reading.size * (points[tree.root, 2] - tree.points[tree.root, 2])
    for joint in tree.joints[1:]:  # by the body's own parents, which loose feet have not
        parent = tree.parent[joint]
        offset = skeleton.rest[joint] - skeleton.rest[parent]
        rest[joint] = rest[parent] + quat.rotate(rotations[parent], offset)
    for joint, parent in enumerate(parents.tolist()):
        if joint not in tree.kinds and parent >= 0:
            rest[joint] = rest[parent] + quat.rotate(rotations[parent], skeleton.offsets[joint])
    size = float(np.ptp(points[tree.joints], axis=0).max())
    return replace(
        reading,
        skeleton=skeleton.resting_as(rotations, rest),
        correction=quat.mul(rotations, reading.correction),
        pose="evened",
        facing=facing,
        tree=tree.moved(points / size),
        size=reading.size * size,
    )

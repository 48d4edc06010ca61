"""A weapon that is part of the mesh leaves its arm as it would be without."""

import numpy as np
import pytest

from sata_blender.motion.core import quat
from tests.blender.likenesses import add_boxes, human_rows, make, warnings
from tests.blender.scenes import animate, played, retarget
from tests.support import rotation, walk

GRIP = np.array([-0.78, 0, 1.44])
# The two ends of each piece from the grip, and its width.
WEAPONS = {
    "sword": [((0, -0.2, 0), (0, -1, 0), 0.03)] * 2,
    "halberd": [((0, -0.3, 0), (0, -1.5, 0), 0.02), *[((0, -1.2, 0), (0, -1.5, 0), 0.2)] * 3],
    "shield": [((0, 0, 0.2), (0, 0, 0.25), 0.35)] * 2,
}


def arm_turns(rows, bone, pieces):
    rig = make(rows, flesh={bone: (rows[bone][1], GRIP - (0.04, 0, 0))})
    for start, end, width in pieces:
        add_boxes(rig, {bone: (GRIP + start, GRIP + end, width)})
    retarget(animate(walk(cycles=1)), rig)
    assert not warnings()
    return np.array([rotation(played(rig), name) for name in ("upperarm.R", "forearm.R", bone)])


@pytest.mark.parametrize(
    ("bone", "weapon"),
    [*(("hand.R", each) for each in WEAPONS), ("forearm.R", "sword"), ("forearm.R", "halberd")],
)
def test_the_last_bone_of_an_arm_does_not_point_along_what_it_holds(bone, weapon):
    rows = {n: row for n, row in human_rows().items() if "hand" in bone or "hand" not in n}
    bare, armed = (arm_turns(rows, bone, pieces) for pieces in ([], WEAPONS[weapon]))
    assert np.degrees(quat.angle(quat.relative(bare, armed))).max() < 10

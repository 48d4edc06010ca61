"""Nothing slides or snaps where a loop joins. The measures use joint positions only."""

import numpy as np
import pytest

from sata_blender.motion.core import quat
from sata_blender.motion.core.arrays import length, runs
from sata_blender.motion.procedural.skeletons import dog, human
from tests.actions import HANGING, keyed
from tests.support import X, Y, at, both_sides, posed, turn, walk


@pytest.mark.parametrize("first", [0, 14, 37, 61])
def test_a_foot_that_stands_across_the_seam_of_a_slow_walk_stays_put(move, first):
    result = move(walk(cycles=2, frames=100, duty=0.7).frames(slice(first, first + 101)), dog())
    for name in ("foot.L_end", "foot.R_end", "paw.L_end", "paw.R_end"):
        path = at(result, name)
        stands = [path[a + 3 : b - 3] for a, b in runs(path[:, 2] < path[:, 2].min() + 0.001)]
        assert sum(map(len, stands)) > 40, name
        assert max(length(np.ptp(each, axis=0)) for each in stands if len(each)) < 0.002, name


def slam(frames):
    """Both fists come down into the pose that it began in, with so many frames in all."""
    lift = keyed(frames, (0, -35), (20, -170), (22, -170), (30, -35))
    lean = keyed(frames, (0, 22), (20, -8), (22, -8), (30, 22))
    arms = both_sides({"upperarm": quat.mul(turn(X, lift), turn(Y, 80))})
    return posed(human(), HANGING | arms | {"spine1": turn(X, lean)}, frames)


def lunge(frames):
    """A dog rears its head and draws back, and then snaps into the pose that it began in."""
    back = keyed(frames, (0, 0), (18, 1), (24, 1), (30, 0))
    bends = {"neck1": turn(X, -55 * back), "head": turn(X, 35 * back)}
    return posed(dog(), bends, frames, np.outer(0.15 * back, Y))


@pytest.mark.parametrize(("blow", "target"), [(lunge, human), (slam, dog)])
@pytest.mark.parametrize("frames", [31, 32])
def test_a_blow_that_lands_as_its_loop_ends_does_not_snap_back(move, blow, target, frames):
    late, early = (move(blow(each), target()).positions for each in (frames, 45))
    late, early = (length(np.diff(each, 2, axis=0)).mean(axis=1).max() for each in (late, early))
    assert late < 1.5 * early

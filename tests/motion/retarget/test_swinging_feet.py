"""A foot that swings clears the floor. The measures use joint positions only."""

import numpy as np
import pytest

from sata_blender.motion.core.arrays import length
from sata_blender.motion.procedural.skeletons import dog
from tests.support import at, walk


@pytest.mark.parametrize("first", [0, 5, 11, 16])
def test_a_step_that_the_clip_cuts_short_is_lifted_too(move, first):
    result = move(walk(cycles=4, lift=0.02).frames(slice(first, first + 85)), dog())
    for name in ("foot.L_end", "foot.R_end", "paw.L_end", "paw.R_end"):
        path = at(result, name)
        steps = length(np.diff(path, axis=0))
        is_quick = steps > 0.8 * steps.max()
        assert np.maximum(path[1:, 2], path[:-1, 2])[is_quick].min() > 0.01, name

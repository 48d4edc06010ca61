"""Which armatures are taken for another's clothes."""

from dataclasses import replace

import numpy as np

from sata_blender.motion.procedural.skeletons import human
from sata_blender.motion.retarget.garments import is_worn_by


def test_another_build_that_stands_on_the_same_feet_is_no_garment():
    body = human()
    twin = replace(body, skinned=np.array([bool(below) for below in body.children]))
    taller = body.rest + np.outer(body.rest[:, 2] > body.rest[0, 2], [0, 0, 0.1])
    assert is_worn_by(twin, body)
    assert not is_worn_by(replace(twin, rest=taller), body)

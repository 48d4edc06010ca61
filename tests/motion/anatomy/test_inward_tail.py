from dataclasses import replace

import numpy as np
import pytest

from sata_blender.motion.body.rig import Rig
from sata_blender.motion.body.rig_skin import bones_of
from sata_blender.motion.core.arrays import length
from sata_blender.motion.procedural.skeletons import dog
from tests.support import at, from_joints, joints_of, walk

TAIL = [name for name in dog().names if name.startswith("tail")]


def turned_round(carrier):
    """The dog, with a tail whose joints are in the same places and in the other order."""
    joints, inward = joints_of(dog()), TAIL[::-1]
    joints |= {"root": (None, (0, 0, 0)), "hips": ("root", joints["hips"][1])}
    joints |= {f"{place}": (f"{place - 1}", joints[name][1]) for place, name in enumerate(inward)}
    joints |= {
        "0": (carrier, joints[inward[0]][1]),
        f"{len(TAIL) - 1}": (f"{len(TAIL) - 2}", joints["hips"][1]),
    }
    skeleton = from_joints("Dog", {name: each for name, each in joints.items() if name not in TAIL})
    return replace(skeleton, movable=np.ones(len(skeleton), bool))


@pytest.mark.parametrize("carrier", ["root", "hips"])
def test_a_tail_that_runs_inward_moves_from_the_hips_outward(carrier):
    rig, wagging = Rig.of(turned_round(carrier)), walk(dog(), cycles=1, tail_pitch=1.0)
    plain, tail = Rig.of(dog()), rig.body.chain("tail")
    assert [rig.bone_name(bone) for bone in tail] == [f"{n}" for n in range(len(TAIL) - 1)][::-1]
    assert (rig.body.vectors[tail, 1] > 0).all()
    motion, order = plain.read(wagging), []
    for role in rig.body.roles:
        order.append(
            next(b for b, x in enumerate(plain.body.roles) if x == role and b not in order)
        )
    motion = replace(motion, body=rig.body, rotations=motion.rotations[:, order])
    clip = rig.write(motion)
    assert length(at(clip, f"{len(TAIL) - 1}") - at(clip, "hips")).max() < 1e-6
    tip = motion.ends[:, tail[-1]] * rig.scale + rig.floor_point
    assert length(at(clip, "0") - tip).max() < 1e-6
    assert (at(clip, "0") - at(clip, "hips"))[:, 2].min() > 0.1
    assert np.allclose(rig.read(clip).ends, motion.ends)
    assert np.ptp(bones_of(rig).surface.points, axis=0).max() == pytest.approx(1, abs=0.02)

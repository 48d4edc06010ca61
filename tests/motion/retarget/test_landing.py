"""Bodies whose rest pose does not stand on a floor. The measures use joint positions only."""

from dataclasses import replace

import numpy as np
import pytest

from sata_blender.motion.blending import LatentBlend
from sata_blender.motion.blending.drafts import BlendDraft
from sata_blender.motion.body.rig import Rig
from sata_blender.motion.core.options import Options
from sata_blender.motion.procedural.skeletons import creature, dog, human
from sata_blender.motion.retarget.pipeline import retarget
from sata_blender.wire import Message
from tests.support import X, Y, Z, at, from_joints, joints_of, posed, turn, walk, with_rest

BIRD = creature(np.random.default_rng(12), 1, wings=True)
RIG = Rig.of(BIRD)
THIGHS = [RIG.bone_name(leg.segments[0]) for leg in RIG.body.legs]
LEG = RIG.joints[RIG.body.legs[0].bones]


def trailing(degrees):
    return with_rest(BIRD, dict.fromkeys(THIGHS, turn(X, degrees)))


def hip_to_foot(result):
    return np.median(result.clip.positions[:, LEG[-1]] - result.clip.positions[:, LEG[0]], axis=0)


@pytest.mark.parametrize("degrees", [60, 85])
def test_a_bird_that_was_modelled_in_flight_walks_as_one_that_stands(network, degrees):
    usual, landed = (retarget(walk(), Rig.of(x), network) for x in (BIRD, trailing(degrees)))
    _, back, up = hip_to_foot(landed)
    assert up == pytest.approx(hip_to_foot(usual)[2], rel=0.2)
    assert abs(back) < 0.4 * -up
    assert not landed.failures


def test_its_legs_still_trail_in_a_flight(network):
    _, back, up = hip_to_foot(retarget(posed(BIRD, {}, 20, 2 * Z), Rig.of(trailing(85)), network))
    assert back > abs(up)


def test_the_preview_of_a_blend_stands_as_its_bake_does(network):
    rig, message = Rig.of(trailing(85)), Message("blend ends")
    blend = LatentBlend.of([walk(), walk(step=0.5)], rig, network, Options())
    message.put_blend(blend.blend)
    draft = BlendDraft(*message.blend(rig), Options()).at(np.zeros(1), 30, range(30))[0]
    assert hip_to_foot(draft) == pytest.approx(hip_to_foot(blend.bake(np.zeros(1), 30)), abs=0.05)
    assert hip_to_foot(draft)[2] < -3 * abs(hip_to_foot(draft)[1])


def test_a_tail_that_hangs_under_the_floor_is_raised(network):
    points = np.linspace((0, 0.1, 0.9), (0, 0.9, -0.35), 5)
    names = ["hips", "tail1", "tail2", "tail3", "tail4", "tail_end"]
    tail = {name: (above, p) for above, name, p in zip(names, names[1:], points, strict=False)}
    result = retarget(walk(), Rig.of(from_joints("Imp", joints_of(human()) | tail)), network).clip
    assert at(result, "tail_end")[:, 2].min() > -0.02


def test_scattered_joints_in_a_square_mesh_are_no_stride():
    true = dog()
    moved = {"forearm.L": 0.06, "forearm.R": -0.03, "shin.R": -0.06, "hock.R": 0.06}
    shifts = np.outer([moved.get(name, 0) for name in true.names], Y)
    is_bone = np.array([bool(below) for below in true.children])
    scattered = replace(true, rest=true.rest + shifts, skinned=is_bone)
    for flesh, pose in ((-0.05 * Z - shifts, "rest"), (-0.05 * Z + shifts, "evened")):
        assert Rig.of(replace(scattered, flesh=flesh)).anatomy.reading.pose == pose

"""A rig's own frames are evidence of what its branches are."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from sata_blender.motion.anatomy.features import Features
from sata_blender.motion.anatomy.flesh import Flesh
from sata_blender.motion.anatomy.movement import Movement
from sata_blender.motion.anatomy.names import read_names
from sata_blender.motion.anatomy.tokens import Tokens
from sata_blender.motion.body.rig import Rig
from sata_blender.motion.core import quat
from sata_blender.motion.procedural.mess import nameless
from sata_blender.motion.procedural.skeletons import Builder, dog, human
from tests.support import X, Y, Z, both_sides, posed, turn, walk

TROT = walk(dog(), cycles=1)
WAVE = np.sin(np.linspace(0, 2 * np.pi, 24))
BEATING = both_sides({"upperarm": turn(Y, 45 * WAVE), "forearm": turn(Y, 20 * np.roll(WAVE, -6))})


def features_of(clip, frame, correction=None):
    flesh = Flesh.of(clip.skeleton, read_names(clip.skeleton.names), by_skin=False)
    if correction is None:
        correction = quat.identity(len(clip.skeleton))
    else:
        flesh = flesh.posed(clip.skeleton.turned(correction[0]), correction)
    tokens = Tokens.of(flesh.whole())
    return Features(flesh, tokens, Movement.of(tokens, clip, correction)).seen_in(frame)[0]


@settings(max_examples=8)
@given(quarters=st.integers(1, 3), axis=st.sampled_from([X, Y, Z]))
def test_it_looks_the_same_from_a_rest_pose_that_lies_any_way(quarters, axis):
    fall = np.tile(turn(axis, 90 * quarters), (len(TROT.skeleton), 1))
    lying = TROT.resting_as(fall, quat.rotate(fall, TROT.skeleton.rest))
    expected = features_of(TROT, np.eye(3))
    assert np.allclose(features_of(lying, quat.to_matrix(fall[0]).T), expected, atol=0.01)
    assert np.allclose(features_of(lying, np.eye(3), quat.inverse(fall)), expected, atol=0.01)


def winged():
    """Upright and nameless, with a pair of long limbs that could be arms or wings."""
    rig = Builder("hips", (0, 0, 0.9))
    rig.chain("hips", ["chest", "head"], [(0, 0, 1.2), (0, 0, 1.5), (0, 0, 1.75)])
    leg = [(0.1, 0, 0.85), (0.1, -0.02, 0.45), (0.1, 0, 0.08), (0.1, -0.15, 0)]
    rig.pair("hips", ["thigh", "shin", "foot"], leg)
    span = [(0.15, 0, 1.4), (0.55, 0.05, 1.45), (1, 0, 1.45), (1.3, 0.05, 1.4)]
    rig.pair("chest", ["upperarm", "forearm", "hand"], span)
    return rig.finish("Imp")


def test_long_limbs_that_beat_are_wings_and_those_that_swing_are_arms():
    assert Rig.of(nameless(posed(winged(), BEATING, len(WAVE)))).body.has_wings
    assert not Rig.of(nameless(walk(winged()))).body.has_wings


def test_a_human_who_flaps_keeps_her_arms():
    rig = Rig.of(nameless(posed(human(), BEATING, len(WAVE))))
    assert rig.body.roles == Rig.of(human()).body.roles
    assert not rig.anatomy.doubts

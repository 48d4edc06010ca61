"""What the solve adds to a motion is no rougher than the motion."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sata_blender.motion.body.rig import Rig
from sata_blender.motion.core import quat
from sata_blender.motion.core.arrays import length
from sata_blender.motion.files import corpus
from sata_blender.motion.procedural.skeletons import human
from sata_blender.motion.retarget.metrics import jerk, limb_jerk
from sata_blender.motion.retarget.solve.jerk import without_excess_jerk
from tests.motion.retarget.test_solve import SLIM, STOUT, skinned
from tests.support import SHARED, needs_shared, walk


def motion_of(clip):
    return Rig.of(clip).read(clip)


def shaken(motion, seed, degrees):
    noise = np.random.default_rng(seed).normal(0, np.radians(degrees), motion.ends.shape)
    return replace(motion, rotations=quat.mul(quat.from_vector(noise), motion.rotations))


WALK = motion_of(walk())
TREMBLING_ROOT = np.outer((-1) ** np.arange(len(WALK)), [0, 0, 0.01])
NO_FEET = np.zeros((len(WALK), 2), bool)


def test_the_sources_own_jerk_is_left_alone():
    rough = shaken(WALK, 0, 1)
    assert np.allclose(without_excess_jerk(rough, rough, NO_FEET).ends, rough.ends, atol=1e-9)


def test_a_tremor_that_the_source_lacks_is_taken_out():
    rough = shaken(WALK, 0, 0.15)
    assert jerk(rough) > 1.3 * jerk(WALK)
    assert jerk(without_excess_jerk(rough, WALK, NO_FEET)) < 1.1 * jerk(WALK)


@settings(max_examples=20)
@given(seed=st.integers(0, 99), degrees=st.floats(0, 5), frames=st.integers(1, 40))
def test_no_joint_moves_far_and_a_planted_foot_hardly_at_all(seed, degrees, frames):
    rough, planted = shaken(WALK, seed, degrees).frames(slice(frames)), NO_FEET[:frames].copy()
    planted[seed % frames :, 0] = True
    smooth = without_excess_jerk(rough, WALK.frames(slice(frames)), planted)
    moved = length(smooth.ends - rough.ends)
    assert moved.max() < 0.008
    assert moved[planted[:, 0]][:, WALK.body.legs[0].sole].max() < 0.001


@needs_shared
@pytest.mark.parametrize("radii", [SLIM, STOUT], ids=["slim", "stout"])
def test_lying_down_and_getting_up_are_as_smooth_as_the_capture(move, radii):
    folder = SHARED / "corpus"
    file = next(f for f, rows in corpus.read_index(folder).items() if rows[0].clip[:4] == "113_")
    source = corpus.RigFile(folder / file).clip("113_08")
    result = move(source, skinned(human(), radii))
    assert jerk(Rig.of(human()).read(result)) < 1.1 * jerk(motion_of(source))


@needs_shared
@pytest.mark.parametrize("radii", [SLIM, STOUT], ids=["slim", "stout"])
def test_a_gentle_getting_up_stays_gentle_on_far_longer_limbs(move, radii):
    """By the limbs' directions, since the same angles move a long limb's end further."""
    source = corpus.RigFile(SHARED / "corpus/kaykit/knight.npz").clip("Lie_StandUp")
    result = Rig.of(human()).read(move(source, skinned(human(), radii)))
    assert limb_jerk(result) < 1.1 * limb_jerk(motion_of(source))


def test_a_tremor_is_taken_out_of_short_limbs_whose_ends_hardly_show_it():
    short = motion_of(walk(human(thigh=0.15, shin=0.14)))
    rough = shaken(short, 0, 0.4)
    source = replace(short, root_position=rough.root_position + TREMBLING_ROOT)
    assert jerk(rough) < jerk(source)
    assert limb_jerk(rough) > 1.3 * limb_jerk(source)
    assert limb_jerk(without_excess_jerk(rough, source, NO_FEET)) < 1.1 * limb_jerk(source)


@needs_shared
def test_a_walk_on_unevenly_sliding_feet_does_not_lurch_on_long_legs(move):
    source = corpus.RigFile(SHARED / "corpus/kaykit/knight.npz").clip("Walking_A")
    result = Rig.of(human()).read(move(source, human()))
    assert np.ptp(result.root_position[:, 1]) < 0.12 * result.body.leg_length

from itertools import permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sata_blender.motion.body import ik
from sata_blender.motion.body.rig import Rig
from sata_blender.motion.core import quat
from sata_blender.motion.core.arrays import envelope, length, smooth, spline, unit
from sata_blender.motion.core.key_reduction import knots_needed
from sata_blender.motion.procedural.skeletons import dog, human
from tests.support import X, Y, Z, turn

few = settings(max_examples=25)
generators = st.integers(0, 2**32).map(np.random.default_rng)
ORDERS = ["".join(order) for order in permutations("XYZ")]


def apart(a, b):
    return quat.angle(quat.relative(a, b)).max()


@few
@given(generators)
def test_matrices_and_vectors_round_trip(rng):
    q = unit(rng.normal(size=(20, 4)))
    assert apart(quat.from_matrix(quat.to_matrix(q)), q) < 1e-9
    assert apart(quat.from_vector(quat.to_vector(q)), q) < 1e-9


@few
@given(generators, st.sampled_from(ORDERS))
def test_euler_angles_round_trip_even_in_gimbal_lock(rng, order):
    angles = rng.uniform(-4, 4, (20, 3))
    angles[:4, 1] = np.pi / 2 * np.array([1, -1, 1, -1])
    q = quat.from_euler(angles, order)
    assert apart(quat.from_euler(quat.to_euler(q, order), order), q) < 1e-5


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("axis", [X, Y, Z])
def test_euler_angles_do_not_jump_in_a_double_turn(order, axis):
    angles = quat.to_euler(turn(axis, np.linspace(1, 721, 101)), order)
    assert np.abs(np.diff(angles, axis=0)).max() < np.radians(8)


@few
@given(generators)
def test_between_aims_even_at_the_opposite(rng):
    start, end = unit(rng.normal(size=(2, 10, 3)))
    end[0] = -start[0]
    assert np.allclose(quat.rotate(quat.between(start, end), start), end)


@few
@given(generators)
def test_smoothing_keeps_lines_and_envelopes_cover(rng):
    line = np.linspace(*rng.normal(size=2), rng.integers(1, 30))
    assert np.allclose(smooth(line, rng.uniform(0, 20)), line)
    curve = rng.normal(size=40)
    assert np.all(envelope(curve, rng.uniform(0, 5)) >= curve - 1e-12)


@few
@given(generators, st.sampled_from([human, dog]))
def test_legs_reach_and_never_bend_backward(rng, make):
    body = Rig.of(make()).body
    leg = body.legs[0]
    span = body.lengths[leg.segments].sum()
    wanted = unit(rng.normal(size=(10, 3)) - 2 * Z) * rng.uniform(0.5, 0.99, (10, 1)) * span
    rotations = quat.identity(10, len(body))
    rotations[:, leg.segments] = ik.reach(body, leg, rotations, wanted)
    reached = quat.rotate(rotations[:, leg.segments], body.vectors[leg.segments]).sum(axis=1)
    assert length(reached - wanted).max() < 1e-3 * span
    assert ik.signed_bends(body, leg, rotations)[0].min() > 0


@few
@given(generators)
def test_a_spline_through_the_knots_misses_no_point(rng):
    points = smooth(rng.normal(size=(rng.integers(1, 200), 3, 3)), rng.uniform(0, 6))
    knots, frames = knots_needed(points, 0.02, 4), np.arange(len(points))
    found = spline(knots, points[knots].reshape(len(knots), -1), frames).reshape(points.shape)
    assert length(found - points).max() < 0.0201
    assert np.diff(knots).max(initial=0) <= 4

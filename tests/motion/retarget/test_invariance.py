"""A rig's unit, facing, bone order and names, and a clip's rate, do not change the result."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sata_blender.errors import SataError
from sata_blender.motion.body.rig import Rig
from sata_blender.motion.core import quat
from sata_blender.motion.procedural.skeletons import dog, human
from tests.support import Z, at, from_joints, in_place, joints_of, nameless, posed, turn, walk

few = settings(max_examples=6)
targets = pytest.mark.parametrize(
    "target", [human(thigh=0.36, spine=2), dog()], ids=["human", "dog"]
)
SOURCE = walk(cycles=1)


def assert_same(result, expected, tolerance=2e-3):
    for name in expected.skeleton.names:
        assert np.abs(at(result, name) - at(expected, name)).max() < tolerance, name


def scaled(clip, factor):
    skeleton = replace(clip.skeleton, rest=clip.skeleton.rest * factor)
    return replace(clip, skeleton=skeleton, positions=clip.positions * factor)


@targets
@few
@given(st.floats(-3, 3), st.floats(-3, 3))
def test_scale(move, target, theirs, ours):
    result = move(scaled(SOURCE, 10**theirs), replace(target, rest=target.rest * 10**ours))
    assert_same(scaled(result, 10**-ours), move(SOURCE, target))


@targets
@few
@given(st.integers(0, 35), st.integers(0, 35))
def test_facing(move, target, theirs, ours):
    theirs, ours = turn(Z, 10 * theirs), turn(Z, 10 * ours)
    turned = replace(target, rest=quat.rotate(ours, target.rest))
    for source, follows in ((SOURCE, theirs), (in_place(SOURCE), ours)):
        result, expected = move(source.turned(theirs), turned), move(source, target).turned(follows)
        start = (result.positions - expected.positions)[0, 0] * (1, 1, 0)
        assert_same(replace(result, positions=result.positions - start), expected)


@targets
@few
@given(st.randoms(use_true_random=False))
def test_bone_order(move, target, random):
    joints = list(joints_of(target).items())
    random.shuffle(joints)
    assert_same(move(SOURCE, from_joints("Shuffled", dict(joints))), move(SOURCE, target))


@targets
def test_names(move, target):
    result = move(replace(SOURCE, skeleton=nameless(SOURCE.skeleton)), nameless(target))
    assert_same(replace(result, skeleton=target), move(SOURCE, target))


@targets
@pytest.mark.parametrize("rate", [60, 120])
def test_frame_rate(move, target, rate):
    step = rate // 30
    fast = replace(walk(cycles=1, frames=32 * step), fps=rate)
    assert_same(move(fast, target).frames(slice(None, None, step)), move(SOURCE, target), 0.05)


@targets
@pytest.mark.parametrize("frames", [1, 2, 3, 5])
def test_the_shortest_clips(move, target, frames):
    result = move(SOURCE.frames(slice(frames)), target)
    assert len(result) == frames
    assert abs(result.positions[..., 2].min()) < 0.01


def random_tree(rng):
    """Any tangle of bones, with mirrored branches, zero lengths and several roots."""
    joints = {"0": (None, rng.normal(size=3))}
    for _ in range(rng.integers(1, 9)):
        parent = rng.choice([*joints, None])
        steps = rng.normal(size=(rng.integers(2, 7), 3)) * rng.choice(
            [0, 0.1, 1], p=[0.1, 0.2, 0.7]
        )
        steps *= (rng.random((len(steps), 1)) > 0.15) * (rng.random(3) > 0.2)
        for flip in ((1, 1, 1), (-1, 1, 1))[: rng.integers(1, 3)]:
            above = parent
            for step in steps * flip:
                word = rng.choice(["", "", "", "hand", "tail", "head", "wing", "leg", "neck", "ik"])
                name = f"{word}{len(joints)}"
                joints[name], above = (above, step + (joints[above][1] if above else 0)), name
    return from_joints("Tangle", joints)


def test_any_tangle_gives_a_finite_result_or_a_plain_refusal(move):
    made = 0
    for rng in map(np.random.default_rng, range(60)):
        tangle = random_tree(rng)
        wobble = {name: quat.from_vector(rng.normal(0, 0.1, (6, 3))) for name in tangle.names}
        moving = posed(tangle, wobble, 6)
        try:
            Rig.of(tangle), Rig.of(moving)
        except SataError as error:
            assert "is no body" in str(error)  # noqa: PT017
            continue
        for source, target in (
            (SOURCE.frames(slice(6)), tangle),
            (moving, tangle),
            (moving, human()),
        ):
            assert np.isfinite(move(source, target).positions).all()
        made += 1
    assert made >= 45

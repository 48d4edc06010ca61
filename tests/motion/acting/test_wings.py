"""Wings fold on the ground and beat in the air. The measures use joint positions only."""

from itertools import pairwise

import numpy as np
import pytest

from sata_blender.motion.core.arrays import length
from sata_blender.motion.procedural.skeletons import creature, dog, human
from tests import actions
from tests.support import (
    Y,
    both_sides,
    direction,
    from_joints,
    joints_of,
    posed,
    turn,
    walk,
)

BIRD = creature(np.random.default_rng(12), 1, wings=True)


def griffin(bones, span, rise):
    joints = joints_of(dog())
    names = ["spine3", *(f"wing{n}.{{}}" for n in range(bones)), "wing.{}_end"]
    for side, x in (("L", 1), ("R", -1)):
        line = np.linspace((0.07 * x, -0.15, 0.62), (span * x, -0.15, 0.62 + rise), bones + 1)
        for (parent, name), place in zip(pairwise(names), line, strict=True):
            joints[name.format(side)] = parent.format(side), place
    return from_joints("Griffin", joints)


FLIERS = [creature(np.random.default_rng(40 + n), 1 + n, wings=True) for n in range(2)]
FLIERS += [griffin(1, 0.6, 0), griffin(2, 1.5, 0), griffin(3, 0.9, 0.6), griffin(5, 1.0, 0.2)]


def wing_of(clip, side="L"):
    """[F, joints, 3] from its shoulder."""
    own = [j for j, n in enumerate(clip.skeleton.names) if "wing" in n and f".{side}" in n]
    return clip.positions[:, own] - clip.positions[:, own[:1]]


def openness(clip, side="L"):
    """[F] how far it reaches out, as a share of its length."""
    wing = wing_of(clip, side)
    return np.abs(wing[..., 0]).max(axis=1) / length(np.diff(wing[0], axis=0)).sum()


def arms_at(degrees):
    return posed(human(), both_sides({"upperarm": turn(Y, degrees)}), 20)


@pytest.mark.parametrize("flier", FLIERS)
def test_wings_that_were_modelled_spread_fold_evenly_for_a_walk(move, flier):
    result = move(walk(), flier)
    left, right = (openness(result, side).mean() for side in "LR")
    assert max(left, right) < 0.55
    assert abs(left - right) < 0.08
    assert wing_of(result)[:, -1, 1].min() > 0


def test_they_fold_for_a_dogs_walk_too(move):
    assert openness(move(walk(dog()), BIRD)).mean() < 0.55


def test_they_open_with_raised_arms_and_not_with_a_stout_walkers(move):
    assert openness(move(arms_at(0), BIRD)).min() > 0.8
    assert openness(move(arms_at(45), BIRD)).max() < 0.55


@pytest.mark.parametrize("flier", FLIERS)
def test_the_upper_wing_of_a_fallen_body_does_not_stand_up(move, flier):
    result = move(actions.death(), flier)
    for side in "LR":
        wing = wing_of(result, side)
        assert wing[-1, :, 2].max() < 0.12 * length(np.diff(wing[0], axis=0)).sum()


def test_wings_beat_in_the_air(move):
    result = move(actions.hover(), BIRD)
    wing = wing_of(result)[:, -1]
    assert np.ptp(wing[35:, 2]) > 0.6 * np.abs(wing[35:, 0]).max()
    assert abs(wing[0, 0]) < 0.7 * np.abs(wing[35:, 0]).max()


def test_a_fliers_wings_drive_a_humans_arms(move):
    flight = walk(BIRD, flap=0.7)
    result = move(flight, human())
    hand = direction(result, "hips", "hand.R")
    assert np.corrcoef(wing_of(flight, "R")[:, -1, 2], hand[:, 2])[0, 1] > 0.9
    assert np.ptp(hand[:, 2]) > 0.3


def test_an_arm_that_flicks_up_does_not_snap_a_wing_open(move):
    flick = actions.keyed(40, (16, 75), (19, 10), (22, 75))
    result = move(posed(human(), both_sides({"upperarm": turn(Y, flick)}), 40), BIRD)
    assert np.abs(np.diff(openness(result))).max() < 0.05


def test_a_style_keeps_its_own_way_of_holding_them(move):
    literal, styled = (move(walk(), FLIERS[2], style="own", native=each) for each in (0, 1))
    assert openness(styled).mean() == pytest.approx(openness(literal).mean(), abs=0.08)
    assert openness(styled).mean() > openness(move(walk(), FLIERS[2])).mean() + 0.15

"""However a human comes to rest, a creature rests on the floor."""

from dataclasses import replace

import numpy as np
import pytest

from sata_blender.motion.procedural.skeletons import Builder, dog, human, numbered
from tests import actions
from tests.support import X, Y, Z, at, both_sides, direction, posed, turn

PAWS = "foot.L", "foot.R", "paw.L", "paw.R"


def kneeless_dinosaur():
    """Its leg has one joint, which points back."""
    rig = Builder("hips", (0, 0, 1.05))
    rig.chain("hips", ["spine", "neck", "head"], np.linspace((0, -0.3, 1.1), (0, -1.3, 1.4), 4))
    rig.chain("hips", numbered("tail", 3), np.linspace((0, 0.3, 1.05), (0, 1.5, 1.1), 4))
    leg = [(0.2, 0, 1), (0.2, 0.22, 0.35), (0.2, 0.12, 0.02), (0.2, -0.2, 0)]
    rig.pair("hips", ["thigh", "shin", "foot"], leg)
    return rig.finish("Dinosaur")


def test_a_dog_sits_on_its_haunches_and_a_squat_is_still_a_crouch(move):
    sitting, crouching = (move(each(), dog()) for each in (actions.sit, actions.squat))
    assert at(sitting, "hips")[-1, 2] < at(sitting, "hips")[0, 2] / 2
    assert at(sitting, "upperarm.L")[-1, 2] > 0.42 > at(crouching, "upperarm.L")[-1, 2]
    assert max(at(sitting, paw)[-1, 2] for paw in PAWS) < 0.06


def test_its_forefeet_do_not_snap_forward_when_the_source_springs_up(move):
    result = move(actions.sit().at(np.linspace(59, 0, 18)), dog())
    steps = np.diff([at(result, f"paw.{side}")[:, 1] for side in "LR"])
    assert np.abs(steps).max() < 0.3 * np.abs(steps.sum(axis=1)).min()


def test_a_dogs_paws_are_down_when_the_source_hops_back_onto_a_high_seat(move):
    source = actions.sit(40)
    hop = np.outer(actions.keyed(40, (5, 0), (30, 1)), 1.0 * Y + 0.35 * Z)
    result = move(replace(source, positions=source.positions + hop[:, None]), dog())
    assert at(result, "hips")[-1, 2] < at(result, "hips")[0, 2] / 2
    assert max(at(result, paw)[-1, 2] for paw in PAWS) < 0.06


@pytest.mark.parametrize("from_a_dog", [False, True])
def test_a_leg_without_a_knee_sits_over_its_foot_and_not_on_its_heel(move, from_a_dog):
    source = move(actions.sit(), dog()) if from_a_dog else actions.sit()
    result = move(source, kneeless_dinosaur())
    assert at(result, "hips")[-1, 2] < 0.7
    assert at(result, "foot.L")[-1, 2] < 0.08
    assert direction(result, "shin.L", "hips")[-1, 1] < 0


def test_a_fall_onto_a_bulky_back_is_a_death(move):
    share = actions.keyed(60, (8, 0), (38, 1))
    bends = {"hips": turn(X, -100 * share)} | both_sides({"thigh": turn(X, 50 * share)})
    source = posed(human(), actions.HANGING | bends, 60, np.outer(share, 0.6 * Y - 0.3 * Z))
    assert abs(direction(move(source, dog()), "thigh.R", "thigh.L")[-1, 2]) > 0.12


def test_a_backbend_is_no_death(move):
    lean = actions.keyed(60, (8, 0), (30, 75))
    bends = {"hips": turn(X, -lean)} | both_sides({"thigh": turn(X, lean)})
    result = move(posed(human(), actions.HANGING | bends, 60), dog())
    assert at(result, "hips")[-1, 2] > 0.7 * dog().rest[0, 2]

"""What a creature does is answered by other builds. The measures use joint positions only."""

from dataclasses import replace

import numpy as np
import pytest

from sata_blender.backend.evaluation.clip_evaluation import ClipEvaluation
from sata_blender.motion.body.loops import cycle_length, rough_cycle_length
from sata_blender.motion.body.poses import heading
from sata_blender.motion.body.rig import Rig
from sata_blender.motion.core import quat
from sata_blender.motion.core.arrays import length
from sata_blender.motion.procedural.skeletons import Builder, creature, dog, human
from tests import actions
from tests.support import (
    X,
    Y,
    Z,
    at,
    both_sides,
    degrees,
    direction,
    in_place,
    posed,
    rotation,
    turn,
    walk,
)

RAPTOR, SPIDER = creature(np.random.default_rng(11), 1), creature(np.random.default_rng(14), 4)
GALLOP = {"frames": 16, "step": 0.8, "duty": 0.3, "side_lag": 0.08, "lift": 0.3}


def snake():
    rig, links = Builder("spine0", (0, -0.9, 0.05)), [f"spine{n}" for n in range(1, 12)]
    rig.chain("spine0", links, np.linspace((0, -0.75, 0.05), (0, 1.0, 0.05), 12))
    rig.chain("spine0", ["neck", "head"], np.linspace((0, -0.92, 0.05), (0, -1.4, 0.05), 3))
    return rig.finish("Snake")


def rolling_over(skeleton, angle):
    share, root = actions.keyed(50, (6, 0), (30, 1)), skeleton.names[0]
    drop = np.outer(share * -0.75 * skeleton.rest[0, 2], Z)
    return posed(skeleton, {root: turn(Y, angle * share)}, 50, drop)


def dying_snake():
    raised = actions.keyed(50, (6, -80), (30, 0))
    return posed(snake(), {"neck": turn(X, raised)}, 50)


def bite():
    """It draws back, and throws its head forward."""
    ahead = actions.keyed(40, (4, 0), (14, -0.4), (19, 1), (22, 1), (36, 0))
    bends = {"neck1": turn(X, 40 * ahead), "head": turn(X, -25 * ahead)}
    return posed(dog(), bends, 40, np.outer(-0.12 * ahead, Y))


def swings(clip, *names):
    return [direction(clip, clip.skeleton.names[0], name)[:, 1] for name in names]


@pytest.mark.parametrize(
    "death", [rolling_over(dog(), 90), rolling_over(SPIDER, 175), dying_snake()]
)
def test_a_human_dies_flat_on_the_floor(move, death):
    result = move(death, human())
    assert at(result, "head")[0, 2] > 1.2
    assert max(at(result, name)[-1, 2] for name in ("head", "hips", "foot.L", "foot.R")) < 0.3


@pytest.mark.parametrize("death", [rolling_over(SPIDER, 175), dying_snake()])
def test_a_dog_dies_on_its_side(move, death):
    result = move(death, dog())
    assert abs(degrees(direction(result, "thigh.R", "thigh.L")[-1], Z) - 90) > 60


@pytest.mark.parametrize(("axis", "bank"), [(X, 0), (X, 35), (Y, 0)])
def test_a_beast_that_rolls_or_somersaults_keeps_its_heading(axis, bank):
    over = quat.mul(turn(Y, bank), turn(axis, actions.keyed(50, (6, 0), (40, 360))))
    assert np.ptp(heading(Rig.of(SPIDER).read(posed(SPIDER, {"hips": over}, 50)))) < np.radians(45)


def test_a_dog_does_not_spin_round_as_a_spider_rolls_over(move):
    ahead = direction(move(rolling_over(SPIDER, 175), dog()), "hips", "neck1")
    assert degrees(ahead, -Y).max() < 40


def test_a_beast_that_looks_up_from_its_food_throws_no_punch(move):
    down = actions.keyed(60, (0, 0), (12, 1), (34, 1), (40, -0.1), (52, 0))
    bends = {"spine1": turn(X, 15 * down), "neck1": turn(X, 95 * down), "head": turn(X, -30 * down)}
    result = move(posed(dog(), bends | both_sides({"upperarm": turn(X, -15 * down)}), 60), human())
    assert max(-direction(result, f"upperarm.{s}", f"hand.{s}")[:, 1].min() for s in "LR") < 0.25


@pytest.mark.parametrize("source", [RAPTOR, SPIDER], ids=["raptor", "spider"])
def test_a_human_swings_its_arms_in_the_walk_of_a_body_without_forelegs(move, source):
    foot, hand = swings(move(walk(source), human()), "foot.L", "hand.R")
    assert np.corrcoef(foot, hand)[0, 1] > 0.7
    assert np.ptp(hand) > 0.2


def test_a_hop_on_two_legs_stays_a_hop(move):
    left, right = swings(move(walk(RAPTOR, side_lag=0), human()), "foot.L", "foot.R")
    assert np.corrcoef(left, right)[0, 1] > 0.9


def test_a_bite_is_a_punch_unless_it_is_to_mimic(move):
    def reach(native):
        result = move(bite(), human(), native=native)
        return max(-direction(result, f"upperarm.{s}", f"hand.{s}")[:, 1].min() for s in "LR")

    assert reach(1) > 0.35 > 1.5 * reach(0)


def test_a_beast_that_stands_leaves_a_human_standing(move):
    looks = posed(dog(), {"neck1": turn(Z, 25 * np.sin(np.arange(60) / 10))}, 60)
    result = move(looks, human())
    assert np.ptp(at(result, "hand.L"), axis=0).max() < 0.1
    assert at(result, "hips")[:, 2].min() > 0.9 * human().rest[0, 2]


@pytest.mark.parametrize("cycles", [1, 3])
def test_a_gallop_is_a_run_with_swinging_arms(move, cycles):
    result = move(in_place(walk(dog(), cycles, **GALLOP)), human())
    left, right, hand = swings(result, "foot.L", "foot.R", "hand.R")
    assert np.corrcoef(left, right)[0, 1] < -0.7
    assert np.corrcoef(left, hand)[0, 1] > 0.5
    assert np.ptp(left) > 0.5


def test_a_leap_out_of_a_gallop_is_kept(move):
    gallop = walk(dog(), 5, **GALLOP)
    rise = 0.35 * (1 - ((np.arange(len(gallop)) - 40) / 8) ** 2).clip(min=0)
    leap = replace(gallop, positions=gallop.positions + np.outer(rise, Z)[:, None])
    heights = at(move(leap, human()), "hips")[:, 2]
    assert heights[36:45].max() > heights[:20].max() + 0.2


def test_a_beast_that_rests_on_its_belly_does_not_roll_another_over(move):
    legs = both_sides({"thigh": turn(X, -80), "upperarm": turn(X, -85)})
    result = move(posed(dog(), legs, 30, -0.75 * dog().rest[0, 2] * Z), RAPTOR)
    assert degrees(quat.rotate(rotation(result, "hips"), Z), Z).max() < 40
    assert at(result, "hips")[:, 2].max() < 0.7 * RAPTOR.rest[0, 2]


def test_a_gait_with_a_hitch_at_its_seam_is_still_a_loop():
    gallop = in_place(walk(dog(), 1, **GALLOP))
    hitches, half = (Rig.of(dog()).read(gallop.at(np.arange(n) * 1.03)) for n in (15, 9))
    assert not cycle_length(hitches)
    assert (rough_cycle_length(hitches), rough_cycle_length(half)) == (15, 0)


def test_the_evaluation_takes_a_loop_that_only_the_product_sees(network):
    hitches = Rig.of(dog()).read(in_place(walk(dog(), 1, **GALLOP)).at(np.arange(15) * 1.03))
    rows = list(ClipEvaluation(hitches, network, np.random.default_rng(0)).run(is_human=False))
    slides = {method: row["slide, %"] for _, method, row in rows if "slide, %" in row}
    assert slides["product"] < slides["raw network"]


def test_a_spiders_hop_is_not_multiplied_by_a_humans_legs(move):
    rise = (1 - ((np.arange(40) - 20) / 8) ** 2).clip(min=0)
    result = move(posed(SPIDER, {}, 40, np.outer(2.5 * SPIDER.rest[0, 2] * rise, Z)), human())
    assert 1 < np.ptp(at(result, "hips")[:, 2]) / human().rest[0, 2] < 2.1


@pytest.mark.parametrize(("size", "steps"), [(12, True), (0.5, False)])
def test_a_snake_that_winds_on_the_spot_walks_a_dog(move, size, steps):
    time = np.linspace(0, 2 * np.pi, 31)
    waves = {f"spine{n}": turn(Z, size * np.sin(time - 0.7 * n)) for n in range(1, 12)}
    result = move(posed(snake(), waves, 31), dog())
    assert (np.ptp(at(result, "foot.L_end")[:, 2]) > 0.03) == steps
    assert length(at(result, "hips")[-1] - at(result, "hips")[0]) < 0.02

"""What a creature does is answered by other builds. The measures use joint positions only."""

from dataclasses import replace

import numpy as np
import pytest

from sata_blender.backend.evaluation.clip_evaluation import ClipEvaluation
from sata_blender.backend.network.priors import teachers_of
from sata_blender.motion.acting.cues import Cues
from sata_blender.motion.acting.events import find_events
from sata_blender.motion.body.loops import cycle_length, rough_cycle_length
from sata_blender.motion.body.poses import heading
from sata_blender.motion.body.rig import Rig
from sata_blender.motion.core import quat
from sata_blender.motion.core.arrays import length
from sata_blender.motion.core.clip import Clip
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


def rolling_over(skeleton, angle, axis=Y):
    share, root = actions.keyed(50, (6, 0), (30, 1)), skeleton.names[0]
    drop = np.outer(share * -0.75 * skeleton.rest[0, 2], Z)
    return posed(skeleton, {root: turn(axis, angle * share)}, 50, drop)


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


@pytest.mark.parametrize("axis", [X, Y], ids=["somersault", "roll"])
def test_a_beast_that_turns_onto_its_back_keeps_its_heading(axis):
    clip = posed(SPIDER, {"hips": turn(axis, actions.keyed(50, (6, 0), (30, 178)))}, 50)
    assert np.ptp(heading(Rig.of(SPIDER).read(clip))) < np.radians(10)


@pytest.mark.parametrize(("axis", "bank"), [(X, 0), (X, 35), (Y, 0)])
def test_a_beast_that_rolls_or_somersaults_keeps_its_heading(axis, bank):
    over = quat.mul(turn(Y, bank), turn(axis, actions.keyed(50, (6, 0), (40, 360))))
    assert np.ptp(heading(Rig.of(SPIDER).read(posed(SPIDER, {"hips": over}, 50)))) < np.radians(45)


def test_a_dog_does_not_spin_round_as_a_spider_rolls_over(move):
    ahead = direction(move(rolling_over(SPIDER, 175), dog()), "hips", "neck1")
    assert degrees(ahead, -Y).max() < 40


@pytest.mark.parametrize("axis", [Y, -X], ids=["aside", "backward"])
def test_a_death_and_its_held_pose_lie_the_same_way(move, axis):
    death = rolling_over(dog(), 175, axis)
    dies, lies = (move(each, human()) for each in (death, death.at(np.full(20, 49.0))))
    assert degrees(direction(dies, "hips", "head")[-1], direction(lies, "hips", "head")[0]) < 15


@pytest.mark.parametrize("way", [-1.5 * Z, -3 * Y], ids=["dives", "slithers off"])
def test_a_head_that_comes_down_under_way_is_no_death(move, way):
    lowered = actions.keyed(90, (6, -80), (50, 0)) * way[1] / -3
    gone = actions.keyed(90, (3, 0), (60, 1) if way[2] else (170, 1))
    source = posed(snake(), {"neck": turn(X, lowered)}, 90, np.outer(gone, way) - way[2] * Z)
    assert degrees(direction(move(source, human()), "hips", "head")[-1], Z) < 45


@pytest.mark.parametrize(("step", "strikes"), [(1.2, False), (0.01, True)])
def test_a_nod_in_a_walking_loop_is_no_blow_whatever_the_classifier_believes(
    network, step, strikes
):
    classifier = teachers_of(network).prior.classifier
    credulous = replace(classifier, output=np.ones_like(classifier.output))
    local, offsets = walk(dog(), 1, frames=39, step=step).to_local()
    for joint in map(dog().names.index, ("neck1", "head")):
        local[:, joint] = bite().to_local()[0][:, joint]
    cues = Cues.of(Rig.of(dog()).read(Clip.from_local(dog(), local, offsets, 30.0)))
    assert any(event.stroke for event in find_events(cues, credulous)) == strikes


@pytest.mark.parametrize("wait", [0, 90])
def test_a_run_has_pumping_arms_however_long_it_stood_before(move, wait):
    run = walk(RAPTOR, 5, frames=16, step=1.1, duty=0.3, lift=0.3)
    result = move(run.at(np.arange(-wait, len(run)).clip(min=0.0)), human())
    upper, lower = (
        direction(result, "upperarm.L", "forearm.L"),
        direction(result, "forearm.L", "hand.L"),
    )
    assert degrees(upper, lower)[-50:-18].mean() > 55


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

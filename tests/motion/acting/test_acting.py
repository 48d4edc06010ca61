"""A creature answers what a human does in its own way. The measures use joint positions only."""

from dataclasses import replace

import numpy as np
import pytest

from sata_blender.backend.network.priors import teachers_of
from sata_blender.errors import SataError
from sata_blender.motion.acting.cues import Cues
from sata_blender.motion.acting.events import find_events
from sata_blender.motion.acting.events.postures import falls
from sata_blender.motion.acting.own_clips import OwnClips
from sata_blender.motion.body.rig import Rig
from sata_blender.motion.core import quat
from sata_blender.motion.core.arrays import length, ramp
from sata_blender.motion.core.options import Options
from sata_blender.motion.procedural.skeletons import Builder, creature, dog, human
from sata_blender.motion.retarget.pipeline import retarget
from tests import actions
from tests.support import (
    RUN,
    X,
    Y,
    Z,
    at,
    degrees,
    direction,
    from_joints,
    joints_of,
    nameless,
    planted,
    posed,
    rotation,
    turn,
    walk,
    without,
)

RAPTOR = creature(np.random.default_rng(11), 1)
BIRD = creature(np.random.default_rng(12), 1, wings=True)
DRAGON = creature(np.random.default_rng(13), 2, wings=True)
SPIDER = creature(np.random.default_rng(14), 4)
PAWS = "foot.L", "foot.R", "paw.L", "paw.R"


@pytest.fixture(scope="module")
def events(network):
    def find(clip):
        cues = Cues.of(Rig.of(clip).read(clip))
        found = find_events(cues, teachers_of(network).prior.classifier)
        return [event.kind for event in found if cues.is_own(event.moment)]

    return find


def tip(clip, prefix):
    return clip.positions[:, max(j for j, n in enumerate(clip.skeleton.names) if prefix in n)]


def pace(clip):
    shapes = clip.positions - clip.positions[:, :1] * [1, 1, 0]
    return length(np.diff(shapes, axis=0)).mean(axis=1)


def lags(clip, names, cycle):
    """Of each foot's swing behind the first one's, in cycles."""
    swings = [direction(clip, "hips", name)[cycle : 3 * cycle, 1] for name in names]
    phases = -np.angle(np.fft.rfft(swings)[:, 2]) / (2 * np.pi)
    return (phases - phases[0]) % 1


def near(lags, wanted):
    return np.abs((lags - np.array(wanted) + 0.5) % 1 - 0.5).max() < 0.1


@pytest.mark.parametrize(
    ("action", "kinds"),
    [
        ("punch", ["strike"]),
        ("chop", ["strike"]),
        ("hit", ["hit"]),
        ("death", ["fall"]),
        ("sit", ["sit"]),
        ("jump", ["jump"]),
        ("hover", ["flight"]),
        ("squat", []),
        ("wave", []),
        ("idle", []),
    ],
)
def test_an_action_is_read_from_its_motion_at_any_heading_and_rate(events, action, kinds):
    clip = getattr(actions, action)()
    assert events(clip) == kinds
    times = np.arange(2 * len(clip) - 1) / 2
    frames = np.arange(len(clip))
    positions = np.apply_along_axis(lambda c: np.interp(times, frames, c), 0, clip.positions)
    finer = replace(clip, rotations=quat.sample(clip.rotations, times), positions=positions, fps=60)
    assert events(finer.turned(quat.yaw(2.0))) == kinds


@pytest.mark.parametrize("reach", [0, 40])
def test_a_slow_crawl_on_the_spot_is_no_fall(reach):
    pulls = reach * ramp(np.abs(np.arange(120.0)[:, None] - [30, 90]), 15, 5)
    legs = {"thigh.L": turn(Y, -pulls[:, 0]), "thigh.R": turn(Y, pulls[:, 1])}
    clip = posed(human(), {"hips": turn(X, 90)} | legs, 120, root=-0.85 * Z)
    assert bool(list(falls(Cues.of(Rig.of(clip).read(clip))))) == (not reach)


def test_a_backhand_is_one_swipe_that_lands_with_the_sweep(network):
    cues = Cues.of(Rig.of(human()).read(actions.backhand()))
    found = find_events(cues, teachers_of(network).prior.classifier)
    (blow,) = (event for event in found if cues.is_own(event.moment))
    assert blow.stroke.is_swing
    assert abs(blow.moment - cues.origin - 17) <= 1


def test_a_gait_holds_no_event(events):
    assert events(walk()) == events(walk(**RUN)) == []


@pytest.mark.parametrize("impact", [16, 30])
@pytest.mark.parametrize("target", [dog(), RAPTOR], ids=["dog", "raptor"])
def test_a_punch_is_a_lunge_that_lands_with_the_fist(move, target, impact):
    source = actions.punch(impact)
    acted, literal = (move(source, target, native=native) for native in (1, 0))
    ahead, mimicked = (
        tip(clip, "head")[0, 1] - tip(clip, "head")[:, 1] for clip in (acted, literal)
    )
    assert ahead.max() > max(0.12 * target.rest[0, 2], 2 * mimicked.max())
    assert -2 <= np.argmax(ahead > 0.9 * ahead.max()) - impact <= 2
    assert np.corrcoef(pace(acted), pace(source))[0, 1] > 0.6
    assert np.allclose(acted.positions[0], acted.positions[-1], atol=0.01)


def test_a_punch_with_the_whole_body_behind_it_is_a_larger_bite_than_a_jab(move):
    jab, dive = (move(actions.punch(crouch=each), dog()) for each in (0, 70))
    small, large = (np.linalg.norm(np.ptp(at(clip, "hips"), axis=0)) for clip in (jab, dive))
    assert large > 1.2 * small


@pytest.mark.parametrize("target", [dog(), RAPTOR], ids=["dog", "raptor"])
def test_a_swing_of_the_whole_body_gets_a_larger_answer_than_one_of_the_arm(move, target):
    small, large = (move(actions.chop(lean=each), target) for each in (8, 70))
    assert np.ptp(tip(large, "head")[:, 2]) > 1.3 * np.ptp(tip(small, "head")[:, 2])


def test_a_spider_rises_on_its_legs_for_a_blow_and_comes_down_with_it(move):
    heights = at(move(actions.chop(), SPIDER), "hips")[:, 2]
    assert heights[14:20].max() > 1.25 * heights[0]
    assert heights[24:28].max() - heights[0] < 0.5 * (heights.max() - heights[0])


def test_a_bite_winds_up_to_the_fists_side_and_lands_straight(move):
    aside = tip(move(actions.punch(impact=22), dog()), "head")[:, 0]
    assert aside[:22].max() > 0.15
    assert max(abs(aside[0]), np.abs(aside[25:]).max()) < 0.4 * aside.max()


def test_a_creature_spins_when_its_source_does(move):
    yaw = actions.keyed(70, (25, 0), (43, 360))
    result = move(posed(human(), actions.HANGING | {"hips": turn(Z, yaw)}, 70), dog())
    across = direction(result, "thigh.R", "thigh.L")
    turned = np.degrees(np.unwrap(np.arctan2(across[:, 1], across[:, 0])))
    assert np.abs(turned - yaw).max() < 65


def test_a_sudden_drop_is_a_slower_roll_that_ends_with_it(move):
    source = actions.death().at(np.interp(np.arange(50), [0, 14, 24, 49], [0, 14, 38, 59]))
    roll = degrees(quat.rotate(rotation(move(source, dog()), "hips"), Z), Z)
    assert np.diff(roll).max() < 9
    assert roll[30] > 0.9 * roll[-1] > 60


def test_native_goes_evenly_from_the_one_to_the_other(move):
    none, least = (move(actions.punch(), dog(), native=each).positions for each in (0, 0.01))
    assert length(none - least).max() < 0.04
    results = [move(actions.death(), dog(), native=each) for each in (0, 0.5, 1)]
    rolls = [degrees(quat.rotate(each.rotations[-1, 0], X), X) for each in results]
    assert rolls[0] + 20 < rolls[1] < rolls[2] - 20


def test_a_seed_gives_one_take_and_another_seed_another(move):
    first, again, other = (move(actions.punch(), dog(), seed=n).positions for n in (3, 3, 4))
    assert np.array_equal(first, again)
    assert length(first - other).max() > 0.03


def test_a_swing_is_a_blow_of_the_paw_on_its_own_side(move):
    for mirror, own, other in ((False, "paw.L", "paw.R"), (True, "paw.R", "paw.L")):
        result = move(actions.chop(), dog(), mirror=mirror)
        assert at(result, own)[:, 2].max() > max(0.45, at(result, other)[:, 2].max() + 0.1)


def test_a_two_handed_swing_is_a_blow_of_both_paws_from_the_hind_legs(move):
    result = move(actions.chop(both=True), dog())
    heights = np.array([at(result, name)[:, 2] for name in PAWS])
    assert heights[2:].min(axis=0).max() > 0.45
    assert np.ptp(heights[:2], axis=1).max() < 0.06


@pytest.mark.parametrize(("part", "prefix"), [("tail", "tail"), ("wing", "wing")])
def test_the_user_chooses_what_strikes(move, part, prefix):
    def sweep(strike):
        result = move(actions.punch(), DRAGON, strike=strike)
        own = [j for j, name in enumerate(result.skeleton.names) if prefix in name]
        return length(np.ptp(result.positions[:, own] - result.positions[:, :1], axis=0)).max()

    assert sweep(part) > 1.3 * sweep("jaws")


def test_a_lone_arm_follows_the_striking_hand_of_either_side(move):
    arms = [limb for limb in Rig.of(RAPTOR).body.limbs if limb.role.chain == "arm"]
    names = [[Rig.of(RAPTOR).bone_name(bone) for bone in arm.bones] for arm in arms]
    sweeps = [
        np.ptp(
            at(move(actions.chop(), without(RAPTOR, lost[0]), strike="forelimb"), kept[-1])[:, 2]
        )
        for lost, kept in (names, names[::-1])
    ]
    assert min(sweeps) > 0.7 * max(sweeps)


def test_a_serpent_that_stands_up_strikes_too(move):
    rig = Builder("hips", (0, 0, 0.05))
    rig.chain(
        "hips", [f"tail{n}" for n in range(6)], np.linspace((0, 0.1, 0.05), (0, 0.9, 0.05), 7)
    )
    front = [(0, -0.02, 0.2), (0, 0, 0.4), (0, 0, 0.6), (0, -0.02, 0.8), (0, -0.2, 0.8)]
    rig.chain("hips", ["spine1", "spine2", "neck", "head"], front)
    body = Rig.of(cobra := rig.finish("Cobra")).body
    assert (body.plan, body.upright) == ("serpent", True)
    assert np.ptp(at(move(actions.punch(), cobra), "head")[:, 1]) > 0.1


def test_a_part_that_the_target_lacks_is_named(move):
    with pytest.raises(SataError, match="has no wing to strike with"):
        move(actions.punch(), dog(), strike="wing")


def test_a_hit_is_a_flinch_and_no_roar(move):
    result = move(actions.hit(), dog())
    assert at(result, "hips")[:, 2].min() < 0.93 * at(result, "hips")[0, 2]
    assert degrees(quat.rotate(rotation(result, "hips"), Y), Y).max() < 20


def test_a_hit_knocks_the_head_back(move):
    head = tip(move(actions.hit(), dog()), "head")
    assert (head[:, 1] - head[0, 1]).max() > 0.06
    assert head[:, 1].argmax() < 10


@pytest.mark.parametrize("target", [dog(), RAPTOR, BIRD, DRAGON, SPIDER], ids=range(5))
def test_a_death_ends_lying_on_the_floor(network, target):
    rig = Rig.of(target)
    result = retarget(actions.death(), rig, network, teachers=teachers_of(network))
    clip = result.clip
    assert degrees(quat.rotate(clip.rotations[-1, 0], Z), Z) > 70
    assert at(clip, "hips")[-1, 2] < 0.6 * at(clip, "hips")[0, 2]
    assert abs(clip.positions[-1, :, 2].min()) < 0.04 * rig.scale
    assert quat.speed(clip.rotations).max() < np.radians(40)
    assert not result.failures
    assert "In its own way: fall" in result.report


def test_a_long_trunk_lies_flat_in_death(move):
    rig, names = Builder("body0", (0, -0.8, 0.11)), [f"body{n}" for n in range(12)]
    rig.chain("body0", names[1:], [(0, -0.8 + 0.18 * n, 0.11) for n in range(1, 13)])
    rig.chain("body0", ["head"], [(0, -0.82, 0.11), (0, -0.95, 0.11)])
    for name in names:
        leg = rig.at(name) + [(0.06, 0.09, 0), (0.17, 0.1, 0.03), (0.27, 0.13, -0.11)]
        rig.pair(name, [f"leg_a_{name}", f"leg_b_{name}"], leg)
    result = move(actions.death(), rig.finish("Centipede"))
    assert np.ptp([at(result, name)[-1, 2] for name in names]) < 0.05


def test_a_dead_serpent_winds_along_the_floor(move):
    rig = Builder("body0", (0, 0, 0.04))
    rig.chain("body0", ["head"], [(0, -0.02, 0.04), (0, -0.14, 0.04)])
    line = [(0, 0.11 * n, 0.04) for n in range(1, 17)]
    rig.chain("body0", [f"body{n}" for n in range(1, 16)], line)
    spans = np.ptp(move(actions.death(), rig.finish("Snake")).positions[-1], axis=0)
    assert spans[2] < 0.04 < 0.1 < spans[0]


def test_a_centaur_falls_with_its_torso(move):
    joints = joints_of(human()) | {"croup": ("hips", (0, 0.7, 0.98))}
    for name, (parent, point) in joints_of(human()).items():
        if name.startswith(("thigh", "shin", "foot", "toe")):
            joints[f"hind_{name}"] = (
                "croup" if parent == "hips" else f"hind_{parent}",
                point + 0.7 * Y,
            )
    result = move(actions.death(), from_joints("Centaur", joints))
    assert degrees(direction(result, "hips", "neck")[-1], Z) > 70
    assert at(result, "neck")[-1, 2] < 0.5


@pytest.mark.parametrize(("name", "bends"), [("fan", True), ("ribbon", False)])
def test_a_creatures_spare_branches_bend_along_the_floor_unless_they_are_cloth(move, name, bends):
    joints = joints_of(dog())
    for side, x in (("L", 1), ("R", -1)):
        joints[f"{name}.{side}"] = "tail1", (0.02 * x, 0.4, 0.56)
        joints[f"{name}_end.{side}"] = f"{name}.{side}", (0.35 * x, 0.55, 0.56)
    target = from_joints("Fanned", joints)
    target = replace(target, skinned=np.array([bool(below) for below in target.children]))
    result = move(actions.death(), target)
    assert (min(at(result, f"{name}_end.{side}")[-1, 2] for side in "LR") > -0.02) == bends


def test_tentacles_wave_as_their_body_travels_and_go_limp_in_death(move):
    rig, line = Builder("body", (0, 0, 0.2)), np.linspace(0.1, 1.0, 6)
    rig.chain("body", ["head"], [(0, 0, 0.4), (0, 0.1, 0.7)])
    for number, way in enumerate(np.radians([25, 70, 115, 160])):
        points = np.outer(line, [np.sin(way), -np.cos(way), 0]) + np.outer(0.02 / line, Z)
        rig.pair("body", [f"tentacle{number}_{n}" for n in range(5)], points)
    octopus = rig.finish("Octopus")
    tips = [j for j, name in enumerate(octopus.names) if name.startswith("tent") and "end" in name]

    def swings(clip):
        result = move(clip, octopus)
        return length(np.ptp(result.positions[:, tips] - result.positions[:, :1], axis=0))

    assert swings(walk()).min() > 0.2
    assert swings(posed(human(), {}, 30)).max() < 0.02
    assert move(actions.death(), octopus).positions[-1, tips, 2].max() < 0.5


def test_a_jump_leaves_the_floor_nose_first(move):
    result = move(actions.jump(), dog())
    slope = direction(result, "hips", "neck1")[:, 2]
    assert result.positions[29, :, 2].min() > 0.05
    assert slope[20:27].max() > slope[33:39].min() + 0.08


def test_an_idle_stays_an_idle(move):
    assert np.ptp(move(actions.idle(), dog()).positions, axis=0).max() < 0.05


@pytest.mark.parametrize(
    ("gait", "wanted"),
    [("auto", [0, 0.5, 0.25, 0.75]), ("trot", [0, 0.5, 0.5, 0]), ("hop", [0, 0, 0, 0])],
)
def test_a_walk_has_four_beats_unless_the_user_chooses(move, gait, wanted):
    result = move(walk(cycles=4), dog(), gait=gait)
    assert near(lags(result, PAWS, 32), wanted)
    assert all(planted(at(result, paw), 0.5, 0.02).mean() > 0.15 for paw in PAWS)


def test_a_run_is_a_gallop_on_four_legs_and_a_hop_for_a_bird(move):
    run = walk(cycles=4, **RUN)
    _, hind, *fore = lags(move(run, dog()), PAWS, 20)
    assert min(hind, 1 - hind) < 0.3
    assert all(0.25 < each < 0.8 for each in fore)
    assert near(lags(move(run, BIRD), ["leg1_2.L", "leg1_2.R"], 20), [0, 0])


def test_an_abdomen_does_not_swing_like_a_tail(move):
    def swing(native):
        result = move(walk(), SPIDER, native=native)
        own = quat.rotate(
            quat.inverse(result.rotations[:, 0]), tip(result, "tail") - at(result, "hips")
        )
        return np.ptp(own[:, 0])

    assert swing(1) < 0.3 * swing(0)


def test_a_rigs_own_clips_give_it_their_footfalls_and_their_death(network):
    """A pace, with both legs of one side together, and a death on its back."""
    rig, teachers = Rig.of(dog()), teachers_of(network)
    share = actions.keyed(50, (4, 0), (30, 1))
    rolled = posed(dog(), {"hips": turn(Y, 175 * share)}, 50, np.outer(share, 0.3 * X - 0.42 * Z))
    motions = [rig.read(clip) for clip in (walk(dog(), cycles=3, pair_lag=0), rolled)]
    teachers = replace(teachers, own=OwnClips.of(motions, teachers.prior.classifier))
    paced, dead = (
        retarget(clip, rig, network, Options(), None, teachers).clip
        for clip in (walk(cycles=4), actions.death())
    )
    assert near(lags(paced, PAWS, 32), [0, 0.5, 0, 0.5])
    assert degrees(quat.rotate(dead.rotations[-1, 0], Z), Z) > 150


@pytest.mark.parametrize("seed", range(8))
def test_any_piece_of_an_action_at_any_rate_gives_a_whole_result(move, seed):
    rng = np.random.default_rng(seed)
    for action in ("punch", "hit", "death", "sit", "jump", "hover"):
        clip = getattr(actions, action)()
        first, frames = rng.integers(len(clip) - 1), rng.choice([1, 2, 3, 6, 15, 40])
        piece = replace(clip.frames(slice(first, first + frames)), fps=rng.choice([6.0, 30, 120]))
        result = move(piece, [dog(), BIRD, SPIDER][rng.integers(3)])
        assert len(result) == len(piece)
        assert np.isfinite(result.positions).all()


@pytest.mark.parametrize("seed", range(6))
def test_any_body_acts_without_a_flip_or_a_failure(network, seed):
    rng = np.random.default_rng([7, seed])
    rig = Rig.of(creature(rng, seed % 5, wings=bool(rng.random() < 0.3)))
    for action in rng.choice(["punch", "chop", "hit", "death", "sit", "jump"], 3, replace=False):
        options = Options(seed=seed, native=float(rng.uniform(0.5, 1)))
        result = retarget(
            getattr(actions, action)(), rig, network, options, None, teachers_of(network)
        )
        assert not result.failures, action
        assert quat.speed(result.clip.rotations).max() < np.radians(55), action
        assert result.clip.positions[..., 2].min() > rig.floor_point[2] - 0.03 * rig.scale, action


@pytest.mark.parametrize("rename", [lambda same: same, nameless], ids=["named", "nameless"])
def test_each_of_three_heads_bites(move, rename):
    joints, neck = joints_of(dog()), ["neck1", "neck2", "head", "head_end"]
    base = np.array(joints["neck1"][1])
    for side, x in ((".L", 1), (".R", -1)):
        for name, (parent, place) in ((name, joints[name]) for name in neck):
            fanned = base + quat.rotate(turn(Z, 25 * x), place - base) + 0.07 * x * X
            joints[name + side] = parent + side * (parent in neck), fanned
    cerberus = from_joints("Cerberus", joints)
    result = replace(move(actions.punch(), rename(cerberus)), skeleton=cerberus)
    turns = (
        quat.relative(rotation(result, "spine3"), rotation(result, f"head{side}"))
        for side in ("", ".L", ".R")
    )
    own, *others = (np.degrees(quat.angle(quat.relative(each[0], each)).max()) for each in turns)
    assert own > 15
    assert others == pytest.approx([own, own], rel=0.2)

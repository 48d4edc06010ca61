"""Across species: the network leads, and polish plants the feet."""

from dataclasses import replace

import numpy as np
import pytest

from sata_blender.motion.body import ik
from sata_blender.motion.body.rig import Rig
from sata_blender.motion.core import quat
from sata_blender.motion.core.arrays import length, ramp
from sata_blender.motion.files.corpus import RigFile
from sata_blender.motion.gait.treadmill import recover_travel
from sata_blender.motion.procedural.gaits import Gait, animate_gait
from sata_blender.motion.procedural.skeletons import creature, dog, human
from sata_blender.motion.retarget.pipeline import retarget
from sata_blender.motion.retarget.polish.tail import carry_tail
from tests import actions
from tests.support import (
    SHARED,
    Z,
    at,
    degrees,
    direction,
    in_place,
    kneeless,
    needs_shared,
    planted,
    posed,
    rotation,
    turn,
    walk,
    whirl,
)

BODIES = {
    "human": human(),
    "dog": dog(),
    "raptor": creature(np.random.default_rng(11), 1),
    "bird": creature(np.random.default_rng(12), 1, wings=True),
    "dragon": creature(np.random.default_rng(13), 2, wings=True),
    "spider": creature(np.random.default_rng(14), 4),
    "snake": next(
        body
        for seed in range(15, 40)
        if Rig.of(body := creature(np.random.default_rng(seed), 0)).body.plan == "serpent"
    ),
}


def planted_shares(result):
    rig = Rig.of(result.skeleton)
    tips = [rig.anatomy.aims[rig.joints[leg.sole[-1]]][0] for leg in rig.body.legs]
    return [
        planted(result.positions[:, tip], rig.body.leg_length * rig.scale).mean() for tip in tips
    ]


@pytest.mark.parametrize("source", ["human", "dog", "spider", "snake"])
@pytest.mark.parametrize("target", BODIES)
def test_every_weight_bearing_limb_steps(move, source, target):
    result = move(walk(BODIES[source], cycles=3), BODIES[target])
    rig = Rig.of(BODIES[target])
    assert all(0.25 < share < 0.8 for share in planted_shares(result))
    to_head = direction(result, "hips", "head")
    assert degrees(to_head, Z).max() < 20 if target == "human" else to_head[:, 1].max() < 0
    assert at(result, "hips")[-1, 1] < at(result, "hips")[0, 1] - rig.body.leg_length * rig.scale
    assert result.positions[..., 2].min() > min(rig.skeleton.rest[:, 2].min(), 0) - 0.01 * rig.scale
    assert quat.speed(result.rotations).max() < np.radians(35)
    for limb in rig.body.legs:
        assert ik.signed_bends(rig.body, limb, rig.read(result).rotations)[0][:, 0].min() > -0.01


@pytest.mark.parametrize("splay", [0.0, 0.5])
def test_legs_without_knees_do_not_rock_the_trunk(move, splay):
    result = move(walk(cycles=3), kneeless(splay))
    assert degrees(quat.rotate(rotation(result, "body"), Z), Z).max() < 4
    assert np.ptp(at(result, "body")[:, 2]) < 0.03
    assert np.ptp((at(result, "leg_front_left_end") - at(result, "body"))[:, 1]) > 0.12
    assert splay or all(share > 0.25 for share in planted_shares(result))


@needs_shared
@pytest.mark.parametrize(
    ("action", "rig"),
    [
        ("2H_Melee_Attack_Spinning", "mesh2motion/fox"),
        ("Unarmed_Melee_Attack_Kick", "mesh2motion/horse"),
        ("Death_A", "quaternius/spider"),
    ],
)
def test_no_foot_flips(move, action, rig):
    source = RigFile(SHARED / "corpus/kaykit/knight.npz").clip(action)
    result = move(source, RigFile(SHARED / f"corpus/{rig}.npz").skeleton)
    limit = max(1.5 * quat.speed(source.rotations).max(), np.radians(50))
    assert quat.speed(result.rotations).max() < limit


def test_a_dog_does_not_make_a_human_crawl(move):
    result = move(walk(dog()), human())
    assert degrees(direction(result, "hips", "neck"), Z).max() < 15
    assert at(result, "hand.L")[:, 2].min() > 0.6


def test_a_human_walk_becomes_a_diagonal_gait_before_any_polish(move):
    result = move(walk(), dog(), raw=True)
    fore, hind, other = (
        direction(result, "hips", name)[:, 1] for name in ("paw.L", "foot.R", "foot.L")
    )
    assert np.corrcoef(fore, hind)[0, 1] > 0.8
    assert np.corrcoef(fore, other)[0, 1] < -0.6
    assert np.ptp(fore) > 0.7 * np.ptp(hind) > 0.15


@pytest.mark.parametrize("target", BODIES)
def test_an_in_place_loop_stays_in_place_and_closes(move, target):
    source = in_place(walk(cycles=1))
    result, travelling = move(source, BODIES[target]), move(walk(cycles=1), BODIES[target])
    assert np.allclose(result.positions[0], result.positions[-1], atol=1e-6)
    steps = length(np.diff(result.positions, axis=0)).max(axis=1)
    seam = length(result.positions[1] - 2 * result.positions[0] + result.positions[-2]).max()
    assert seam < steps.max()
    # Put on the treadmill that it was made for, its feet are planted.
    best = max(
        min(
            planted_shares(
                replace(
                    result,
                    positions=result.positions
                    + pace * (travelling.positions - in_place(travelling).positions),
                )
            ),
            default=1,
        )
        for pace in np.linspace(0.8, 1.2, 21)
    )
    assert best > 0.25


def test_a_dog_steps_round_when_its_source_spins_on_the_spot(move):
    source = posed(human(), {"hips": turn(Z, 270 * ramp(np.arange(120.0), 5, 115))}, 120)
    result = move(source, dog())
    assert min(planted_shares(result)) > 0.3
    assert at(result, "paw.L_end")[:, 2].max() > 0.02
    assert length(direction(result, "upperarm.L", "paw.L") * (1, 1, 0)).max() < 0.35


def test_a_fast_spin_flips_none_of_a_spiders_joints(move):
    result = move(whirl(), BODIES["spider"])
    assert np.degrees(quat.speed(result.rotations)).max() < 1.3 * 18


def test_a_snake_follows_its_path_round_a_corner(move):
    source = walk(cycles=6)
    corner = turn(Z, 90 * ramp(np.arange(len(source)), 80, 110))
    steps = quat.rotate(
        corner, np.diff(source.positions[:, 0], axis=0, prepend=source.positions[:1, 0])
    )
    around = quat.rotate(corner[:, None], source.positions - source.positions[:, :1])
    path = source.positions[0, 0] + np.cumsum(steps, axis=0)
    turning = replace(
        source,
        rotations=quat.mul(corner[:, None], source.rotations),
        positions=around + path[:, None],
    )
    result = move(turning, BODIES["snake"])
    head, middle = at(result, "head"), at(result, "tail6")
    off_track = length((middle[90:, None] - head) * (1, 1, 0)).min(axis=1)
    assert off_track.max() < 0.08 * Rig.of(BODIES["snake"]).scale


def test_the_report_says_what_was_done(network):
    report = retarget(in_place(walk()), Rig.of(dog()), network).report
    assert report[0] == "Biped to quadruped, in place"
    assert "Made up by the network: tail" in report
    assert report[-1].startswith("Foot slide: 0.")


def test_a_hanging_tail_does_not_drag_a_long_one_to_the_floor():
    body = Rig.of(BODIES["raptor"]).body
    tail, starts, ends = body.chain("tail"), body.starts.copy(), body.ends.copy()
    for points in (starts, ends):
        points[tail, 1] += 2 * (points[tail, 1] - body.starts[tail[0], 1])
    body, tip = replace(body, starts=starts, ends=ends), tail[-1]
    hanging = animate_gait(body, Gait(tail_pitch=-1.2))
    carried = carry_tail(hanging)
    assert hanging.ends[:, tip, 2].max() < 0.2 * body.ends[tip, 2]
    assert carried.ends[:, tip, 2].min() > 0.35 * body.ends[tip, 2]
    assert np.allclose(quat.speed(carried.rotations), quat.speed(hanging.rotations), atol=0.01)


@needs_shared
@pytest.mark.parametrize(("name", "travels"), [("Throw", False), ("Walking_A", True)])
def test_feet_that_step_back_and_forth_in_a_throw_are_no_walk_on_the_spot(name, travels):
    clip = RigFile(SHARED / "corpus/kaykit/knight.npz").clip(name)
    assert recover_travel(Rig.of(clip).read(clip)).any() == travels


@pytest.mark.parametrize("hold", [3, 4])
@pytest.mark.parametrize("glides", [False, True], ids=["stepped path", "smooth path"])
def test_a_walk_with_stepped_keys_takes_a_dog_as_far_as_a_smooth_one(move, hold, glides):
    smooth = walk(cycles=3)
    stepped = smooth.frames(np.arange(len(smooth)) // hold * hold)
    path = glides * (smooth.positions - stepped.positions)[:, :1] * [1, 1, 0]
    stepped = replace(stepped, positions=stepped.positions + path)
    ways = [np.ptp(at(move(each, dog()), "hips")[:, 1]) for each in (stepped, smooth)]
    assert ways[0] == pytest.approx(ways[1], rel=0.1)


def test_a_long_hold_between_stepped_poses_is_kept(move):
    blocked = actions.death().frames(np.repeat([0, -1, 0, -1], 40))
    heights = at(move(blocked, dog()), "hips")[:, 2]
    assert np.ptp(heights[:20]) < 0.05 > np.ptp(heights[50:68])

"""Mirror, corrections to chains, the floor, props and grips."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sata_blender.errors import SataError
from sata_blender.motion.body.rig import Rig
from sata_blender.motion.core import quat
from sata_blender.motion.core.arrays import MIRROR, length
from sata_blender.motion.core.key_reduction import keys_needed
from sata_blender.motion.core.options import NOTHING, Correction, Options
from sata_blender.motion.procedural.skeletons import dog, human
from sata_blender.motion.retarget.pipeline import retarget
from tests.support import (
    X,
    Y,
    Z,
    armed,
    at,
    both_sides,
    degrees,
    direction,
    from_joints,
    joints_of,
    posed,
    rooted,
    rotation,
    turn,
    walk,
)

TIME = np.linspace(0, 1, 40)
HANG = both_sides({"upperarm": turn(Y, 80)})


def waving():
    rotations = {"upperarm.L": turn(Y, -50 * np.sin(5 * TIME)), "neck": turn(Z, 30 * TIME)}
    return posed(
        human(), HANG | rotations | {"hand.L": turn(X, 60 * TIME)}, 40, np.outer(TIME, 0.1 * X)
    )


@pytest.mark.parametrize("facing", [0, 90])
def test_mirroring_exchanges_the_sides(move, facing):
    clip = waving().turned(turn(Z, facing))
    plain, flipped = (
        move(clip, clip.skeleton, mirror=mirror).turned(turn(Z, -facing))
        for mirror in (False, True)
    )
    for joint, name in enumerate(plain.skeleton.names):
        other = name.replace(".L", ".r").replace(".R", ".L").replace(".r", ".R")
        assert np.allclose(at(flipped, other) * MIRROR, plain.positions[:, joint], atol=2e-3), name


def test_a_chain_takes_another_driver(move):
    corrections = Correction("right arm", "left arm"), Correction("left arm", "right arm")
    result = move(waving(), human(), corrections=corrections)
    raised = direction(waving(), "upperarm.L", "hand.L") * MIRROR
    assert degrees(direction(result, "upperarm.R", "hand.R"), raised).max() < 3
    assert np.ptp(direction(result, "upperarm.L", "hand.L"), axis=0).max() < 0.01


def test_a_tail_can_follow_an_arm(move):
    tip = next(name for name in reversed(dog().names) if name.startswith("tail"))
    plain, led = (
        direction(move(waving(), dog(), corrections=(Correction("tail", driver),)), "hips", tip)
        for driver in ("", "left arm")
    )
    assert np.ptp(led, axis=0).max() > 2 * np.ptp(plain, axis=0).max()


def test_forelegs_can_step_with_the_same_side(move):
    pace = Correction("left arm", "left leg"), Correction("right arm", "right leg")
    result = move(walk(), dog(), corrections=pace)
    fore, hind = (direction(result, "hips", name)[:, 1] for name in ("paw.L", "foot.L"))
    assert np.corrcoef(fore, hind)[0, 1] > 0.8


def test_a_driver_that_the_source_lacks(move):
    with pytest.raises(SataError, match="has no left wing"):
        move(walk(), dog(), corrections=(Correction("tail", "left wing"),))


def test_strength_scales_a_swing_and_nothing_leaves_a_chain_unkeyed(network):
    corrections = Correction("left arm", strength=0.5), Correction("right arm", NOTHING)
    source = walk(arm_swing=0.8)
    result = retarget(source, Rig.of(human()), network, Options(corrections=corrections))
    swings = [np.ptp(direction(c, "upperarm.L", "forearm.L")[:, 1]) for c in (result.clip, source)]
    assert swings[0] / swings[1] == pytest.approx(0.5, abs=0.08)
    keyed = np.array(human().names)[result.driven].tolist()
    assert {"hand.L", "thigh.R"} < set(keyed)
    assert not [name for name in keyed if name.endswith(".R") and ("arm" in name or "hand" in name)]


def test_without_a_floor_a_foot_may_dig_in(move):
    source = posed(human(), HANG | {"hips": turn(X, 90)}, 40, -0.95 * Z)
    free, floored = (move(source, human(spine=2), floor=floor) for floor in ("none", "rest"))
    assert np.allclose(at(free, "hips")[:, 2], at(source, "hips")[:, 2], atol=0.01)
    assert free.positions[..., 2].min() < -0.05 < floored.positions[..., 2].min()


@pytest.mark.parametrize("name", ["Weapon.R", "ik_hand_gun"])
def test_a_loose_weapon_or_socket_goes_with_the_hand(network, name):
    result = retarget(
        walk(arm_swing=1), Rig.of(target := armed(rooted(human()), "root", name)), network
    )
    held = quat.rotate(
        quat.inverse(rotation(result.clip, "hand.R")), direction(result.clip, "hand.R", "tip")
    )
    assert np.ptp(held, axis=0).max() < 1e-6
    assert result.driven[target.names.index(name)]


def test_a_weapon_turns_in_the_hand_as_the_sources_does(move):
    source = posed(
        armed(human(), "hand.R", "weapon_r"), HANG | {"weapon_r": turn(X, 120 * TIME)}, 40
    )
    result = move(source, armed(rooted(human(thigh=0.3)), "root", "Weapon.R"))
    assert (
        degrees(direction(result, "Weapon.R", "tip"), direction(source, "weapon_r", "tip")).max()
        < 2
    )


def test_a_weapon_that_rests_aside_is_held_as_in_the_rigs_own_frames(network):
    held = posed(armed(rooted(human()), "root", "weapon"), {}, 5)
    loose = [held.skeleton.names.index(name) for name in ("weapon", "tip")]
    rotations, rest = quat.identity(len(held.skeleton)), held.skeleton.rest.copy()
    rotations[loose], rest[loose] = turn(X, -90), [(-1.4, 0, 0.2), (-1.4, 0, 0.5)]
    result = retarget(walk(arm_swing=1), Rig.of(held.resting_as(rotations, rest)), network).clip
    in_hand = quat.inverse(rotation(result, "hand.R"))
    for name in ("weapon", "tip"):
        place = quat.rotate(in_hand, direction(result, "hand.R", name))
        assert np.allclose(place, direction(held, "hand.R", name)[0], atol=0.01)


def test_a_prop_that_stands_by_a_hanging_hand_is_not_picked_up(network):
    joints = joints_of(rooted(human()))
    hand = posed(rooted(human()), HANG).positions[0, list(joints).index("hand.R")]
    joints |= {"prop_table": ("root", hand - 0.1 * Y), "top": ("prop_table", hand - 0.3 * Y)}
    table = replace(from_joints("Set", joints), movable=np.ones(len(joints), bool))
    result = retarget(walk(), Rig.of(posed(table, HANG, 5)), network)
    assert not result.driven[table.names.index("prop_table")]


def test_a_weapon_that_rests_in_the_sources_hand_is_keyed_at_rest(network):
    """Or it would keep the pose that the target's last action left it in."""
    skeleton = armed(human(), "hand.R", "weapon_r")
    assert retarget(walk(skeleton), Rig.of(skeleton), network).driven[
        skeleton.names.index("weapon_r")
    ]


def test_a_two_handed_grip_holds_on_wider_shoulders(move):
    arms = {"upperarm.L": turn(Z, -100), "forearm.L": turn(Z, -15)}
    arms |= {"upperarm.R": quat.mul(turn(Z, 30), turn(Y, -60)), "forearm.R": turn(Z, 100)}
    source = posed(human(), arms | {"spine2": turn(Z, 35 * np.sin(6 * TIME))}, 40)
    rest = human().rest.copy()
    is_arm = (np.abs(rest[:, 0]) > 0.15) & (rest[:, 2] > 1.2)
    rest[is_arm, 0] += 0.08 * np.sign(rest[is_arm, 0])
    result = move(source, replace(human(), rest=rest))
    theirs, ours = (direction(clip, "hand.R", "hand.L") for clip in (source, result))
    assert length(theirs).min() > 0.25
    assert length(ours - theirs).max() < 0.01


@settings(max_examples=30)
@given(st.integers(1, 300), st.floats(0.001, 2), st.integers(0, 99))
def test_reduced_keys_stay_within_the_tolerance(frames, tolerance, seed):
    values = np.random.default_rng(seed).normal(size=(frames, 3)).cumsum(axis=0).cumsum(axis=0) / 50
    times = np.arange(frames, dtype=float)
    kept = keys_needed(times, values, tolerance)
    lines = np.stack([np.interp(times, times[kept], v[kept]) for v in values.T], axis=1)
    assert length(lines - values).max() <= tolerance
    assert len(keys_needed(times, lines, 1e-9)) <= 2 * len(kept)

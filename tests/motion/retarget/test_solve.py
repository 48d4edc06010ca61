"""The whole-body solve, on bodies whose skin is tubes. The measures skin every vertex."""

from dataclasses import dataclass, replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sata_blender.motion.body.body import Motion
from sata_blender.motion.body.rig import Rig
from sata_blender.motion.core import quat
from sata_blender.motion.core.arrays import length, ramp, unit
from sata_blender.motion.core.mechanics import Mechanics
from sata_blender.motion.core.skin import INFLUENCES, SkinSample
from sata_blender.motion.procedural.skeletons import dog, human
from sata_blender.motion.retarget.pipeline import retarget
from sata_blender.motion.retarget.solve.linkage import ball_joints
from sata_blender.motion.retarget.solve.rows import WORLD, Rows
from sata_blender.motion.retarget.solve.solver import minimise
from sata_blender.motion.retarget.solve.terms.hinges import Hinges
from sata_blender.motion.retarget.solve.terms.smoothness import Smoothness
from tests.support import (
    X,
    Y,
    Z,
    at,
    both_sides,
    crossing_arms,
    direction,
    from_joints,
    in_place,
    joints_of,
    limb_error,
    planted,
    posed,
    rotation,
    turn,
    walk,
    with_rest,
)

HEIGHT = 1.78
TRUNK, FOREARMS = ("hips", "spine"), ("forearm",)
SLIM = {"hips": 0.1, "spine": 0.1, "head": 0.08, "thigh": 0.06, "shin": 0.04}
SLIM |= {"upperarm": 0.035, "forearm": 0.03, "hand": 0.02, "toe": 0.001, "foot": 0.001}
STOUT = SLIM | {"hips": 0.24, "spine1": 0.26, "spine2": 0.24, "spine3": 0.16}
HANG = both_sides({"upperarm": turn(Y, 80)})


def skinned(skeleton, radii):
    """A tube around each bone, with the radius of the last prefix that fits its name."""
    points, owners = [], []
    for joint, name in enumerate(skeleton.names):
        fits = [radius for prefix, radius in radii.items() if name.startswith(prefix)]
        if fits and (below := skeleton.children[joint]):
            start, end = skeleton.rest[[joint, below[0]]]
            turns = np.linspace(0, 360, 16, endpoint=False)
            ring = quat.rotate(quat.between(Z, end - start), quat.rotate(turn(Z, turns), X))
            points += list((np.linspace(start, end, 4)[:, None] + fits[-1] * ring).reshape(-1, 3))
            owners += [joint] * 64
    joints = np.tile(np.array(owners)[:, None], INFLUENCES)
    weights = np.broadcast_to(np.eye(INFLUENCES)[0], joints.shape)
    skin = SkinSample(joints, weights, np.array(points)[:, None] - skeleton.rest[joints])
    return replace(skeleton, skin=skin)


def skin_of(clip, prefixes=("",)):
    """[F, V, 3]"""
    skin, names = clip.skeleton.skin, clip.skeleton.names
    own = np.array([names[joint].startswith(prefixes) for joint in skin.joints[:, 0]])
    joints, offsets = skin.joints[own, 0], skin.offsets[own, 0]
    return clip.positions[:, joints] + quat.rotate(clip.rotations[:, joints], offsets)


def lowest(clip, prefixes=("",)):
    return skin_of(clip, prefixes)[..., 2].min(axis=1) / HEIGHT


def forearm_depth(clip):
    """In the stout belly's tubes."""
    points, depths = skin_of(clip, FOREARMS), []
    for name, onward in (("hips", "spine1"), ("spine1", "spine2"), ("spine2", "spine3")):
        axis, offsets = direction(clip, name, onward)[:, None], points - at(clip, name)[:, None]
        along = (offsets * axis).sum(-1) / (axis * axis).sum(-1)
        inside = STOUT[name] - length(offsets - along[..., None] * axis)
        depths.append(np.where((along >= 0) & (along <= 1), inside, 0))
    return np.max(depths) / HEIGHT


def lying_down(height=0.09):
    share = ramp(np.arange(70), 5, 50)
    path = np.outer(0.98 * np.sin(share * np.pi / 2), Y)
    path += np.outer((0.98 - height) * (np.cos(share * np.pi / 2) - 1), Z)
    return posed(human(), HANG | {"hips": turn(X, -90 * share)}, 70, path)


@pytest.mark.parametrize("radii", [SLIM, STOUT], ids=["slim", "stout"])
def test_a_body_that_lies_down_rests_on_its_skin(move, radii):
    result = move(lying_down(), skinned(human(spine=4), radii))
    assert np.abs(lowest(result)).max() < 0.015
    assert lowest(result, TRUNK)[-10:].max() < 0.015


def test_a_body_that_has_fallen_lies_still(move):
    share, target, drifts = ramp(np.arange(70), 5, 20), skinned(human(spine=4), STOUT), []
    for rng in map(np.random.default_rng, range(8)):
        names = ("upperarm.L", "upperarm.R", "hand.L", "hand.R")
        turns = {name: quat.from_vector(np.outer(share, rng.normal(0, 0.7, 3))) for name in names}
        turns["hips"], path = turn(X, -90 * share), np.outer(share, 0.98 * Y - 0.89 * Z)
        rotations = move(posed(human(), turns, 70, path), target).rotations[28:]
        drifts.append(np.degrees(quat.angle(quat.relative(rotations[-1], rotations))).max())
    assert np.mean(drifts) < 4


@given(st.lists(st.booleans(), min_size=1, max_size=30).filter(any), st.integers(0, 99))
@settings(max_examples=30)
def test_smoothness_among_some_frames_is_the_whole_with_the_others_held(is_active, seed):
    rng, frames = np.random.default_rng(seed), np.flatnonzero(is_active)
    whole = Smoothness.at(
        10, rng.random(len(is_active) - 1), rng.uniform(1, 2, (len(is_active), 2))
    )
    change = rng.normal(size=(len(is_active), 2)) * np.array(is_active)[:, None]
    assert whole.among(frames)(change[frames]) == pytest.approx(whole(change)[frames])


@pytest.mark.parametrize("deepest", [-225, 110])
def test_a_knee_that_folds_shut_either_way_is_not_pulled_round(deepest):
    clip = posed(dog(), {"shin.L": turn(X, np.linspace(0, deepest, 40))}, 40)
    motion = Rig.of(dog()).read(clip)
    hinges = Hinges.of(motion, np.ones(len(motion.body), bool))
    assert not any(len(rows.errors) for rows in hinges.rows(motion, np.arange(40)))
    assert np.abs(np.diff(hinges.bends, axis=0)).max() < np.radians(10)


def test_a_stout_source_does_not_leave_a_slim_target_in_the_air(move):
    source = replace(lying_down(0.26), skeleton=skinned(human(), STOUT))
    assert lowest(move(source, skinned(human(spine=4), SLIM)), TRUNK)[-1] < 0.015


def test_a_body_on_a_bed_stays_there(move):
    assert lowest(move(lying_down(0.5), skinned(human(spine=4), SLIM)), TRUNK)[-1] > 0.15


@pytest.mark.parametrize("source", [walk(), crossing_arms()], ids=["walk", "crossed arms"])
def test_forearms_leave_the_belly_by_the_strength(move, source):
    target = skinned(human(thigh=0.4), STOUT)
    none, half, full = (forearm_depth(move(source, target, avoid_skin=s)) for s in (0, 0.5, 1))
    assert none > 0.04
    assert full < 0.015
    assert full + 0.01 < half < none - 0.01


def test_a_build_that_allows_the_exact_pose_gets_it(move):
    raised = both_sides({"upperarm": turn(Y, 40 * np.sin(np.arange(40) / 6))})
    source = posed(human(), raised, 40)
    assert limb_error(source, move(source, skinned(human(thigh=0.4), STOUT))) < 0.05


def test_what_overlaps_at_rest_may_go_on_overlapping(move):
    source, target = posed(human(), HANG, 10), skinned(with_rest(human(thigh=0.4), HANG), STOUT)
    assert forearm_depth(result := move(source, target)) > 0.03
    assert limb_error(source, result) < 0.5


@pytest.mark.parametrize("name", ["cape", "Bone.0"])
def test_cloth_pushes_no_arm_away_and_bears_no_weight(move, name):
    joints = joints_of(human(spine=4))
    for index, parent in enumerate(["spine4", f"{name}0", f"{name}1", f"{name}2"]):
        joints[f"{name}{index}"] = parent, (0, 0.15, 1.4 - 0.25 * index)
    caped = skinned(from_joints("Caped", joints), SLIM | {name: 0.35})
    assert limb_error(walk(), move(walk(), caped)) < 2
    assert lowest(move(lying_down(), caped), TRUNK)[-1] < 0.015


def test_a_tail_gives_way_under_a_body_that_lies_on_it(move):
    joints = joints_of(human(spine=4))
    for index, parent in enumerate(["hips", "tail0", "tail1", "tail2"]):
        joints[f"tail{index}"] = parent, (0, 0.06 + 0.2 * index, 0.92 - 0.08 * index)
    source = joints_of(human()) | {name: row for name, row in joints.items() if "tail" in name}
    lying = lying_down()
    lying = posed(
        from_joints("Tailed", source),
        HANG | {"hips": rotation(lying, "hips")},
        70,
        at(lying, "hips") - at(lying, "hips")[0],
    )
    result = move(lying, skinned(from_joints("Tailed", joints), SLIM | {"tail": 0.02}))
    assert lowest(result, TRUNK)[-1] < 0.015
    assert lowest(result).min() > -0.015


def test_ears_bend_along_the_floor(network):
    joints = joints_of(human(spine=4))
    for side, x in (("L", 0.05), ("R", -0.05)):
        for index, parent in enumerate(["head", f"ear0.{side}", f"ear1.{side}"]):
            joints[f"ear{index}.{side}"] = parent, (x, 0.03 + 0.12 * index, 1.7 + 0.08 * index)
    rig = Rig.of(skinned(from_joints("Rabbit", joints), SLIM))
    result, ear = retarget(lying_down(), rig, network), rig.skeleton.names.index("ear1.L")
    assert at(result.clip, "ear2.L")[:, 2].min() > -0.02
    assert lowest(result.clip, ("head",))[-1] < 0.03
    assert result.driven[ear]
    assert not retarget(walk(), rig, network).driven[ear]


def test_a_hand_on_the_hip_stays_there_on_wider_shoulders(move):
    akimbo = both_sides({"upperarm": turn(Y, 55), "forearm": turn(Y, 91), "hand": turn(Y, -55)})
    source = posed(skinned(human(), SLIM), akimbo, 20)
    target = skinned(human(shoulders=0.25, thigh=0.42), SLIM)
    theirs, ours, loose = (
        abs(direction(clip, "hips", "hand.L")[-1, 0])
        for clip in (source, move(source, target), move(source, target, avoid_skin=0))
    )
    assert loose > theirs + 0.06
    assert ours < theirs + 0.03


def test_a_corrected_loop_has_no_seam(move):
    result = move(in_place(walk(cycles=1, arm_swing=0.6)), skinned(human(thigh=0.4), STOUT))
    hand = at(result, "hand.L")
    assert np.allclose(hand[0], hand[-1], atol=1e-6)
    assert length(hand[1] - 2 * hand[0] + hand[-2]) <= 1.1 * length(np.diff(hand, 2, axis=0)).max()


def test_a_knee_keeps_to_its_limit_with_its_foot_planted(move):
    target = human(thigh=0.4)
    mechanics = Mechanics.free(len(target))
    mechanics.ranges[[target.names.index(f"shin.{side}") for side in "LR"]] = [
        (0.5, 2),
        (0, 0),
        (0, 0),
    ]
    target = replace(target, mechanics=mechanics)
    result = move(source := walk(), target)
    knee = quat.to_vector(quat.relative(rotation(result, "thigh.L"), rotation(result, "shin.L")))
    assert knee[:, 0].min() > 0.499
    assert np.abs(knee[:, 1:]).max() < 1e-6
    down = planted(at(source, "toe.L_end"), 0.86)
    assert planted(at(result, "toe.L_end"), 0.82)[down].mean() > 0.85


@dataclass
class Pin:
    bone: int
    places: np.ndarray

    def rows(self, pose, frames):
        rows, points = np.arange(len(pose)), pose.ends[:, self.bone]
        where = rows, 0 * rows + self.bone, 0 * rows + WORLD
        yield Rows.of_vectors(where, points - self.places[frames], points).weighted(1e3)


@settings(max_examples=15)
@given(st.integers(0, 999), st.sampled_from([1, 2, 3, 40, 300]), st.sampled_from([12, 30, 120]))
def test_a_new_term_needs_no_change_to_the_solver(seed, frames, fps):
    rng, body = np.random.default_rng(seed), BODY
    rotations = np.tile(quat.from_vector(rng.normal(0, 0.4, (len(body), 3))), (frames, 1, 1))
    reference = Motion(body, rotations, np.tile(rng.normal(0, 100, 3), (frames, 1)), fps)
    bone = rng.choice([limb.bones[-1] for limb in body.limbs])
    way = np.outer(1 + np.sin(np.arange(frames) / fps * 3), 0.06 * unit(rng.normal(size=3)))
    pin = Pin(bone, reference.ends[:, bone] + way)
    solved = minimise(ball_joints(reference, list(range(len(body))), 0.02, 0.2), [pin])
    assert length(solved.ends[:, bone] - pin.places).max() < 2e-3


BODY = Rig.of(dog()).body


def test_hands_that_only_hang_hold_no_prop(move):
    """They keep their distance, which on a stout body would bring them round to its front."""
    lean = 14 + 12 * np.sin(np.arange(90) / 12)
    arms = both_sides({"upperarm": quat.mul(turn(X, -lean), turn(Y, 86))})
    source = posed(human(), {"spine1": turn(X, lean)} | arms, 90)
    hand = at(move(source, skinned(human(spine=4), STOUT)), "hand.L")
    assert hand[:, 0].min() > 0.29
    assert hand[:, 1].min() > -0.24


def test_an_arm_that_is_held_out_of_the_belly_stays_so_as_it_rolls(move):
    roll = quat.mul(turn(Y, 80), turn(X, 170 * ramp(np.arange(40.0), 18, 19)))
    source = posed(human(), both_sides({"upperarm": roll}), 40)
    hand = at(move(source, skinned(human(spine=4), STOUT)), "hand.L")
    assert length(np.diff(hand, axis=0)).max() < 0.01

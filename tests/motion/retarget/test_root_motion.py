"""The root takes a path that an engine can use, and the body never shows it."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from sata_blender import api
from sata_blender.motion.core import quat
from sata_blender.motion.core.arrays import LEVEL, length, ramp
from sata_blender.motion.core.clip import Clip
from sata_blender.motion.core.take import Take
from sata_blender.motion.procedural.skeletons import dog, human
from tests.support import SHARED, X, Z, at, needs_shared, posed, rooted, rotation, turn, walk

ROOTED = replace(rooted(human(thigh=0.55)), movable=np.ones(len(rooted(human())), bool))


def yaw_of(clip, name="root"):
    left = quat.rotate(rotation(clip, name), X)
    return np.degrees(np.unwrap(np.arctan2(left[:, 1], left[:, 0])))


def turned(clip, degrees, about=0):
    """As a whole, by an angle for each frame."""
    turns = turn(Z, np.broadcast_to(degrees, len(clip)))[:, None]
    positions = quat.rotate(turns, clip.positions - about) + about
    return replace(clip, rotations=quat.mul(turns, clip.rotations), positions=positions)


def swaying(frames=90):
    """An idle whose hips go 25 cm from side to side and turn, over feet that stay."""
    wave = np.sin(np.linspace(0, 5, frames))
    rotations = {"hips": turn(Z, 12 * wave)}
    rotations |= {f"thigh.{side}": turn((0, 1, 0), 8.5 * wave) for side in "LR"}
    return posed(human(), rotations, frames, np.outer(0.125 * wave, X))


def test_an_idles_root_rests(move):
    result = move(swaying(), ROOTED)
    assert np.ptp(at(result, "hips")[:, 0]) > 0.15
    assert np.abs(at(result, "root")).max() < 1e-6
    assert np.abs(yaw_of(result)).max() < 1e-6


def test_a_walks_root_goes_straight_and_steadily_and_stays_under_the_body(move):
    result = move(walk(cycles=3).frames(slice(5, 83)), ROOTED)
    steps = np.diff(at(result, "root"), axis=0)
    assert np.ptp(at(result, "root")[:, 0]) < 0.01
    assert length(steps).std() < 0.1 * length(steps).mean()
    assert length((at(result, "hips") - at(result, "root")) * LEVEL).max() < 0.2
    assert not at(result, "root")[:, 2].any()


def test_a_root_rests_before_and_after_a_walk(move):
    clip = walk(cycles=2)
    root = at(
        move(clip.frames(np.arange(-60, len(clip) + 60).clip(0, len(clip) - 1)), ROOTED), "root"
    )
    assert np.ptp(root[:35], axis=0).max() < 1e-6 > np.ptp(root[-35:], axis=0).max()
    assert length(root[-1] - root[0]) > 2


@pytest.mark.parametrize("seed", range(3))
def test_the_root_turns_with_a_body_that_turns(move, seed):
    angle = np.random.default_rng(seed).uniform(60, 400) * (-1) ** seed
    result = move(turned(swaying(120), angle * ramp(np.arange(120), 30, 90)), ROOTED)
    assert abs(yaw_of(result)[-1] - angle) < 15
    assert np.abs(yaw_of(result) - yaw_of(result, "hips")).max() < 30


def own_root_motion(frames=40):
    share = np.linspace(0, 1, frames) ** 2
    path = np.outer(share, (0.2, -1.5, 0.6))
    return posed(rooted(human()), {"root": turn(Z, 90 * share)}, frames, path), path, 90 * share


@pytest.mark.parametrize("mirror", [False, True])
def test_a_sources_own_root_motion_is_carried_over_and_scaled(move, mirror):
    clip, path, angles = own_root_motion()
    giant, sign = replace(ROOTED, rest=2 * rooted(human()).rest), -1 if mirror else 1
    result = move(clip, giant, mirror=mirror)
    assert np.allclose(at(result, "root"), 2 * path * (sign, 1, 1), atol=0.02)
    assert np.allclose(yaw_of(result), sign * angles, atol=0.1)


def test_the_pose_in_the_world_depends_on_no_choice_of_root(move):
    clip, body = own_root_motion(20)[0], slice(1, None)
    usual = move(clip, ROOTED)
    for translation, rest in product(["auto", "body", "none"], ["body", "none"]):
        chosen = {"root_translation": translation, "root_turn": rest, "root_height": rest}
        result = move(clip, ROOTED, **chosen)
        assert np.allclose(result.positions[:, body], usual.positions[:, body])
        assert np.allclose(result.rotations[:, body], usual.rotations[:, body])
        root = at(result, "root")
        assert [root[:, :2].any(), yaw_of(result).any(), root[:, 2].any()] == [
            choice != "none" for choice in chosen.values()
        ]


def test_the_root_can_stay_under_the_hips_as_it_did(move):
    result = move(swaying(), ROOTED, root_translation="body", root_turn="none")
    assert length((at(result, "hips") - at(result, "root")) * LEVEL).max() < 0.02


def seam(clip):
    """The jump in place and in speed from the last frame to the first, over the usual change."""
    shapes = clip.positions - (at(clip, "hips") * LEVEL)[:, None]
    steps = np.diff(shapes, axis=0)
    usual = length(np.diff(steps, axis=0)).max()
    return length(shapes[-1] - shapes[0]).max(), length(steps[0] - steps[-1]).max() / usual


@pytest.mark.parametrize("target", [ROOTED, dog()], ids=["human", "dog"])
def test_a_walk_becomes_one_stride_that_closes_and_goes_straight_ahead(target):
    clip = walk(cycles=4).at(np.cumsum(np.linspace(0.9, 1.1, 115)))
    clip = turned(replace(clip, positions=clip.positions + (2, 1, 0)), np.linspace(40, 48, 115))
    result = api.retarget(Take("walk", clip, 1, 115), api.Rig.of(target), api.Options(loop=True))
    assert 27 < len(result.clip) < 38
    assert (result.take.start, result.take.end) == (1, len(result.clip))
    gap, jerk = seam(result.clip)
    assert gap < 1e-6
    assert jerk <= 1.2
    way = np.diff(at(result.clip, "hips")[[0, -1]], axis=0)[0]
    assert abs(way[0]) < 0.01 * -way[1]
    assert len(result.plants()) == (2 if target is ROOTED else 4)
    assert not result.failures


def test_a_take_with_no_cycle_says_so():
    clip = posed(human(), {"hips": turn(X, np.linspace(0, 80, 14))}, 14)
    report = api.retarget(
        Take("fall", clip, 1, 14), api.Rig.of(ROOTED), api.Options(loop=True)
    ).report
    assert "Check fall: it repeats nowhere, so its loop is forced" in report
    pose = Take("pose", Clip.at_rest(human()), 1, 1)
    assert "too short" in api.retarget(pose, api.Rig.of(ROOTED), api.Options(loop=True)).report[0]


@needs_shared
def test_real_motion_capture_turns_and_loops():
    target = api.Rig.of(ROOTED)
    dance = api.load_take(SHARED / "rigs/cmu_94_01_dance.bvh")
    result = api.retarget(dance.at_rate(30), target, api.Options(frames=(2, 450))).clip
    root, hips = yaw_of(result), yaw_of(result, "hips")
    assert np.ptp(root) > 0.7 * np.ptp(hips) > 60
    assert np.abs((root - hips + 180) % 360 - 180).mean() < 15
    gap, jerk = seam(
        api.retarget(SHARED / "rigs/cmu_02_01_walk.bvh", target, api.Options(loop=True)).clip
    )
    assert gap < 1e-6
    assert jerk <= 1

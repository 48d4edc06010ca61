"""Blends in the latent space."""

from dataclasses import replace

import numpy as np
import pytest

from sata_blender.backend.network.priors import teachers_of
from sata_blender.motion.blending import LatentBlend
from sata_blender.motion.blending.drafts import BlendDraft
from sata_blender.motion.body.rig import Rig
from sata_blender.motion.core import quat
from sata_blender.motion.core.arrays import length, ramp, runs
from sata_blender.motion.core.clip import Clip
from sata_blender.motion.core.options import Options
from sata_blender.motion.files import bvh, corpus
from sata_blender.motion.procedural.skeletons import dog, human
from sata_blender.motion.retarget.measurement import Playback
from tests.actions import HANGING, death, idle, keyed, wave
from tests.motion.acting.test_creature_sources import rolling_over
from tests.support import (
    LIMBS,
    RUN,
    SHARED,
    X,
    Y,
    armed,
    at,
    both_sides,
    degrees,
    direction,
    in_place,
    planted,
    posed,
    rotation,
    sata,
    turn,
    walk,
)

MIXES = np.array([0, 0.02, 0.125, 0.25, 0.375, 0.5, 0.625, 0.75, 0.875, 0.98, 1])


def running(cycles=1, first=0):
    return walk(cycles=cycles + 1, **RUN).frames(slice(first, first + 20 * cycles + 1))


def blend(network, a, b, skeleton, parts=None, **options):
    return LatentBlend.of(
        [a, b], Rig.of(skeleton), network, Options(**options), teachers_of(network), parts
    )


def bake(latent, mix):
    return latent.bake(np.atleast_1d(mix).astype(float), 30).clip


def shape(clip):
    return clip.positions - clip.positions[:, :1] * (1, 1, 0)


def fastest_turn(clip):
    """Of any joint, in degrees a frame."""
    return np.degrees(quat.speed(clip.rotations)).max()


@pytest.fixture(scope="module", params=[human(), dog()], ids=["human", "dog"])
def walk_and_run(request, network):
    latent = blend(network, walk(cycles=1), running(first=7), request.param)
    return request.param, latent, [bake(latent, mix) for mix in MIXES]


def test_the_ends_are_the_plain_retargets(move, walk_and_run):
    skeleton, _, clips = walk_and_run
    assert np.allclose(clips[0].positions, move(walk(cycles=1), skeleton).positions, atol=1e-4)
    plain = move(running(first=7), skeleton)
    assert len(clips[-1]) == 21
    shifted = (np.roll(shape(plain)[:-1], shift, axis=0) for shift in range(20))
    assert min(np.abs(each - shape(clips[-1])[:-1]).max() for each in shifted) < 1e-4


def test_pose_pace_and_speed_change_steadily(walk_and_run):
    _, _, clips = walk_and_run
    speeds = [length(np.ptp(at(clip, "hips")[[0, -1]], axis=0)) / (len(clip) - 1) for clip in clips]
    assert np.all(np.diff(speeds) > -1e-4)
    assert np.diff(speeds).max() < 0.25 * np.ptp(speeds)
    assert [len(clip) - 1 for clip in clips[3:8:2]] == [29, 26, 23]
    poses = [shape(clip.at(np.linspace(0, len(clip) - 1, 16))) for clip in clips]
    rates = length(np.diff(poses, axis=0)).mean(axis=(1, 2)) / np.diff(MIXES)
    print("change of pose for each unit of mix:", rates.round(3))
    assert rates.max() < 2.2 * np.median(rates)


def test_half_a_walk_and_half_a_run_is_a_jog_that_plants_its_feet(walk_and_run):
    _, _, clips = walk_and_run
    strides = [np.ptp(direction(clip, "hips", "foot.L")[:, 1]) for clip in clips]
    assert strides[5] > 0.9 * min(strides[0], strides[-1])
    for clip in clips[2:9:3]:
        toe = "toe.L" if "toe.L" in clip.skeleton.names else "foot.L"
        assert planted(at(clip, toe), 1.0, at(clip, toe)[:, 2].min()).mean() > 0.2
        assert np.allclose(shape(clip)[0], shape(clip)[-1], atol=1e-4)


def test_the_mix_goes_through_the_network(network):
    latent = blend(network, walk(cycles=1), running(), dog(), raw=True)
    timing = latent.blend.alignment.timing(np.array([0.5]), 30)
    a, b = latent._passes(timing.seconds)
    decoded = network.decode((a.latents + b.latents) / 2, latent.blend.body)
    mixed = latent.blend.mixed(timing, latent.residual(timing, 30), 30)
    own = quat.relative(quat.yaw(mixed.yaw)[:, None], mixed.motion.rotations)
    plain = quat.blend(a.rotations, b.rotations, 0.5)
    gaps = [quat.angle(quat.relative(each, decoded.rotations)).mean() for each in (own, plain)]
    assert gaps[0] < 0.3 * gaps[1]


def test_a_beasts_death_mixes_with_a_humans_without_a_flip(network):
    local = bake(blend(network, rolling_over(dog(), 175), death(), human()), 0.5).to_local()[0]
    assert np.degrees(quat.angle(quat.relative(local[:-1], local[1:]))).max() < 20


@pytest.mark.parametrize(("mix", "parts"), [(0.25, None), (0.5, None), (0.5, {"left arm": 1.0})])
def test_an_arm_does_not_flip_as_the_two_ends_pass_half_a_turn_apart(network, mix, parts):
    def swing(first, furthest):
        lift = turn(X, keyed(40, (2, first), (20, furthest), (38, first)))
        return posed(human(), HANGING | {"upperarm.L": quat.mul(lift, turn(Y, 80))}, 40)

    latent = blend(network, swing(-40, -150), swing(60, 60), human(), parts)
    draft, _ = BlendDraft(latent.blend, latent.target, Options()).at(np.array([mix]), 30, range(40))
    for clip in (draft.clip, bake(latent, mix)):
        assert fastest_turn(clip) < 20


def test_a_fingertip_does_not_flip_between_a_fist_and_a_hand_that_is_bent_back(network):
    def curl(first, furthest):
        bend = turn(Y, keyed(40, (2, first), (20, furthest), (38, first)))
        return posed(human(), {f"middle{joint}.L": bend for joint in (1, 2, 3)}, 40)

    assert fastest_turn(bake(blend(network, curl(20, 65), curl(-10, -10), human()), 0.5)) < 20


@pytest.mark.skipif(not SHARED.is_dir(), reason="needs the corpus")
@pytest.mark.parametrize("other", ["Robot_Idle", "Robot_Walking"])
def test_a_foot_that_kicks_high_in_a_run_does_not_flip_in_a_jog(network, other):
    robot = corpus.RigFile(SHARED / "corpus" / "quaternius" / "robot.npz")
    latent = blend(network, robot.clip(other), robot.clip("Robot_Running"), human())
    assert fastest_turn(bake(latent, 0.5)) < fastest_turn(bake(latent, 1))


def test_a_keyed_mix_makes_a_transition(network):
    latent = blend(network, walk(cycles=1), running(), human())
    clip = bake(latent, ramp(np.arange(200), 70, 130))
    steps = [start for start, _ in runs(planted(at(clip, "toe.L"), 1.0))][1:]
    assert len(clip) == 200
    assert (np.diff(steps)[0], np.diff(steps)[-1]) == pytest.approx((32, 20), abs=1)
    fastest = max(quat.speed(bake(latent, end).rotations).max() for end in (0, 1))
    assert quat.speed(clip.rotations).max() < 1.2 * fastest


def test_clips_that_are_no_loops_and_other_species_are_aligned_step_for_step(network):
    slow, trot = walk(cycles=4).frames(slice(5, 115)), in_place(walk(dog(), 1, frames=18))
    latent = blend(network, slow, trot, dog())
    assert latent.blend.alignment.method == "step for step"
    clips = [bake(latent, mix) for mix in (0, 0.5, 1)]
    assert [len(clip) for clip in clips] == pytest.approx([110, 86, 62], abs=1)
    assert all(np.ptp(at(clip, "hips")[:, 1]) > 1 for clip in clips)


def test_a_walk_that_starts_from_standing_gives_its_steady_part(network):
    clip = walk(cycles=4)
    waits = clip.frames(np.maximum(np.arange(-70, len(clip) - 9), 0))
    latent = blend(network, waits, running(), human())
    assert latent.blend.alignment.method == "step for step"
    assert 90 < len(bake(latent, 0)) < 140
    assert length(at(bake(latent, 0.5), "hips")[0, :2]) < 0.05


def test_two_clips_in_place_stay_in_place(network):
    latent = blend(network, in_place(walk(cycles=1)), in_place(running()), dog())
    assert np.ptp(at(bake(latent, 0.5), "hips")[:, 1]) < 0.05


def test_gestures_are_warped_until_their_peaks_meet(network):
    def raising(frames, peak):
        lift = np.exp(-(((np.linspace(0, 1, frames) - peak) / 0.12) ** 2))
        rotations = {
            "upperarm.L": turn(Y, 80 - 130 * lift),
            "neck": turn(X, np.linspace(0, 30, frames)),
        }
        return posed(human(), both_sides({"upperarm": turn(Y, 80)}) | rotations, frames)

    latent = blend(network, raising(60, 0.38), raising(80, 0.6), human())
    heights = [at(bake(latent, mix), "hand.L")[:, 2] for mix in (0, 0.5)]
    assert latent.blend.alignment.method == "by their likeness"
    assert heights[1].max() > heights[0].max() - 0.03
    assert heights[1].argmax() == pytest.approx((0.38 * 59 + 0.6 * 79) / 2, abs=2)


@pytest.mark.parametrize(
    "other", [Clip.at_rest(human()), walk(cycles=1, flap=0, step=0.0, lift=0.0)]
)
def test_a_pose_or_an_idle_blends_with_anything(network, other):
    for first in (walk(cycles=2).frames(slice(50)), walk(cycles=1), other):
        assert np.isfinite(bake(blend(network, first, other, dog()), 0.5).positions).all()


@pytest.mark.parametrize("mix", [0, 0.5])
def test_a_prop_turns_in_the_hand_as_it_does_in_either_end(network, move, mix):
    source = armed(human(), "hand.R", "weapon_r")
    time = np.linspace(0, 1, 40)
    arm = {"upperarm.L": turn(Y, 60 * time)}
    a, b = (posed(source, arm | {"weapon_r": turn(X, most * time)}, 40) for most in (120, 0))
    result = bake(blend(network, a, b, source), mix)
    turned = quat.angle(quat.relative(rotation(result, "hand.R"), rotation(result, "weapon_r")))
    assert np.degrees(turned[-1]) == pytest.approx(120 * (1 - mix), abs=1)
    assert mix or np.allclose(result.positions, move(a, source).positions, atol=1e-4)


def test_a_blend_on_a_platform_stays_there(network):
    high = [replace(c, positions=c.positions + (0, 0, 1)) for c in (walk(cycles=1), running())]
    result = bake(blend(network, *high, human(spine=2)), 0.5)
    assert result.positions[..., 2].min() == pytest.approx(1, abs=0.02)


def as_the_chest_sees(clip, start, end):
    return quat.rotate(quat.inverse(rotation(clip, "spine3")), direction(clip, start, end))


@pytest.mark.parametrize("frames", [40, 200])
def test_legs_walk_while_arms_wave(network, move, frames):
    walker, waver, arms = walk(cycles=3).frames(slice(90)), wave(frames), ["left arm", "right arm"]
    result = bake(blend(network, walker, waver, human(), dict.fromkeys(arms, 1)), 1)
    legs, gesture = (
        move(walker, human()),
        move(waver, human()).frames(np.arange(90).clip(max=frames - 1)),
    )
    assert len(result) == 90
    assert np.allclose(at(result, "hips"), at(legs, "hips"), atol=0.005)
    for limb in LIMBS:
        seen, meant = (as_the_chest_sees, gesture) if "arm" in limb[0] else (direction, legs)
        assert degrees(seen(result, *limb), seen(meant, *limb)).max() < (
            6 if "arm" in limb[0] else 1
        )


@pytest.mark.skipif(not SHARED.is_dir(), reason="it needs the sample rigs")
@pytest.mark.parametrize("second", [5, 12, 20])
def test_a_dance_that_steps_keeps_its_own_time_on_a_walks_legs(network, move, second):
    walker, dancer = (
        bvh.read(SHARED / "rigs" / name).clip().frames(slice(first, first + 256, 4))
        for name, first in (("cmu_02_01_walk.bvh", 12), ("cmu_94_01_dance.bvh", 120 * second))
    )
    walker, dancer = replace(walker, fps=30), replace(dancer, fps=30)
    arms = dict.fromkeys(["left arm", "right arm"], 1)
    result = bake(blend(network, walker, dancer, human(), arms), 1)
    legs, gesture = move(walker, human()), move(dancer, human())
    for limb in LIMBS:
        seen, meant = (as_the_chest_sees, gesture) if "arm" in limb[0] else (direction, legs)
        errors = degrees(seen(result, *limb), seen(meant, *limb))
        assert errors.max() < (10 if "arm" in limb[0] else 3)


def test_a_creatures_tail_takes_its_share_and_the_rest_follows_a(network, move):
    low, high = (walk(dog(), cycles=1, tail_pitch=pitch) for pitch in (0.0, 1.0))
    pitches = []
    for share in (0, 0.5, 1):
        result = bake(blend(network, low, high, dog(), {"tail": share}), 1)
        pitches.append(degrees(direction(result, "tail1", "tail4"), (0, 0, 1) * np.ones(3)).mean())
        assert np.allclose(shape(result)[:, 1:8], shape(move(low, dog()))[:, 1:8], atol=0.005)
    assert pitches[1] == pytest.approx(np.mean(pitches[::2]), abs=3)
    assert pitches[0] - pitches[2] > 30


@pytest.mark.parametrize("target", [human(), dog()], ids=["human", "dog"])
@pytest.mark.parametrize("is_loop", [False, True], ids=["once", "loop"])
@pytest.mark.parametrize("order", [1, -1])
def test_a_gait_mixed_with_a_gesture_keeps_stepping_and_slows(network, target, is_loop, order):
    walker = walk(cycles=1) if is_loop else walk(cycles=4).frames(slice(120))
    waver = wave(61).frames(np.r_[:61, 59:-1:-1] if is_loop else np.arange(170).clip(max=60))
    latent, paces, lifts = blend(network, *[walker, waver][::order], target), [], []
    for share in (1, 0.5, 0.25):
        result = latent.bake(np.array([1 - share if order > 0 else share]), 30)
        hips, frames = at(result.clip, "hips"), len(result.clip) - 1
        paces.append([length(hips[-1] - hips[0]) / frames, len(result.plants()) / frames])
        assert result.draft.feet.slide(Playback.whole(result.clip, result.driven)) < 0.01
        lifts.append(np.ptp(at(result.clip, "foot.L")[:, 2]))
    assert lifts[-1] > 0.2 * lifts[0]
    speeds, cadences = np.transpose(paces) / np.array(paces[0])[:, None]
    assert np.allclose(speeds, [1, 0.5, 0.25], atol=0.06)
    assert np.allclose(cadences, [1, 0.71, 0.5], atol=0.15)


@pytest.mark.parametrize("laps", [2, 3])
def test_an_idle_of_a_few_strides_length_slows_a_walk_evenly_and_it_stays_planted(network, laps):
    walker = walk(cycles=1)
    half = laps * (len(walker) - 1) // 2
    latent = blend(network, idle().frames(np.r_[:half, half:-1:-1]), walker, human())
    shares, speeds = np.array([0.45, 0.5, 0.55, 0.68, 1]), []
    for share in shares:
        result = latent.bake(np.array([share]), 30)
        hips = at(result.clip, "hips")
        speeds.append(length(hips[-1] - hips[0]) / (len(hips) - 1))
        assert result.draft.feet.slide(Playback.whole(result.clip, result.driven)) < 0.005, share
    assert np.allclose(np.divide(speeds, speeds[-1]), shares, atol=0.01)


def test_the_command_line(files):
    clips, out = [files / "clips" / f"{name}.bvh" for name in ("walk", "trot")], files / "out.bvh"
    assert (
        "step for step" in sata("blend", *clips, files / "tall.bvh", "--mix", 0, "-o", out).stdout
    )
    sata("retarget", clips[0], files / "tall.bvh", "-o", files / "plain.bvh")
    assert np.allclose(bvh.read(out).values, bvh.read(files / "plain.bvh").values, atol=0.02)
    assert "from 0 to 1" in sata("blend", *clips, clips[0], "--mix", "nan", "-o", out).stderr
    parts = "blend", *clips, files / "tall.bvh", "--mix", 1, "-o", out, "--parts"
    assert "has no tail to blend, but spine" in sata(*parts, "left arm, tail").stderr
    assert sata(*parts, "left arm,right arm").stderr == ""
    mixed, plain = (bvh.read(path).clip() for path in (out, files / "plain.bvh"))
    assert np.abs(at(mixed, "foot.L") - at(plain, "foot.L")).max() < 0.01
    assert np.abs(at(mixed, "hand.L") - at(plain, "hand.L")).max() > 0.05

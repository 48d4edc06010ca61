"""Every word and figure of a report is true of the keys as Blender plays them."""

import re

import bpy
import numpy as np
import pytest

from sata_blender.motion.core.arrays import length
from sata_blender.motion.procedural.skeletons import dog, human
from tests.blender.scenes import animate, build, installed, played, report, retarget
from tests.support import X, Y, at, degrees, direction, limb_error, planted, posed, turn, walk


@pytest.fixture
def rigs():
    return animate(walk(cycles=2, arm_swing=0.5)), build(human(spine=2), "Target")


def line(start):
    return next((each for each in report() if each.startswith(start)), "")


def figure(start):
    return float(re.search(r"(\d+\.?\d*)[%°]", line(start))[1])


def hold(bone, axes=(0, 1, 2)):
    bone.rotation_mode = "XYZ"
    for axis in axes:
        bone.driver_add("rotation_euler", axis).driver.expression = (
            "0.7 * (frame > 30)" if len(axes) == 1 else "0"
        )


def test_a_plain_result_is_exact_and_has_nothing_to_check(rigs):
    retarget(*rigs)
    assert "arms" in line("Matched exactly")
    assert not line("Check")
    assert figure("Foot slide") < 0.5


@pytest.mark.every_version
def test_a_bone_that_a_driver_holds_is_named_with_its_true_angle(rigs):
    hold(rigs[1].pose.bones["upperarm.L"])
    retarget(*rigs)
    off = degrees(*(direction(played(rig), "upperarm.L", "forearm.L") for rig in rigs)).max()
    assert "arms" not in line("Matched exactly")
    assert report()[0].startswith("Check failed on Target, upperarm.L")
    assert figure("Check upperarm.L: a driver holds it") == pytest.approx(off, abs=5)
    assert "arms by" in line("Matched, then adjusted")


def test_a_head_that_is_only_turned_late_in_the_clip_is_noticed(rigs):
    hold(rigs[1].pose.bones["head"], axes=[1])
    retarget(*rigs)
    assert "head" not in line("Matched exactly")
    assert int(line("Check head").split()[-1]) > 30


def test_hips_that_a_constraint_pins_are_named(rigs):
    pin = rigs[1].pose.bones["hips"].constraints.new("LIMIT_LOCATION")
    pin.use_min_y, pin.min_y = True, -0.5
    retarget(*rigs)
    assert "constraints hold it" in line("Check failed on Target, hips")
    assert figure("Foot slide") > 20


def slide_of_the_left_toe(rigs, down):
    steps = length(np.diff(at(played(rigs[1]), "toe.L")[:, :2], axis=0))
    return 100 * steps[down].sum() / 2 / 0.86


@pytest.mark.parametrize("cause", ["a joint limit", "key reduction"])
def test_slide_is_measured_last(rigs, cause):
    retarget(*rigs)
    toe = at(played(rigs[1]), "toe.L")
    down, settings = planted(toe, 0.86, toe[:, 2].min()), bpy.context.scene.sata
    if cause == "key reduction":
        settings.use_reduction, settings.tolerance = True, np.radians(12)
    else:
        note = installed("motion.core.annotations").Annotation(limit=10)
        installed("scene.stored.bone_annotations").store(
            rigs[1], {"thigh.L": note, "thigh.R": note}
        )
    retarget(*rigs)
    measured = slide_of_the_left_toe(rigs, down)
    assert measured > 5
    assert 0.5 * measured < figure("Foot slide") < 2 * measured
    assert "legs" not in line("Matched exactly")


def test_bones_that_get_no_keys_are_not_called_matched(rigs):
    installed("scene.compat").select_bones(rigs[1], ["head"])
    bpy.context.scene.sata.selected_only = True
    retarget(*rigs)
    assert not re.search("arms|legs|spine|slide", " ".join(report()))
    assert not line("Check")


def test_a_tail_that_is_left_to_the_nla_is_not_called_made_up(rigs):
    pet = build(dog())
    for bone in (bone for bone in pet.pose.bones if bone.name.startswith("tail")):
        bone.keyframe_insert("rotation_quaternion", frame=1)
    pet.animation_data.nla_tracks.new().strips.new("Wag", 1, pet.animation_data.action)
    pet.animation_data.action = None
    retarget(rigs[0], pet)
    assert "tail" not in line("Made up")


def test_a_long_clip_is_sampled_where_a_limit_is_likeliest_to_hold_a_bone(rigs, monkeypatch):
    monkeypatch.setattr(installed("scene.write.playback"), "_MOST_BONE_FRAMES", 1)
    nod = 40 * np.exp(-(((np.arange(600) - 313) / 3) ** 2))
    sway = turn(Y, 5 * np.sin(np.arange(600) / 9))
    source = animate(posed(human(), {"head": turn(X, nod), "upperarm.L": sway}, 600), "Long")
    retarget(source, rigs[1])
    assert not line("Measured on") + line("Check")
    limit = rigs[1].pose.bones["head"].constraints.new("LIMIT_ROTATION")
    resting = rigs[1].data.bones["head"].matrix_local.to_euler().x
    limit.use_limit_x, limit.min_x, limit.max_x = True, resting - 0.3, resting + 0.3
    retarget(source, rigs[1])
    assert re.fullmatch(r"Measured on \d\d of 600 frames", line("Measured on"))
    assert re.search(r"° off at frame 31\d", line("Check head"))


def test_figures_are_true_of_an_object_that_is_scaled_unevenly(rigs):
    rigs[1].scale = (1, 1, 1.6)
    retarget(*rigs)
    assert "apply that scale" in line(f"Check {rigs[1].name}")
    arms = [
        (f"{a}.{side}", f"{b}.{side}")
        for side in "LR"
        for a, b in (("upperarm", "forearm"), ("forearm", "hand"))
    ]
    said = re.search(r"arms by ([\d.]+)", line("Matched, then"))
    assert float(said[1] if said else 0) == pytest.approx(
        limb_error(*map(played, rigs), arms, arms), abs=0.5
    )


def test_an_arm_whose_hand_is_pinned_is_not_called_exact(rigs):
    rigs[1].pose.bones["hand.L"].constraints.new("COPY_LOCATION").target = rigs[0]
    retarget(*rigs)
    assert "arms" not in line("Matched exactly")
    assert line("Check")


def test_a_solo_track_that_hides_the_result_is_named(rigs):
    rigs[1].animation_data_create().nla_tracks.new().is_solo = True
    retarget(*rigs)
    assert "a solo track in the NLA hides this" in report()[-1]

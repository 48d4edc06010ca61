"""A result is checked before it is reported."""

from dataclasses import replace

import pytest

from sata_blender.motion.body.matching import copy_rotations
from sata_blender.motion.body.rig import Rig
from sata_blender.motion.core import quat
from sata_blender.motion.core.clip import Clip
from sata_blender.motion.procedural.skeletons import dog, human
from sata_blender.motion.retarget import pipeline
from sata_blender.motion.retarget.measurement import Playback
from tests.support import (
    X,
    Z,
    rooted,
    turn,
    walk,
)


@pytest.fixture(scope="module")
def result():
    return pipeline.retarget(walk(), Rig.of(human(thigh=0.38)), copy_rotations)


def spoilt(result, name, rotation=None, shift=0):
    """As it would play with one bone held at a rotation on its parent, or moved."""
    clip, joint = result.clip, result.clip.skeleton.names.index(name)
    rotations, offsets = clip.to_local()
    rotations[:, joint] = rotations[:, joint] if rotation is None else rotation
    offsets[20:, joint] += shift
    return Clip.from_local(clip.skeleton, rotations, offsets, clip.fps)


def first_line(result, clip):
    measured = result.measured(Playback.whole(clip, result.driven))
    assert list(measured.failures) == measured.report[: len(measured.failures)]
    assert measured.error_score > 100 * result.error_score
    return measured.report[0]


def test_a_sound_result_passes(result):
    assert not result.failures
    assert result.report[0] == "Biped to biped"


def test_a_master_bone_far_under_the_body_is_no_flesh_that_sinks():
    rest = human().rest.copy()
    rest[0] -= 1.5 * Z
    target = Rig.of(replace(human(), rest=rest))
    assert not pipeline.retarget(walk(), target, copy_rotations).failures


def test_a_root_bone_on_the_floor_does_not_hide_that_the_body_floats():
    result = pipeline.retarget(walk(), Rig.of(rooted(human())), copy_rotations)
    assert ": floats, though" in first_line(result, spoilt(result, "hips", None, Z))


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (("hand.L", None, X), "hand.L: comes away from forearm.L at frame"),
        (("hips", turn(X, 90)), "hips: lies down, though the source stands at frame"),
        (("hips", None, -0.5 * Z), ": sinks under the floor at frame"),
        (("hips", None, Z), ": floats, though the source stands at frame"),
        (("upperarm.R", quat.IDENTITY), "° from the source's limb"),
    ],
)
def test_each_kind_of_failure_opens_the_report(result, change, words):
    line = first_line(result, spoilt(result, *change))
    assert line.startswith("Check failed on Human, ")
    assert words in line


def test_legs_that_glide(result):
    stiff = result
    for name in ("thigh.L", "shin.L", "foot.L", "toe.L"):
        stiff = replace(stiff, take=replace(stiff.take, clip=spoilt(stiff, name, quat.IDENTITY)))
    assert "thigh.L: does not step, though the body travels" in first_line(result, stiff.clip)


def test_the_next_reading_is_tried_when_the_first_fails(monkeypatch):
    """The likeliest reading is made the wrong one, with the right one close behind."""
    right = Rig.of(dog())
    wrong = replace(right, body=replace(right.body, bears_weight=right.body.bears_weight & False))

    def frozen(poses, body):
        moved = copy_rotations(poses, body)
        return (
            moved
            if body.legs
            else replace(moved, rotations=quat.identity(*moved.rotations.shape[:2]))
        )

    monkeypatch.setattr(pipeline, "alternatives", lambda *_: [])
    assert "does not step" in pipeline.retarget(walk(), wrong, frozen).report[0]
    monkeypatch.setattr(pipeline, "alternatives", lambda *_: [right])
    second = pipeline.retarget(walk(), wrong, frozen)
    assert not second.failures
    assert second.report[0].endswith("failed, so it was read as quadruped, facing -Y")

import numpy as np
import pytest

from sata_blender.backend.evaluation.anatomy import HELD_OUT_SKETCHES, verdicts
from sata_blender.backend.training.labeller.sketches import read_sketches, training_sketches

CRAB = """A crab.

# crab
spine: Body 0 0 20
leg.stem < Body: {b1|b2} 0 5 20
leg < {b1|b2}: Leg.{L|R} 10 5 20, Shin.{L|R} 25 5 30, 35 5 0
arm/leg < Body: Claw -10 -10 20, -15 -40 20
"""


def read(tmp_path, text):
    (file := tmp_path / "crab.txt").write_text(text)
    return read_sketches(file)["crab"]


def test_a_line_with_braces_is_mirrored_and_any_other_is_not(tmp_path):
    bones = {bone.name: bone for bone in read(tmp_path, CRAB).bones()}
    assert len(bones) == 8
    assert bones["Leg.R"].parent is bones["b2"]
    assert list(bones["Shin.R"].end) == [-35, 5, 0]
    assert [bones[name].side for name in ("Shin.L", "Shin.R", "Claw")] == ["left", "right", "right"]
    assert (bones["Claw"].kind, bones["Claw"].chains) == ("arm", ("arm", "leg"))
    assert (bones["b1"].part, bones["b1"].chains) == ("stem", ())


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("arm/leg < Body", "arm < Bodie", "Bodie"),
        ("arm/leg", "claw", "unknown kind"),
        ("Shin.{L|R}", "Shin", "name that is taken"),
        (", -15 -40 20", "", "Claw needs a tip"),
    ],
)
def test_a_slip_is_named(tmp_path, old, new, message):
    with pytest.raises(ValueError, match=f"crab: .*{message}"):
        read(tmp_path, CRAB.replace(old, new))


def test_no_held_out_sketch_is_trained_on():
    held, trained = (
        {rig.clip().skeleton.rest.tobytes() for rig in rigs}
        for rigs in (read_sketches(HELD_OUT_SKETCHES).values(), training_sketches())
    )
    assert held.isdisjoint(trained)


def test_the_sketches_that_it_was_trained_on_stay_right():
    some = {str(place): [rig] for place, rig in enumerate(training_sketches()[::7])}
    assert np.mean([not each.fault for each in verdicts(some, names=True, mess=False)]) > 0.85

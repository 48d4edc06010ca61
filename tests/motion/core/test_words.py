import pytest
from hypothesis import given
from hypothesis import strategies as st

from sata_blender.backend.training.generator.captions import kinds_of
from sata_blender.motion.anatomy.annotation_hints import walks
from sata_blender.motion.core.annotations import Annotation
from sata_blender.motion.core.roles import Role
from sata_blender.motion.core.words import mentions, other_side


@pytest.mark.parametrize(
    ("text", "stands"),
    [("an elegant arm", False), ("it spawns", False), ("its foreleg", True), ("Front paws", True)],
)
def test_an_arm_stands_only_if_it_is_called_a_leg(text, stands):
    assert walks(Annotation(text, Role("arm"))) == stands


def test_a_prop_is_known_by_a_whole_word():
    words = "prop", "gun", "item", "slot", "weapon"
    assert all(
        mentions(name, *words) for name in ("handslot.r", "WeaponR", "ik_hand_gun", "Props2")
    )
    assert not any(mentions(name, *words) for name in ("Propeller", "Laguna", "Whitemane", "Sloth"))


def test_a_rear_leg_is_no_right_ear():
    assert not any(mentions(name, "ear") for name in ("L_RearLeg", "rear_hoof", "lrear", "REAR"))
    assert all(mentions(name, "ear") for name in ("rEar", "R_Ear", "lear", "earr", "rightear"))


def test_a_caption_is_sorted_by_whole_words():
    assert kinds_of("slaughter") == kinds_of("a drunk") == ["other"]
    assert kinds_of("running") == ["run"]


@pytest.mark.parametrize(
    ("text", "mirrored"),
    [
        ("the upright, bright left arm", "the upright, bright right arm"),
        ("a cleft, leftover hoof", "a cleft, leftover hoof"),
        ("mixamorig:LeftUpLeg", "mixamorig:RightUpLeg"),
        ("leftforearm", "rightforearm"),
        ("handleft", "handright"),
        ("LEFT_HAND", "RIGHT_HAND"),
        ("thigh.L.001", "thigh.R.001"),
        ("lShldrBend", "rShldrBend"),
        ("Lower_Roll", "Lower_Roll"),
    ],
)
def test_mirroring_exchanges_sides_alone(text, mirrored):
    assert (other_side(text), other_side(mirrored)) == (mirrored, text)


@given(
    st.lists(st.sampled_from(["left", "Right", "L", "r", "up", "arm", "Leg", "é"])),
    st.sampled_from(" ._"),
)
def test_mirroring_twice_changes_nothing(words, gap):
    assert other_side(other_side(gap.join(words))) == gap.join(words)

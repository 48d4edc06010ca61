"""Words steer the finished motion, and presets keep them."""

import csv
import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sata_blender.errors import SataError
from sata_blender.motion.body.matching import copy_rotations
from sata_blender.motion.body.rig import Rig
from sata_blender.motion.core import quat
from sata_blender.motion.core.annotations import (
    Annotation,
    known_meaning,
)
from sata_blender.motion.core.clip import Clip
from sata_blender.motion.core.roles import CHAINS, PARTS, Role, sentence, vocabulary
from sata_blender.motion.files import bvh
from sata_blender.motion.files.presets import Preset, read_preset, write_preset
from sata_blender.motion.procedural.skeletons import creature, dog, human
from sata_blender.motion.retarget.pipeline import retarget
from tests.support import (
    LIMBS,
    X,
    Y,
    both_sides,
    degrees,
    direction,
    from_joints,
    joints_of,
    limb_error,
    posed,
    rotation,
    sata,
    six_limbed,
    turn,
    walk,
)

TIME = np.linspace(0, 1, 60)


def said(text, **marks):
    return Annotation(text, known_meaning(text), **marks)


def annotated(skeleton, notes):
    return replace(skeleton, annotations=notes)


def left_arm_swings():
    swing = quat.mul(turn(X, -45 - 45 * np.sin(9 * TIME)), turn(Y, 80))
    return posed(human(), both_sides({"upperarm": turn(Y, 80)}) | {"upperarm.L": swing}, 60)


def tailed_human():
    joints = joints_of(human())
    for link in range(5):
        joints[f"tail{link}"] = (
            f"tail{link - 1}" if link else "hips",
            (0, 0.1 + 0.15 * link, 0.95),
        )
    return from_joints("Tailed", joints)


def swing_of(clip, start, end):
    return degrees(direction(clip, start, end), direction(clip, start, end)[0])


@pytest.mark.parametrize("skeleton", [tailed_human(), dog()], ids=["humanoid", "dog"])
@pytest.mark.parametrize("whole", [True, False], ids=["chain", "first bone"])
def test_a_tail_that_is_called_a_left_arm_follows_the_left_arm(move, skeleton, whole):
    tail, source = [name for name in skeleton.names if name.startswith("tail")], left_arm_swings()
    lead = direction(source, "upperarm.L", "hand.L")

    def moves_with_the_arm(words, **options):
        notes = dict.fromkeys(tail[:-1] if whole else tail[:1], said(words))
        own = direction(move(source, annotated(skeleton, notes), **options), tail[0], tail[-1])
        turned = [np.unwrap(np.arctan2(each[:, 2], each[:, 1])) for each in (lead, own)]
        return np.polyfit(*turned, 1)[0]

    raw, finished = (moves_with_the_arm("left arm", raw=raw) for raw in (True, False))
    print(f"the tail swings {raw:.2f} as far as the arm, and {finished:.2f} after polish")
    assert raw > 0.25
    assert finished > 0.7  # a dog's tail meets the floor
    assert abs(moves_with_the_arm("right arm")) < 0.15
    assert abs(moves_with_the_arm("tail")) < 0.15


def swapped(skeleton, one, other):
    """Two limbs exchange their built-in sentences, bone for bone."""
    roles = Rig.of(skeleton).anatomy.roles
    notes = {}
    for name, role in zip(skeleton.names, roles, strict=True):
        for this, that in ((one, other), (other, one)):
            if (role.side, role.chain) == this and not name.endswith("_end"):
                notes[name] = said(sentence(role._replace(side=that[0], chain=that[1])))
    return annotated(skeleton, notes)


def test_swapping_the_arms_sentences_swaps_their_motion(move):
    source = left_arm_swings()
    result = move(source, swapped(human(), ("left", "arm"), ("right", "arm")), avoid_skin=0)
    left, right = ([(f"upperarm.{side}", f"forearm.{side}")] for side in "LR")
    assert limb_error(source, result, left + right, right + left) < 2


def test_swapping_an_arm_and_a_leg_swaps_their_motion(move):
    source = left_arm_swings()
    result = move(source, swapped(human(), ("left", "arm"), ("left", "leg")))
    lead, leg = swing_of(source, "upperarm.L", "forearm.L"), swing_of(result, "thigh.L", "shin.L")
    assert np.corrcoef(lead, leg)[0, 1] > 0.9
    assert leg.max() > 0.6 * lead.max()
    assert swing_of(result, "upperarm.L", "forearm.L").max() < 0.3 * lead.max()


@pytest.mark.parametrize(
    ("skeleton", "foot"), [(human(), "foot"), (dog(), "foot")], ids=["human", "dog"]
)
def test_swapping_the_legs_sentences_swaps_their_steps(move, skeleton, foot):
    plain, crossed = (
        move(walk(), each)
        for each in (skeleton, swapped(skeleton, ("left", "leg"), ("right", "leg")))
    )
    left, right = direction(plain, "hips", f"{foot}.L"), direction(crossed, "hips", f"{foot}.R")
    assert np.corrcoef(left[:, 1], right[:, 1])[0, 1] > 0.9


@pytest.mark.parametrize("is_annotated", [False, True])
def test_all_four_arms_of_a_six_limbed_body_swing(move, is_annotated):
    skeleton, name = six_limbed()
    arms = [f"upperarm{pair}.{side}" for pair in ("", "2") for side in "LR"]
    notes, source = {name[bone]: said("arm") for bone in arms * is_annotated}, walk(arm_swing=0.9)
    roles = dict(zip(skeleton.names, Rig.of(annotated(skeleton, notes)).anatomy.roles, strict=True))
    assert [roles[name[bone]].chain for bone in ("spine3", "neck", "head")] == [
        "spine",
        "neck",
        "head",
    ]
    result = move(source, annotated(skeleton, notes))
    assert limb_error(source, result, ours=[(name[a], name[b]) for a, b in LIMBS]) < 3
    arms = [limb for limb in LIMBS if "arm" in limb[0]]
    lower = [tuple(name[bone.replace(".", "2.")] for bone in limb) for limb in arms]
    assert limb_error(source, result, arms, lower) < 10


def test_saying_where_the_head_is_turns_a_body_round():
    skeleton = dog()
    tip = [name for name in skeleton.names if name.startswith("tail")][-2]
    rig = Rig.of(annotated(skeleton, {tip: said("head"), "head": said("tail")}))
    assert np.cos(rig.anatomy.facing) == pytest.approx(-1)


def test_a_foot_mark_moves_the_ankle_or_frees_a_pair():
    def body(**notes):
        named = {name.replace("_", "."): Annotation(foot=mark) for name, mark in notes.items()}
        return Rig.of(annotated(dog(), named))

    rig = body(paw_L=False)
    assert [leg.label for leg in rig.body.legs] == ["left leg", "right leg"]
    leg = Rig.of(dog()).body.legs[0]
    higher = Rig.of(dog()).bone_name(leg.segments[-1])
    rig = body(**{higher: True})
    assert rig.bone_name(rig.body.legs[0].foot[0]) == higher


@pytest.mark.parametrize("name", ["neck", "forearm.L", "hand.R", "spine2"])
def test_a_bone_that_is_left_out_gets_no_keys(network, name):
    result = retarget(
        walk(), Rig.of(annotated(human(), {name: Annotation(left_out=True)})), network
    )
    assert not result.driven[human().names.index(name)]
    assert limb_error(walk(), result.clip, LIMBS[2:4], LIMBS[2:4]) < 2


def test_a_joint_keeps_to_its_limit(move):
    source = posed(human(), {"neck": turn(X, 60 * TIME)}, 60)
    result = move(source, annotated(human(), {"neck": Annotation(limit=30)}))
    turned = np.degrees(
        quat.angle(quat.relative(rotation(result, "spine3"), rotation(result, "neck")))
    )
    assert 29 < turned.max() < 30.01
    assert np.allclose(turned[:20], 60 * TIME[:20], atol=0.1)


ROLES = st.builds(
    Role,
    st.sampled_from(CHAINS),
    st.sampled_from(PARTS),
    st.sampled_from(["", "left", "right"]),
    st.integers(0, 6),
)
NOTES = st.builds(
    Annotation,
    text=st.text(max_size=8),
    role=st.none() | ROLES,
    left_out=st.sampled_from([False, False, False, True]),
    foot=st.sampled_from([None, None, True, False]),
    limit=st.none() | st.floats(0, 180),
)


@settings(max_examples=150)
@given(st.integers(0, 5), st.dictionaries(st.integers(0, 200), NOTES, max_size=6))
def test_any_annotations_give_a_body_that_the_network_knows(kind, notes):
    skeleton = creature(np.random.default_rng(kind), kind) if kind < 5 else tailed_human()
    named = {skeleton.names[joint % len(skeleton)]: note for joint, note in notes.items()}
    rig = Rig.of(annotated(skeleton, named))
    assert set(rig.body.roles) <= set(vocabulary())
    result = retarget(walk(cycles=1).frames(slice(6)), rig, copy_rotations)
    assert np.isfinite(result.clip.positions).all()


@settings(max_examples=30)
@given(st.dictionaries(st.text(max_size=8), NOTES.filter(lambda note: note.role or not note.text)))
def test_a_preset_comes_back_as_it_was(tmp_path_factory, notes):
    write_preset(path := tmp_path_factory.mktemp("presets") / "rig.json", Preset(notes))
    assert read_preset(path) == Preset(notes)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("{", "no JSON file"),
        ("[]", "no preset"),
        ({"version": 3}, "later release"),
        ({"body": {"front": [0, 0, 0]}}, "front is not valid for the body"),
        ({"bones": {"tail": {"limit": "high"}}}, "limit is not valid for the bone tail"),
        ({"bones": {"tail": {"role": {"chain": "flipper"}}}}, "role is not valid"),
    ],
)
def test_a_bad_preset_names_its_fault(tmp_path, content, words):
    whole = {"format": "sata-annotations", "version": 1, "bones": {}}
    (tmp_path / "a.json").write_text(
        content if isinstance(content, str) else json.dumps(whole | content)
    )
    with pytest.raises(SataError, match=words):
        read_preset(tmp_path / "a.json")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_command_line_takes_a_preset_that_was_written_by_hand(tmp_path, encoding):
    rig, source, preset = (tmp_path / name for name in ("rig.bvh", "swing.bvh", "rig.json"))
    bvh.write(rig, bvh.from_clip(Clip.at_rest(tailed_human())))
    whole = {"format": "sata-annotations", "version": 1, "bones": {"tail0": {"text": "Left arm"}}}
    preset.write_text(json.dumps(whole), encoding)
    printed = sata("describe", rig, "--annotations", preset).stdout.splitlines()
    rows = {row["bone"]: (row["chain"], row["origin"]) for row in csv.DictReader(printed)}
    assert (rows["tail0"], rows["tail2"]) == (("arm", "user"), ("arm", "automatic"))
    if encoding == "utf-8":
        bvh.write(source, bvh.from_clip(left_arm_swings()))
        sata("retarget", source, rig, "-o", tmp_path / "out.bvh", "--target-annotations", preset)
        assert swing_of(bvh.read(tmp_path / "out.bvh").clip(), "tail0", "tail3").max() > 35
        assert "another rig" in sata("describe", source, "--annotations", preset).stderr

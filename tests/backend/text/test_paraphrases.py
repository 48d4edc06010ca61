"""Sentences that no training saw, through the real T5. They are model-labelled."""

from dataclasses import replace

import pytest

from sata_blender.backend.text import t5
from sata_blender.backend.text.embeddings import Embedder
from sata_blender.backend.text.meanings import read_meanings
from sata_blender.errors import SataError
from sata_blender.motion.body.rig import Rig
from sata_blender.motion.core.annotations import Annotation
from sata_blender.motion.core.arrays import length
from sata_blender.motion.procedural.skeletons import dog, human
from sata_blender.motion.retarget.metrics import BODY_CM
from tests.support import walk

PARAPHRASES = {
    ("spine", "pelvis"): "Where the hips are; everything else hangs off this one.",
    ("spine", "lower"): "Small of the back, just above the hips",
    ("spine", "middle"): "Halfway up the backbone",
    ("spine", "chest"): "Top of the torso, where the ribs are",
    ("neck", "base"): "Bottom of its neck, coming out of the shoulders",
    ("neck", "upper"): "Highest part of its neck",
    ("head", ""): "Its head, with the eyes in it",
    ("jaw", ""): "Drops down so that the mouth can open",
    ("tail", "base"): "Where its tail begins",
    ("tail", "middle"): "Halfway along its tail",
    ("tail", "tip"): "Far end of its tail",
    ("arm", "girdle"): "Its {} collar bone, for shrugging",
    ("arm", "upper"): "Big bone at the top of its {} arm",
    ("arm", "middle"): "Halfway down its {} arm",
    ("arm", "lower"): "Its {} forearm, from elbow to wrist",
    ("arm", "end"): "Its {} hand or front paw",
    ("arm", "toe"): "Tips of the fingers on its {} hand",
    ("leg", "girdle"): "Ties its {} leg to the pelvis",
    ("leg", "upper"): "Its {} thigh, from hip to knee",
    ("leg", "middle"): "Halfway down its {} hind leg",
    ("leg", "lower"): "Its {} shin, under the knee",
    ("leg", "end"): "Its {} foot, which it stands on",
    ("leg", "toe"): "Little toes at the front of its {} foot",
}

OWN_WORDS = {
    "It is a left arm, although it looks like a tail": ("arm", "left"),
    "The limb on the left that it uses to pick up food": ("arm", "left"),
    "I want this to move like the right hand": ("arm", "right"),
    "the thing it stands on, right side, at the back": ("leg", "right"),
    "a fleshy appendage behind the body that steers": ("tail", ""),
    "Rotates the head to direct the gaze": ("head", ""),
    "my dragon's right wing": ("wing", "right"),
    "cloak": ("other", ""),
}


@pytest.fixture(scope="module")
def t5_folder():
    return t5.find(online=True)


def read(sentences, folder, **more):
    return read_meanings(sentences, Embedder(folder, online=False, **more))


@pytest.mark.parametrize("skeleton", [human(), dog()], ids=["human", "dog"])
def test_paraphrases_on_every_bone_give_the_same_raw_motion(move, t5_folder, skeleton):
    source, anatomy = walk(arm_swing=0.8), Rig.of(skeleton).anatomy
    usual = move(source, skeleton, raw=True).positions

    def change(roles):
        texts = {j: PARAPHRASES[roles[j][:2]].format(roles[j].side) for j in anatomy.aims}
        meanings = read(list(texts.values()), t5_folder)
        notes = {skeleton.names[j]: Annotation(text, meanings[text]) for j, text in texts.items()}
        result = move(source, replace(skeleton, annotations=notes), raw=True)
        return BODY_CM * length(result.positions - usual).mean() / anatomy.size

    same, opposite = change(anatomy.roles), change([role.mirrored() for role in anatomy.roles])
    print(f"joints move by {same:.2f} cm, and by {opposite:.2f} cm with the sides exchanged")
    assert same < 0.3 < 3 < opposite


def test_a_users_own_words_are_understood(t5_folder):
    meanings = read(list(OWN_WORDS), t5_folder)
    assert {text: (role.chain, role.side) for text, role in meanings.items()} == OWN_WORDS
    with pytest.raises(SataError, match='"wibble wobble" names no part of a body'):
        read(["wibble wobble"], t5_folder)


def test_a_sentence_that_was_read_once_needs_no_t5(t5_folder, tmp_path):
    first = read(["its left claw"], t5_folder, cache=tmp_path / "cache")
    assert read(["its left claw"], tmp_path, cache=tmp_path / "cache") == first
    with pytest.raises(SataError, match="is no copy of google-t5/t5-base"):
        read(["its right claw"], tmp_path, cache=tmp_path / "cache")

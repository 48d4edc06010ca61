"""Sentences that no training saw, through the real T5. They are model-labelled."""

from dataclasses import replace

import pytest

from sata_blender.backend.network import Network
from sata_blender.backend.text import t5
from sata_blender.backend.text.reader import Reader
from sata_blender.backend.training.dataset import prepare
from sata_blender.motion.arrays import length
from sata_blender.motion.metrics import BODY_CM
from sata_blender.motion.procedural.skeletons import dog, human
from sata_blender.motion.rig import Rig
from sata_blender.paths import WEIGHTS

from .support import walk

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
